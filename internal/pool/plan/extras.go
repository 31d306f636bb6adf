package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// Tags, custom attributes and permissions are shared with other tools. A Pool sets those
// that it lists, and takes off only those that it has claimed in status.managed.

// extras gives their steps, and the claims that stand while those steps are under way.
func (p *planner) extras(pool *Found, managed api.Managed) ([]Step, api.Managed) {
	steps, conflicts := p.extraSteps(pool, managed)
	next := p.claims(api.Managed{Scaling: managed.Scaling})
	if len(conflicts) > 0 {
		p.refuse(api.ReasonTagConflict,
			"The pool can carry one tag of a category, and has %s, which this Pool did not set. "+
				"Detach it in vCenter, or take %s out of spec.resource.tags.",
			conflicts[0].Old, conflicts[0].New)
	}
	// A claim outlives the line in the manifest until the thing is seen to be off.
	next.Tags = union(next.Tags, managed.Tags, func(id string) bool { return pool.Unread != nil || hasTag(pool.Tags, id) })
	next.Attributes = union(next.Attributes, managed.Attributes,
		func(key int32) bool { return pool.Attributes[providers.AttributeKey(key)] != "" })
	next.Principals = p.principalClaims(pool.entries(), managed.Principals, pool.Unread != nil)
	return steps, next
}

// claims adds what the manifest lists.
func (p *planner) claims(m api.Managed) api.Managed {
	m.Scaling = m.Scaling || p.spec.Resource.ScaleDescendantsShares != nil
	for _, tag := range p.Wanted.Tags {
		m.Tags = append(m.Tags, tag.ID)
	}
	for _, a := range p.Wanted.Attributes {
		m.Attributes = append(m.Attributes, int32(a.Key))
	}
	for _, permission := range p.Wanted.Permissions {
		m.Principals = append(m.Principals, PrincipalKey(permission.Principal, permission.Group))
	}
	slices.Sort(m.Tags)
	slices.Sort(m.Attributes)
	slices.Sort(m.Principals)
	return m
}

func union[T cmp.Ordered](listed, claimed []T, stays func(T) bool) []T {
	for _, claim := range claimed {
		if stays(claim) {
			listed = append(listed, claim)
		}
	}
	slices.Sort(listed)
	return slices.Compact(listed)
}

func claimsMore(next, last api.Managed) bool {
	addsScaling := next.Scaling && !last.Scaling
	return addsScaling || adds(next.Tags, last.Tags) || adds(next.Attributes, last.Attributes) || adds(next.Principals, last.Principals)
}

func adds[T comparable](next, last []T) bool {
	return slices.ContainsFunc(next, func(claim T) bool { return !slices.Contains(last, claim) })
}

func (p *planner) extraSteps(pool *Found, managed api.Managed) (steps []Step, conflicts []Diff) {
	steps = p.attributeSteps(pool, managed.Attributes)
	if pool.Unread != nil {
		return steps, nil
	}
	tags, conflicts := p.tagSteps(pool, managed.Tags)
	return slices.Concat(steps, tags, p.permissionSteps(pool.ID, pool.entries(), managed.Principals)), conflicts
}

func (p *planner) attributeSteps(pool *Found, claimed []int32) []Step {
	wanted := slices.Clone(p.Wanted.Attributes)
	for _, claim := range claimed {
		key := providers.AttributeKey(claim)
		if !p.Wanted.AttributesPartial && !slices.ContainsFunc(wanted, func(a Attribute) bool { return a.Key == key }) {
			wanted = append(wanted, Attribute{Attribute: providers.Attribute{Key: key, Name: cmp.Or(pool.AttributeNames[key], plain(key))}})
		}
	}
	var steps []Step
	for _, a := range wanted {
		if is := pool.Attributes[a.Key]; is != a.Value {
			steps = append(steps, Step{Action: SetAttribute, ID: pool.ID, Attribute: a, Diffs: []Diff{{
				Field: fmt.Sprintf("customAttributes[%q]", a.Name), Old: strconv.Quote(is), New: strconv.Quote(a.Value),
				Fix: fmt.Sprintf("%q: %q in customAttributes", a.Name, is),
			}}})
		}
	}
	return steps
}

// tagSteps detaches before it attaches, as a category of single cardinality demands.
func (p *planner) tagSteps(pool *Found, claimed []string) (steps []Step, conflicts []Diff) {
	var staying []providers.Tag
	for _, tag := range pool.Tags {
		// While the list is partial, ours comes off only to make way for another of its category.
		displaced := slices.ContainsFunc(p.Wanted.Tags, func(t providers.Tag) bool { return t.Single && t.Category == tag.Category })
		dropped := slices.Contains(claimed, tag.ID) && !hasTag(p.Wanted.Tags, tag.ID)
		if dropped && (displaced || !p.Wanted.TagsPartial) {
			steps = append(steps, Step{Action: DetachTag, ID: pool.ID, Tag: tag,
				Diffs: []Diff{{Field: "tags", Old: strconv.Quote(tag.String()), New: absent, Fix: fmt.Sprintf("%q in tags", tag)}}})
		} else {
			staying = append(staying, tag)
		}
	}
	for _, tag := range p.Wanted.Tags {
		if hasTag(pool.Tags, tag.ID) {
			continue
		}
		diff := Diff{Field: "tags", Old: absent, New: strconv.Quote(tag.String()), Fix: fmt.Sprintf("no %q in tags", tag)}
		if i := slices.IndexFunc(staying, func(t providers.Tag) bool { return tag.Single && t.Category == tag.Category }); i >= 0 {
			diff.Old = strconv.Quote(staying[i].String())
			conflicts = append(conflicts, diff)
			continue
		}
		steps = append(steps, Step{Action: AttachTag, ID: pool.ID, Tag: tag, Diffs: []Diff{diff}})
	}
	return steps, conflicts
}

func hasTag(tags []providers.Tag, id string) bool {
	return slices.ContainsFunc(tags, func(t providers.Tag) bool { return t.ID == id })
}
