package crash

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// watchdog looks at each write of the operator's as it reaches vCenter, and can spoil the next one.
type watchdog struct {
	*world
	dropNext, loseNext atomic.Bool

	mu       sync.Mutex
	foreigns map[sim.Ref]bool
	harm     []string
	permits
}

func newWatchdog(w *world, clusters []sim.Ref) *watchdog {
	d := &watchdog{world: w, foreigns: map[sim.Ref]bool{}, permits: newPermits(clusters)}
	inject := func(fault sim.Fault, when func() bool) {
		fault.Account, fault.Before = sim.DefaultUser, d.inspect
		fault.Match = func(c sim.Call) bool { return c.IsWrite() && when() }
		w.Sim.Inject(fault)
	}
	inject(sim.Fault{Drop: true}, func() bool { return d.dropNext.Swap(false) })
	inject(sim.Fault{LoseReply: true}, func() bool { return d.loseNext.Swap(false) })
	inject(sim.Fault{}, func() bool { return true })
	return d
}

func (d *watchdog) disarm() {
	d.dropNext.Store(false)
	d.loseNext.Store(false)
}

// foreign puts a pool out of the operator's bounds.
func (d *watchdog) foreign(ref sim.Ref) sim.Ref {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.foreigns[ref] = true
	return ref
}

// foreignIDs lists the foreign pools that exist. The operator cannot have removed one unnoticed.
func (d *watchdog) foreignIDs() (ids []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ref := range d.foreigns {
		if _, ok := d.Sim.Pool(ref); ok {
			ids = append(ids, ref.Value)
		}
	}
	return ids
}

func (d *watchdog) inspect(c sim.Call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pool, exists := d.Sim.Pool(c.Target)
	owner := d.Sim.Attribute(c.Target, harness.OwnerAttribute)
	GinkgoWriter.Printf("%s   %s %s %q\n", time.Now().Format("15:04:05.000"), c.Method, c.Target.Value, pool.Name)
	var harm string
	switch {
	case c.Method == "CreateResourcePool" || c.Method == "AddCustomFieldDef":
		return
	case c.Target.Type != "ResourcePool":
		harm = "which is no pool"
	case !exists:
		return
	case d.foreigns[c.Target] || pool.Parent.Type != "ResourcePool" || owner != "" && !strings.HasPrefix(owner, d.owner("")):
		harm = "which is not the operator's"
	case c.Method == "Destroy_Task" && len(pool.Vm)+len(pool.ResourcePool) > 0:
		harm = fmt.Sprintf("which holds %v and %v", pool.Vm, pool.ResourcePool)
	case c.Method == "Destroy_Task" && !d.mayDestroy(c.Target):
		harm = "which no manifest and no lasting change of selection has asked for"
	default:
		return
	}
	d.harm = append(d.harm, fmt.Sprintf("%s of %s %q, %s", c.Method, c.Target, pool.Name, harm))
}

func (d *watchdog) expectQuiet() {
	GinkgoHelper()
	d.mu.Lock()
	defer d.mu.Unlock()
	Expect(d.harm).To(BeEmpty())
}
