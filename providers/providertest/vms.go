package providertest

import (
	"context"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

// VMFixture is a Fixture whose administrator also works on VMs.
type VMFixture interface {
	Fixture
	// AddVMLike adds a VM with the Name, Pool, Running, MemoryMB, Special and reservations given. Folder is a name, and
	// the result is the VM's id and the path of the folder that was made.
	AddVMLike(providers.VM) (providers.ID, string)
	// Pause gives a VM a value of the attribute PausedAttribute, which it first defines for VMs.
	Pause(vm providers.ID)
	// Hide keeps the provider's account from reading a VM.
	Hide(vm providers.ID)
	// Watches counts the views and collectors that the provider holds open.
	Watches() int
	SwitchDRSOff(cluster string)
}

// DescribeVMs declares the contract of providers.VMs.
func DescribeVMs(open providers.Opener, newFixture func() VMFixture) bool {
	return ginkgo.Describe("the contract for VMs", func() {
		c := &vmContract{}
		ginkgo.BeforeEach(func(ctx context.Context) {
			c.admin = newFixture()
			c.contract = begin(ctx, open, c.admin)
			c.vms, _ = c.session.(providers.VMs)
			Expect(c.vms).NotTo(BeNil())
		})
		c.reading()
		c.moving()
		c.following()
	})
}

// begin connects to a fresh vCenter.
func begin(ctx context.Context, open providers.Opener, fixture Fixture) *contract {
	c := &contract{open: open, Fixture: fixture}
	c.session = c.connect(ctx, providers.Options{Poll: 50 * time.Millisecond})
	c.inventory = c.session.Inventory()
	c.cluster, _ = c.Clusters()
	root, found := c.inventory.Resolve(c.cluster)
	Expect(found).To(BeTrue())
	c.root = root.ID
	return c
}

type vmContract struct {
	*contract
	admin VMFixture
	vms   providers.VMs
}

func (c *vmContract) read(ctx context.Context, id providers.ID) providers.VM {
	ginkgo.GinkgoHelper()
	vms, err := c.vms.ReadVMs(ctx, []providers.ID{id})
	Expect(err).NotTo(HaveOccurred())
	return vms[id]
}

func (c *vmContract) reading() {
	ginkgo.It("reads a VM whole, and tells one that is gone from one that is hidden", func(ctx context.Context) {
		want := providers.VM{
			Name: "web", Folder: "shop", Pool: c.root, Running: true, MemoryMB: 2048,
			CPUReservationMHz: 500, MemoryReservationMB: 1024, OverheadMB: 73, Paused: true,
		}
		want.ID, want.Folder = c.admin.AddVMLike(want)
		c.admin.Pause(want.ID)
		gone, hidden, tag := c.AddVM(c.root, "gone"), c.AddVM(c.root, "hidden"), c.AddTag("env", "prod", true)
		c.Destroy(gone)
		c.admin.Hide(hidden)
		c.AttachTag(want.ID, tag)

		vms, err := c.vms.ReadVMs(ctx, []providers.ID{want.ID, gone, hidden})
		Expect(err).NotTo(HaveOccurred())
		want.InstanceUUID = vms[want.ID].InstanceUUID
		Expect(want.InstanceUUID).NotTo(BeEmpty())
		Expect(vms).To(Equal(map[providers.ID]providers.VM{want.ID: want, hidden: {ID: hidden, Unreadable: true}}))
		Expect(c.vms.ReadVMTags(ctx, want.ID)).To(ConsistOf(tag))
	})

	ginkgo.It("refreshes pools, and leaves their VMs as they are known", func(ctx context.Context) {
		web, gone, vm := c.create(ctx, c.root, "web"), c.create(ctx, c.root, "gone"), c.AddVM(c.root, "a")
		Expect(c.vms.MoveVM(ctx, c.read(ctx, vm), web)).To(Succeed())
		c.Move(web, c.create(ctx, c.root, "shop"))
		c.Destroy(gone)
		Expect(c.vms.RefreshPools(ctx, c.root, web)).To(Succeed())
		Expect(c.shown(web)).To(And(HaveField("Parent", Not(Equal(c.root))), HaveField("VMs", ConsistOf(vm))))
		Expect(c.vms.RefreshPools(ctx, web, gone)).To(FailWith(providers.NotFound))
	})

	ginkgo.It("reads a pool's members with the state of DRS", func(ctx context.Context) {
		web := c.create(ctx, c.root, "web")
		vm := c.AddVM(web, "a")
		Expect(c.vms.ReadMembers(ctx, []providers.ID{web})).To(HaveKeyWithValue(web, providers.Members{VMs: []providers.ID{vm}, DRS: true}))
		c.admin.SwitchDRSOff(c.cluster)
		Expect(c.vms.ReadMembers(ctx, []providers.ID{web, c.root})).To(And(HaveLen(1), HaveKeyWithValue(c.root, HaveField("DRS", false))))
	})
}

func (c *vmContract) moving() {
	ginkgo.It("moves a VM, and shows that at once", func(ctx context.Context) {
		web, vm := c.create(ctx, c.root, "web"), c.AddVM(c.root, "a")
		Expect(c.vms.MoveVM(ctx, c.read(ctx, vm), web)).To(Succeed())
		Expect(c.shown(web).VMs).To(ConsistOf(vm))
		Expect(c.shown(c.root).VMs).NotTo(ContainElement(vm))
		Expect(c.read(ctx, vm).Pool).To(Equal(web))
	})

	ginkgo.It("sends no move of a special VM, and none into anything but a pool", func(ctx context.Context) {
		web, vApp := c.create(ctx, c.root, "web"), c.AddVApp(c.root, "app")
		special := map[providers.Special]providers.ID{providers.SpecialVAppMember: c.AddVM(vApp, "member")}
		for _, kind := range []providers.Special{
			providers.SpecialTemplate, providers.SpecialFaultTolerant, providers.SpecialManaged, providers.SpecialDisconnected,
		} {
			special[kind], _ = c.admin.AddVMLike(providers.VM{Name: string(kind), Pool: c.root, Special: kind})
		}
		writes := c.Writes()
		for kind, id := range special {
			vm := c.read(ctx, id)
			Expect(vm.Special).To(Equal(kind))
			Expect(c.vms.MoveVM(ctx, vm, web)).To(FailWith(providers.NotManageable))
		}
		for _, to := range []providers.ID{vApp, c.root} {
			Expect(c.vms.MoveVM(ctx, c.read(ctx, c.AddVM(web, "for "+string(to))), to)).To(FailWith(providers.NotManageable))
		}
		Expect(c.Writes()).To(Equal(writes))
	})
}

func (c *vmContract) following() {
	ginkgo.It("follows VMs and their tags across a new login, and leaves nothing open", func(ctx context.Context) {
		id, folder := c.admin.AddVMLike(providers.VM{Name: "a", Folder: "shop", Pool: c.root, MemoryMB: 64})
		tag, open, news := c.AddTag("env", "prod", true), c.admin.Watches(), make(chan providers.VM, 100)
		watch := c.vms.WatchVMs(func(_, after *providers.VM) {
			if after != nil {
				news <- *after
			}
		})
		Eventually(watch.Started(), Patience).Should(BeClosed())
		Expect(watch.Health()).To(Succeed())
		watched := func() providers.VM { vm, _ := watch.VM(id); return vm }
		Expect(watched()).To(Equal(providers.VM{ID: id, Name: "a", Folder: folder, Pool: c.root, MemoryMB: 64}))
		Expect(watch.HasFolder(folder + "/")).To(BeTrue())
		Expect(watch.HasFolder(folder + "x")).To(BeFalse())
		Expect(watch.Shortlist(folder+"/", "")).To(ContainElement(id))
		Expect(watch.Shortlist("", "a")).To(ContainElement(id))
		later, _ := c.admin.AddVMLike(providers.VM{Name: "ab", Folder: "shop/eu", Pool: c.root})
		Eventually(watch.Shortlist, Patience).WithArguments(folder, "a").Should(ContainElements(id, later))

		web := c.CreatePool(c.root, "web")
		c.Move(id, web)
		Eventually(news, Patience).Should(Receive(HaveField("Pool", web)))
		Expect(watch.Tagged(ctx, tag)).To(BeEmpty())
		c.AttachTag(id, tag)
		Eventually(watch.Tagged, Patience).WithArguments(ctx, tag).Should(ConsistOf(id))

		c.ExpireLogins()
		c.admin.Pause(id)
		Eventually(watched, Patience).Should(HaveField("Paused", true))
		watch.Stop(ctx)
		Eventually(c.admin.Watches, Patience).Should(Equal(open))
	})
}
