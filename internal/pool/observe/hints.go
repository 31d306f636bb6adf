package observe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/suggest"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

// withHint adds a sentence, if there is one, to a refusal.
func withHint(refusal *problem.Problem, hint string) *problem.Problem {
	if hint == "" {
		return refusal
	}
	hinted := *refusal
	hinted.Message += " " + hint
	return &hinted
}

// parentHint names the parent that the manifest may have meant. A tenant is told only of pools that it may use.
func (ob *observation) parentHint() string {
	spec, pools := &ob.pool.Spec, suggest.Pools{Inventory: ob.inventory, Visible: ob.scope.AllowsParent}
	if spec.ParentPath != "" {
		if path, ok := pools.ByPath(spec.ParentPath); ok {
			return fmt.Sprintf("Did you mean %q?", path)
		}
		return ""
	}
	if spec.Resource.ParentResourcePoolID == nil {
		return ""
	}
	const most = 3
	written := *spec.Resource.ParentResourcePoolID
	named := pools.ByName(written)
	if len(named) == 0 {
		return ""
	}
	var choices []string
	for _, pool := range named[:min(len(named), most)] {
		choices = append(choices, fmt.Sprintf("the id %s, or in its place parentPath: %q", pool.ID, pools.PathOf(pool)))
	}
	what := "a name, not an id"
	if string(named[0].Cluster) == written {
		what = "a cluster's id"
	}
	return fmt.Sprintf("%s is %s. Write %s.", written, what, strings.Join(choices, "; or "))
}

// tagHint names the tag, or else the category, that a reference to no tag may have meant.
func tagHint(ref string, missing error, allowed access.Allowance) string {
	similar, ok := errors.AsType[*providers.SimilarTags](missing)
	if !ok {
		return ""
	}
	var tags []string
	for _, tag := range similar.Tags {
		if allowed.All || slices.Contains(allowed.TagCategories, tag.Category) {
			tags = append(tags, tag.String())
		}
	}
	if tag, ok := text.Nearest(ref, tags); ok {
		return fmt.Sprintf("Did you mean %q?", tag)
	}
	if allowed.All {
		return categoryHint(ref, similar.Categories)
	}
	return categoryHint(ref, allowed.TagCategories)
}

// grantHint names a granted category, attribute or role that the manifest only just misses.
func (ob *observation) grantHint(allowed access.Allowance) string {
	var hints []string
	for _, ref := range ob.pool.Spec.Resource.Tags {
		hints = append(hints, categoryHint(ref, allowed.TagCategories))
	}
	for _, name := range slices.Sorted(maps.Keys(ob.pool.Spec.Resource.Attributes())) {
		hints = append(hints, nameHint("attribute", name, allowed.Attributes))
	}
	for _, permission := range ob.pool.Spec.Permissions {
		hints = append(hints, nameHint("role", permission.Role, allowed.Roles))
	}
	return cmp.Or(hints...)
}

// categoryHint does not ask whether the tag exists, so a tenant learns nothing from it but its own grant.
func categoryHint(ref string, categories []string) string {
	written, _, _ := strings.Cut(ref, "/")
	return nameHint("category", written, categories)
}

// nameHint offers the nearest of some names, unless what was written is one of them.
func nameHint(kind, written string, names []string) string {
	nearest, ok := text.Nearest(written, names)
	if !ok || slices.Contains(names, written) {
		return ""
	}
	return fmt.Sprintf("Did you mean the %s %q?", kind, nearest)
}
