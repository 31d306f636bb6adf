package operations

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var untouched = And(HaveField("Status.Conditions", BeEmpty()), HaveField("Finalizers", BeEmpty()))

var _ = Describe("shards", Ordered, ContinueOnFailure, func() {
	var a, b *sandbox.Operator
	BeforeAll(func() {
		a, b = startOperator("--shard-selector=shard=a", sandbox.NoWebhook), startOperator("--shard-selector=shard=b", sandbox.NoWebhook)
	})

	It("each hold a lease, and reconcile only their own Pools", func() {
		e := suite.NewEnv()
		nobodys := e.Create(e.Pool("nobodys").Label("shard", "c"))
		e.Ready(e.Pool("one").Label("shard", "a"))
		e.Ready(e.Pool("two").Label("shard", "b"))
		e.Ready(e.Pool("three").Label("shard", "b"))

		Expect(heldLeases()).To(HaveLen(2))
		creates := sandbox.Labels{"server": e.Sim.URL().Host, "method": "CreateResourcePool"}
		Expect(metric(a, "poolwright_vcenter_requests_total", creates)()).To(BeEquivalentTo(1))
		Expect(metric(b, "poolwright_vcenter_requests_total", creates)()).To(BeEquivalentTo(2))
		Expect(metric(a, "poolwright_pools", sandbox.Labels{"namespace": e.Namespace})()).To(BeEquivalentTo(1))
		Expect(e.Get(nobodys)()).To(untouched)
	})

	It("keep a Secret until the last Pool of any shard is gone", func() {
		e := suite.NewEnv()
		first, second := e.Ready(e.Pool("one").Label("shard", "a")), e.Ready(e.Pool("two").Label("shard", "b"))
		Await(e.Client, e.Secret(), beInUse)
		e.Delete(e.Secret())
		e.Delete(first)
		e.AwaitGone(first)
		Consistently(Latest(e.Client, e.Secret())).Should(beInUse)

		e.Delete(second)
		e.AwaitGone(e.Secret())
		Expect(e.VC.Pools()).To(BeEmpty())
	})

	It("build and delete a tree whose parents are in the other shard", func() {
		e := suite.NewEnv()
		leaf := e.Create(e.Pool("leaf").ParentRef("middle").Label("shard", "a"))
		middle := e.Create(e.Pool("middle").ParentRef("top").Label("shard", "b"))
		top := e.Create(e.Pool("top").Label("shard", "a"))
		leaf = e.Await(leaf, BeReady())
		Expect(e.VC.Pools()).To(HaveKeyWithValue("DC0_C0/top/middle/leaf", leaf.Status.ID))

		for _, pool := range []*api.Pool{top, middle, leaf} {
			e.Delete(pool)
		}
		e.AwaitGone(top)
		Expect(e.VC.Pools()).To(BeEmpty())
	})

	It("hand a relabelled Pool over with its pool", func() {
		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web").CPULimit(1000).Label("shard", "a"))
		e.Edit(pool, func(p *PoolBuilder) { p.Label("shard", "b") })
		Eventually(e.VC.Stats).Should(And(HaveField("Logins", 2), HaveField("Sessions", 1)), "b logs in, and a logs out")

		e.VC.Configure(pool.Status.ID, CPULimit(500))
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", BeEquivalentTo(1000)))
		Expect(e.Await(pool, BeReady()).Status.ID).To(Equal(pool.Status.ID))
		Expect(e.VC.Pools()).To(HaveLen(1))
		Eventually(metric(a, "poolwright_pools", sandbox.Labels{"namespace": e.Namespace})).Should(BeZero())
	})
})

var _ = It("keeps to --namespaces", func() {
	one, two, other := suite.NewEnv(), suite.NewEnv(), suite.NewEnv()
	outside := other.Create(other.Pool("web"))
	startOperator("--namespaces="+one.Namespace+","+two.Namespace, sandbox.NoWebhook)

	for _, e := range []*Env{one, two} {
		pool := e.Ready(e.Pool("web"))
		Await(e.Client, e.Secret(), beInUse)
		e.Delete(pool)
		Await(e.Client, e.Secret(), Not(beInUse))
	}

	By("reading an account's Secret in its own namespace, which is not among them")
	secret := sandbox.Secret(sandbox.Namespace, one.Namespace, one.Sim)
	account := &api.VSphereAccount{Spec: api.VSphereAccountSpec{
		SecretRef: api.Reference{Name: secret.Name}, Grants: []api.Grant{{Under: []api.GrantRoot{{Path: Cluster0}}}},
	}}
	account.Name = one.Namespace
	one.CreateObject(secret)
	one.CreateObject(account)
	pool := two.Ready(two.Pool("granted").Account(account.Name))
	Await(one.Client, secret, beInUse)

	By("not fighting over the account with an operator that cannot see its Pools")
	blind := startOperator("--namespaces=default", sandbox.NoWebhook, sandbox.NoLeaderElection)
	Eventually(metric(blind, "controller_runtime_reconcile_total", sandbox.Labels{"controller": "account-in-use"})).
		Should(BeNumerically(">", 1))
	Eventually(func(g Gomega) {
		settled := Await(one.Client, account, beInUse).ResourceVersion
		g.Consistently(Latest(one.Client, account)).Should(HaveField("ResourceVersion", settled))
	}).Should(Succeed())
	Expect(blind.Stop()).To(Succeed())

	for _, object := range []client.Object{secret, account, pool} {
		one.Delete(object)
	}
	one.AwaitGone(secret)

	Expect(other.Get(outside)()).To(untouched)
	Expect(Latest(other.Client, other.Secret())()).NotTo(beInUse)
	Expect(other.VC.Stats().Logins).To(BeZero())
})
