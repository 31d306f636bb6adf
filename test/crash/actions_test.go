package crash

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// action is something that a person or the world does. It says what it did, or "" if it did not fit.
// None enters the windows that docs/guarantees.md leaves open: nothing is put in a pool that may be
// about to be destroyed, and no pool is edited by hand before its Pool has recorded its mark.
type action struct {
	weight int
	take   func(*model, dice) string
}

var actions = []action{
	{26, (*model).applyPool},
	{7, (*model).deletePool},
	{10, (*model).editByHand},
	{3, (*model).destroyByHand},
	{5, (*model).addVM},
	{3, (*model).addObstacle},
	{3, (*model).squat},
	{3, (*model).clearObstacle},
	{2, (*model).handOver},
	{1, (*model).flipDRS},
	{6, (*model).spoilWrite},
	{3, (*model).endLogins},
	{3, (*model).restartOperator},
	{6, (*model).applySet},
	{1, (*model).deleteSet},
	{3, (*model).touchMember},
	{3, (*model).toggleClusterTag},
	{4, (*model).renameForAWhile},
	{1, (*model).hideTagsForAWhile},
}

func totalWeight() (sum int) {
	for _, a := range actions {
		sum += a.weight
	}
	return sum
}

// Limits that manifests use, and one that only people in vCenter do.
var writtenLimits = []int64{-1, 2000, 3000}

const handLimit = 7777

// applyPool creates a Pool, or replaces all of its spec.
func (m *model) applyPool(d dice) string {
	name := pick(d, names...)
	b := m.Pool(name).Name(name + pick(d, "", "", "-b")).OnUpdate(api.UpdatePolicyDestroy).
		CPULimit(pick(d, writtenLimits...)).CPUReservation(pick[int64](d, 0, 100, 500)).MemoryReservation(pick[int64](d, 0, 256)).
		CPUShareLevel(pick(d, "low", "normal", "high")).
		Tags(pick(d, nil, nil, []string{"env/dev"}, []string{"env/prod"})...).
		Attributes(pick(d, nil, nil, map[string]string{"team": "shop"}, map[string]string{"team": "bank", "cost": "42"})).
		Permissions(pick(d, nil, nil, []api.Permission{{Principal: pick(d, ann, bob), Role: roleName}})...)
	if slices.Contains(trunks, name) {
		b.CPULimit(pick[int64](d, -1, 4000)) // room for every leaf
	} else if parent := pick(d, harness.Cluster0, harness.Cluster1, harness.Cluster0+"/Resources/yard", trunks[0],
		trunks[1]); m.applied[parent] != nil {
		b.ParentRef(parent)
	} else if strings.HasPrefix(parent, "/") {
		b.ParentPath(parent)
	}
	pool := b.Build()

	m.watchdog.permitAllBut(name, m.clusterOf(pool))
	if m.applied[name] != nil {
		harness.Edit(m.Client, pool, func(stored *api.Pool) { stored.Spec = pool.Spec })
	} else if err := m.Client.Create(ctx, b.Build()); apierrors.IsAlreadyExists(err) {
		return "" // Its forerunner is still being deleted.
	} else {
		Expect(err).NotTo(HaveOccurred())
	}
	m.applied[name] = pool
	m.watchdog.protect(slot{name, m.clusterOf(pool)}, false)
	return fmt.Sprintf("apply %s at %s", name, m.pathOf(pool))
}

func (m *model) pathOf(pool *api.Pool) string {
	return pathOf(pool, func(name string) *api.Pool { return m.applied[name] })
}

func (m *model) clusterOf(pool *api.Pool) sim.Ref {
	name, _, _ := strings.Cut(m.pathOf(pool), "/")
	return m.clusters[name]
}

