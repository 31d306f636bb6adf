package tenants

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("a manifest that names something outside its grant", Ordered, ContinueOnFailure, func() {
	const otherPath, missingID = Cluster0 + "/Resources/other", "resgroup-99999"
	var (
		t     *tenant
		count int
		// ids has the ids that exist only once the spec runs, by the names that the table uses.
		ids map[string]string
	)
	BeforeAll(func() {
		t = newTenant()
		root := t.VC.Root(Cluster0)
		other := t.VC.CreatePool(root, "other", CPULimit(4321))
		t.VC.CreatePool(root, "budget2")
		t.Sim.AddRole("Mighty")
		t.Sim.AddPrincipal(`CORP\ann`, false)
		ids = map[string]string{
			"other": other, "root": root, "budget": t.budget.Status.ID,
			"vm":  Must(t.Sim.AddVM(sim.PoolRef(other), "their-vm")).Value,
			"tag": t.Sim.AddTag(t.Sim.AddCategory("backup", "MULTIPLE"), "daily"),
			"key": fmt.Sprint(t.VC.DefineAttribute("cost")),
		}
	})

	type way = func(p *PoolBuilder, target string)
	DescribeTable("is NotGranted, writes nothing, and reads the same whether or not the target exists",
		func(use way, targets ...string) {
			writes := len(t.VC.Writes())
			messages := map[string]bool{}
			for _, target := range targets {
				count++
				builder, named := t.pool(fmt.Sprint("try-", count)), target
				if id, ok := ids[strings.TrimPrefix(target, "$")]; ok && target[0] == '$' {
					named = id
				}
				use(builder, named)
				pool := t.Await(t.Create(builder), HaveReason(api.ReasonNotGranted))
				Expect(pool.Status).
					To(And(HaveField("ID", ""), HaveField("Path", ""), HaveField("Observed", BeNil()), HaveField("VMs", BeNil())))
				// A message may repeat what the tenant wrote, and nothing else may differ.
				messages[strings.ReplaceAll(Message(pool, api.ConditionReady), fmt.Sprintf("%q", named), "")] = true

				t.Delete(pool)
				t.AwaitGone(pool)
				told := Must(json.Marshal([]any{pool.Status, Must(t.Events(pool)())}))
				Expect(string(told)).NotTo(Or(ContainSubstring("4321"), ContainSubstring("their-vm"), ContainSubstring(otherPath)))
			}
			Expect(messages).To(HaveLen(1))
			Expect(t.VC.Writes()).To(HaveLen(writes))
		},
		Entry("parentPath", func(p *PoolBuilder, s string) { p.ParentPath(s) },
			otherPath, Cluster0+"/Resources/none", Cluster0, Cluster1, "/DC0/host/none", budgetPath+"2", budgetPath+"3"),
		Entry("parentResourcePoolID", func(p *PoolBuilder, s string) { p.ParentID(s) }, "$other", "$root", missingID),
		Entry("resource.id", func(p *PoolBuilder, s string) { p.ID(s) }, "$other", "$budget", "$root", "$vm", missingID),
		Entry("state.id", func(p *PoolBuilder, s string) {
			p.With(func(p *api.Pool) { p.Spec.State = &api.PoolSpecResource{ID: s} })
		}, "$other", "$budget", missingID),
		Entry("a takeover by name", func(p *PoolBuilder, s string) { p.ParentPath(Cluster0).Name(s).TakeOverByName() }, "other", "budget",
			"none"),
		Entry("observing by id", func(p *PoolBuilder, s string) { p.Observe().ID(s) }, "$other", "$budget", missingID),
		Entry("observing by name", func(p *PoolBuilder, s string) { p.Observe().ParentPath(Cluster0).Name(s) }, "other", "none"),
		Entry("a tag", func(p *PoolBuilder, s string) { p.Tags(s) },
			"backup/daily", "backup/none", "none/none", "$tag",
			"urn:vmomi:InventoryServiceTag:00000000-0000-0000-0000-000000000000:GLOBAL"),
		Entry("an attribute", func(p *PoolBuilder, s string) { p.Attributes(map[string]string{s: "x"}) }, "cost", "none", "$key", "99999"),
		Entry("a role", func(p *PoolBuilder, s string) { p.Permissions(api.Permission{Principal: `CORP\ann`, Role: s}) }, "Mighty", "None"),
		Entry("a placement", func(p *PoolBuilder, cluster string) {
			name := fmt.Sprint("policy-", count)
			Must(t.user.Kubectl(ctx,
				fmt.Sprintf(`{"apiVersion":%q,"kind":"PlacementPolicy","metadata":{"name":%q},`+
					`"spec":{"clusterAffinity":{"clusterNames":[%q]}}}`,
					api.SchemeGroupVersion, name, cluster), "create", "-f", "-"))
			p.NoParent().With(func(p *api.Pool) {
				Expect(json.Unmarshal(fmt.Appendf(nil, `{"placement":{"policyRef":{"name":%q}}}`, name), &p.Spec)).To(Succeed())
			})
		}, "DC0_C1", "none"),
	)

	It("cannot go through a parentRef to a Pool that has other credentials", func() {
		t.CreateObject(t.Secret())
		t.Ready(t.Pool("outside"))
		writes := len(t.VC.Writes())
		t.Await(t.Create(t.pool("child").ParentRef("outside")), HaveReason(api.ReasonNotGranted))
		Expect(t.VC.Writes()).To(HaveLen(writes))
	})

	It("cannot move a pool out", func() {
		pool := t.Ready(t.pool("inside"))
		writes := len(t.VC.Writes())
		t.Edit(pool, func(p *PoolBuilder) { p.ParentPath(otherPath) })
		t.Await(pool, HaveReason(api.ReasonNotGranted))
		Expect(t.VC.Writes()).To(HaveLen(writes))
	})

	It("cannot take the pool of another namespace under the same grant", func() {
		theirs, n := t.Ready(t.pool("theirs")), t.neighbour()
		pool := n.Await(n.Create(n.pool("theirs").TakeOverByName()), HaveReason(api.ReasonOwnedElsewhere))
		Expect(Message(pool, api.ConditionReady)).NotTo(ContainSubstring(api.ConfirmAnnotation))
		n.Delete(pool)
		n.AwaitGone(pool)
		Expect(t.VC.Pool(theirs.Status.ID).Owner()).To(HaveSuffix(t.Namespace + "/theirs"))
	})
})

