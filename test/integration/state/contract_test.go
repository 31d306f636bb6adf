package state_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/test/harness"
)

// This is the contract of a back end. A new one gets an entry at the end.
var _ = DescribeTableSubtree("a state shared with OpenTofu", func(newPlace func() place) {
	var (
		at place
		t  *tofu
		e  *harness.Env
	)
	synced := harness.HaveCondition(api.ConditionStateSynced, metav1.ConditionTrue)
	locked := harness.HaveCondition(api.ConditionStateSynced, metav1.ConditionFalse, string(api.ReasonStateLocked))
	BeforeEach(func() {
		at, e = newPlace(), suite.NewEnv()
		t = newTofu(at)
		e.CreateObject(&core.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "tf"}, Data: at.secretData()})
	})

	It("has our entries beside OpenTofu's own, and waits for its lock", func() {
		t.must("apply", "-auto-approve")
		before := t.pull()

		release, _ := t.holdLock()
		web := e.Await(e.Create(e.Pool("web").CPULimit(1000).Backend("tf")), harness.BeReady(), locked)
		Expect(t.pull()).To(Equal(before))
		release()
		e.Await(web, synced)
		e.Await(e.Create(e.Pool("1.db").Name(`a "b" ${c}`).Backend("tf")), synced)
		Expect(strings.Fields(t.must("state", "list"))).
			To(ConsistOf("terraform_data.theirs", "vsphere_resource_pool.web", "vsphere_resource_pool._1_db"))
		after := t.pull()
		Expect(after.Lineage).To(Equal(before.Lineage))
		Expect(after.Serial).To(Equal(before.Serial + 2))
		Expect(after.attributes("theirs")).To(Equal(before.attributes("theirs")))
		Expect(after.attributes("_1_db")).To(HaveKeyWithValue("name", `a "b" ${c}`))
		Expect(after.attributes("web")).To(And(HaveKeyWithValue("id", web.Status.ID), HaveKeyWithValue("cpu_limit", 1000.0)))

		Expect(t.remotePools()).To(And(HaveKey("1.db"),
			HaveKeyWithValue("web", And(HaveKeyWithValue("id", web.Status.ID), HaveKeyWithValue("path", web.Status.Path)))))

		By("knowing its entry after OpenTofu has written the state")
		t.must("state", "rm", "terraform_data.theirs")
		e.Delete(web)
		e.AwaitGone(web)
		Expect(strings.Fields(t.must("state", "list"))).To(ConsistOf("vsphere_resource_pool._1_db"))
		Expect(t.remotePools()).To(And(HaveKey("1.db"), HaveLen(1)))
	})

	It("waits for the lock on a state that does not exist yet, and then makes it", func() {
		release, _ := t.holdLock()
		web := e.Await(e.Create(e.Pool("web").Backend("tf")), locked)
		release()
		e.Await(web, synced)
		Expect(t.must("state", "list")).To(Equal("vsphere_resource_pool.web\n"))
	})

	It("keeps OpenTofu out while we hold the lock", func() {
		b := openBackend(at.secretData())
		for range 2 { // before there is a state, and after
			Expect(b.Update(context.Background(), func(*tfstate.Document) bool {
				out, err := t.run("apply", "-auto-approve")
				Expect(err).To(HaveOccurred())
				Expect(out).To(ContainSubstring("Error acquiring the state lock"))
				return false
			})).To(Succeed())
			t.must("apply", "-auto-approve")
		}
	})

	It("names the lock by the ID that force-unlock takes", func() {
		if at.kind == "pg" {
			Skip("an advisory lock has no ID, and ends with its connection")
		}
		_, crash := t.holdLock()
		_, rest, _ := strings.Cut(at.add("web").Error(), `with the lock ID "`)
		id, _, _ := strings.Cut(rest, `"`)
		if at.kind == "consul" {
			// Consul lets a dead holder's lock expire, so there the rest would pass with any ID.
			lock, _, err := consulClient.KV().Get(fmt.Sprint(at.config["path"], "/.lock"), nil)
			Expect(err).NotTo(HaveOccurred())
			Expect(lock).To(HaveField("Session", id))
		}
		crash() // A living OpenTofu would take its lock in Consul back.
		t.must("force-unlock", "-force", id)
		Eventually(func() error { return at.add("web") }).Should(Succeed()) // Consul keeps a broken lock closed for a while
	})

	It("loses no write of many at once, and leaves no lock", func() {
		var writers sync.WaitGroup
		for i := range 5 {
			b := openBackend(at.secretData())
			writers.Go(func() {
				defer GinkgoRecover()
				Expect(b.Update(context.Background(), add(fmt.Sprint("p", i)))).To(Succeed())
			})
		}
		writers.Wait()
		t.must("state", "rm", "vsphere_resource_pool.p0")
		Expect(strings.Fields(t.must("state", "list"))).To(HaveLen(4))
	})

	It("shares a state of over a megabyte", func() {
		name := rand.String(1200 << 10)
		Expect(openBackend(at.secretData()).Update(context.Background(), func(doc *tfstate.Document) bool {
			attributes := harness.Must(json.Marshal(settings{"id": "resgroup-2", "name": name}))
			return harness.Must(doc.Put(tfstate.Entry{Name: "large", Owner: "large", Attributes: attributes}))
		})).To(Succeed())
		Expect(at.add("a")).To(Succeed())
		t.must("state", "rm", "vsphere_resource_pool.a")
		Expect(at.add("b")).To(Succeed())
		state := t.pull()
		Expect(state.Resources).To(HaveLen(2))
		Expect(state.attributes("large")["name"]).To(Equal(name))
	})

	It("leaves a state that OpenTofu encrypts", func() {
		t.encrypt()
		t.must("apply", "-auto-approve")
		Expect(at.add("web")).To(fails(api.ReasonStateUnreadable, "encrypted"))
		Expect(t.must("state", "list")).To(Equal("terraform_data.theirs\n"))
	})
},
	Entry("in PostgreSQL", inPostgres),
	Entry("in S3 with a lock file", withLockFile),
	Entry("in S3 with DynamoDB", withTable),
	Entry("over HTTP", overHTTP),
	Entry("in Consul", inConsul),
	Entry("in Azure", inAzure),
	Entry("in Google Cloud Storage", inGCS))
