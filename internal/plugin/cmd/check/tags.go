package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// namedCategories is how many categories a finding lists.
const namedCategories = 10

const howToReadTags = "give the account Read-only as a global permission, as no role in the inventory reaches tags"

// tags tests that the account can read tags. vCenter leaves out those that it may not,
// so a rule that asks for a tag to be absent would take a hidden one for absent.
func (r *Report) tags(ctx context.Context, session providers.Session, n needs) {
	catalog, ok := providers.As[providers.TagCatalog](session)
	if !ok || session.Server().ESXi {
		return
	}
	ifUnreadable := Warning
	if n.features[providers.FeatureTags] {
		ifUnreadable = Failed
	}
	categories, err := catalog.TagCategories(ctx)
	switch {
	case err != nil:
		r.add("tags", ifUnreadable, "cannot list the categories: %v", err)
		return
	case len(categories) > 0:
		shown := strings.Join(categories[:min(len(categories), namedCategories)], ", ")
		if len(categories) > namedCategories {
			shown += ", ..."
		}
		r.add("tags", OK, "can read these categories, and takes any other for absent: %s", shown)
	case n.features[providers.FeatureTags] || n.chosenByRules:
		r.add("tags", ifUnreadable, "can read no category; if vCenter has some, %s", howToReadTags)
	default:
		r.add("tags", OK, "none is needed, and no category can be read; if vCenter has some, %s", howToReadTags)
	}
	for _, ref := range slices.Sorted(maps.Keys(n.tags)) {
		if _, err := session.Tag(ctx, ref); providers.FaultOf(err) == providers.NotFound {
			r.add("tags", Failed, "vCenter shows the account no tag %q; make it, or %s", ref, howToReadTags)
		} else if err != nil {
			r.add("tags", Failed, "%v", err)
		}
	}
}