// deletePool deletes a Pool along with its children, parent first.
func (m *model) deletePool(d dice) string {
	name := pick(d, names...)
	if m.applied[name] == nil {
		return ""
	}
	for _, other := range names {
		if pool := m.applied[other]; other == name || pool != nil && pool.Spec.ParentRef != nil && pool.Spec.ParentRef.Name == name {
			m.watchdog.permitAllBut(other, sim.Ref{})
			m.Delete(pool)
			delete(m.applied, other)
		}
	}
	return "delete " + name
}

// bound picks a pool whose mark its Pool has recorded.
func (m *model) bound(d dice, from []string) (*api.Pool, sim.Ref, bool) {
	return m.find(d, from, func(*api.Pool) bool { return true })
}

// atRest picks a pool that the operator has no reason to destroy, until the model gives it one.
func (m *model) atRest(d dice, from []string) (*api.Pool, sim.Ref, bool) {
	return m.find(d, from, func(pool *api.Pool) bool {
		ready, _ := harness.BeReady().Match(pool)
		return ready && m.applied[pool.Name] != nil
	})
}

// find gives the operator a moment if no pool fits, so that a slow machine does not skip most actions.
func (m *model) find(d dice, from []string, fits func(*api.Pool) bool) (*api.Pool, sim.Ref, bool) {
	first := d.IntN(len(from))
	for range 5 {
		stored := m.stored()
		for _, name := range slices.Concat(from[first:], from[:first]) {
			for _, pool := range stored {
				ref, binding := sim.PoolRef(pool.Status.ID), pool.Status.Binding
				if pool.Name == name && binding != nil && binding.Marked && m.Sim.Attribute(ref, harness.OwnerAttribute) == m.owner(name) &&
					fits(&pool) {
					return &pool, ref, true
				}
			}
		}
		if !slices.ContainsFunc(from, func(name string) bool { return m.applied[name] != nil }) {
			break // No Pool is on its way.
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, sim.Ref{}, false
}

func (m *model) editByHand(d dice) string {
	pool, ref, ok := m.bound(d, names)
	if !ok {
		return ""
	}
	var err error
	what := pick(d, "limit", "rename", "move", "attribute", "tag")
	switch what {
	case "limit":
		err = m.limitByHand(ref)
	case "rename":
		err = m.Sim.Rename(ref, "by-hand-"+pool.Name)
	case "move":
		err = m.Sim.Move(ref, m.yard)
	case "attribute":
		err = m.Sim.SetAttribute(ref, "team", "")
	case "tag":
		err = errors.Join(m.Sim.DetachTag(ref, m.tagIDs["env/dev"]), m.Sim.DetachTag(ref, m.tagIDs["env/prod"]))
	}
	// vCenter may refuse, as for a move out of the cluster or a pool that has just gone.
	return fmt.Sprintf("by hand: %s of %s (%s): %v", what, pool.Name, ref.Value, err)
}

func (m *model) limitByHand(ref sim.Ref) error {
	return m.Sim.UpdatePool(ref, "", &types.ResourceConfigSpec{CpuAllocation: types.ResourceAllocationInfo{Limit: new(int64(handLimit))}})
}

func (m *model) destroyByHand(d dice) string {
	pool, ref, ok := m.bound(d, names)
	if !ok {
		return ""
	}
	err := m.Sim.Destroy(ref)
	m.findVMs()
	return fmt.Sprintf("by hand: destroy %s (%s): %v", pool.Name, ref.Value, err)
}

// findVMs notes where VMs have fallen after a removal by hand. They go to the root, as their new pool may be about to go.
func (m *model) findVMs() {
	for vm, in := range m.vms {
		if _, ok := m.Sim.Pool(in); !ok {
			m.moveVM(vm, m.root)
		}
	}
}

func (m *model) flipDRS(dice) string {
	cluster := m.clusters[cluster1]
	m.Sim.SetDRS(cluster, false)
	m.Sim.SetDRS(cluster, true)
	return "DRS off and on in " + harness.Cluster1
}

func (m *model) addVM(d dice) string {
	vm := m.pickVM(d)
	pool, ref, ok := m.atRest(d, names)
	if !ok || !strings.HasPrefix(m.pathOf(pool), "DC0_C0") {
		ref = m.root
	}
	m.moveVM(vm, ref)
	return fmt.Sprintf("move %s into %s", vm.Value, ref.Value)
}

func (m *model) pickVM(d dice) sim.Ref {
	return pick(d, slices.SortedFunc(maps.Keys(m.vms), func(a, b sim.Ref) int { return strings.Compare(a.Value, b.Value) })...)
}

func (m *model) moveVM(vm, into sim.Ref) {
	Expect(m.Sim.Move(vm, into)).To(Succeed())
	m.vms[vm] = into
}

// addObstacle makes a foreign pool inside one of ours.
func (m *model) addObstacle(d dice) string {
	pool, ref, ok := m.atRest(d, names)
	if !ok {
		return ""
	}
	return m.obstruct(ref, fmt.Sprint("guest-", d.Uint32()), "", "inside "+pool.Name)
}

// squat takes a name that a Pool may want, with a pool that is unmarked or is another cluster's.
func (m *model) squat(d dice) string {
	name := pick(d, names...)
	parent := pick(d, m.root, m.yard, m.clusters[cluster1])
	return m.obstruct(parent, name+pick(d, "", "-b"), pick(d, "", "other/"+m.Namespace+"/"+name), "in "+parent.Value)
}

func (m *model) obstruct(parent sim.Ref, name, owner, where string) string {
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Limit = new(int64(handLimit))
	ref, err := m.Sim.CreatePool(parent, name, spec)
	if err != nil {
		return "" // The name is taken.
	}
	m.obstacles = append(m.obstacles, m.watchdog.foreign(ref))
	Expect(m.Sim.SetAttribute(ref, harness.OwnerAttribute, owner)).To(Succeed())
	return fmt.Sprintf("foreign pool %s (%s) %s, marked %q", name, ref.Value, where, owner)
}

func (m *model) clearObstacle(d dice) string {
	if len(m.obstacles) == 0 {
		return ""
	}
	return "remove the foreign pool " + m.removeObstacle(d.IntN(len(m.obstacles))).Value
}

func (m *model) removeObstacle(i int) sim.Ref {
	ref := m.obstacles[i]
	m.obstacles = slices.Delete(m.obstacles, i, i+1)
	if _, ok := m.Sim.Pool(ref); ok { // It may have gone with its parent, or with DRS.
		Expect(m.Sim.Destroy(ref)).To(Succeed())
		m.findVMs()
	}
	return ref
}

// handOver has another cluster take a pool, and deletes the Pool that was bound to it.
func (m *model) handOver(d dice) string {
	pool, ref, ok := m.atRest(d, leaves)
	// A correction that is already on its way cannot be called back.
	if !ok || InterceptGomegaFailure(func() { m.expectAsWritten(Default, pool, m.pathOf(pool)) }) != nil {
		return ""
	}
	m.obstacles = append(m.obstacles, m.watchdog.foreign(ref))
	Expect(m.Sim.SetAttribute(ref, harness.OwnerAttribute, "other/"+m.Namespace+"/"+pool.Name)).To(Succeed())
	m.watchdog.permitAllBut(pool.Name, sim.Ref{})
	m.Delete(pool)
	delete(m.applied, pool.Name)
	return fmt.Sprintf("hand %s (%s) to another owner, and delete it", pool.Name, ref.Value)
}

func (m *model) spoilWrite(d dice) string {
	if d.IntN(3) == 0 {
		m.watchdog.dropNext.Store(true)
		return "drop the next write"
	}
	m.watchdog.loseNext.Store(true)
	return "lose the reply to the next write"
}

func (m *model) endLogins(d dice) string {
	if d.IntN(3) == 0 {
		m.Sim.Restart()
		return "restart vCenter"
	}
	m.Sim.ExpireSessions(sim.DefaultUser)
	return "expire the operator's logins"
}

func (m *model) restartOperator(dice) string {
	m.operator.stop()
	m.operator.start()
	return "restart the operator"
}
