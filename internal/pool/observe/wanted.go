package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// wanted looks up the manifest's tags, attributes and roles, and says which the grant forbids.
func (ob *observation) wanted(ctx context.Context, allowed access.Allowance) (plan.Wanted, *problem.Problem) {
	var w plan.Wanted
	field := cmp.Or(ob.wantTags(ctx, allowed, &w), ob.wantAttributes(allowed, &w), ob.wantPermissions(ctx, allowed, &w))
	if field != "" {
		return plan.Wanted{}, withHint(ob.scope.NotGranted(field), ob.grantHint(allowed))
	}
	return w, nil
}

func (ob *observation) wantTags(ctx context.Context, allowed access.Allowance, w *plan.Wanted) (forbidden string) {
	for i, ref := range ob.pool.Spec.Resource.Tags {
		tag, err := ob.session.Tag(ctx, ref)
		missing := providers.FaultOf(err) == providers.NotFound
		granted := slices.ContainsFunc(allowed.TagCategories, func(category string) bool {
			if missing {
				return strings.HasPrefix(ref, category+"/")
			}
			return err == nil && tag.Category == category
		})
		rival := slices.IndexFunc(w.Tags, func(t providers.Tag) bool { return t.ID == tag.ID || t.Single && t.Category == tag.Category })
		var failure *problem.Problem
		switch {
		case err != nil && !missing:
			w.Problem, w.TagsPartial = cmp.Or(w.Problem, unread("tags", err)), true
			return ""
		case !allowed.All && !granted:
			return fmt.Sprintf("spec.resource.tags[%d]", i)
		case missing:
			failure = problem.New(api.ReasonTagNotFound,
				"vCenter has no tag %q that the account can see. Create it, or correct spec.resource.tags.", ref)
			failure = withHint(failure, tagHint(ref, err, allowed))
		case rival < 0:
			w.Tags = append(w.Tags, tag)
		case w.Tags[rival].ID != tag.ID:
			failure = problem.New(api.ReasonTagConflict,
				"A pool can carry one tag of the category %q, and spec.resource.tags lists %q and %q. Keep one.",
				tag.Category, w.Tags[rival], tag)
		}
		if failure != nil {
			w.Problem, w.TagsPartial = cmp.Or(w.Problem, failure), true
		}
	}
	return ""
}

func (ob *observation) wantAttributes(allowed access.Allowance, w *plan.Wanted) (forbidden string) {
	values := ob.pool.Spec.Resource.Attributes()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		attribute, ok := ob.inventory.Attribute(name)
		twin := slices.IndexFunc(w.Attributes, func(a plan.Attribute) bool { return a.Key == attribute.Key })
		var failure *problem.Problem
		switch {
		case !allowed.All && !slices.Contains(allowed.Attributes, cmp.Or(attribute.Name, name)):
			return fmt.Sprintf("spec.resource.customAttributes[%q]", name)
		case !ok && ob.session.Server().ESXi:
			failure = problem.New(api.ReasonNotSupported, "An ESXi host has no custom attributes. Remove spec.resource.customAttributes.")
		case !ok:
			failure = problem.New(api.ReasonAttributeNotFound,
				"vCenter has no custom attribute %q for resource pools. Define it, or correct spec.resource.customAttributes.", name)
		case api.ReservedAttribute(attribute.Name):
			failure = problem.New(api.ReasonInvalidSpec,
				"spec.resource.customAttributes[%q] is %s, which belongs to the operator. Remove the line.", name, attribute.Name)
		case twin < 0:
			w.Attributes = append(w.Attributes, plan.Attribute{Attribute: attribute, Value: values[name]})
		case w.Attributes[twin].Value != values[name]:
			failure = problem.New(api.ReasonInvalidSpec,
				"spec.resource.customAttributes gives %q two values, by name and by key. Keep one.", attribute.Name)
		}
		if failure != nil {
			w.Problem, w.AttributesPartial = cmp.Or(w.Problem, failure), true
		}
	}
	return ""
}
