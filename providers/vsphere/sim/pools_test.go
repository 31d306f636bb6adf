package sim_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("a pool", func() {
	var l *lab
	BeforeEach(func() { l = start(sim.Options{}) })

	Describe("moved", func() {
		It("keeps its id and changes both parents", func() {
			a, b := create(l.root, "a"), create(l.root, "b")
			Expect(l.move(b, a)).To(Succeed())
			Expect(l.read(b, "parent").Parent).To(HaveValue(Equal(a.Reference())))
			Expect(l.read(a, "resourcePool").ResourcePool).To(ConsistOf(b.Reference()))
			Expect(l.read(l.root, "resourcePool").ResourcePool).To(ConsistOf(a.Reference()))
		})

		It("cannot leave its cluster, enter itself, meet a namesake or overdraw", func() {
			a := create(l.root, "a", cpu(500))
			b := create(a, "b")
			Expect(l.move(a, l.rootOf(cluster1))).To(failWith(&types.InvalidArgument{}))
			Expect(l.move(a, b)).To(failWith(&types.InvalidArgument{}))
			Expect(l.move(l.root, a)).To(failWith(&types.InvalidArgument{}))
			namesake := create(l.root, "b", cpu(100), fixed)
			Expect(l.move(b, l.root)).To(failWith(&types.DuplicateName{Name: "b", Object: namesake.Reference()}))
			Expect(l.move(a, namesake)).To(failWith(&types.InsufficientCpuResourcesFault{Unreserved: 100, Requested: 500}))
		})

		It("may use the reservation that it gives back", func() {
			Expect(l.move(create(l.root, "all", cpu(sim.ClusterCPUMHz)), create(l.root, "new"))).To(Succeed())
		})
	})

	Describe("destroyed", func() {
		It("takes its child pools along, and hands VMs and vApps to the parent", func() {
			parent := create(l.root, "parent")
			doomed := create(parent, "doomed")
			child := create(doomed, "child")
			vm, vApp := must(l.AddVM(child.Reference(), "vm")), must(l.AddVApp(child.Reference(), "app"))
			inApp := must(l.AddVM(vApp, "in-app"))

			Expect(finish(doomed.Destroy(ctx))).To(Succeed())
			Expect(l.Pools()).To(HaveLen(1))
			Expect(l.read(parent, "vm").Vm).To(ConsistOf(vm))
			Expect(l.read(parent, "resourcePool").ResourcePool).To(ConsistOf(vApp))
			var app mo.VirtualApp
			Expect(l.client.RetrieveOne(ctx, vApp, nil, &app)).To(Succeed())
			Expect(app.Vm).To(ConsistOf(inApp))
			Expect(finish(child.Destroy(ctx))).To(failWith(&types.ManagedObjectNotFound{Obj: child.Reference()}))
		})

		It("destroys its VMs if it is a vApp", func() {
			vApp := must(l.AddVApp(l.root.Reference(), "app"))
			must(l.AddVM(vApp, "in-app"))
			Expect(finish(l.pool(vApp).Destroy(ctx))).To(Succeed())
			_, found := l.Find("/DC0/vm/in-app")
			Expect(found).To(BeFalse())
		})

		It("is refused for a root", func() {
			Expect(finish(l.root.Destroy(ctx))).To(failWith(&types.InvalidType{}))
		})

		It("gives its reservation back", func() {
			Expect(finish(create(l.root, "all", cpu(sim.ClusterCPUMHz)).Destroy(ctx))).To(Succeed())
			create(l.root, "all", cpu(sim.ClusterCPUMHz))
		})
	})

	Describe("named", func() {
		It("may share a name with its child, but not with a sibling", func() {
			a, b := create(l.root, "a"), create(l.root, "b")
			create(a, "child")
			Expect(a.UpdateConfig(ctx, "b", nil)).To(failWith(&types.DuplicateName{Name: "b", Object: b.Reference()}))
			Expect(tryCreate(l.root, "b")).To(failWith(&types.DuplicateName{}))
			Expect(a.UpdateConfig(ctx, "child", nil)).To(Succeed())
			Expect(finish(b.Rename(ctx, "a"))).To(Succeed())
			Expect(l.Pools()).To(HaveKeyWithValue(cluster0+"/Resources/a", b.Reference()))
		})

		It("keeps its name when the rest of an update is refused", func() {
			a := create(l.root, "a")
			Expect(a.UpdateConfig(ctx, "b", spec(cpu(-5)))).To(failWith(&types.InvalidArgument{}))
			Expect(l.read(a, "name").Name).To(Equal("a"))
		})

		It("needs from 1 to 79 characters", func() {
			Expect(tryCreate(l.root, "")).To(failWith(&types.InvalidName{}))
			Expect(tryCreate(l.root, strings.Repeat("x", 80))).To(failWith(&types.InvalidName{}))
			Expect(tryCreate(l.root, strings.Repeat("池", 79))).To(Succeed())
		})

		DescribeTable("comes back escaped",
			func(sent, stored string) { Expect(l.read(create(l.root, sent), "name").Name).To(Equal(stored)) },
			Entry(nil, `a/b\c`, "a%2fb%5cc"),
			Entry(nil, "100%", "100%25"),
			Entry(nil, "a%2Fb%252f", "a%2fb%252f"),
			Entry(nil, "<é & *>", "<é & *>"),
		)
	})

	Describe("configured", func() {
		It("applies every field that is sent, and keeps the others", func() {
			a := create(l.root, "a", memory(64))
			change := types.ResourceConfigSpec{ScaleDescendantsShares: "scaleCpuAndMemoryShares"}
			fixed(&change)
			Expect(a.UpdateConfig(ctx, "", &change)).To(Succeed())
			config := l.read(a, "config").Config
			Expect(config.CpuAllocation.ExpandableReservation).To(HaveValue(BeFalse()))
			Expect(config.ScaleDescendantsShares).To(Equal("scaleCpuAndMemoryShares"))
			Expect(config.MemoryAllocation.Reservation).To(HaveValue(BeEquivalentTo(64)))
		})

		It("refuses scaling on a standalone host, and below a pool that scales", func() {
			Expect(tryCreate(l.rootOf(standalone), "a", scale("disabled"))).To(failWith(&types.NotSupported{}))
			scaling := create(l.root, "a", scale("scaleCpuAndMemoryShares"))
			Expect(tryCreate(scaling, "b", scale("scaleCpuAndMemoryShares"))).To(failWith(&types.InvalidArgument{}))
		})

		DescribeTable("refuses a bad spec",
			func(property string, edits ...edit) {
				Expect(tryCreate(l.root, "a", edits...)).
					To(failWith(&types.InvalidArgument{InvalidProperty: "spec.cpuAllocation." + property}))
			},
			Entry("with a limit below the reservation", "limit", cpu(100), limit(99)),
			Entry("with a limit below -1", "limit", limit(-2)),
			Entry("with no shares", "shares", edit(func(s *types.ResourceConfigSpec) { s.CpuAllocation.Shares = nil })),
			Entry("with an overhead limit", "overheadLimit",
				edit(func(s *types.ResourceConfigSpec) { s.CpuAllocation.OverheadLimit = new(int64(1)) })),
		)

		It("has no changeVersion unless asked, and then refuses a stale one", func() {
			Expect(l.read(create(l.root, "a"), "config").Config.ChangeVersion).To(BeEmpty())
			l = start(sim.Options{ChangeVersions: true})
			a := create(l.root, "a")
			config := l.read(a, "config").Config
			Expect(a.UpdateConfig(ctx, "", &config)).To(Succeed())
			Expect(a.UpdateConfig(ctx, "", &config)).To(failWith(&types.ConcurrentAccess{}))
		})

		It("fills in the number of shares for a level", func() {
			config := l.read(create(l.root, "a", func(s *types.ResourceConfigSpec) {
				s.CpuAllocation.Shares = &types.SharesInfo{Level: types.SharesLevelHigh, Shares: 1}
			}), "config").Config
			Expect(config.CpuAllocation.Shares.Shares).To(BeEquivalentTo(8000))
			Expect(config.MemoryAllocation.Shares.Shares).To(BeEquivalentTo(163840))
		})
	})

	Describe("admitted", func() {
		It("must fit the cluster", func() {
			create(l.root, "a", cpu(sim.ClusterCPUMHz-1), memory(sim.ClusterMemoryMB-1))
			Expect(tryCreate(l.root, "b", cpu(2))).To(failWith(&types.InsufficientCpuResourcesFault{Unreserved: 1, Requested: 2}))
			Expect(tryCreate(l.root, "b", memory(2))).
				To(failWith(&types.InsufficientMemoryResourcesFault{Unreserved: 1 << 20, Requested: 2 << 20}))
		})

		It("must fit a fixed parent's reservation, which cannot shrink below it", func() {
			parent := create(l.root, "parent", cpu(1000), fixed)
			child := create(parent, "a", cpu(600))
			Expect(tryCreate(parent, "b", cpu(401))).To(failWith(&types.InsufficientCpuResourcesFault{}))
			Expect(child.UpdateConfig(ctx, "", spec(cpu(1001)))).To(failWith(&types.InsufficientCpuResourcesFault{}))
			Expect(parent.UpdateConfig(ctx, "", spec(cpu(599), fixed))).To(failWith(&types.InsufficientCpuResourcesFault{}))
			Expect(parent.UpdateConfig(ctx, "", spec(cpu(600), fixed))).To(Succeed())
		})

		It("borrows through an expandable parent, up to its limit", func() {
			budget := create(l.root, "budget", cpu(1000), fixed)
			parent := create(budget, "parent", cpu(100), limit(800))
			create(parent, "a", cpu(700))
			Expect(tryCreate(parent, "b", cpu(101))).To(failWith(&types.InsufficientCpuResourcesFault{Unreserved: 100, Requested: 101}))
			Expect(tryCreate(budget, "c", cpu(301))).To(failWith(&types.InsufficientCpuResourcesFault{Unreserved: 300, Requested: 301}))
		})

		It("is not checked against an overcommitted root", func() {
			create(l.root, "a", cpu(10_000))
			l.SetCapacity(l.MustFind(cluster0), 5000, 1024)
			Expect(l.read(l.root, "runtime").Runtime.OverallStatus).To(Equal(types.ManagedEntityStatusYellow))
			Expect(tryCreate(l.root, "b", cpu(10_000))).To(Succeed())
		})

		It("needs DRS, and goes when DRS does", func() {
			vm := must(l.AddVM(create(create(l.root, "a"), "b").Reference(), "vm"))
			cluster := object.NewClusterComputeResource(l.client.Client, l.MustFind(cluster0))
			off := &types.ClusterConfigSpecEx{DrsConfig: &types.ClusterDrsConfigInfo{Enabled: new(false)}}
			Expect(finish(cluster.Reconfigure(ctx, off, true))).To(Succeed())
			Expect(l.Pools()).To(BeEmpty())
			Expect(l.read(l.root, "vm").Vm).To(ContainElement(vm))
			Expect(tryCreate(l.root, "a")).To(failWith(&types.NotSupported{}))

			l.SetDRS(cluster.Reference(), true)
			Expect(must(cluster.Configuration(ctx)).DrsConfig.Enabled).To(HaveValue(BeTrue()))
			Expect(tryCreate(l.root, "a")).To(Succeed())
		})
	})

	It("has runtime figures and a summary of its own", func() {
		a, b := create(l.root, "a", cpu(1000), limit(3000), memory(2048)), create(l.root, "b")
		create(a, "child", cpu(400), memory(512))
		l.SetUsage(a.Reference(), types.ResourcePoolQuickStats{OverallCpuUsage: 250, BalloonedMemory: 7})
		must(methods.RefreshRuntime(ctx, l.client, &types.RefreshRuntime{This: a.Reference()}))

		runtime := l.read(a, "runtime").Runtime
		Expect(runtime.Cpu).To(Equal(types.ResourcePoolResourceUsage{
			ReservationUsed: 400, UnreservedForPool: 2600, UnreservedForVm: 2600, OverallUsage: 250, MaxUsage: 3000,
		}))
		Expect(runtime.Memory.ReservationUsed).To(BeEquivalentTo(512 << 20))
		Expect(l.read(l.root, "runtime").Runtime.Memory.UnreservedForPool).To(BeEquivalentTo((sim.ClusterMemoryMB - 2048) << 20))
		Expect(l.read(a, "summary").Summary.GetResourcePoolSummary()).
			To(And(HaveField("Name", "a"), HaveField("QuickStats.BalloonedMemory", int64(7))))
		Expect(l.read(b, "summary").Summary.GetResourcePoolSummary()).
			To(And(HaveField("Name", "b"), HaveField("QuickStats.BalloonedMemory", int64(0))))
	})

	It("lists the VMs that vcsim's own calls create, relocate and destroy", func() {
		a, b := create(l.root, "a"), create(l.root, "b")
		folder := object.NewFolder(l.client.Client, l.MustFind("/DC0/vm"))
		config := types.VirtualMachineConfigSpec{Name: "vm", Files: &types.VirtualMachineFileInfo{VmPathName: "[LocalDS_0]"}}
		Expect(finish(folder.CreateVM(ctx, config, a, nil))).To(Succeed())
		vm := object.NewVirtualMachine(l.client.Client, l.MustFind("/DC0/vm/vm"))
		Expect(l.read(a, "vm").Vm).To(ConsistOf(vm.Reference()))

		Expect(finish(vm.Relocate(ctx, types.VirtualMachineRelocateSpec{Pool: new(b.Reference())}, ""))).To(Succeed())
		Expect(l.read(a, "vm").Vm).To(BeEmpty())
		Expect(l.read(b, "vm").Vm).To(ConsistOf(vm.Reference()))

		Expect(finish(vm.Destroy(ctx))).To(Succeed())
		Expect(l.read(b, "vm").Vm).To(BeEmpty())
	})

	It("can belong to a vSphere Namespace", func() {
		a := create(l.root, "a")
		Expect(l.read(a, "namespace").Namespace).To(BeNil())
		l.SetNamespace(a.Reference(), "tanzu")
		Expect(l.read(a, "namespace").Namespace).To(HaveValue(Equal("tanzu")))
	})
})
