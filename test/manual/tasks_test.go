package manual_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// The pages are followed in one sandbox, with the estate of `make sandbox ESTATE=1`. Each goes on from the tutorial.
// What a page promises is then checked in vCenter itself.
var _ = Describe("A reader", Ordered, ContinueOnFailure, func() {
	const (
		cluster0, cluster2 = "/DC0/host/DC0_C0", "/DC0/host/DC0_C2"
		root0              = cluster0 + "/Resources"
	)
	var (
		ctx = context.Background()
		r   reader
		vc  *harness.VCenter
	)
	live := func(path string) *harness.LivePool { return vc.Pool(vc.ID(path)) }
	manage := func(path, name string) {
		GinkgoHelper()
		r.run(ctx, "kubectl pool import --secret vcenter "+path+" | kubectl apply -f -\nkubectl wait --for=condition=Ready pool/"+name+"\n")
	}

	BeforeAll(func() {
		Expect(suite.VCenter.AddEstate()).To(Succeed())
		vc, r = harness.Connect(suite.VCenter), newReader(ctx)
		vc.Sim.ActAs(`CORP\ann`)
		secret := sandbox.Secret("", "vcenter", suite.VCenter)
		secret.APIVersion, secret.Kind = "v1", "Secret"
		r.save("secret.yaml", string(harness.Must(yaml.Marshal(secret))))
	})

	It("gets from an audit to a managed pool", func() {
		before := live(root0 + "/Analytics/warehouse")
		r.follow(ctx, page{file: "tutorial.md"})
		Expect(vc.Pool(before.ID)).To(And(
			HaveField("Owner()", HaveSuffix("/default/warehouse")), HaveField("Memory.Limit", int64(-1)), HaveField("VMs", before.VMs)))
		Expect(vc.Pools()).NotTo(HaveKey("DC0_C0/Analytics/reports"))
	})

	It("charges for a month", func() {
		r.follow(ctx, page{file: "chargeback.md", figuresVary: true})
		Expect(r.run(ctx, "cat chargeback.csv\n")).To(And(MatchRegexp(`^.*\bcost\b`), ContainSubstring("Payments")))
	})

	It("finds who changed a pool", func() {
		id := vc.ID(root0 + "/Analytics/warehouse")
		limited := types.ResourceConfigSpec{CpuAllocation: types.ResourceAllocationInfo{Limit: new(int64(20_000))}}
		Expect(vc.Sim.UpdatePool(sim.PoolRef(id), "", &limited)).To(Succeed())
		r.follow(ctx, page{file: "who-changed.md"})
		Expect(vc.Pool(id).CPU.Limit).To(BeEquivalentTo(-1))
	})

	It("gets shares right", func() {
		r.follow(ctx, page{file: "shares.md"})
		Expect(live("/DC0/host/DC0_C1/Resources/Shop").CPU.Level).To(Equal("custom"))
	})

	It("sorts VMs into a pool", func() {
		strays := live("/DC0/host/DC0_C1/Resources").VMs
		r.follow(ctx, page{file: "sorting-vms.md"})
		Eventually(vc.Get(vc.ID("/DC0/host/DC0_C1/Resources/scratch"))).Should(HaveField("VMs", And(HaveLen(4), ConsistOf(strays))))
	})

	It("splits a pool", func() {
		r.follow(ctx, page{file: "splitting.md"})
		Expect(live(root0 + "/Shop/search-index").VMs).To(HaveLen(1))
		Expect(live(root0 + "/Shop/search-query").VMs).To(HaveLen(2))
		Expect(vc.Pools()).NotTo(HaveKey("DC0_C0/Shop/search"))
	})

	It("calls off a delete", func() {
		manage(root0+"/Payments/ledger", "ledger")
		before := live(root0 + "/Payments/ledger")
		r.run(ctx, `kubectl patch pool ledger --type=merge -p '{"spec": {"terminationPolicy": "Delete"}}'`+"\n")
		r.run(ctx, "kubectl delete pool ledger --wait=false\n")
		r.follow(ctx, page{file: "undeleting.md"})
		Expect(vc.Pool(before.ID)).To(Equal(before))
	})

	It("recovers after DRS was off", func() {
		manage(cluster2+"/Resources/Logistics", "logistics")
		before, cluster := live(cluster2+"/Resources/Logistics"), vc.Sim.MustFind(cluster2)
		harness.Await(suite.Client, harness.APool("default", "logistics").Build(), HaveField("Status.VMRecord", Not(BeNil())))
		vc.Sim.SetDRS(cluster, false)
		r.follow(ctx, page{file: "recovering-vms.md", before: map[string]func(){
			"2. Switch DRS on": func() { vc.Sim.SetDRS(cluster, true) },
		}})
		Eventually(vc.Get(vc.ID(cluster2 + "/Resources/Logistics"))).Should(HaveField("VMs", And(HaveLen(8), ConsistOf(before.VMs))))
	})

	It("lets the operator choose the cluster", func() {
		r.follow(ctx, page{file: "placement.md"})
		Expect(vc.Pools()).To(HaveKey("DC0_C1/batch"))
	})

	It("retires a team", func() {
		vc.Sim.AddPrincipal(`CORP\shop-devs`, true)
		vc.Sim.AddRole("PoolUser", "Resource.AssignVMToPool")
		Expect(suite.Client.Create(ctx, sandbox.Secret(sandbox.Namespace, "vcenter", suite.VCenter))).To(Succeed())
		for _, onboarding := range yamlBlock.FindAllStringSubmatch(read("docs/tenants.md"), 2) {
			harness.Must(suite.Kubectl(ctx, onboarding[1], "apply", "-f", "-"))
		}
		web := harness.Await(suite.Client, harness.APool("shop", "web").Build(), harness.BeReady())
		vm := vc.AddVM(web.Status.ID, sim.VMSpec{Name: "web-1"})

		r.follow(ctx, page{file: "retiring.md", before: map[string]func(){
			"4. Delete the Pools, the account and the budget": func() { vc.MoveInto(vc.Root(cluster0), vm) },
		}})
		Expect(vc.Pools()).NotTo(HaveKey("DC0_C0/shop"))
		var left api.PoolList
		Expect(suite.Client.List(ctx, &left, client.InNamespace("shop"))).To(Succeed())
		Expect(left.Items).To(BeEmpty())
	})

	It("imports the rest of a cluster", func() {
		r.follow(ctx, page{file: "import.md"})
		Expect(live(root0 + "/Old CRM").Owner()).To(HaveSuffix("/default/old-crm"))
	})
})
