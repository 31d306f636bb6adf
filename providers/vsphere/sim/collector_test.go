package sim_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// watch follows the pools below a container with a collector of its own.
type watch struct {
	*lab
	collector *property.Collector
	version   string
	truncated bool
}

func (l *lab) watch(container sim.Ref, properties ...string) *watch {
	GinkgoHelper()
	v := must(view.NewManager(l.client.Client).CreateContainerView(ctx, container, []string{"ResourcePool"}, true))
	return l.watchSpec(types.PropertyFilterSpec{
		ObjectSet: []types.ObjectSpec{{Obj: v.Reference(), Skip: new(true), SelectSet: []types.BaseSelectionSpec{v.TraversalSpec()}}},
		PropSet:   []types.PropertySpec{{Type: "ResourcePool", PathSet: properties}},
	})
}

func (l *lab) watchSpec(spec types.PropertyFilterSpec) *watch {
	GinkgoHelper()
	w := &watch{lab: l, collector: must(property.DefaultCollector(l.client.Client).Create(ctx))}
	must(w.collector.CreateFilter(ctx, types.CreateFilter{Spec: spec}))
	return w
}

// wait gives each update as "kind id property...".
func (w *watch) wait(seconds int32) (lines []string, err error) {
	res, err := methods.WaitForUpdatesEx(ctx, w.client, &types.WaitForUpdatesEx{
		This: w.collector.Reference(), Version: w.version, Options: &types.WaitOptions{MaxWaitSeconds: &seconds},
	})
	if err != nil || res.Returnval == nil {
		return nil, err
	}
	w.version, w.truncated = res.Returnval.Version, res.Returnval.Truncated != nil && *res.Returnval.Truncated
	for _, set := range res.Returnval.FilterSet {
		for _, update := range set.ObjectSet {
			line := fmt.Sprintf("%s %s", update.Kind, update.Obj.Value)
			for _, change := range update.ChangeSet {
				line += " " + change.Name
			}
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func (w *watch) poll() []string {
	GinkgoHelper()
	return must(w.wait(0))
}

// waiting starts a wait, and returns once the simulator has it.
func (w *watch) waiting() <-chan error {
	GinkgoHelper()
	before := w.Stats().Requests["WaitForUpdatesEx"]
	done := make(chan error, 1)
	go func() {
		_, err := w.wait(600)
		done <- err
	}()
	Eventually(func() int { return w.Stats().Requests["WaitForUpdatesEx"] }).Should(BeNumerically(">", before))
	return done
}

func id(of mo.Reference) string { return of.Reference().Value }

var _ = Describe("the property collector", func() {
	var (
		l *lab
		a *object.ResourcePool
		w *watch
	)
	BeforeEach(func() {
		l = start(sim.Options{})
		a = create(l.root, "a")
		w = l.watch(l.MustFind(cluster0), "name", "parent", "config", "resourcePool", "vm", "customValue", "runtime")
		Expect(w.poll()).To(HaveLen(2))
	})

	It("reports a new pool in an existing view, and nothing that has not changed", func() {
		b := create(a, "b")
		create(l.rootOf(cluster1), "elsewhere")
		Expect(w.poll()).To(ConsistOf(HavePrefix("enter "+id(b)+" name parent config"), "modify "+id(a)+" resourcePool"))
		Expect(w.poll()).To(BeEmpty())
	})

	It("reports settings, names, attributes, moves and VMs", func() {
		Expect(a.UpdateConfig(ctx, "renamed", spec(cpu(5)))).To(Succeed())
		Expect(w.poll()).To(ConsistOf("modify " + id(a) + " name config"))
		Expect(l.SetAttribute(a.Reference(), "team", "shop")).To(Succeed())
		Expect(w.poll()).To(ConsistOf("modify " + id(a) + " customValue"))
		Expect(l.move(l.MustFind("/DC0/vm/DC0_C0_RP0_VM0"), a)).To(Succeed())
		Expect(w.poll()).To(ConsistOf("modify "+id(a)+" vm", "modify "+id(l.root)+" vm"))
		b := create(l.root, "b")
		w.poll()
		Expect(l.move(b, a)).To(Succeed())
		Expect(w.poll()).To(ConsistOf("modify "+id(b)+" parent", "modify "+id(a)+" resourcePool", "modify "+id(l.root)+" resourcePool"))
	})

	It("keeps a leave that shares its batch with an enter", func() {
		Expect(finish(a.Destroy(ctx))).To(Succeed())
		b := create(l.root, "b")
		Expect(w.poll()).To(ConsistOf("leave "+id(a), HavePrefix("enter "+id(b)), "modify "+id(l.root)+" resourcePool"))
	})

	It("follows a subtree into and out of its scope", func() {
		b := create(l.root, "b")
		c := create(b, "c")
		w = l.watch(a.Reference(), "name")
		Expect(w.poll()).To(BeEmpty())
		Expect(l.move(b, a)).To(Succeed())
		Expect(w.poll()).To(ConsistOf("enter "+id(b)+" name", "enter "+id(c)+" name"))
		Expect(l.move(b, l.root)).To(Succeed())
		Expect(w.poll()).To(ConsistOf("leave "+id(b), "leave "+id(c)))
	})

	It("follows a recursive traversal as its edges change", func() {
		down := &types.TraversalSpec{
			SelectionSpec: types.SelectionSpec{Name: "down"}, Type: "ResourcePool", Path: "resourcePool",
			SelectSet: []types.BaseSelectionSpec{&types.SelectionSpec{Name: "down"}},
		}
		w = l.watchSpec(types.PropertyFilterSpec{
			ObjectSet: []types.ObjectSpec{{Obj: l.root.Reference(), Skip: new(true), SelectSet: []types.BaseSelectionSpec{down}}},
			PropSet:   []types.PropertySpec{{Type: "ManagedEntity", PathSet: []string{"name"}}},
		})
		Expect(w.poll()).To(ConsistOf("enter " + id(a) + " name"))
		vApp := must(l.AddVApp(a.Reference(), "app"))
		Expect(w.poll()).To(ConsistOf("enter " + vApp.Value + " name"))
		Expect(l.Destroy(a.Reference())).To(Succeed())
		Expect(w.poll()).To(ConsistOf("leave " + id(a)))
	})

	It("follows a list view", func() {
		list := must(view.NewManager(l.client.Client).CreateListView(ctx, nil))
		w = l.watchSpec(types.PropertyFilterSpec{
			ObjectSet: []types.ObjectSpec{
				{Obj: list.Reference(), Skip: new(true), SelectSet: []types.BaseSelectionSpec{list.TraversalSpec()}},
			},
			PropSet: []types.PropertySpec{{Type: "Task", PathSet: []string{"info.state"}}},
		})
		slow := l.Inject(sim.Fault{Method: "Destroy_Task", InTask: true, Hang: true})
		task := must(a.Destroy(ctx))
		Expect(list.Add(ctx, []sim.Ref{task.Reference()})).To(BeEmpty())
		Expect(w.poll()).To(ConsistOf("enter " + id(task) + " info.state"))
		slow.Release()
		Expect(w.poll()).To(ConsistOf("modify " + id(task) + " info.state"))
		Expect(list.Remove(ctx, []sim.Ref{task.Reference()})).To(BeEmpty())
		Expect(w.poll()).To(ConsistOf("leave " + id(task)))
	})

	It("never notifies of runtime figures", func() {
		l.SetUsage(a.Reference(), types.ResourcePoolQuickStats{OverallCpuUsage: 9})
		Expect(w.poll()).To(BeEmpty())
	})

	It("sends a hundred objects at a time", func() {
		for i := range 150 {
			must(l.CreatePool(a.Reference(), fmt.Sprint(i), *spec()))
		}
		w = l.watch(a.Reference(), "name")
		Expect(w.poll()).To(HaveLen(100))
		Expect(w.truncated).To(BeTrue())
		Expect(w.poll()).To(HaveLen(50))
		Expect(w.truncated).To(BeFalse())

		Expect(find.NewFinder(l.client.Client).ResourcePoolList(ctx, cluster0+"/Resources/a/*")).To(HaveLen(150))
		Expect(l.Stats().Requests).To(HaveKey("ContinueRetrievePropertiesEx"))
	})

	It("refuses an old version, and starts over for an empty one", func() {
		old := w.version
		create(a, "b")
		w.poll()
		w.version = old
		Expect(w.wait(0)).Error().To(failWith(&types.InvalidCollectorVersion{}))
		w.version = ""
		Expect(w.poll()).To(And(HaveLen(3), HaveEach(HavePrefix("enter"))))
	})

	It("wakes a waiter on a change", func() {
		done := w.waiting()
		create(a, "b")
		Eventually(done).Should(Receive(BeNil()))
	})

	It("ends a wait with its session", func() {
		done := w.waiting()
		l.ExpireSessions()
		Eventually(done).Should(Receive(Or(failWith(&types.RequestCanceled{}), failWith(&types.NotAuthenticated{}))))
		Expect(l.Stats()).To(And(HaveField("Sessions", 0), HaveField("Views", 0), HaveField("Collectors", 0)))
	})

	It("counts views and collectors until they are destroyed", func() {
		Expect(l.Stats()).To(And(HaveField("Views", 1), HaveField("Collectors", 1)))
		Expect(w.collector.Destroy(ctx)).To(Succeed())
		Expect(l.Stats().Collectors).To(BeZero())
	})

	It("hides what the account may not read, without calling it gone", func() {
		l.Deny(sim.DefaultUser, "System.Read", a.Reference())
		Expect(w.poll()).To(ConsistOf("leave " + id(a)))
		Expect(l.client.RetrieveOne(ctx, a.Reference(), []string{"name"}, &mo.ResourcePool{})).To(failWith(&types.NoPermission{}))
		l.Allow(sim.DefaultUser, "System.Read")
		Expect(w.poll()).To(ConsistOf(HavePrefix("enter " + id(a))))
	})

	Describe("reading", func() {
		retrieve := func(reportMissing bool, path string, refs ...sim.Ref) (*types.RetrievePropertiesExResponse, error) {
			spec := types.PropertyFilterSpec{
				PropSet: []types.PropertySpec{{Type: refs[0].Type, PathSet: []string{path}}}, ReportMissingObjectsInResults: &reportMissing,
			}
			for _, ref := range refs {
				spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: ref})
			}
			return methods.RetrievePropertiesEx(ctx, l.client,
				&types.RetrievePropertiesEx{This: l.client.ServiceContent.PropertyCollector, SpecSet: []types.PropertyFilterSpec{spec}})
		}

		It("fails a batch for one missing object, unless asked not to", func() {
			gone := sim.PoolRef("resgroup-0")
			Expect(retrieve(false, "name", a.Reference(), gone)).Error().To(failWith(&types.ManagedObjectNotFound{Obj: gone}))
			Expect(must(retrieve(true, "name", a.Reference(), gone)).Returnval.Objects).To(ContainElement(HaveField("Obj", a.Reference())))
		})

		It("succeeds after the session has expired, with NotAuthenticated for each property", func() {
			l.ExpireSessions()
			missing := must(retrieve(false, "name", a.Reference())).Returnval.Objects[0].MissingSet
			Expect(missing).To(ConsistOf(HaveField("Fault.Fault", BeAssignableToTypeOf(&types.NotAuthenticated{}))))
			Expect(l.client.SessionManager.UserSession(ctx)).To(BeNil())
		})

		It("knows only the fields of a property's declared type", func() {
			Expect(retrieve(false, "configurationEx.drsConfig", l.MustFind(cluster0))).Error().To(failWith(&types.InvalidProperty{}))
			Expect(retrieve(false, "configuration.drsConfig.enabled", l.MustFind(cluster0))).Error().To(Succeed())
		})
	})
})
