package argocd

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/argocd"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("An Application", func() {
	DescribeTable("takes the example through its life", func(manager string, syncOptions ...string) {
		p := newProject(syncOptions...)
		p.Delete(p.Secret())
		p.create()

		By("holding the second wave while the first waits")
		p.health("shop").Should(And(HaveField("Status", "Progressing"), HaveField("Message", HavePrefix("SecretNotFound: "))))
		Consistently(func() string { return harness.Must(p.Kubectl("", "get", "pools", "-o=name")).Stdout }).
			Should(Equal("pool.resource.vsphere.kubeform.com/shop\n"))
		Expect(p.status()).To(HaveField("OperationState.Phase", "Running"))
		p.CreateObject(p.Secret())
		p.awaitSettled()
		Expect(p.VC.Pools()).To(And(HaveLen(3), HaveKey("DC0_C0/shop/web"), HaveKey("DC0_C0/shop/batch")))
		web := p.Await(p.Pool("web").Build(), harness.BeReady())
		Expect(web.ManagedFields).
			To(ContainElement(And(HaveField("Manager", HavePrefix("argocd")), HaveField("Operation", BeEquivalentTo(manager)))))

		By("staying Synced while drift is repaired and a lost pool is made again")
		history := p.watchSyncStatus()
		p.VC.Configure(web.Status.ID, harness.MemoryLimit(512))
		Eventually(p.VC.Get(web.Status.ID)).Should(HaveField("Memory.Limit", BeEquivalentTo(4096)))
		p.VC.Destroy(web.Status.ID)
		web = p.Await(web, harness.BeReady(), HaveField("Status.ID", Not(BeElementOf("", web.Status.ID))))
		p.awaitComparison()
		Expect(history()).To(HaveEach("Synced"))
		Expect(web.Generation).To(BeEquivalentTo(1))

		By("undoing a setting whose line leaves Git")
		p.replace("    memoryLimit: 4096\n", "")
		p.push()
		p.awaitSettled()
		Expect(p.VC.Pool(web.Status.ID).Memory.Limit).To(BeEquivalentTo(-1))

		By("deleting in a cascade")
		Expect(p.app.Delete(ctx)).To(Succeed())
		p.awaitDeleted()
		Expect(p.VC.Pools()).To(BeEmpty())
	},
		Entry("with client-side apply", "Update"),
		Entry("with server-side apply", "Apply", "ServerSideApply=true"),
	)

	It("is Degraded with our message until a commit fixes the Pool", func() {
		p := newProject()
		p.replace("cpuReservation: 4000", "cpuReservation: 400000")
		p.create()
		shop := p.Pool("shop").Build()
		ready := api.FindCondition(p.Await(shop, harness.HaveReason(api.ReasonInsufficientResources)).Status.Conditions, api.ConditionReady)
		p.health("shop").Should(Equal(argocd.Health{Status: "Degraded", Message: "InsufficientResources: " + ready.Message}))
		Eventually(p.status).Should(HaveField("Health.Status", "Degraded"))

		p.replace("cpuReservation: 400000", "cpuReservation: 4000")
		p.push()
		p.awaitSettled()
		Expect(p.VC.Pools()).To(HaveLen(3))
	})

	It("takes the fix for a wave that waits once its sync is ended", func() {
		p := newProject()
		p.replace("DC0_C0", "Typo")
		p.create()
		p.health("shop").Should(And(HaveField("Status", "Progressing"), HaveField("Message", HavePrefix("ParentNotFound: "))))
		p.replace("Typo", "DC0_C0")
		p.push()

		// What `argocd app terminate-op` does.
		Expect(p.app.Patch(ctx, `{"status": {"operationState": {"phase": "Terminating"}}}`)).To(Succeed())
		p.awaitSettled()
		Expect(p.VC.Pools()).To(HaveLen(3))
	})

	It("renames a Pool object as the manual says, and keeps its pool", func() {
		p := newProject()
		p.add(p.Pool("old").Name("db").CPULimit(2000))
		p.create()
		p.awaitSettled()
		id := p.VC.Pools()["DC0_C0/db"]

		p.add(p.Pool("old").Name("db").CPULimit(2000).OnDelete(api.TerminationPolicyOrphan))
		p.push()
		p.awaitSettled()
		p.remove("old.yaml")
		p.push()
		p.awaitSettled()
		p.add(p.Pool("new").Name("db").CPULimit(2000).TakeOverByName())
		p.push()
		p.awaitSettled()
		Expect(p.VC.Pool(id).Owner()).To(HaveSuffix("/new"))
	})

	It("changes nothing in a dry run", func() {
		p := newProject()
		p.create()
		p.awaitSettled()
		Expect(p.app.Patch(ctx, `{"spec": {"syncPolicy": {"automated": null}}}`)).To(Succeed())
		p.Await(p.Pool("shop").Build(), HaveField("Status.ChildPools", HaveValue(BeEquivalentTo(2)))) // the last write
		objects := func() string { return harness.Must(p.Kubectl("", "get", "pools,secrets", "-o=yaml")).Stdout }
		before, writes := objects(), len(p.VC.Writes())

		p.replace("memoryLimit: 4096", "memoryLimit: 2048")
		p.add(p.Pool("extra"))
		p.push()
		head := harness.Must(p.app.Head(ctx))
		Expect(p.app.Patch(ctx, `{"operation": {"sync": {"dryRun": true, "prune": true, "revision": "`+head+`"}}}`)).To(Succeed())
		Eventually(p.status).
			Should(And(HaveField("OperationState.Phase", "Succeeded"), HaveField("OperationState.SyncResult.Revision", head)))

		// Unlike Argo CD's, these reach the webhook.
		Expect(p.Kubectl("", "apply", "--dry-run=server", "-f", p.app.Dir)).To(HaveField("Stdout", ContainSubstring("extra created")))
		harness.Must(p.Kubectl("", "delete", "--dry-run=server", "pools", "--all"))
		Consistently(objects).Should(BeComparableTo(before))
		Expect(p.VC.Writes()).To(HaveLen(writes))
	})
})

// watchSyncStatus gives the sync status of each version of the Application from
// now on. Polling could miss an OutOfSync that self-healing had put right.
func (p *project) watchSyncStatus() func() []string {
	GinkgoHelper()
	var applications unstructured.UnstructuredList
	applications.SetAPIVersion("argoproj.io/v1alpha1")
	applications.SetKind("ApplicationList")
	versions := harness.Must(p.Client.Watch(ctx, &applications, client.InNamespace(argocd.Namespace),
		client.MatchingFields{"metadata.name": p.Namespace}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
	DeferCleanup(versions.Stop)

	return func() (seen []string) {
		const last = "example.com/last-version"
		Expect(p.app.Patch(ctx, `{"metadata": {"annotations": {"`+last+`": "true"}}}`)).To(Succeed())
		for {
			var event watch.Event
			Eventually(versions.ResultChan()).WithPolling(time.Millisecond).Should(Receive(&event))
			application, ok := event.Object.(*unstructured.Unstructured)
			Expect(ok).To(BeTrue(), "the watch failed: %v", event.Object)
			seen = append(seen, harness.Must(argocd.StatusOf(application)).Sync.Status)
			if application.GetAnnotations()[last] != "" {
				return seen
			}
		}
	}
}

// awaitComparison returns once Argo CD has compared Git and the cluster anew.
func (p *project) awaitComparison() {
	GinkgoHelper()
	Expect(p.app.Refresh(ctx)).To(Succeed())
	p.awaitSettled()
}
