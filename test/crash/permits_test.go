package crash

import (
	"strings"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// slot is the place of one Pool's or one set's pool in one cluster.
type slot struct {
	name    string
	cluster sim.Ref
}

// permits is the watchdog's record of which pools the model has asked to be destroyed. Any other destroy is harm.
type permits struct {
	clusters []sim.Ref
	// unwanted has the slots that should be empty.
	unwanted map[slot]bool
	// doomed has the pools that were in a slot when it was wanted again. The operator may have begun to remove them.
	doomed map[sim.Ref]bool
	// nextDoomed is doomed for a pool that was still being created then.
	nextDoomed map[slot]bool
}

func newPermits(clusters []sim.Ref) permits {
	return permits{clusters: clusters, unwanted: map[slot]bool{}, doomed: map[sim.Ref]bool{}, nextDoomed: map[slot]bool{}}
}

// permit comes before the change that asks for a slot to be emptied.
func (d *watchdog) permit(s slot) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unwanted[s] = true
}

func (d *watchdog) permitAllBut(name string, wanted sim.Ref) {
	for _, cluster := range d.clusters {
		if cluster != wanted {
			d.permit(slot{name, cluster})
		}
	}
}

// protect comes after the change that makes a slot wanted.
func (d *watchdog) protect(s slot, mayBeCreating bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.unwanted[s] {
		return
	}
	delete(d.unwanted, s)
	d.nextDoomed[s] = mayBeCreating
	for _, ref := range d.Sim.Pools() {
		if d.slotOf(ref) == s {
			d.doomed[ref] = true
		}
	}
}

// isProtected says that the operator has no reason to destroy a pool.
func (d *watchdog) isProtected(ref sim.Ref) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.slotOf(ref)
	return !d.unwanted[s] && !d.doomed[ref] && !d.nextDoomed[s]
}

// mayDestroy needs mu.
func (d *watchdog) mayDestroy(ref sim.Ref) bool {
	s := d.slotOf(ref)
	if d.unwanted[s] || d.doomed[ref] {
		return true
	}
	d.doomed[ref] = d.nextDoomed[s] // The destroy may have to be sent again.
	delete(d.nextDoomed, s)
	return d.doomed[ref]
}

// slotOf goes by the pool's mark or, while it has none, by its name. Both begin with the name of its Pool or set.
func (d *watchdog) slotOf(ref sim.Ref) slot {
	pool, _ := d.Sim.Pool(ref)
	text, marked := strings.CutPrefix(d.Sim.Attribute(ref, harness.OwnerAttribute), d.owner(""))
	if !marked {
		text = pool.Name
	}
	name, _, _ := strings.Cut(text, "-")
	return slot{name, pool.Owner}
}