// readyOnClone binds a Pool, without a mark, on another vCenter that has the same UUID.
// Its pool has the id that the tenant's own vCenter will hand out next.
func (t *tenant) readyOnClone(name string) *api.Pool {
	GinkgoHelper()
	clone := NewVCenter(sim.Options{InstanceUUID: t.Sim.InstanceUUID()})
	clone.Sim.Deny(clone.Sim.URL().User.Username(), "Global.SetCustomField")
	clone.CreatePool(clone.Root(Cluster0), "budget")
	t.CreateObject(sandbox.Secret(t.Namespace, SecretName, clone.Sim))
	return t.Ready(t.Pool(name))
}

var _ = It("does not let a record from another vCenter with the same UUID stand for a pool outside the grant", func() {
	t := newTenant()
	pool := t.readyOnClone("other")
	Expect(t.VC.CreatePool(t.VC.Root(Cluster0), "other")).To(Equal(pool.Status.ID), "ids repeat between vCenters")
	writes := len(t.VC.Writes())

	t.Edit(pool, func(p *PoolBuilder) { p.Account(t.account.Name).ParentPath(budgetPath) })
	t.Await(pool, HaveReason(api.ReasonNotGranted))
	t.Delete(pool)
	t.AwaitGone(pool)
	Expect(t.VC.Writes()).To(HaveLen(writes))
})

var _ = It("does not let such a record stand for a pool that is made outside the grant later", func() {
	t := newTenant()
	pool := t.readyOnClone("other")

	// A Pool that only observes keeps the id of a pool that vCenter lacks.
	t.Edit(pool, func(p *PoolBuilder) {
		p.Account(t.account.Name).ParentPath(budgetPath).With(func(p *api.Pool) { p.Spec.ManagementPolicy = api.ManagementPolicyObserve })
	})
	t.Await(pool, HaveReason(api.ReasonNotFound))
	Expect(t.VC.CreatePool(t.VC.Root(Cluster0), "other")).To(Equal(pool.Status.ID), "ids repeat between vCenters")
	writes := len(t.VC.Writes())
	t.Await(pool, HaveReason(api.ReasonNotGranted))

	t.Edit(pool, func(p *PoolBuilder) {
		p.With(func(p *api.Pool) { p.Spec.ManagementPolicy = api.ManagementPolicyManage })
	})
	t.Delete(pool)
	t.AwaitGone(pool)
	Expect(t.VC.Writes()).To(HaveLen(writes))
})
