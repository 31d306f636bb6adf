package placement_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("the choice of a parent", func() {
	It("is the emptiest cluster by default, never a standalone host, and spreads Pools that reserve nothing", func() {
		e := newEnv(3)
		e.fill(Cluster0, 5000)
		pool := e.Ready(e.asking("web", 2000, ""))
		Expect(e.parentOf(pool)).To(Equal("DC0_C1"))
		Expect(pool.Status.Placement.ParentID).To(Equal(e.VC.Root(Cluster1)))
		e.AwaitEvent(pool, api.ReasonScheduled, Cluster1, "3 of 3 targets fit")
		Expect(e.land(e.asking("db", 2000, ""))).To(Equal("DC0_C2"))
		Expect([]string{e.land(e.asking("a", 0, "")), e.land(e.asking("b", 0, ""))}).To(Equal([]string{"DC0_C1", "DC0_C2"}))
	})

	It("goes by tags, and follows when a cluster gains one", func() {
		e := newEnv(3)
		e.tag("zone", map[string]string{Cluster0: "east", Cluster1: "east", Cluster2: "west"})
		e.policy("clusterAffinity: {exclude: [DC0_C0], fieldSelector: {matchExpressions: [{key: zone, operator: In, values: [east]}]}}")
		Expect(e.land(e.asking("east", 100, underPolicy))).To(Equal("DC0_C1"))

		const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: " +
			"db}}, topologyKey: topology.kubernetes.io/zone}]}}"
		e.Ready(e.Pool("plain").Label("app", "db").ParentPath(Cluster1))
		Expect(e.land(e.asking("db", 100, apart))).To(Equal("DC0_C2"))

		gpu := e.Await(e.Create(e.asking("gpu", 100, "extendedResources: {example.com/gpu: 2}")),
			HaveReason(api.ReasonUnschedulable, "3: too little example.com/gpu"))
		e.tag("example.com/gpu", map[string]string{Cluster1: "3"})
		Expect(e.parentOf(e.Await(gpu, BeReady()))).To(Equal("DC0_C1"))
		e.Await(e.Create(e.asking("gpu2", 100, "extendedResources: {example.com/gpu: 2}")),
			HaveReason(api.ReasonUnschedulable, "too little example.com/gpu"))
	})

	It("goes by measured load and by datastores", func() {
		e := newEnv(3)
		e.Sim.SetLoad(e.Sim.MustFind(Cluster0), 9000, 0)
		e.Sim.SetLoad(e.Sim.MustFind(Cluster1), 4000, 4000)
		e.Sim.SetLoad(e.Sim.MustFind(Cluster2), 1000, 1000)
		e.policy("plugins: [{name: LoadAware, args: {usageThresholds: {cpu: 80}}}]")
		Expect(e.land(e.asking("quiet", 100, underPolicy))).To(Equal("DC0_C2"))

		gold := e.Sim.AddTag(e.Sim.AddCategory("storage", "SINGLE"), "gold")
		Expect(e.Sim.AttachTag(e.Sim.AddDatastore("fast", 2000<<30, 900<<30, e.Sim.MustFind(Cluster0), e.Sim.MustFind(Cluster1)), gold)).
			To(Succeed())
		Expect(e.land(e.asking("disk", 100, underPolicy+", storageGB: {gold: 900}"))).To(Equal("DC0_C1"))
		e.Await(e.Create(e.asking("more", 100, "storageGB: {gold: 901}")),
			HaveReason(api.ReasonUnschedulable, "2: too little free space on any datastore of class gold", "1: no datastore of class gold"))
	})

	It("is among Pools under parentSelector, whose shared room is promised once", func() {
		e := newEnv(1)
		e.policy("parentSelector: {matchLabels: {role: parent}}")
		early := e.Await(e.Create(e.asking("early", 1000, underPolicy)),
			HaveReason(api.ReasonUnschedulable, "parentSelector picks no Pool"))
		e.Ready(e.Pool("budget").CPUReservation(4000).MemoryReservation(4000).Fixed())
		e.Ready(e.Pool("left").ParentRef("budget").Label("role", "parent"))
		Expect(e.parentOf(e.Await(early, BeReady()))).To(Equal("DC0_C0/budget/left"))
		e.Ready(e.Pool("right").ParentRef("budget").Label("role", "parent"))

		for i := range 6 {
			e.Create(e.asking(fmt.Sprint("p", i), 1000, underPolicy))
		}
		Eventually(e.countReasons).Should(Equal(map[api.Reason]int{api.ReasonSynced: 7, api.ReasonUnschedulable: 3}))
		Expect(e.refusedWrites()).To(BeEmpty())
	})

	It("is given up when vCenter refuses the create, and kept while the outcome is unknown", func() {
		e := newEnv(2)
		e.Sim.Inject(sim.Fault{
			Method: "CreateResourcePool", Target: sim.PoolRef(e.VC.Root(Cluster0)), Times: 1, Fail: &types.InsufficientResourcesFault{},
		})
		Expect(e.land(e.asking("refused", 1000, ""))).To(Equal("DC0_C1"))

		late := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Times: 1, LandLate: true})
		pool := e.Await(e.Create(e.asking("late", 1000, "")), HaveReason(api.ReasonCreatePending))
		e.fill(Cluster0, 8000)
		late.Release()
		Expect(e.parentOf(e.Await(pool, BeReady()))).To(Equal("DC0_C0"))
		Expect(e.VC.Pools()).NotTo(HaveKey("DC0_C1/late"))
	})

	It("does not spin when every parent refuses, and tries again at once after an edit", func() {
		e := newEnv(2)
		refusing := e.Sim.Inject(sim.Fault{Method: "CreateResourcePool", Fail: &types.InsufficientResourcesFault{}})
		pool := e.Await(e.Create(e.asking("web", 1000, "")), HaveReason(api.ReasonUnschedulable, "0 of 2 targets fit", "a recent refusal"))
		Consistently(refusing.Hits).Should(Equal(2))
		refusing.Release()
		e.Edit(pool, func(b *PoolBuilder) { b.CPUReservation(900) })
		e.Await(pool, BeReady())
	})

	It("stays through edits of the policy, its deletion, and the loss of status or of the pool", func() {
		e := newEnv(2)
		policy := e.policy("clusterAffinity: {clusterNames: [DC0_C1]}")
		web := e.asking("web", 1000, underPolicy)
		pool := e.Ready(web)
		Await(e.Client, policy, BeReady())
		e.Sim.ResetStats()
		Edit(e.Client, policy, func(p *api.PlacementPolicy) { p.Spec.ClusterAffinity.ClusterNames = []string{"DC0_C0"} })
		Await(e.Client, policy, BeReady())
		e.Delete(policy)
		e.Await(e.Create(e.asking("new", 1000, underPolicy)), HaveReason(api.ReasonPolicyNotFound))
		Expect(e.Get(pool)()).To(BeReady())
		Expect(e.VC.Writes()).To(BeEmpty())

		By("rebuilding from Git")
		e.LosePools()
		again := e.Await(e.Create(web), BeReady(), HaveField("Status.Placement", HaveValue(HaveField("ParentID", e.VC.Root(Cluster1)))))
		Expect(again.Status.ID).To(Equal(pool.Status.ID))

		e.VC.Destroy(pool.Status.ID)
		Eventually(e.VC.Pools).Should(HaveKey("DC0_C1/web"))
	})

	It("avoids a name that is taken, unless the Pool is meant to meet that pool", func() {
		e := newEnv(2)
		// All are made before the operator logs in, so that no decision races with its watch.
		e.VC.CreatePool(e.VC.Root(Cluster0), "taken")
		named, byID := e.VC.CreatePool(e.VC.Root(Cluster1), "named"), e.VC.CreatePool(e.VC.Root(Cluster1), "by-id")
		e.VC.SetAttribute(e.VC.CreatePool(e.VC.Root(Cluster1), "old"), OwnerAttribute, "old-cluster/"+e.Namespace+"/old")

		Expect(e.land(e.asking("taken", 0, ""))).To(Equal("DC0_C1"))
		Expect(e.Ready(e.asking("named", 0, "").TakeOverByName()).Status.ID).To(Equal(named))
		Expect(e.Ready(e.asking("by-id", 0, "").ID(byID)).Status.ID).To(Equal(byID))
		e.Await(e.Create(e.asking("old", 0, "")), HaveReason(api.ReasonOwnedElsewhere, "--instance=old-cluster"))
	})

	It("waits while the Pool is paused, and passes over a cluster without DRS", func() {
		e := newEnv(2)
		e.Sim.SetDRS(e.Sim.MustFind(Cluster0), false)
		pool := e.Await(e.Create(e.asking("web", 1000, "").Annotation(api.PausedAnnotation, "true")), HaveReason(api.ReasonPaused))
		Expect(pool.Status.Placement.ParentID).To(BeEmpty())
		e.Edit(pool, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "false") })
		Expect(e.parentOf(e.Await(pool, BeReady()))).To(Equal("DC0_C1"))
	})

	It("is confined by a grant, and names nothing outside it", func() {
		e := newEnv(3)
		e.fill(Cluster2, 6000)
		secret := e.Secret()
		secret.Namespace, secret.Name = "poolwright-system", e.Namespace
		e.CreateObject(secret)
		account := &api.VSphereAccount{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}, Spec: api.VSphereAccountSpec{
			SecretRef: api.Reference{Name: secret.Name},
			Grants: []api.Grant{{
				NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": e.Namespace}},
				Under:             []api.GrantRoot{{Path: Cluster2}},
			}},
		}}
		e.CreateObject(account)
		Expect(e.land(e.asking("web", 1000, "").Account(account.Name))).To(Equal("DC0_C2"))
		big := e.Await(e.Create(e.asking("big", 5000, "").Account(account.Name)), HaveReason(api.ReasonUnschedulable, "0 of 1 targets fit"))
		Expect(Must(e.Plugin("", "explain", "big", "-o", "json")).Stdout).
			To(And(ContainSubstring("DC0_C2"), Not(ContainSubstring("DC0_C1"))))

		Edit(e.Client, account, func(a *api.VSphereAccount) { a.Spec.Grants[0].Under[0].Path = Cluster2 + "/Resources/web" })
		e.Await(big, HaveReason(api.ReasonNotGranted, "grants no whole cluster"))
		Edit(e.Client, account, func(a *api.VSphereAccount) { a.Spec.Grants[0].Under[0].Path = Cluster1 })
		Expect(e.parentOf(e.Await(big, BeReady()))).To(Equal("DC0_C1"))
	})

	It("costs a plain Pool nothing, and an idle placed one too", func() {
		e := newEnv(2)
		cost := func(name string) map[string]int {
			e.Sim.ResetStats()
			e.Ready(e.Pool(name))
			Consistently(e.VC.Writes).Should(HaveLen(len(e.VC.Writes())))
			requests := e.VC.Stats().Requests
			delete(requests, "WaitForUpdatesEx")
			return requests
		}
		e.Ready(e.Pool("first"))
		before := cost("before")
		e.Ready(e.asking("placed", 1000, ""))
		Expect(e.VC.Stats().RESTLogins).To(BeZero(), "the default policy reads no tags")
		Expect(cost("after")).To(Equal(before))
	})
})

