package scenarios

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

func createMany(env *Env, count int) {
	GinkgoHelper()
	for i := range count {
		env.Create(env.Pool(fmt.Sprint("pool-", i)))
	}
}

// awaitAll waits until every Pool of the namespace has this reason. Listing is dear, so it looks seldom.
func awaitAll(env *Env, reason api.Reason) {
	GinkgoHelper()
	Eventually(func() (behind []string, err error) {
		var list api.PoolList
		err = env.Client.List(context.Background(), &list, client.InNamespace(env.Namespace))
		for _, pool := range list.Items {
			if !Must(HaveReason(reason).Match(&pool)) {
				behind = append(behind, pool.Name+": "+Message(&pool, api.ConditionReady))
			}
		}
		return behind, err
	}, 3*time.Minute, 500*time.Millisecond).Should(BeEmpty())
}

func setPassword(password string) {
	GinkgoHelper()
	e.EditSecret(func(data map[string][]byte) { data["password"] = []byte(password) })
}

var _ = Describe("The operator's login", func() {
	nothingOpen := And(HaveField("Sessions", 0), HaveField("RESTSessions", 0), HaveField("Views", 0), HaveField("Collectors", 0))
	tagged := func() *api.Pool {
		GinkgoHelper()
		e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		pool := e.Ready(e.Pool("web").Tags("env/prod"))
		Expect(e.VC.Stats()).To(And(HaveField("Sessions", 1), HaveField("RESTSessions", 1)))
		return pool
	}

	It("fails once for 200 Pools with a wrong password, and then serves them all at once", func() {
		setPassword("wrong")
		createMany(e, 200)
		awaitAll(e, api.ReasonLoginFailed)
		Expect(e.VC.Stats().FailedLogins).To(Equal(1))

		setPassword(sim.DefaultPassword)
		awaitAll(e, api.ReasonSynced)
		Expect(e.VC.Pools()).To(HaveLen(200))
		Expect(e.VC.Stats()).To(And(
			HaveField("Logins", 1), HaveField("FailedLogins", 1),
			HaveField("Requests", HaveKeyWithValue("CreateResourcePool", 200)),
			HaveField("MaxInFlight", BeNumerically("<=", 16)),
		))
	})

	It("does not try a rejected password again for another Secret, or a new version of the same", func() {
		setPassword("wrong")
		e.Await(e.Create(e.Pool("web")), HaveReason(api.ReasonLoginFailed))

		e.EditSecret(func(data map[string][]byte) { data["comment"] = []byte("touched") })
		neighbour := suite.NewEnvOn(e.VC)
		neighbour.EditSecret(func(data map[string][]byte) { data["password"], data["insecure"] = []byte("wrong"), []byte("true") })
		neighbour.Await(neighbour.Create(neighbour.Pool("other")), HaveReason(api.ReasonLoginFailed))
		Expect(e.VC.Stats().FailedLogins).To(Equal(1))
	})

	It("is shared by Secrets with the same credential", func() {
		neighbour := suite.NewEnvOn(e.VC)
		e.Ready(e.Pool("web"))
		neighbour.Ready(neighbour.Pool("other"))
		Expect(e.VC.Stats().Logins).To(Equal(1))
	})

	DescribeTable("is made once more, and a change made meanwhile is corrected",
		func(end func()) {
			pool := e.Ready(e.Pool("web").CPULimit(3000))
			resume := stallInventory()
			e.VC.Configure(pool.Status.ID, CPULimit(500))
			end()
			resume()
			Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
			e.Await(pool, BeReady())
			Expect(e.VC.Stats()).To(And(HaveField("Logins", 2), HaveField("Sessions", 1)))
		},
		Entry("when it expires", func() { e.Sim.ExpireSessions(sim.DefaultUser) }),
		Entry("when an admin ends it", func() {
			ctx, c := context.Background(), e.VC.Client()
			var manager mo.SessionManager
			Expect(property.DefaultCollector(c).RetrieveOne(ctx, *c.ServiceContent.SessionManager, []string{"sessionList"}, &manager)).
				To(Succeed())
			ours := slices.IndexFunc(manager.SessionList, func(s types.UserSession) bool { return s.UserName == sim.DefaultUser })
			Expect(session.NewManager(c).TerminateSession(ctx, []string{manager.SessionList[ours].Key})).To(Succeed())
		}),
		Entry("when vCenter restarts", func() { e.Sim.Restart() }),
	)

	DescribeTable("outlives a broken watch, and a change made meanwhile is corrected",
		func(fault sim.Fault) {
			pool := e.Ready(e.Pool("web").CPULimit(3000))
			fault.Method, fault.Times = "WaitForUpdatesEx", 1
			broken := inject(fault)
			e.VC.CreatePool(root(), "wakes-the-watch")
			if !fault.LoseReply {
				Eventually(broken.Hits).Should(Equal(1))
			}
			e.VC.Configure(pool.Status.ID, CPULimit(500))
			Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))
			Expect(e.VC.Stats().Sessions).To(Equal(1))
		},
		Entry("a lost reply", sim.Fault{LoseReply: true}),
		Entry("a proxy's 503", sim.Fault{Status: 503}),
		Entry("a version that vCenter has forgotten", sim.Fault{Fail: &types.InvalidCollectorVersion{}}),
	)

	It("moves to a rotated password and closes the old login, and no Pool leaves Ready", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web"))
		history := Must(e.Client.Watch(ctx, &api.PoolList{}, client.InNamespace(e.Namespace)))
		defer history.Stop()

		e.Sim.SetPassword(sim.DefaultUser, "rotated")
		setPassword("rotated")
		Eventually(e.VC.Stats).Should(And(HaveField("Logins", 2), HaveField("Sessions", 1), HaveField("FailedLogins", 0)))
		last := change(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		for event := range history.ResultChan() {
			seen := event.Object.(*api.Pool)
			Expect(seen).To(HaveCondition(api.ConditionReady, "True"))
			if seen.ResourceVersion == last.ResourceVersion {
				break
			}
		}
	})

	It("is tried once when the password changed in vCenter first, and heals with the Secret", func() {
		pools := []*api.Pool{e.Ready(e.Pool("web")), e.Ready(e.Pool("db"))}
		e.Sim.SetPassword(sim.DefaultUser, "rotated")
		e.Sim.ExpireSessions(sim.DefaultUser)
		for _, pool := range pools {
			e.Await(pool, HaveReason(api.ReasonLoginFailed))
		}
		setPassword("rotated")
		for _, pool := range pools {
			e.Await(pool, BeReady(), HaveField("Status.ID", pool.Status.ID))
		}
		Expect(e.VC.Stats().FailedLogins).To(Equal(1))
	})

	It("is closed, with its views and collectors, when its last Pool goes", func() {
		remove(tagged())
		Eventually(e.VC.Stats).Should(nothingOpen)
	})

	It("is closed, with its views and collectors, when the operator stops", func() {
		tagged()
		Expect(suite.Operator.Stop()).To(Succeed())
		Expect(e.VC.Stats()).To(nothingOpen)
	})
})

