package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// Diff is one difference between vCenter (Old) and the manifest (New). Text from either is quoted.
type Diff struct {
	Field, Old, New string
	// Fix is the edit to the manifest that would end the difference.
	Fix string
}

func (d Diff) String() string { return fmt.Sprintf("%s %s -> %s", d.Field, d.Old, d.New) }

// absent stands for a tag, attribute or permission that is not there.
const absent = "none"

// Summarize puts differences on one line.
func Summarize(diffs []Diff) string { return join(diffs, Diff.String) }

func fixes(diffs []Diff) string { return join(diffs, func(d Diff) string { return d.Fix }) }

func join(diffs []Diff, text func(Diff) string) string {
	parts := make([]string, len(diffs))
	for i, d := range diffs {
		parts[i] = text(d)
	}
	return strings.Join(parts, "; ")
}

func (p *planner) allDiffs(pool *Found, managed api.Managed) []Diff {
	diffs := slices.Concat(nameDiffs(pool.Name, p.spec.Resource.PoolName()), p.parentDiffs(pool),
		settingsDiffs(pool.Settings, p.wantedSettings()))
	steps, conflicts := p.extraSteps(pool, managed)
	for _, step := range steps {
		diffs = append(diffs, step.Diffs...)
	}
	return append(diffs, conflicts...)
}

func valueDiffs[T comparable](field string, is, want T, text func(T) string) []Diff {
	if is == want {
		return nil
	}
	return []Diff{{Field: field, Old: text(is), New: text(want), Fix: field + ": " + text(is)}}
}

// nameDiffs accepts a name that vCenter has cut, as sending it again would only have it cut again.
func nameDiffs(is, want string) []Diff {
	if providers.StoredAs(want, is) {
		return nil
	}
	return valueDiffs("name", is, want, strconv.Quote)
}

func (p *planner) parentDiffs(pool *Found) []Diff {
	if p.Parent.Problem != nil || p.Parent.ID == pool.Parent {
		return nil
	}
	d := Diff{Field: "parent", Old: strconv.Quote(pool.ParentPath), New: strconv.Quote(p.Parent.Path)}
	switch {
	case p.spec.Resource.ParentResourcePoolID != nil:
		d.Fix = "parentResourcePoolID: " + string(pool.Parent)
	case p.spec.ParentPath != "":
		d.Fix = "parentPath: " + d.Old
	default:
		d.Fix = "parentPath: " + d.Old + " as the only parent"
	}
	return []Diff{d}
}

func settingsDiffs(is, want providers.Settings) []Diff {
	diffs := slices.Concat(allocationDiffs("cpu", is.CPU, want.CPU), allocationDiffs("memory", is.Memory, want.Memory))
	if want.Scaling != providers.ScalingUnset {
		diffs = append(diffs, valueDiffs("scaleDescendantsShares", is.Scaling, want.Scaling, plain)...)
	}
	return diffs
}

func allocationDiffs(resource string, is, want providers.Allocation) []Diff {
	// vCenter reports a number at every level, but it counts only at custom.
	shares := func(a providers.Allocation) string {
		if a.Level != providers.SharesCustom {
			return "null"
		}
		return strconv.Itoa(int(a.Shares))
	}
	diffs := slices.Concat(
		valueDiffs("Reservation", is.Reservation, want.Reservation, plain),
		valueDiffs("Limit", is.Limit, want.Limit, plain),
		valueDiffs("Expandable", is.Expandable, want.Expandable, plain),
		valueDiffs("ShareLevel", is.Level, want.Level, plain),
		valueDiffs("Shares", shares(is), shares(want), plain),
	)
	for i := range diffs {
		diffs[i].Field, diffs[i].Fix = resource+diffs[i].Field, resource+diffs[i].Fix
	}
	return diffs
}

func plain[T any](value T) string { return fmt.Sprint(value) }
