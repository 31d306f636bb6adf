package upgrade_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
	"github.com/poolwright/poolwright/test/state/httpstate"
)

const inFlight = "in-flight"

// world is one namespace with one of everything that the release stores.
type world struct {
	*Env
	backend    *httpstate.Server
	set        *api.PoolSet
	inFlightID string
}

func (w *world) pools() []api.Pool {
	var list api.PoolList
	Expect(w.Client.List(context.Background(), &list, client.InNamespace(w.Namespace))).To(Succeed())
	return list.Items
}

func storeOneOfEverything() *world {
	w := &world{Env: suite.NewEnv(sim.Options{Clusters: 3, CPUMHz: 10000, MemoryMB: 10000}), backend: httpstate.Start()}
	DeferCleanup(w.backend.Close)
	w.storePools()
	w.storeTroubledPools()
	w.storeTenant()
	w.storeLoan()
	w.storeSet()
	return w
}

func (w *world) storePools() {
	w.Sim.AddTag(w.Sim.AddCategory("env", "SINGLE"), "prod")
	w.VC.DefineAttribute("team")
	w.Sim.AddPrincipal(`CORP\ann`, false)
	w.Sim.AddRole("Viewer")
	w.CreateObject(&core.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "backend"},
		Data:       map[string][]byte{"http": Must(json.Marshal(w.backend.Config()))},
	})
	web := w.Create(w.Pool("web").CPULimit(3000).MemoryReservation(1024).MemoryShares(7).Fixed().Backend("backend").
		Tags("env/prod").Attributes(map[string]string{"team": "shop"}).Permissions(api.Permission{Principal: `CORP\ann`, Role: "Viewer"}).
		With(func(p *api.Pool) { p.Spec.Resource.ScaleDescendantsShares = new("scaleCpuAndMemoryShares") }))
	web = w.Await(web, BeReady(), HaveCondition(api.ConditionStateSynced, metav1.ConditionTrue))
	Must(w.Sim.AddVM(sim.PoolRef(web.Status.ID), "web-1"))
	w.Await(web, HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))
	w.Ready(w.Pool("child").ParentRef("web").Name("Dev/Test 50%").OnDelete(api.TerminationPolicyDoNotTerminate))

	root := w.VC.Root(Cluster0)
	w.Ready(w.Pool("by-id").ParentID(root).ID(w.VC.CreatePool(root, "by-id")))
	w.VC.CreatePool(root, "by-name")
	w.Ready(w.Pool("by-name").TakeOverByName().OnDelete(api.TerminationPolicyOrphan))
	w.VC.CreatePool(root, "observed")
	w.Ready(w.Pool("observed").Observe())
}

// storeTroubledPools leaves Pools on which a careless operator would act.
func (w *world) storeTroubledPools() {
	paused := w.Ready(w.Pool("paused").CPULimit(2000))
	w.Edit(paused, func(b *PoolBuilder) { b.Annotation(api.PausedAnnotation, "true") })
	w.Await(paused, HaveCondition(api.ConditionPaused, metav1.ConditionTrue))
	w.VC.Configure(paused.Status.ID, CPULimit(900))
	w.Await(paused, HaveField("Status.Observed.CpuLimit", HaveValue(BeEquivalentTo(900))))

	occupied := w.Ready(w.Pool("occupied"))
	Must(w.Sim.AddVM(sim.PoolRef(occupied.Status.ID), "stays"))
	w.Delete(occupied)
	w.Await(occupied, HaveReason(api.ReasonNotEmpty))

	lost := w.Ready(w.Pool("lost"))
	Must(w.Sim.AddVM(sim.PoolRef(lost.Status.ID), "falls"))
	w.Await(lost, HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))
	w.VC.Destroy(lost.Status.ID)
	w.Await(lost, BeReady(), HaveField("Status.DisplacedVMs", BeEquivalentTo(1)))

	w.VC.CreatePool(w.VC.Root(Cluster0), "theirs")
	w.Await(w.Create(w.Pool("theirs")), HaveReason(api.ReasonAlreadyExists))
}

func (w *world) storeTenant() {
	w.Ready(w.Pool("budget").ParentPath(Cluster1).CPUReservation(2000).Fixed())
	w.CreateObject(sandbox.Secret(sandbox.Namespace, "shared", w.Sim))
	w.apply("VSphereAccount", "shared", `
  secretRef: {name: shared}
  grants:
    - namespaceSelector: {}
      under: [{poolRef: {namespace: `+w.Namespace+`, name: budget}}]`)
	w.Ready(w.Pool("tenant").Account("shared").ParentPath(Cluster1 + "/Resources/budget").CPUReservation(500))
}

func (w *world) storeLoan() {
	w.apply("PlacementPolicy", "preempt", `
  clusterAffinity: {clusterNames: [DC0_C2]}
  preemption: LowerPriority`)
	placed := func(name string, mhz int64, placement api.Placement) *PoolBuilder {
		placement.PolicyRef = &api.Reference{Name: "preempt"}
		return w.Pool(name).NoParent().CPUReservation(mhz).With(func(p *api.Pool) { p.Spec.Placement = &placement })
	}
	lender := w.Ready(placed("lender", 8000, api.Placement{Preemptible: true}))
	w.Ready(placed("borrower", 5000, api.Placement{Priority: 10}))
	w.Await(lender, BeReady(), HaveField("Status.Loan", HaveField("CpuReservation", int64(3000))))
}

func (w *world) storeSet() {
	w.apply("PoolSet", "shop", `
  selector: {matchLabels: {app: shop}}
  clusterAffinity: {clusterNames: [DC0_C0, DC0_C1]}
  division: Divided
  template:
    metadata: {labels: {app: shop}}
    spec:
      providerRef: {name: vcenter}
      resource: {name: shop, cpuReservation: 1001}`)
	w.set = Await(w.Client, &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "shop"}}, BeReady())
}

// leaveACreateInFlight has the operator make and mark a pool, while the Pool's status keeps only the intent.
func (w *world) leaveACreateInFlight() {
	pool := w.Create(w.Pool(inFlight))
	Eventually(w.VC.Pools).Should(HaveKey(HaveSuffix("/" + inFlight)))
	w.inFlightID = w.VC.ID(Cluster0 + "/Resources/" + inFlight)
	Eventually(w.VC.Get(w.inFlightID)).Should(HaveField("Owner()", HaveSuffix("/"+inFlight)))
	w.Await(pool, HaveField("Status.Intent", Not(BeNil())), HaveField("Status.Binding", BeNil()))
}

func (w *world) apply(kind, name, spec string) {
	GinkgoHelper()
	manifest := "apiVersion: " + api.SchemeGroupVersion.String() + "\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec:" + spec
	Must(w.Kubectl(manifest, "apply", "-f", "-"))
}
