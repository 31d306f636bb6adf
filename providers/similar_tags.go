package providers

// SimilarTags may lie inside the NotFound of Tags.Tag, for errors.As. It has what the search saw, to suggest from.
type SimilarTags struct {
	// Categories are the names of all categories.
	Categories []string
	// Tags are those of each category whose name begins the reference, letter case aside.
	Tags []Tag
	// Err says that the tag is missing.
	Err error
}

func (e *SimilarTags) Error() string { return e.Err.Error() }

func (e *SimilarTags) Unwrap() error { return e.Err }
