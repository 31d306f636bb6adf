package crash

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var (
	firstSeed = flag.Uint64("model.seed", 1, "the seed of the model's first run; each further run takes the next")
	runs      = flag.Int("model.runs", 4, "how many runs the model makes")
	steps     = flag.Int("model.steps", 120, "how many actions a run takes")
)

// The seed fixes the choices, but not how they interleave with the operator's work, and an action
// that does not fit what it finds is skipped. A failing seed may take a few tries to fail again.
var _ = Describe("the model", func() {
	for seed := *firstSeed; seed < *firstSeed+uint64(*runs); seed++ {
		It(fmt.Sprintf("holds for seed %d", seed), func() {
			AddReportEntry("To run this again", fmt.Sprintf("make soak SEED=%d RUNS=1 STEPS=%d", seed, *steps),
				ReportEntryVisibilityFailureOrVerbose)
			config := operatorConfig()
			expected := append(slices.Clone(libraryGoroutines), goleak.IgnoreCurrent())
			m := newModel(seed, config)
			timed("the actions", func() {
				for range *steps {
					m.step()
				}
			})
			timed("converging", m.expectConverged)
			timed("deleting", m.expectNothingLeft)
			m.Sim.Close()
			Eventually(func() error { return goleak.Find(expected...) }).Should(Succeed())
		})
	}
})

// timed reports, with -v, where a run spends its time.
func timed(phase string, run func()) {
	start := time.Now()
	run()
	GinkgoWriter.Printf("%s took %s\n", phase, time.Since(start).Round(100*time.Millisecond))
}

// libraryGoroutines are those that Kubernetes' own libraries leave, whoever uses them.
var libraryGoroutines = []goleak.Option{
	// client-go shares its transports, and keeps them for the life of the process.
	goleak.IgnoreAnyFunction("golang.org/x/net/http2.(*ClientConn).readLoop"),
	// A metadata informer that stops leaves its filter holding the watch's last event.
	goleak.IgnoreTopFunction("k8s.io/apimachinery/pkg/watch.(*filteredWatch).loop"),
	// A cache that is stopped before it has synced goes on waiting for that.
	goleak.IgnoreTopFunction("sigs.k8s.io/controller-runtime/pkg/cache.newMultiNamespaceInformerHandlerRegistration.func1"),
}

// The Pools of a run. A leaf may have a trunk for its parent.
var (
	trunks = []string{"trunk0", "trunk1"}
	leaves = []string{"leaf0", "leaf1", "leaf2", "leaf3"}
	names  = slices.Concat(trunks, leaves)
)

// model is what people have asked for, and what they have put in vCenter.
type model struct {
	*world
	random   *rand.Rand
	operator *inProcess
	watchdog *watchdog
	// applied has the manifest of each Pool that should exist.
	applied map[string]*api.Pool
	// yard is a pool of someone else's, which Pools may name as their parent.
	yard sim.Ref
	// obstacles are the foreign pools that may be in a Pool's way, or inside its pool.
	obstacles []sim.Ref
	// vms has each VM's pool.
	vms map[sim.Ref]sim.Ref

	// Paths change with renames, so the model goes by references. clusters has them by their usual names.
	clusters         map[string]sim.Ref
	datacenter, root sim.Ref
	// sets has the manifest of each PoolSet that should exist, and gold the clusters that carry the tag which one selects.
	sets                  map[string]*setManifest
	gold                  map[string]bool
	goldTag, goldCategory string
	// garbage says that a set was deleted, and may have left objects behind.
	garbage bool
	// accidents are the renames and faults that are in force, by what they concern.
	accidents  map[string]accident
	stepsTaken int
}

func newModel(seed uint64, config *rest.Config) *model {
	m := &model{world: newWorld(), random: rand.New(rand.NewPCG(seed, 0)), applied: map[string]*api.Pool{}, vms: map[sim.Ref]sim.Ref{}}
	m.clusters = map[string]sim.Ref{cluster0: m.Sim.MustFind(harness.Cluster0), cluster1: m.Sim.MustFind(harness.Cluster1)}
	m.datacenter, m.root = m.Sim.MustFind("/DC0"), m.Sim.MustFind(harness.Cluster0+"/Resources")
	m.sets, m.gold, m.accidents = map[string]*setManifest{}, map[string]bool{}, map[string]accident{}
	m.goldCategory = m.Sim.AddCategory("tier", "SINGLE")
	m.goldTag = m.Sim.AddTag(m.goldCategory, "gold")
	m.setGold(cluster0, true)
	m.watchdog = newWatchdog(m.world, slices.Collect(maps.Values(m.clusters)))
	DeferCleanup(m.removeSets)
	m.yard = m.watchdog.foreign(m.handMade(m.root, "yard", -1))
	for i := range 2 {
		m.vms[m.Sim.MustFind(fmt.Sprintf("/DC0/vm/DC0_C0_RP0_VM%d", i))] = m.root
	}
	m.operator = startInProcess(config, m.Namespace)
	return m
}

