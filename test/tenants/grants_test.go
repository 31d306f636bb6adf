package tenants

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("a grant", func() {
	It("opens the tags, attributes and roles that it lists, over the platform's one login", func() {
		t := newTenant()
		tag := t.Sim.AddTag(t.Sim.AddCategory("env", "SINGLE"), "prod")
		t.VC.DefineAttribute("team")
		t.Sim.AddPrincipal(`CORP\ann`, false)
		role := t.Sim.AddRole("PoolUser")
		pool := t.Ready(t.pool("web").Tags("env/prod").Attributes(map[string]string{"team": "shop"}).
			Permissions(api.Permission{Principal: `CORP\ann`, Role: "PoolUser"}))

		held := func() {
			GinkgoHelper()
			Expect(t.VC.Tags(pool.Status.ID)).To(ConsistOf(tag))
			Expect(t.VC.Pool(pool.Status.ID).Attributes).To(HaveKeyWithValue("team", "shop"))
			Expect(t.Sim.Permissions(sim.PoolRef(pool.Status.ID))).To(ConsistOf(entry(`CORP\ann`, role)))
		}
		held()
		Expect(t.VC.Stats().Logins).To(Equal(1))

		By("taking nothing off when it lists them no more")
		t.editAccount(func(a *api.VSphereAccountSpec) { a.Grants[0].TagCategories, a.Grants[0].Roles = nil, nil })
		t.Await(pool, HaveReason(api.ReasonNotGranted))
		held()
	})

	It("opens a role by its name or its label, and no other", func() {
		t := newTenant()
		t.Sim.AddPrincipal(`CORP\ann`, false)
		t.editAccount(func(a *api.VSphereAccountSpec) { a.Grants[0].Roles = []string{"Read-only"} })
		t.Ready(t.pool("name").Permissions(api.Permission{Principal: `CORP\ann`, Role: "ReadOnly"}))
		t.Await(t.Create(t.pool("other").Permissions(api.Permission{Principal: `CORP\ann`, Role: "Administrator"})),
			HaveReason(api.ReasonNotGranted))
	})

	DescribeTable("stops its Pools at once when withdrawn, destroys nothing, and lets them resume or be deleted",
		func(set func(t *tenant, granted bool)) {
			t := newTenant()
			kept, deleted := t.Ready(t.pool("kept").CPULimit(1000)), t.Ready(t.pool("deleted"))
			writes := len(t.VC.Writes())
			set(t, false)
			t.Await(kept, HaveReason(api.ReasonNotGranted))
			t.Await(deleted, HaveReason(api.ReasonNotGranted))
			t.Edit(kept, func(p *PoolBuilder) { p.CPULimit(2000) })
			t.Await(kept, HaveReason(api.ReasonNotGranted))
			t.VC.Configure(kept.Status.ID, CPULimit(500))
			Consistently(t.VC.Writes).Should(HaveLen(writes))

			t.Delete(deleted)
			t.AwaitGone(deleted)
			Expect(t.VC.Pool(deleted.Status.ID)).To(BeNil())

			set(t, true)
			Expect(t.Await(kept, BeReady()).Status.ID).To(Equal(kept.Status.ID))
			Expect(t.VC.Pool(kept.Status.ID).CPU.Limit).To(BeEquivalentTo(2000))
		},
		Entry("by the namespace's label", func(t *tenant, granted bool) {
			t.label(map[bool]string{true: t.account.Name, false: "other"}[granted])
		}),
		Entry("by removing it", func(t *tenant, granted bool) {
			t.editAccount(func(a *api.VSphereAccountSpec) { a.Grants = map[bool][]api.Grant{true: t.account.Spec.Grants}[granted] })
		}),
		Entry("by pointing it elsewhere", func(t *tenant, granted bool) {
			t.editAccount(func(a *api.VSphereAccountSpec) {
				a.Grants[0].Under = []api.GrantRoot{{Path: map[bool]string{true: budgetPath, false: Cluster1}[granted]}}
			})
		}),
	)
})

var _ = Describe("an account", func() {
	It("says what is wrong with its Secret and its grants, and heals", func() {
		t := newTenant()
		Await(suite.Client, t.account, BeReady())

		t.editAccount(func(a *api.VSphereAccountSpec) {
			a.Grants[0].Under = append(a.Grants[0].Under, api.GrantRoot{Path: Cluster1 + "/Resources/later"},
				api.GrantRoot{PoolRef: &api.NamespacedReference{Namespace: t.platform.Namespace, Reference: api.Reference{Name: "later"}}})
		})
		Await(suite.Client, t.account, HaveReason(api.ReasonParentNotFound, "under[1]", "/later"))
		t.VC.CreatePool(t.VC.Root(Cluster1), "later")
		Await(suite.Client, t.account, HaveReason(api.ReasonParentNotFound, "under[2]", "Pool "))
		t.platform.Create(t.platform.Pool("later"))
		Await(suite.Client, t.account, BeReady())

		t.platform.Delete(t.secret)
		Await(suite.Client, t.account, HaveReason(api.ReasonSecretNotFound))
		wrong := t.secret.DeepCopy()
		wrong.ResourceVersion, wrong.UID, wrong.Data["password"] = "", "", []byte("wrong")
		t.platform.CreateObject(wrong)
		Await(suite.Client, t.account, HaveReason(api.ReasonLoginFailed))
	})

	It("stays with its Secret, and serves, until its last Pool is gone", func() {
		t := newTenant()
		pool := t.Ready(t.pool("web"))
		stranger := t.neighbour()
		stranger.label("other")
		stranger.Await(stranger.Create(stranger.pool("refused")), HaveReason(api.ReasonNotGranted))
		Await(suite.Client, t.account, beInUse)
		Await(suite.Client, t.secret, beInUse)

		t.platform.Delete(t.secret)
		t.platform.Delete(t.account)
		Await(suite.Client, t.account, HaveReason(api.ReasonInUse))
		t.platform.AwaitEvent(t.secret, api.ReasonInUse, "VSphereAccount "+t.account.Name)
		t.Edit(pool, func(p *PoolBuilder) { p.CPULimit(2000) })
		t.Await(pool, BeReady())

		t.Delete(pool)
		t.platform.AwaitGone(t.account)
		t.platform.AwaitGone(t.secret)
		Expect(t.VC.Pool(pool.Status.ID)).To(BeNil())
	})

	It("may come after its Pools", func() {
		t := newTenant()
		late := &api.VSphereAccount{Spec: t.account.Spec}
		late.Name = t.account.Name + "-late"
		pool := t.Await(t.Create(t.pool("web").Account(late.Name)), HaveReason(api.ReasonAccountNotFound))
		t.platform.CreateObject(late)
		DeferCleanup(t.platform.Delete, late)
		t.Await(pool, BeReady())
	})
})
