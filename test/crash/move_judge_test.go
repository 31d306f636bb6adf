package crash

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// recentSightings covers a read by each Pool, since another's may come between one Pool's read and its move.
const recentSightings = 8

// moveJudge checks each move of a VM as it reaches vCenter.
//
// vCenter has no "move only if it is still there". So a move is judged by where the VM was when the operator last read it.
type moveJudge struct {
	*world
	loseNext atomic.Bool

	mu    sync.Mutex
	names map[sim.Ref]string
	// readIn has each VM's pool just before and just after the operator's last reads of it.
	readIn map[sim.Ref][]sim.Ref
	// lived has the Pools in whose pools each VM has been.
	lived map[sim.Ref][]string
	// restores and assigns have the Pools that have at some time asked for those moves.
	restores, assigns map[string]bool
	harm              []string
}

func newMoveJudge(w *world) *moveJudge {
	j := &moveJudge{
		world: w, names: map[sim.Ref]string{}, readIn: map[sim.Ref][]sim.Ref{}, lived: map[sim.Ref][]string{},
		restores: map[string]bool{}, assigns: map[string]bool{},
	}
	w.Sim.Inject(sim.Fault{Account: sim.DefaultUser, Method: "RetrievePropertiesEx", Before: j.noteRead, After: j.noteRead})
	move := sim.Fault{Account: sim.DefaultUser, Method: "MoveIntoResourcePool", Before: j.inspect}
	lost := move
	lost.LoseReply, lost.Match = true, func(sim.Call) bool { return j.loseNext.Swap(false) }
	w.Sim.Inject(lost)
	w.Sim.Inject(move)
	return j
}

func (j *moveJudge) locked(f func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	f()
}

func (j *moveJudge) name(vm sim.Ref, name string) { j.locked(func() { j.names[vm] = name }) }

func (j *moveJudge) housed(vm sim.Ref, pool string) {
	j.locked(func() { j.lived[vm] = append(j.lived[vm], pool) })
}

func (j *moveJudge) asked(pool string, restore api.RestorePolicy, assign api.AssignPolicy) {
	j.locked(func() {
		j.restores[pool] = j.restores[pool] || restore == api.RestoreAutomatic
		j.assigns[pool] = j.assigns[pool] || assign == api.AssignMove
	})
}

func (j *moveJudge) noteRead(c sim.Call) {
	for _, object := range c.Body.(*types.RetrievePropertiesEx).SpecSet[0].ObjectSet {
		if vm := object.Obj; vm.Type == "VirtualMachine" {
			j.locked(func() {
				j.readIn[vm] = append(j.readIn[vm][max(0, len(j.readIn[vm])+1-recentSightings):], j.Sim.PoolOf(vm))
			})
		}
	}
}

func (j *moveJudge) inspect(c sim.Call) {
	body := c.Body.(*types.MoveIntoResourcePool)
	vm := c.Target
	target, exists := j.Sim.Pool(body.This)
	if vm.Type != "VirtualMachine" || !exists {
		return
	}
	var above []sim.Ref
	for pool := target; exists && pool.Parent.Type == "ResourcePool"; pool, exists = j.Sim.Pool(*pool.Parent) {
		above = append(above, *pool.Parent)
	}
	mark := j.Sim.Attribute(body.This, harness.OwnerAttribute)
	if _, stillExists := j.Sim.Pool(body.This); !stillExists {
		return
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	name, pool := j.names[vm], target.Name
	GinkgoWriter.Printf("               the operator moves %s into %s\n", name, pool)
	selected := j.assigns[pool] && strings.HasPrefix(name, pool+"-")
	// A VM that falls from web or db passes through shop.
	fellThrough := pool == "shop" && (slices.Contains(j.lived[vm], "web") || slices.Contains(j.lived[vm], "db"))
	restored := j.restores[pool] && (slices.Contains(j.lived[vm], pool) || fellThrough)
	for rule, broken := range map[string]bool{
		"one VM a call":                  len(body.List) != 1,
		"only into a pool that is owned": mark != j.owner(pool),
		"no special or paused VM":        name == "web-tolerant" || name == "db-paused",
		"only from above, by a fresh read": !slices.ContainsFunc(j.readIn[vm],
			func(in sim.Ref) bool { return slices.Contains(above, in) }),
		"only its own, and only if it is asked": !selected && !restored,
	} {
		if broken {
			j.harm = append(j.harm, fmt.Sprintf("moving %s into %s breaks the rule: %s", name, pool, rule))
		}
	}
	j.lived[vm] = append(j.lived[vm], pool)
}

func (j *moveJudge) expectQuiet() {
	GinkgoHelper()
	j.mu.Lock()
	defer j.mu.Unlock()
	Expect(j.harm).To(BeEmpty())
}