// step takes one action, and then often leaves the operator no time to react.
func (m *model) step() {
	m.stepsTaken++
	m.endAccidents(m.stepsTaken)
	m.collectGarbage()
	choice := m.random.IntN(totalWeight())
	for _, a := range actions {
		choice -= a.weight
		if choice < 0 {
			// Each action draws from its own stream, so that skipping one does not shift the rest.
			if did := a.take(m, dice{rand.New(rand.NewPCG(m.random.Uint64(), 0))}); did != "" {
				GinkgoWriter.Printf("%s %s\n", time.Now().Format("15:04:05.000"), did)
			}
			break
		}
	}
	time.Sleep(time.Duration(pick(dice{m.random}, 0, 0, 2, 10, 30, 100)) * time.Millisecond)
	m.expectNoHarm()
}

func (m *model) expectNoHarm() {
	GinkgoHelper()
	m.watchdog.expectQuiet()
	for vm, in := range m.vms {
		pool, _ := m.Sim.Pool(in)
		Expect(pool.Vm).To(ContainElement(vm), "%s was in %s", vm, in)
	}
}

// expectConverged takes away what legitimately holds a Pool up. Then each must have its one pool, as written.
func (m *model) expectConverged() {
	GinkgoWriter.Println("clear the way")
	m.watchdog.disarm()
	m.endAccidents(math.MaxInt)
	m.stopWaitingToLeave()
	for vm := range m.vms {
		m.moveVM(vm, m.yard)
	}
	for len(m.obstacles) > 0 {
		m.removeObstacle(0)
	}
	Eventually(func(g Gomega) {
		m.collectGarbage()
		members, ids := m.expectSetsAsWritten(g)
		g.Expect(m.storedNames()).To(ConsistOf(slices.AppendSeq(members, maps.Keys(m.applied))))
		ids = append(ids, m.watchdog.foreignIDs()...)
		for _, pool := range m.applied {
			ids = append(ids, m.expectAsWritten(g, pool, m.pathOf(pool)))
		}
		g.Expect(m.VC.Pools()).To(ConsistOf(ids))
	}).WithPolling(200*time.Millisecond).Should(Succeed(), m.describe)
	m.expectNoHarm()
}

// expectNothingLeft deletes every set and Pool, and stops the operator.
func (m *model) expectNothingLeft() {
	GinkgoWriter.Println("delete everything")
	for _, name := range slices.Concat(names, setNames) {
		m.watchdog.permitAllBut(name, sim.Ref{})
	}
	Expect(m.Client.DeleteAllOf(ctx, &api.PoolSet{}, client.InNamespace(m.Namespace))).To(Succeed())
	Eventually(m.storedSets).Should(BeEmpty(), m.describe)
	Expect(m.Client.DeleteAllOf(ctx, &api.Pool{}, client.InNamespace(m.Namespace))).To(Succeed())
	Eventually(m.storedNames).Should(BeEmpty(), m.describe)
	Expect(m.VC.Pools()).To(ConsistOf(m.watchdog.foreignIDs()))
	m.expectNoHarm()
	harness.Await(m.Client, m.Secret(), HaveField("Finalizers", BeEmpty()))

	m.operator.stop()
	Eventually(m.VC.Stats).Should(And(
		HaveField("Sessions", 0), HaveField("RESTSessions", 0), HaveField("Views", 0), HaveField("Collectors", 0), HaveField("FailedLogins",
			0)))
}

func (m *model) stored() []api.Pool {
	var pools api.PoolList
	Expect(m.Client.List(ctx, &pools, client.InNamespace(m.Namespace))).To(Succeed())
	return pools.Items
}

func (m *model) storedNames() (found []string) {
	for _, pool := range m.stored() {
		found = append(found, pool.Name)
	}
	return found
}

// describe is both sides, for a failure.
func (m *model) describe() string {
	var facts []string
	for _, pool := range m.stored() {
		facts = append(facts, fmt.Sprintf("Pool %s, %s, at generation %d of %d, id %q: %s",
			pool.Name, pool.Status.Phase, pool.Status.ObservedGeneration, pool.Generation, pool.Status.ID, harness.Message(&pool,
				api.ConditionReady)))
	}
	for _, set := range m.storedSets() {
		facts = append(facts, fmt.Sprintf("PoolSet %s, at generation %d of %d: %+v, with %+v",
			set.Name, set.Status.ObservedGeneration, set.Generation, set.Status.Conditions, set.Status.Members))
	}
	for path, ref := range m.Sim.Pools() {
		facts = append(facts, fmt.Sprintf("pool %s (%s), marked %q", path, ref.Value, m.Sim.Attribute(ref, harness.OwnerAttribute)))
	}
	slices.Sort(facts)
	return lines(facts)
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }
