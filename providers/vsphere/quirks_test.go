package vsphere_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("a vCenter that is less tidy than its reference", func() {
	var (
		v       *vCenter
		pool    providers.ID
		tasks   *taskLog
		changes *providertest.Changes
		broken  = &types.SystemError{Reason: "the database is busy"}
	)
	BeforeEach(func() {
		v, tasks, changes = startVCenter(sim.Options{}), &taskLog{}, &providertest.Changes{}
		pool = v.CreatePool(v.root(), "web")
	})
	connect := func(ctx context.Context) providers.Session {
		return v.open(ctx, providers.Options{Poll: 10 * time.Millisecond, OnTask: tasks.record, OnChange: changes.Record})
	}

	DescribeTable("has one pool set aside, in its last state, when a property of it cannot be read",
		func(ctx context.Context, property string, fault types.BaseMethodFault) {
			v.SetAttribute(pool, providers.OwnerAttribute, "me")
			v.AddVM(pool, "vm")
			s := connect(ctx)
			whole := shown(s, pool)()
			v.sim.SetUnreadable(v.ref(pool), property, fault)
			Eventually(shown(s, pool)).Should(HaveField("Unreadable", ContainSubstring(property)))
			v.ExpireLogins()
			v.catchUp(s)
			aside := shown(s, pool)()
			Expect(aside.Unreadable).NotTo(BeEmpty())
			aside.Unreadable = ""
			Expect(aside).To(Equal(whole))
			Expect(s.Health()).To(Succeed())
			Expect(s.Configure(ctx, pool, "web", limited(500), "")).To(failWith(providers.Unreadable))
			Expect(s.Destroy(ctx, pool)).To(failWith(providers.Unreadable))
			Expect(errorOf(s.Read(ctx, pool))).To(Or(failWith(providers.Unreadable), failWith(providers.PermissionDenied)))
			Expect(v.Writes()).To(BeZero())
			Eventually(tasks.of).WithArguments(providers.TaskUnreadable).Should(ContainElement(MatchError(ContainSubstring(string(pool)))))

			v.sim.SetUnreadable(v.ref(pool), property, nil)
			Eventually(shown(s, pool)).Should(Equal(whole))
			Expect(v.sim.Stats().Logins).To(Equal(2))
		},
		Entry("its name", "name", broken),
		Entry("its parent", "parent", broken),
		Entry("its VMs", "vm", broken),
		Entry("its VMs, as one of them is gone", "vm", &types.ManagedObjectNotFound{Obj: sim.Ref{Type: "VirtualMachine", Value: "vm-9"}}),
		Entry("its mark", "customValue", broken),
		Entry("its settings, for want of a privilege", "config", &types.NoPermission{PrivilegeId: "System.Read"}),
	)

	It("opens although a pool and a cluster cannot be read, and finds by itself that they can again", func(ctx context.Context) {
		cluster := v.sim.MustFind("/DC0/host/DC0_C1")
		v.sim.SetUnreadable(v.ref(pool), "parent", broken)
		v.sim.SetUnreadable(cluster, "name", broken)
		s := connect(ctx)
		Expect(shown(s, pool)()).To(And(HaveField("Kind", providers.KindPool), HaveField("Unreadable", ContainSubstring(broken.Reason))))
		Expect(s.Inventory().Clusters()).To(ContainElement(And(HaveField("ID", v.id(cluster)), HaveField("Unreadable", Not(BeEmpty())))))
		must(s.Create(ctx, v.root(), "other", defaults()))

		v.sim.SetAnnounceDelay(time.Hour)
		v.sim.SetUnreadable(v.ref(pool), "parent", nil)
		v.sim.SetUnreadable(cluster, "name", nil)
		Eventually(s.Inventory().Path).WithArguments(pool).Should(Equal(cluster0 + "/Resources/web"))
		Eventually(s.Inventory().Clusters).Should(HaveEach(HaveField("Unreadable", BeEmpty())))
	})

	It("keeps the marks when the attributes' definitions cannot be read", func(ctx context.Context) {
		v.SetAttribute(pool, providers.OwnerAttribute, "me")
		s := connect(ctx)
		v.sim.SetUnreadable(sim.Ref{Type: "CustomFieldsManager", Value: "CustomFieldsManager"}, "field", broken)
		v.catchUp(s)
		v.ExpireLogins()
		v.catchUp(s)
		Expect(s.Inventory().Marked("me")).To(HaveLen(1))
	})

	It("gives no figures for a pool whose room cannot be read", func(ctx context.Context) {
		v.sim.SetUnreadable(v.ref(pool), "runtime", broken)
		Expect(connect(ctx).Usage(ctx, []providers.ID{pool, v.root()})).To(And(HaveLen(1), HaveKey(v.root())))
	})

	It("gives no load for a cluster that cannot be read, and no session on an ESXi host whose UUID cannot", func(ctx context.Context) {
		cluster := v.sim.MustFind(cluster0)
		v.sim.SetUnreadable(cluster, "host", broken)
		Expect(connect(ctx).Load(ctx, []providers.ID{v.id(cluster)})).To(BeEmpty())

		host := startVCenter(sim.Options{ESXi: true})
		host.sim.SetUnreadable(sim.Ref{Type: "HostSystem", Value: "ha-host"}, "hardware", broken)
		Expect(errorOf(vsphere.Open(ctx, host.Credentials(), providers.Options{Dial: direct}))).To(MatchError(ContainSubstring("UUID")))
	})

	It("shows at once an edit that undid our write before the watch could announce either", func(ctx context.Context) {
		s := connect(ctx)
		vsphere.SetEchoPatience(s, time.Hour)
		v.sim.SetAnnounceDelay(time.Hour)
		Expect(s.Configure(ctx, pool, "web", limited(500), "")).To(Succeed())
		v.Configure(pool, "web", defaults())
		v.sim.SetAnnounceDelay(0)
		Eventually(shown(s, pool)).Should(HaveField("Settings.CPU.Limit", providers.Unlimited))
	})

	It("never shows a write as undone because it is announced late", func(ctx context.Context) {
		s := connect(ctx)
		vsphere.SetEchoPatience(s, time.Hour)
		v.sim.SetAnnounceDelay(time.Hour)
		added := must(s.Create(ctx, v.root(), "added", defaults()))
		Expect(s.Configure(ctx, pool, "shop", limited(500), "")).To(Succeed())
		Expect(s.Mark(ctx, pool, "me")).To(Succeed())
		rounds := func() int { return v.sim.Stats().Requests["WaitForUpdatesEx"] }
		// Other news ends the poll that was waiting, and whole rounds then pass without a word of our writes.
		v.sim.AnnounceNow(v.ref(v.root()), "name")
		Eventually(rounds).Should(BeNumerically(">=", rounds()+3))
		v.sim.SetAnnounceDelay(0)
		v.catchUp(s)
		Expect(changes.Of(pool)).To(HaveLen(2))
		Expect(changes.Of(added)).To(HaveLen(1))
	})

	It("shortens its long poll to fit a proxy, and tells of each cut", func(ctx context.Context) {
		s := connect(ctx)
		v.sim.SetIdleLimit(1800 * time.Millisecond)
		short := v.sim.Inject(sim.Fault{Method: "WaitForUpdatesEx", Match: func(call sim.Call) bool {
			return *call.Body.(*types.WaitForUpdatesEx).Options.MaxWaitSeconds == 1
		}})
		v.catchUp(s) // This ends the poll that began before the limit.
		Eventually(short.Hits).Should(BeNumerically(">=", 2))
		Expect(len(tasks.of(providers.TaskWatch))).To(BeNumerically(">=", 2))
	})

	It("is not watched for a cluster's whole configuration, which grows with its VMs", func(ctx context.Context) {
		whole := v.sim.Inject(sim.Fault{Method: "CreateFilter", Match: func(call sim.Call) bool {
			matched, _ := ContainElement(HaveField("PathSet", ContainElement(BeElementOf("configuration", "configurationEx")))).
				Match(call.Body.(*types.CreateFilter).Spec.PropSet)
			return matched
		}})
		connect(ctx)
		Expect(whole.Hits()).To(BeZero())
	})

	It("has all three levels of a Supervisor's pools left alone", func(ctx context.Context) {
		top := v.CreatePool(v.root(), "Namespaces")
		namespace := v.CreatePool(top, "team")
		s := connect(ctx)
		Expect(shown(s, top)()).To(HaveField("Kind", providers.KindPool))
		v.sim.SetNamespace(v.ref(namespace), "team")
		below := v.CreatePool(v.CreatePool(namespace, "cluster"), "workers")
		for _, id := range []providers.ID{top, namespace, below} {
			Eventually(shown(s, id)).Should(HaveField("Kind", providers.KindNamespace))
			Expect(s.Read(ctx, id)).To(HaveField("Kind", providers.KindNamespace))
			Expect(errorOf(s.Create(ctx, id, "mine", defaults()))).To(failWith(providers.NotManageable))
			Expect(shown(connect(ctx), id)()).To(HaveField("Kind", providers.KindNamespace))
		}
		Expect(shown(s, pool)()).To(HaveField("Kind", providers.KindPool))
		v.Destroy(namespace)
		Eventually(shown(s, top)).Should(HaveField("Kind", providers.KindPool))
	})

	DescribeTable("has the real cause of a fault shown", func(ctx context.Context, fault types.BaseMethodFault, cause string) {
		v.sim.Inject(sim.Fault{Method: "UpdateConfig", Fail: fault})
		Expect(connect(ctx).Configure(ctx, pool, "web", limited(500), "")).To(MatchError(HaveSuffix(cause)))
	},
		Entry("from invalidProperty", &types.InvalidArgument{InvalidProperty: "spec.limit"}, "was not correct: spec.limit"),
		Entry("from reason", broken, "error occurred: the database is busy"),
		Entry("from faultMessage", &types.NotSupported{RuntimeFault: types.RuntimeFault{MethodFault: types.MethodFault{
			FaultMessage: []types.LocalizableMessage{{Key: "vpxd.scaling", Message: "Scaling needs a\ncluster."}, {Key: "vpxd.bare"}},
		}}}, "on the object: Scaling needs a cluster: vpxd.bare"),
	)
})
