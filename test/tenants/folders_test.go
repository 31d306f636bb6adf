package tenants

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("spec.folder", func() {
	const shop, ann, bob = "/DC0/vm/shop", `CORP\ann`, `CORP\bob`
	var (
		e            *Env
		user, viewer int32
	)
	BeforeEach(func() {
		e = suite.NewEnv()
		e.Sim.AddPrincipal(ann, false)
		e.Sim.AddPrincipal(bob, false)
		user, viewer = e.Sim.AddRole("PoolUser", "Resource.AssignVMToPool"), e.Sim.AddRole("Viewer")
	})
	AfterEach(func() {
		Expect(e.VC.Writes()).NotTo(ContainElement(And(HaveField("Target.Type", "Folder"),
			HaveField("Method", Not(BeElementOf("CreateFolder", "SetEntityPermissions", "RemoveEntityPermission"))))))
	})
	entries := func(folder sim.Ref) func() []types.Permission {
		return func() []types.Permission { return e.Sim.Permissions(folder) }
	}
	setByHand := func(folder sim.Ref, principal string, role int32) {
		GinkgoHelper()
		Expect(object.NewAuthorizationManager(e.VC.Client()).
			SetEntityPermissions(ctx, folder, []types.Permission{{Principal: principal, RoleId: role}})).To(Succeed())
	}
	annUses, bobUses := api.Permission{Principal: ann, Role: "PoolUser"}, api.Permission{Principal: bob, Role: "PoolUser"}

	It("is made with the folders above it, and never destroyed, whatever becomes of its Pool", func() {
		pool := e.Ready(e.Pool("web").Folder(shop + "/prod/").Permissions(annUses))
		prod := e.Sim.MustFind(shop + "/prod")
		Expect(pool.Status.Folder).To(And(HaveField("ID", prod.Value), HaveField("Path", shop+"/prod")))
		Expect(entries(prod)()).To(ConsistOf(entry(ann, user)))
		Expect(entries(e.Sim.MustFind(shop))()).To(BeEmpty())
		Expect(e.Sim.MoveToFolder(e.Sim.MustFind("/DC0/vm/DC0_C0_RP0_VM0"), prod)).To(Succeed())
		setByHand(prod, bob, viewer)

		By("naming another folder, then none, then the first again")
		e.Edit(pool, func(p *PoolBuilder) { p.Folder(shop + "/test") })
		e.Await(pool, BeReady())
		Expect(entries(prod)()).To(ConsistOf(entry(bob, viewer)))
		Expect(entries(e.Sim.MustFind(shop + "/test"))()).To(ConsistOf(entry(ann, user)))
		e.Edit(pool, func(p *PoolBuilder) { p.Folder("") })
		e.Await(pool, BeReady(), HaveField("Status.Folder", BeNil()))
		Expect(entries(e.Sim.MustFind(shop + "/test"))()).To(BeEmpty())
		e.Edit(pool, func(p *PoolBuilder) { p.Folder(shop + "/prod") })
		e.Await(pool, BeReady())

		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(entries(prod)()).To(ConsistOf(entry(bob, viewer)))
		Expect(e.Sim.MustFind(shop + "/prod/DC0_C0_RP0_VM0").Type).To(Equal("VirtualMachine"))
	})

	It("is followed through a rename and a move, repaired, and made again once it is destroyed", func() {
		pool := e.Ready(e.Pool("web").Folder(shop).Permissions(annUses))
		folder := e.Sim.MustFind(shop)
		Expect(e.Sim.Rename(folder, "store")).To(Succeed())
		Expect(e.Sim.MoveToFolder(folder, e.Sim.AddVMFolder("retail"))).To(Succeed())
		e.Await(pool, BeReady(), HaveField("Status.Folder.Path", "/DC0/vm/retail/store"))
		_, madeAgain := e.Sim.Find(shop)
		Expect(madeAgain).To(BeFalse())

		setByHand(folder, ann, viewer)
		Eventually(entries(folder)).Should(ConsistOf(entry(ann, user)))
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "folder.permissions")

		By("not taking a folder that it cannot see for gone")
		e.Sim.Deny(sim.DefaultUser, "System.Read", folder)
		e.Await(pool, HaveReason(api.ReasonPermissionDenied, folder.Value))
		e.Sim.Allow(sim.DefaultUser, "System.Read")
		e.Await(pool, BeReady(), HaveField("Status.Folder.ID", folder.Value))

		Expect(e.Sim.DestroyFolder(folder)).To(Succeed())
		e.Await(pool, BeReady(), HaveField("Status.Folder.Path", shop))
		Eventually(entries(e.Sim.MustFind(shop))).Should(ConsistOf(entry(ann, user)))
	})

	It("claims an entry that equals the manifest's, and leaves one that differs", func() {
		folder := e.Sim.AddVMFolder("shop")
		setByHand(folder, ann, user)
		setByHand(folder, bob, viewer)
		e.Sim.AddDomainAlias("CORP", "corp.example.com")
		pool := e.Create(e.Pool("web").Folder(shop).Permissions(
			api.Permission{Principal: "ann@corp.example.com", Role: "PoolUser"}, api.Permission{
				Principal: "bob@corp.example.com", Role: "PoolUser",
			}))
		e.Await(pool, HaveReason(api.ReasonPermissionConflict, bob, "Viewer"))
		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(entries(folder)()).To(ConsistOf(entry(bob, viewer)))
	})

	It("does not take an entry for its own because it once failed to set one", func() {
		folder := e.Sim.AddVMFolder("shop")
		e.Sim.Deny(sim.DefaultUser, "Authorization.ModifyPermissions", folder)
		pool := e.Await(e.Create(e.Pool("web").Folder(shop).Permissions(annUses)),
			HaveReason(api.ReasonPermissionDenied, shop), HaveField("Status.Folder.Principals", BeEmpty()))
		e.Edit(pool, func(p *PoolBuilder) { p.Annotation(api.PausedAnnotation, "true") })
		e.Await(pool, HaveReason(api.ReasonPaused))
		setByHand(folder, ann, viewer)
		e.Sim.Allow(sim.DefaultUser, "Authorization.ModifyPermissions")
		e.Edit(pool, func(p *PoolBuilder) { p.Annotation(api.PausedAnnotation, "false") })
		e.Await(pool, HaveReason(api.ReasonPermissionConflict))
		Expect(entries(folder)()).To(ConsistOf(entry(ann, viewer)))
	})

	It("keeps an entry while another Pool lists it, does not fight that Pool, and leaves an orphan's", func() {
		web := e.Ready(e.Pool("web").Folder(shop).Permissions(annUses, bobUses))
		db := e.Ready(e.Pool("db").Folder(shop).Permissions(annUses).OnDelete(api.TerminationPolicyOrphan))
		folder := e.Sim.MustFind(shop)
		e.Sim.ResetStats()
		e.Edit(web, func(p *PoolBuilder) { p.Permissions(api.Permission{Principal: ann, Role: "Viewer"}, bobUses) })
		e.Await(web, HaveReason(api.ReasonPermissionConflict))
		e.Delete(web)
		e.AwaitGone(web)
		e.Delete(db)
		e.AwaitGone(db)
		Expect(entries(folder)()).To(ConsistOf(entry(ann, user)))
		Expect(e.VC.Writes()).To(WithTransform(func(calls []sim.Call) (methods []string) {
			for _, call := range calls {
				if call.Target == folder {
					methods = append(methods, call.Method)
				}
			}
			return methods
		}, ConsistOf("RemoveEntityPermission")), "only bob's entry was touched")
	})

	It("is found again after a rebuild from Git, and its entries can still come off", func() {
		manifest := e.Pool("web").Folder(shop).Permissions(annUses)
		e.Ready(manifest)
		folder := e.Sim.MustFind(shop)
		e.LosePools()
		e.Sim.ResetStats()
		pool := e.Ready(manifest)
		Expect(pool.Status.Folder.ID).To(Equal(folder.Value))
		Expect(e.VC.Writes()).To(BeEmpty())
		e.Delete(pool)
		e.AwaitGone(pool)
		Expect(entries(folder)()).To(BeEmpty())
	})

	It("says what is in the way, and goes on with the pool", func() {
		e.Await(e.Create(e.Pool("typo").Folder("/DC9/vm/shop")), HaveReason(api.ReasonFolderUnusable, "no datacenter"))
		e.Await(e.Create(e.Pool("vm").Folder("/DC0/vm/DC0_H0_VM0")), HaveReason(api.ReasonFolderUnusable, "has that name"))
		e.Sim.Deny(sim.DefaultUser, "Folder.Create")
		denied := e.Await(e.Create(e.Pool("denied").Folder(shop)), HaveReason(api.ReasonPermissionDenied, "Folder.Create"))
		e.VC.Configure(denied.Status.ID, CPULimit(500))
		Eventually(e.VC.Get(denied.Status.ID)).Should(HaveField("CPU.Limit", BeEquivalentTo(-1)))
		e.Sim.AddVMFolder("shop")
		e.Await(denied, BeReady())
	})

	It("sets no entry that would lock the operator out of the folder", func() {
		e.Sim.AddRole("PoolsOnly", "Resource.CreatePool", "Resource.EditPool", "Resource.MovePool", "Resource.DeletePool",
			"Global.SetCustomField", "InventoryService.Tagging.ObjectAttachable", "Authorization.ModifyPermissions",
			"Resource.AssignVMToPool")
		own := api.Permission{Principal: sim.DefaultUser, Role: "PoolsOnly", Propagate: true}
		e.Await(e.Create(e.Pool("web").Folder(shop).Permissions(own)), HaveReason(api.ReasonWouldLockOut, "Folder.Create"))
		Expect(entries(e.Sim.MustFind(shop))()).To(BeEmpty())
	})

	It("is neither made nor changed by a Pool that is paused or observes", func() {
		e.VC.CreatePool(e.VC.Root(Cluster0), "seen")
		observer := e.Ready(e.Pool("seen").Observe().Folder(shop).Permissions(annUses))
		Expect(Message(observer, api.ConditionDrifted)).To(ContainSubstring(`folder none -> "/DC0/vm/shop"`))
		pool := e.Ready(e.Pool("web"))
		e.Sim.ResetStats()
		e.Edit(pool, func(p *PoolBuilder) { p.Annotation(api.PausedAnnotation, "true").Folder(shop) })
		e.Await(pool, HaveReason(api.ReasonPaused, shop))
		e.Sim.AddVMFolder("shop")
		e.Await(observer, BeReady(), HaveField("Status.Folder", And(Not(BeNil()), HaveField("Principals", BeEmpty()))))
		Expect(e.VC.Writes()).To(BeEmpty())
	})
})