var _ = Describe("a bad policy", func() {
	It("is refused with every fault", func() {
		e := newEnv(1)
		err := e.Client.Create(context.Background(), e.aPolicy(`preemption: Always, plugins: [
			{name: LeastAllocated, weight: -1, args: {resources: [{name: disk, weight: 101}], resorces: []}}, {name: Fastest}],
			extenders: [{urlPrefix: "ftp://x", prioritizeVerb: score}]`))
		for _, path := range []string{
			"spec.preemption", "spec.plugins[0].weight", "spec.plugins[0].args.resources[0].name",
			"spec.plugins[0].args.resources[0].weight",
			"spec.plugins[0].args.resorces", "spec.plugins[1].name", "spec.extenders[0].urlPrefix", "spec.extenders[0].weight",
		} {
			Expect(err).To(MatchError(ContainSubstring(path + ":")))
		}
	})

	It("places nothing if it was stored while the webhook was down, until it is mended", func() {
		e := newEnv(1)
		Expect(suite.Operator.Stop()).To(Succeed())
		policy := e.policy("preemption: Always, plugins: [{name: Fastest}], extenders: [{urlPrefix: 'https://127.0.0.1', tlsConfig: " +
			"{secretRef: {name: tls}}}]")
		Expect(suite.Operator.Start(context.Background())).To(Succeed())
		faults := HaveReason(api.ReasonInvalidPolicy, "spec.preemption", "spec.plugins[0].name")
		Await(e.Client, policy, faults, HavePhase("Failed"))
		pool := e.Await(e.Create(e.asking("web", 0, underPolicy)), faults)

		Edit(e.Client, policy, func(p *api.PlacementPolicy) { p.Spec.Preemption, p.Spec.Plugins = "", nil })
		e.Await(pool, HaveReason(api.ReasonSecretNotFound, "tlsConfig"))
		secret := e.Secret()
		secret.Name, secret.Data = "tls", map[string][]byte{"ca.crt": e.Sim.CertificatePEM()}
		e.CreateObject(secret)
		Await(e.Client, policy, BeReady())
		e.Await(pool, BeReady())
	})
})
