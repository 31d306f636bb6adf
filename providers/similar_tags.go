package providers

import "fmt"

// SimilarTags may lie inside the NotFound of Tags.Tag, for errors.As. It has what the search saw, to suggest from.
type SimilarTags struct {
	// Ref is what was looked for.
	Ref string
	// Categories are the names of all categories.
	Categories []string
	// Tags are those of each category whose name begins the reference, letter case aside.
	Tags []Tag
}

func (e *SimilarTags) Error() string { return fmt.Sprintf("there is no tag %q", e.Ref) }
