package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("An untidy vCenter", func() {
	It("holds up only the Pool whose pool it cannot describe, its deletion too", func() {
		hurt, other := e.Ready(e.Pool("hurt")), e.Ready(e.Pool("other"))
		before := len(writes())
		e.Sim.SetUnreadable(ref(hurt), "vm", &types.SystemError{Reason: "out of memory"})
		e.Await(hurt, HaveReason(api.ReasonUnreadable, hurt.Status.ID, "out of memory"))
		e.Delete(hurt)
		e.Await(hurt, HaveReason(api.ReasonUnreadable, "Orphan"))
		change(other, func(b *PoolBuilder) { b.CPULimit(3000) })
		Expect(writes()[before:]).To(Equal([]string{"UpdateConfig"}))

		e.Sim.SetUnreadable(ref(hurt), "vm", nil)
		e.AwaitGone(hurt)
		Expect(e.VC.Stats().Logins).To(Equal(1))
	})

	It("gets one write for each edit, and causes no event, when it announces them late", func() {
		pool := e.Ready(e.Pool("web"))
		e.Sim.SetAnnounceDelay(time.Hour)
		for i := range int64(5) {
			change(pool, func(b *PoolBuilder) { b.CPULimit(3000 + i) })
			// Other news, and a whole round of the watch after it, come first.
			rounds := calls("WaitForUpdatesEx")
			e.Sim.AnnounceNow(sim.PoolRef(root()), "name")
			Eventually(calls).WithArguments("WaitForUpdatesEx").Should(BeNumerically(">", rounds))
		}
		e.Sim.SetAnnounceDelay(0)
		e.Ready(e.Pool("after"))
		Expect(calls("UpdateConfig")).To(Equal(5))
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("is not fought over a name that it has cut, and the pool is found by it after a lost reply", func() {
		name := strings.Repeat("a/", 30)
		inject(sim.Fault{Method: "CreateResourcePool", Times: 1, LoseReply: true})
		pool := e.Ready(e.Pool("long").Name(name))
		Expect(len(live(pool).Name)).To(BeNumerically("<", len(name)+30))
		e.Ready(e.Pool("child").ParentPath(Cluster0 + "/Resources/" + strings.Repeat("a%2f", 30)))
		change(pool, func(b *PoolBuilder) { b.Name(strings.Repeat("bb%", 25)) })
		Expect(writes()).To(Equal([]string{"CreateResourcePool", "SetField", "CreateResourcePool", "SetField", "UpdateConfig"}))
	})

	It("keeps all three levels of a Supervisor's pools to itself", func() {
		namespace := e.VC.CreatePool(e.VC.CreatePool(root(), "Namespaces"), "team")
		e.Sim.SetNamespace(sim.PoolRef(namespace), "team")
		top := e.Create(e.Pool("top").Name("Namespaces").TakeOverByName())
		below := e.Create(e.Pool("below").ParentID(e.VC.CreatePool(namespace, "cluster")))
		e.Await(top, HaveReason(api.ReasonNotManageable))
		e.Await(below, HaveReason(api.ReasonNotManageable))
		Expect(writes()).To(BeEmpty())
	})

	It("lets a Pool keep its tags beside one that the account may not read", func() {
		category := e.Sim.AddCategory("env", "MULTIPLE")
		ours, theirs := e.Sim.AddTag(category, "prod"), e.Sim.AddTag(e.Sim.AddCategory("backup", "SINGLE"), "secret")
		inject(sim.Fault{
			Method: "GetTag", Fail: &types.NoPermission{}, Match: func(c sim.Call) bool { return c.Body.(*sim.RESTBody).ID == theirs },
		})
		pool := e.Ready(e.Pool("web"))
		e.VC.AttachTag(pool.Status.ID, theirs)
		e.Ready(e.Pool("first").Tags("env/prod"))
		Eventually(calls).WithArguments("ListAttachedTagsOnObjects").Should(BeNumerically(">=", 2))
		change(pool, func(b *PoolBuilder) { b.Tags("env/prod") })
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(ours, theirs))
	})

	It("has it said, logged and counted that the polls of tags and permissions fail", func() {
		e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		e.Sim.AddPrincipal("ann", false)
		tagged, plain := e.Ready(e.Pool("tagged").Tags("env/prod")), e.Ready(e.Pool("plain"))
		shared := e.Ready(e.Pool("shared").Permissions(api.Permission{Principal: "ann", Role: "ReadOnly"}))
		outage := inject(sim.Fault{Status: http.StatusServiceUnavailable, Match: func(c sim.Call) bool {
			return strings.HasPrefix(c.Method, "List") || c.Method == "RetrieveAllPermissions"
		}})
		e.Await(tagged, HaveReason(api.ReasonUnreachable, "tags", "503"))
		e.Await(shared, HaveReason(api.ReasonUnreachable, "permissions", "503"))
		e.Await(plain, BeReady())
		for _, task := range []string{"tags", "permissions"} {
			Expect(suite.Operator.Log()).To(MatchRegexp("background task.*%s", task))
			Expect(Must(suite.Operator.Metrics(context.Background())).
				Sum("poolwright_vcenter_task_failures_total", sandbox.Labels{"server": e.Sim.URL().Host, "task": task})).
				To(BeNumerically(">=", 3))
		}
		outage.Release()
		e.Await(tagged, BeReady())
		e.Await(shared, BeReady())
	})

	It("is sent the password that last worked ahead of twelve stale ones, after a restart", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web"))
		Expect(suite.Operator.Stop()).To(Succeed())
		var stale []*api.Pool
		for i := range 12 {
			secret := e.Secret()
			secret.Name, secret.Data["password"] = fmt.Sprint("stale-", i), fmt.Append(nil, "old-", i)
			e.CreateObject(secret)
			stale = append(stale, e.Create(e.Pool(secret.Name).Secret(secret.Name).OnDelete(api.TerminationPolicyOrphan)))
		}
		var failedBefore atomic.Int32
		inject(sim.Fault{Method: "Login", Match: func(c sim.Call) bool { return c.Body.(*types.Login).Password == sim.DefaultPassword },
			Before: func(sim.Call) { failedBefore.Store(int32(e.VC.Stats().FailedLogins)) }})
		Expect(suite.Operator.Restart(ctx)).To(Succeed())
		change(pool, func(b *PoolBuilder) { b.CPULimit(3000) })
		Expect(failedBefore.Load()).To(BeZero())

		wrong := 0
		for _, each := range stale {
			each = e.Await(each, Or(HaveReason(api.ReasonLoginFailed), HaveReason(api.ReasonUnreachable, "not been tried")))
			wrong += strings.Count(Message(each, api.ConditionReady), "Correct the")
		}
		Expect(wrong).To(Equal(e.VC.Stats().FailedLogins))
		Expect(e.Sim.Locked(sim.DefaultUser)).To(BeFalse())
	})
})
