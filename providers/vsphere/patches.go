package vsphere

import (
	"slices"
	"time"
)

// echoPatience is how long a patch waits for the watch to announce what a call did or saw. After
// that, the watch's silence is taken to mean that someone undid it before it could be announced.
const echoPatience = 8 * time.Second

// patch is the effect of one call, shown on top of what the watch last reported.
type patch struct {
	apply func(*state)
	// changes are the parts that it changed when it was made.
	changes parts
	// began and ended are the call's.
	began, ended tick
	madeAt       time.Time
}

// parts is a set of the parts of a pool that the watch reports separately.
type parts uint8

const (
	existencePart parts = 1 << iota
	namePart
	parentPart
	configPart
	vmsPart
	valuesPart
	partCount = iota
)

var partByProperty = map[string]parts{
	"name": namePart, "parent": parentPart, "config": configPart, "vm": vmsPart, "customValue": valuesPart,
}

// effectOn gives the parts of a state that the patch would change. None means that the state agrees with the patch.
func (p patch) effectOn(before state) parts {
	after := before
	p.apply(&after)
	return p.difference(before, after)
}

func (p patch) difference(before, after state) (changed parts) {
	switch {
	case before.exists != after.exists:
		return existencePart
	case !before.exists:
		return p.changes // The watch has yet to report the pool itself.
	}
	sameValues := len(before.values) == len(after.values) &&
		!slices.ContainsFunc(before.values, func(v attributeValue) bool { return !slices.Contains(after.values, v) })
	same := [partCount]bool{
		true, before.name == after.name, before.parent == after.parent, before.settings == after.settings,
		slices.Equal(before.vms, after.vms), sameValues,
	}
	for i := range same {
		if !same[i] {
			changed |= 1 << i
		}
	}
	return changed
}

// reportTimes holds, for each part, when the watch last reported a value that was not the echo of a patch.
type reportTimes [partCount]tick

func (r *reportTimes) set(reported parts, at tick) {
	for i := range r {
		if reported&(1<<i) != 0 {
			r[i] = at
		}
	}
}

func (r *reportTimes) since(at tick) (reported parts) {
	for i := range r {
		if r[i] > at {
			reported |= 1 << i
		}
	}
	return reported
}

// retirePatches drops the patches that the watch has caught up with, given the start of the round that has just ended.
func (n *node) retirePatches(started tick, patience time.Duration) {
	var kept []patch
	for _, p := range n.patches {
		awaited := p.effectOn(n.watched)
		// The report that agrees with a patch is its echo, and says nothing against a later patch.
		n.reported.set(p.changes&^awaited, 0)
		contradicted := awaited&n.reported.since(p.began) != 0
		overdue := time.Since(p.madeAt) >= patience
		switch {
		case awaited == 0:
			// vCenter announces in order, so it will never announce the earlier patches that this one overwrote.
			kept = slices.DeleteFunc(kept, func(earlier patch) bool { return earlier.changes&^p.changes == 0 })
			// A read's patch sets every part, so while one waits underneath, this patch must go on covering it.
			if len(kept) > 0 {
				kept = append(kept, p)
			}
		case p.ended < started && (contradicted || overdue):
			// Someone else's edit came after ours. Only a round that began after the call ended can show that.
		default:
			kept = append(kept, p)
		}
	}
	n.patches = kept
}
