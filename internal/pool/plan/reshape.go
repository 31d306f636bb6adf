package plan

import (
	"math"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// TemporaryName is what a pool is called while it can have neither its old name nor its new one. Nothing needs to
// remember it across a crash: the pool is known by its id, and the next plan gives it the name in the manifest.
func TemporaryName(id providers.ID) string { return "moving-" + string(id) }

// reshape gives the steps for name, settings and parent.
func (p *planner) reshape(pool *Found) []Step {
	name, moving := p.nextPlace(pool)
	settings := p.wantedSettings()

	// What shrinks goes first: it frees the room that a sibling, or the new parent, may be short of.
	first := settings
	first.CPU.Reservation = min(settings.CPU.Reservation, pool.Settings.CPU.Reservation)
	first.Memory.Reservation = min(settings.Memory.Reservation, pool.Settings.Memory.Reservation)
	shrinks := first.CPU.Reservation < pool.Settings.CPU.Reservation || first.Memory.Reservation < pool.Settings.Memory.Reservation
	if !shrinks && !moving {
		first = settings
	}
	// The fallback asks for no room, and gives up none that the pool's contents may be using.
	fallback := settings
	fallback.CPU, fallback.Memory = needingNoRoom(pool.Settings.CPU, settings.CPU), needingNoRoom(pool.Settings.Memory, settings.Memory)

	var steps []Step
	// What neither shrinks nor renames can wait until after a move, when the next plan applies it.
	configureNow := !moving || shrinks || name != pool.Name
	if step := configure(pool, name, first); step != nil && configureNow {
		steps = append(steps, *step)
	}
	if len(steps) == 0 || fallback != first {
		p.Fallback = configure(pool, name, fallback)
	}
	if moving {
		p.lock(Lock{Place: Place{ID: p.Parent.ID}, Shared: true})
		steps = append(steps, Step{Action: Move, ID: pool.ID, Parent: p.Parent.ID, Diffs: p.parentDiffs(pool)})
	}
	return steps
}

// nextPlace gives the name that the pool is to have under its present parent, and says whether it can then move. vCenter
// renames and moves in separate calls, and after each the name must be free among the pool's siblings.
func (p *planner) nextPlace(pool *Found) (name string, moving bool) {
	name, temporary := p.spec.Resource.PoolName(), TemporaryName(pool.ID)
	blocked := true
	switch other := p.Seen.Namesake; {
	case p.Parent.Problem != nil:
		p.refuseWith(p.Parent.Problem)
	case slices.Contains(p.Parent.Lineage, pool.ID):
		p.refuse(api.ReasonParentCycle, "The parent %s is this pool, or lies inside it. Name another parent.", p.Parent.Path)
	case other != nil && other.ID != pool.ID:
		p.refuseInTheWay(other, pool)
		name = pool.Name
	default:
		blocked, moving = false, p.Parent.ID != pool.Parent
	}

	// A pool that has made way keeps out of it until it has arrived, or it could take back the place that it gave up.
	onItsWay := pool.Name == temporary && (blocked || moving)
	neitherNameIsFree := moving && p.Seen.NameTakenHere && p.Seen.OldNameTakenThere
	switch {
	case p.Seen.MustMakeWay, onItsWay, neitherNameIsFree:
		return temporary, moving
	case p.Seen.NameTakenHere:
		return pool.Name, moving
	}
	return name, moving
}

func (p *planner) refuseInTheWay(other, pool *Found) {
	p.refuse(api.ReasonAlreadyExists,
		"%s (%s) is in the way of %s. Rename or remove it, or choose another name.", other.Path, other.ID, pool.Path)
}

// configure gives nil if the pool has that name and those settings.
func configure(pool *Found, name string, settings providers.Settings) *Step {
	diffs := slices.Concat(nameDiffs(pool.Name, name), settingsDiffs(pool.Settings, settings))
	if len(diffs) == 0 {
		return nil
	}
	if settings.Scaling == pool.Settings.Scaling {
		settings.Scaling = providers.ScalingUnset
	}
	return &Step{Action: Configure, ID: pool.ID, Name: name, Settings: settings, Version: pool.Version, Diffs: diffs}
}

// needingNoRoom is the wanted allocation with the reservation that the pool has.
func needingNoRoom(is, want providers.Allocation) providers.Allocation {
	if want.Limit != providers.Unlimited && want.Limit < is.Reservation {
		want.Limit = is.Limit
	}
	want.Reservation, want.Expandable = is.Reservation, is.Expandable || want.Expandable
	return want
}

// Ceiling is the most that a pool's contents may reserve, whatever its ancestors have.
func Ceiling(a providers.Allocation) int64 {
	switch {
	case !a.Expandable:
		return a.Reservation
	case a.Limit == providers.Unlimited:
		return math.MaxInt64
	}
	return a.Limit
}
