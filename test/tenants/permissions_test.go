package tenants

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomega "github.com/onsi/gomega/types"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

func entry(principal string, role int32) gomega.GomegaMatcher {
	return And(HaveField("Principal", principal), HaveField("RoleId", role))
}

var _ = Describe("spec.permissions", func() {
	const ann, devs, backup = `CORP\ann`, `CORP\devs`, `CORP\backup`
	var (
		e            *Env
		user, viewer int32
	)
	BeforeEach(func() {
		e = suite.NewEnv()
		e.Sim.AddPrincipal(ann, false)
		e.Sim.AddPrincipal(backup, false)
		e.Sim.AddPrincipal(devs, true)
		user, viewer = e.Sim.AddRole("PoolUser", "Resource.AssignVMToPool"), e.Sim.AddRole("Viewer")
	})
	manager := func() *object.AuthorizationManager { return object.NewAuthorizationManager(e.VC.Client()) }
	entries := func(id string) func() ([]types.Permission, error) {
		return func() ([]types.Permission, error) {
			return manager().RetrieveEntityPermissions(ctx, sim.PoolRef(id), false)
		}
	}
	setByHand := func(id, principal string, role int32) {
		GinkgoHelper()
		Expect(manager().SetEntityPermissions(ctx, sim.PoolRef(id), []types.Permission{{Principal: principal, RoleId: role}})).To(Succeed())
	}
	annUses := api.Permission{Principal: ann, Role: "PoolUser"}

	It("sets, changes and removes its own entries, and leaves the others", func() {
		pool := e.Ready(e.Pool("web").Permissions(annUses, api.Permission{Principal: devs, Group: true, Role: "Viewer", Propagate: true}))
		Expect(entries(pool.Status.ID)()).To(ConsistOf(
			And(entry(ann, user), HaveField("Group", false), HaveField("Propagate", false)),
			And(entry(devs, viewer), HaveField("Group", true), HaveField("Propagate", true))))
		setByHand(pool.Status.ID, backup, viewer)

		e.Edit(pool, func(p *PoolBuilder) { p.Permissions(api.Permission{Principal: ann, Role: "Viewer"}) })
		e.Await(pool, BeReady())
		Expect(entries(pool.Status.ID)()).To(ConsistOf(entry(ann, viewer), entry(backup, viewer)))
		e.Edit(pool, func(p *PoolBuilder) { p.Permissions() })
		e.Await(pool, BeReady())
		Expect(entries(pool.Status.ID)()).To(ConsistOf(entry(backup, viewer)))
	})

	It("puts back an entry that is changed, removed, or lost with its pool", func() {
		pool := e.Ready(e.Pool("web").Permissions(annUses))
		setByHand(pool.Status.ID, ann, viewer)
		Eventually(entries(pool.Status.ID)).Should(ConsistOf(entry(ann, user)))
		e.AwaitEvent(pool, api.ReasonDriftCorrected, ann, "Viewer", "PoolUser")

		Expect(manager().RemoveEntityPermission(ctx, sim.PoolRef(pool.Status.ID), ann, false)).To(Succeed())
		Eventually(entries(pool.Status.ID)).Should(ConsistOf(entry(ann, user)))

		e.VC.Destroy(pool.Status.ID)
		again := e.Await(pool, BeReady(), HaveField("Status.ID", Not(Equal(pool.Status.ID))))
		Expect(entries(again.Status.ID)()).To(ConsistOf(entry(ann, user)))
	})

	It("takes a principal in any letter case for the same one", func() {
		other := api.Permission{Principal: `corp\Ann`, Role: "PoolUser"}
		Expect(e.Client.Create(ctx, e.Pool("twice").Permissions(annUses, other).Build())).
			To(MatchError(ContainSubstring("spec.permissions")))

		pool := e.Ready(e.Pool("web").Permissions(other))
		writes := len(e.VC.Writes())
		e.Edit(pool, func(p *PoolBuilder) { p.Permissions(annUses) })
		e.Await(pool, BeReady())
		Consistently(e.VC.Writes).Should(HaveLen(writes))
		Expect(entries(pool.Status.ID)()).To(ConsistOf(entry(ann, user)))
	})

	It("names an unknown principal, an unknown role, and a role that the account may not hand out", func() {
		e.Sim.AddRole("Mighty", "VirtualMachine.Inventory.Delete")
		e.Sim.Deny(e.Sim.URL().User.Username(), "VirtualMachine.Inventory.Delete")
		nobody := e.Create(e.Pool("a").Permissions(api.Permission{Principal: `CORP\nobody`, Role: "Viewer"}, annUses))
		later := e.Create(e.Pool("b").Permissions(api.Permission{Principal: ann, Role: "Later"}))
		mighty := e.Create(e.Pool("c").Permissions(api.Permission{Principal: ann, Role: "Mighty"}))

		nobody = e.Await(nobody, HaveReason(api.ReasonPrincipalNotFound, `CORP\nobody`))
		Expect(entries(nobody.Status.ID)()).To(ConsistOf(entry(ann, user)), "one bad entry does not hold up the rest")
		e.Await(mighty, HaveReason(api.ReasonPermissionDenied, "Mighty"))
		e.Await(later, HaveReason(api.ReasonRoleNotFound, "Later"))
		e.Sim.AddRole("Later")
		e.Await(later, BeReady())
	})

	It("costs one poll for all Pools, and nothing until a Pool has one", func() {
		e.Ready(e.Pool("plain"))
		Consistently(e.VC.Stats).Should(HaveField("Requests", Not(HaveKey(Or(ContainSubstring("Permission"), ContainSubstring("Role"))))))

		for i := range 10 {
			e.Ready(e.Pool(fmt.Sprint("pool-", i)).Permissions(annUses))
		}
		e.Sim.ResetStats()
		Eventually(e.VC.Stats).Should(HaveField("Requests", HaveKeyWithValue("RetrieveAllPermissions", BeNumerically(">=", 3))))
		Expect(e.VC.Stats().Requests).NotTo(Or(HaveKey("RetrieveEntityPermissions"), HaveKey("SetEntityPermissions")))
	})
})