var _ = It("keeps a tenant's folder strictly below its vmFolders, and takes its entries off once the grant is gone", func() {
	t := newTenant()
	t.Sim.AddPrincipal(`CORP\ann`, false)
	t.Sim.AddRole("PoolUser")
	t.editAccount(func(a *api.VSphereAccountSpec) { a.Grants[0].VMFolders = []string{"/DC0/vm/shop"} })
	t.awaitBudget(HaveField("VMFolders", HaveLen(1)))
	for name, path := range map[string]string{"itself": "/DC0/vm/shop", "alike": "/DC0/vm/shop2/web", "escaped": "/DC0/vm/shop%2fweb"} {
		t.Await(t.Create(t.pool(name).Folder(path)), HaveReason(api.ReasonNotGranted, "spec.folder"))
	}
	Expect(t.VC.Writes()).NotTo(ContainElement(HaveField("Method", "CreateFolder")))

	pool := t.Ready(t.pool("web").Folder("/DC0/vm/shop/web").Permissions(api.Permission{Principal: `CORP\ann`, Role: "PoolUser"}))
	folder := t.Sim.MustFind("/DC0/vm/shop/web")
	Expect(t.Sim.MoveToFolder(folder, t.Sim.AddVMFolder("classified"))).To(Succeed())
	Expect(asJSON(t.Await(pool, HaveReason(api.ReasonNotGranted, "folder")))).NotTo(ContainSubstring("classified"))

	t.label("nobody")
	t.Await(pool, HaveReason(api.ReasonNotGranted, "no grant"))
	t.Delete(pool)
	t.AwaitGone(pool)
	Expect(t.Sim.Permissions(folder)).To(BeEmpty())
})
