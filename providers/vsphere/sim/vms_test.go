package sim_test

import (
	"reflect"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/event"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("VMs", func() {
	var l *lab
	BeforeEach(func() { l = start(sim.Options{Clusters: 2}) })
	readVM := func(ref sim.Ref) (vm mo.VirtualMachine) {
		GinkgoHelper()
		Expect(l.client.RetrieveOne(ctx, ref, []string{"parent", "parentVApp", "resourcePool", "config", "runtime"}, &vm)).To(Succeed())
		return vm
	}

	It("can be light, and are then read, admitted, moved and destroyed like any other", func() {
		web := create(l.root, "web")
		vms := must(l.AddLightVMs(web.Reference(), "shop", "a", "b"))
		Expect(l.read(web, "vm").Vm).To(Equal(vms))
		Expect(l.read(web, "runtime").Runtime.Memory.ReservationUsed).To(BeEquivalentTo(2 * sim.RecordedOverheadMB << 20))
		Expect(readVM(vms[0]).Parent).To(HaveValue(Equal(l.MustFind("/DC0/vm/shop"))))
		Expect(l.move(vms[0], l.root)).To(Succeed())
		Expect(readVM(vms[0]).ResourcePool).To(HaveValue(Equal(l.root.Reference())))
		Expect(l.Destroy(vms[1])).To(Succeed())
		Expect(l.read(web, "vm").Vm).To(BeEmpty())
	})

	It("take their reservation and overhead while they run, wherever they go", func() {
		web := create(l.root, "web", cpu(1000), fixed)
		vm := must(l.AddVMWith(l.root.Reference(), sim.VMSpec{Name: "a", CPUReservationMHz: 800, MemoryReservationMB: 100, OverheadMB: 73}))
		Expect(l.read(l.root, "runtime").Runtime.Cpu.ReservationUsed).To(BeEquivalentTo(1800))
		Expect(l.move(vm, web)).To(Succeed())
		Expect(l.read(l.root, "runtime").Runtime.Cpu.ReservationUsed).To(BeEquivalentTo(1000))
		Expect(l.read(web, "runtime").Runtime.Memory.ReservationUsed).To(BeEquivalentTo(173 << 20))

		second := must(l.AddVMWith(l.root.Reference(), sim.VMSpec{Name: "b", CPUReservationMHz: 300}))
		Expect(l.move(second, web)).To(failWith(&types.InsufficientCpuResourcesFault{}))
		Expect(l.SetPower(second, false)).To(Succeed())
		Expect(l.move(second, web)).To(Succeed())
		Expect(finish(object.NewVirtualMachine(l.client.Client, second).PowerOn(ctx))).To(failWith(&types.InsufficientCpuResourcesFault{}))
		Expect(l.Destroy(vm)).To(Succeed())
		Expect(l.SetPower(second, true)).To(Succeed())

		l.SetDRS(l.MustFind(cluster0), false)
		Expect(l.read(l.root, "runtime").Runtime.Cpu.ReservationUsed).To(BeEquivalentTo(300))
	})

	It("show what makes them special", func() {
		add := func(kind sim.VMKind) mo.VirtualMachine {
			return readVM(must(l.AddVMWith(l.root.Reference(), sim.VMSpec{Name: "a " + string(kind), Kind: kind, Folder: "shop/web"})))
		}
		Expect(add(sim.OrdinaryVM).Parent).To(HaveValue(Equal(l.MustFind("/DC0/vm/shop/web"))))
		Expect(add(sim.TemplateVM)).To(And(HaveField("Config.Template", true), HaveField("ResourcePool", BeNil())))
		Expect(add(sim.ManagedVM).Config.ManagedBy.Type).To(Equal("cluster-agent"))
		Expect(add(sim.FaultTolerantVM).Config.FtInfo).NotTo(BeNil())
		Expect(add(sim.DisconnectedVM).Runtime.ConnectionState).To(BeEquivalentTo("disconnected"))
		Expect(l.read(l.root, "vm").Vm).To(HaveLen(2 + 4))

		vApp := must(l.AddVApp(l.root.Reference(), "app"))
		member := must(l.AddVM(vApp, "member"))
		Expect(readVM(member)).To(And(HaveField("ParentVApp", &vApp), HaveField("Parent", BeNil())))
	})

	DescribeTable("fall to the root when DRS goes off", func(order sim.DRSOrder, poolStays bool, inRoot int) {
		web := create(l.root, "web")
		vm := must(l.AddVM(web.Reference(), "a"))
		rest := l.BeginDRSOff(l.MustFind(cluster0), order)
		_, exists := l.Pool(web.Reference())
		Expect(exists).To(Equal(poolStays))
		Expect(l.read(l.root, "vm").Vm).To(HaveLen(inRoot))
		rest()
		Expect(l.Pools()).To(BeEmpty())
		Expect(l.PoolOf(vm)).To(Equal(l.root.Reference()))
	}, Entry(nil, sim.VMsFirst, true, 3), Entry(nil, sim.PoolsFirst, false, 2))

	It("have their moves, and their pools' changes, in events that a filter on the pool does not find", func() {
		web := create(l.root, "web")
		l.ActAs(`CORP\ann`)
		Expect(l.UpdatePool(web.Reference(), "shop", spec(limit(500)))).To(Succeed())
		Expect(l.Move(must(l.AddVM(l.root.Reference(), "a")), web.Reference())).To(Succeed())
		query := func(about *sim.Ref) (lines []string) {
			filter := types.EventFilterSpec{}
			if about != nil {
				filter.Entity = &types.EventFilterSpecByEntity{Entity: *about, Recursion: types.EventFilterSpecRecursionOptionAll}
			}
			for _, e := range must(event.NewManager(l.client.Client).QueryEvents(ctx, filter)) {
				lines = append(lines, reflect.TypeOf(e).Elem().Name()+" "+e.GetEvent().UserName)
			}
			return lines
		}
		moved, changed := `VmResourcePoolMovedEvent CORP\ann`, `ResourcePoolReconfiguredEvent CORP\ann`
		Expect(query(new(web.Reference()))).To(HaveExactElements(moved))
		Expect(query(new(l.MustFind(cluster0)))).To(HaveExactElements(moved, changed, "ResourcePoolCreatedEvent user"))
		Expect(query(nil)).To(ContainElement(`EventEx CORP\ann`))
		l.Deny(sim.DefaultUser, "System.View", l.MustFind(cluster0))
		Expect(query(nil)).NotTo(ContainElement(moved))
	})
})