var _ = Describe("A vCenter that hangs", func() {
	DescribeTable("keeps no Pool of another vCenter waiting",
		func(method string, stuck int) {
			hung := inject(sim.Fault{Method: method, Hang: true})
			createMany(e, 40)
			Eventually(hung.Hits).Should(BeNumerically(">=", stuck))

			healthy := suite.NewEnv()
			pool := healthy.Ready(healthy.Pool("web"))
			healthy.Delete(pool)
			healthy.AwaitGone(pool)
			// Had a worker been freed by a timeout, the hung vCenter would have seen more calls.
			Expect(hung.Hits()).To(BeNumerically("<=", 16))

			hung.Release()
			awaitAll(e, api.ReasonSynced)
		},
		Entry("at login", "Login", 1),
		Entry("in its creates", "CreateResourcePool", 8),
	)
})

var _ = Describe("An account that lacks a privilege", func() {
	DescribeTable("gets PermissionDenied, which names it and the object",
		func(privilege string, attempt func(*api.Pool) *api.Pool) {
			pool := e.Ready(e.Pool("web"))
			e.Sim.Deny(sim.DefaultUser, privilege)
			e.Await(attempt(pool), HaveReason(api.ReasonPermissionDenied, privilege, Cluster0+"/Resources"))
		},
		Entry("to create", "Resource.CreatePool", func(*api.Pool) *api.Pool { return e.Create(e.Pool("other")) }),
		Entry("to change", "Resource.EditPool", func(pool *api.Pool) *api.Pool {
			e.Edit(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
			return pool
		}),
		Entry("to move", "Resource.MovePool", func(pool *api.Pool) *api.Pool {
			shop := e.VC.CreatePool(root(), "shop")
			e.Edit(pool, func(b *PoolBuilder) { b.ParentID(shop) })
			return pool
		}),
		Entry("to destroy", "Resource.DeletePool", func(pool *api.Pool) *api.Pool {
			e.Delete(pool)
			return pool
		}),
	)
})
