package vsphere_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("a call that fails", func() {
	const create = "CreateResourcePool"
	var (
		v *vCenter
		s providers.Session
	)
	BeforeEach(func(ctx context.Context) {
		v = startVCenter(sim.Options{})
		s = v.open(ctx, providers.Options{})
	})

	DescribeTable("is sent once, and says whether it may have worked",
		func(ctx context.Context, injected sim.Fault, fault providers.Fault, unknown bool) {
			injected.Method = create
			injection := v.sim.Inject(injected)
			err := errorOf(s.Create(ctx, v.root(), "web", defaults()))
			Expect(err).To(And(HaveField("Fault", fault), HaveField("OutcomeUnknown", unknown)))
			Expect(injection.Hits()).To(Equal(1))
			Expect(err.Error()).NotTo(ContainSubstring("127.0.0.1"))
		},
		Entry("a lost reply", sim.Fault{LoseReply: true}, providers.Unreachable, true),
		Entry("a cut connection", sim.Fault{Drop: true}, providers.Unreachable, true),
		Entry("a proxy's error", sim.Fault{Status: 504}, providers.Unreachable, true),
		Entry("a proxy's empty answer", sim.Fault{Status: 200}, providers.Unreachable, true),
		Entry("an error inside vCenter", sim.Fault{Fail: &types.SystemError{}}, providers.Unreachable, true),
		Entry("a silent host", sim.Fault{Fail: &types.HostNotReachable{}}, providers.Unreachable, true),
		Entry("a busy pool", sim.Fault{Fail: &types.TaskInProgress{}}, providers.Unreachable, false),
		Entry("a subtype of too little room", sim.Fault{Fail: &types.InsufficientFailoverResourcesFault{}}, providers.InsufficientResources,
			false),
		Entry("a free licence", sim.Fault{Fail: &types.RestrictedVersion{}}, providers.NotSupported, false),
		Entry("a host that vCenter manages", sim.Fault{Fail: &types.HostAccessRestrictedToManagementServer{}}, providers.NotSupported,
			false),
		Entry("a disabled method", sim.Fault{Fail: &types.MethodDisabled{}}, providers.NotSupported, false),
	)

	It("ends at the session's deadline, with an unknown outcome for a write only", func(ctx context.Context) {
		creds := v.Credentials()
		creds.Timeout = 5 * time.Second // It bounds the login too, which a busy machine must not miss.
		hasty := open(ctx, creds, providers.Options{})
		for _, method := range []string{create, "RetrievePropertiesEx"} {
			DeferCleanup(v.sim.Inject(sim.Fault{Method: method, Hang: true}).Release)
		}
		root, read := v.root(), make(chan error)
		go func() { read <- errorOf(hasty.Read(ctx, root)) }()
		Expect(errorOf(hasty.Create(ctx, root, "web", defaults()))).
			To(And(MatchError(context.DeadlineExceeded), HaveField("OutcomeUnknown", true)))
		Expect(<-read).To(failWith(providers.Unreachable))
	})

	It("has a known outcome when nothing listens", func(ctx context.Context) {
		root := v.root()
		v.sim.Close()
		Eventually(s.Health).ShouldNot(Succeed())
		Expect(errorOf(s.Create(ctx, root, "web", defaults()))).To(And(failWith(providers.Unreachable), MatchError("connection refused")))
	})

	It("obeys the limiter, which the watch does not hold", func(ctx context.Context) {
		limiter := semaphore.NewWeighted(1)
		limitedSession, root := v.open(ctx, providers.Options{Limiter: limiter}), v.root()
		var calls errgroup.Group
		for i := range 4 {
			calls.Go(func() error { return errorOf(limitedSession.Create(ctx, root, fmt.Sprint("pool", i), defaults())) })
		}
		Expect(calls.Wait()).To(Succeed())

		Expect(limiter.Acquire(ctx, 1)).To(Succeed())
		defer limiter.Release(1)
		v.catchUp(limitedSession)
		short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		Expect(errorOf(limitedSession.Create(short, root, "web", defaults()))).To(failWith(providers.Unreachable))
		Expect(v.Writes()).To(Equal(4))
	})

	It("gives the error of a destroy's task, and keeps the pool", func(ctx context.Context) {
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		v.sim.Inject(sim.Fault{Method: "Destroy_Task", InTask: true, Fail: &types.InvalidState{}})
		Expect(s.Destroy(ctx, id)).To(failWith(providers.NotSupported))
		Expect(shown(s, id)()).NotTo(BeZero())
	})

	It("does not know the outcome of a task that outlasts the caller", func(ctx context.Context) {
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		short, cancel := context.WithCancel(ctx)
		defer cancel()
		running := v.sim.Inject(sim.Fault{Method: "Destroy_Task", InTask: true, Hang: true})
		v.sim.Inject(sim.Fault{Method: "RetrievePropertiesEx", Before: func(sim.Call) { cancel() }})
		Expect(s.Destroy(short, id)).To(HaveField("OutcomeUnknown", true))
		running.Release()
		Eventually(shown(s, id)).Should(BeZero())
	})

	It("stops waiting for a task, with an unknown outcome, once vCenter is out of reach", func(ctx context.Context) {
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		v.sim.Inject(sim.Fault{Method: "Destroy_Task", InTask: true, Hang: true})
		v.sim.Inject(sim.Fault{Method: "RetrievePropertiesEx", Before: func(sim.Call) { v.sim.SetDown(true) }})
		err := s.Destroy(ctx, id)
		Expect(err).To(And(HaveField("Fault", providers.Unreachable), HaveField("OutcomeUnknown", true)))
		Expect(err).NotTo(MatchError(context.DeadlineExceeded))
		Expect(err).To(MatchError(MatchRegexp(`lost sight of the task .*: \S`)), "it says why vCenter is out of reach")
	})

	It("does not take a hidden pool for one that is gone", func(ctx context.Context) {
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		v.sim.Deny(account, "System.Read", v.ref(id))
		v.sim.Deny(account, "System.View", v.ref(id))
		Expect(errorOf(s.Read(ctx, id))).To(failWith(providers.PermissionDenied))
	})

	It("leaves the pool of a vSphere Namespace alone", func(ctx context.Context) {
		id := v.CreatePool(v.root(), "tanzu")
		v.sim.SetNamespace(v.ref(id), "tanzu")
		Eventually(shown(s, id)).Should(HaveField("Kind", providers.KindNamespace))
		Expect(s.Destroy(ctx, id)).To(failWith(providers.NotManageable))
		Expect(v.Writes()).To(BeZero())
	})

	It("logs out when opening fails halfway", func(ctx context.Context) {
		v.sim.Inject(sim.Fault{Method: "CreateFilter", Fail: &types.SystemError{}})
		Expect(errorOf(vsphere.Open(ctx, v.Credentials(), providers.Options{Dial: direct}))).To(failWith(providers.Unreachable))
		Expect(v.sim.Stats()).To(And(HaveField("Logins", 2), HaveField("Sessions", 1)))
	})

	It("marks a pool although someone else defined the attribute first", func(ctx context.Context) {
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		v.sim.Inject(sim.Fault{Method: "AddCustomFieldDef", Times: 1, Before: func(sim.Call) {
			_, _ = v.sim.DefineAttribute(providers.OwnerAttribute, "ResourcePool")
		}})
		Expect(s.Mark(ctx, id, "me")).To(Succeed())
		Expect(v.Attribute(id, providers.OwnerAttribute)).To(Equal("me"))
	})
})

var _ = Describe("a standalone ESXi host", func() {
	It("keeps pools, without marks or tags", func(ctx context.Context) {
		v := startVCenter(sim.Options{ESXi: true})
		s := v.open(ctx, providers.Options{})
		Expect(s.Server()).To(And(HaveField("ESXi", true), HaveField("UUID", Not(BeEmpty()))))
		host := s.Inventory().Clusters()[0]
		Expect(host).To(And(HaveField("Standalone", true), HaveField("DRS", true), HaveField("Path", HavePrefix("/ha-datacenter/host/"))))

		id := must(s.Create(ctx, host.Root, "web", defaults()))
		Expect(s.Configure(ctx, id, "shop", limited(500), "")).To(Succeed())
		Expect(s.Read(ctx, id)).To(HaveField("Name", "shop"))
		Expect(s.Mark(ctx, id, "me")).To(failWith(providers.NotSupported))
		Expect(errorOf(s.AttachedTags(ctx, id))).To(failWith(providers.NotSupported))
		Expect(s.Destroy(ctx, id)).To(Succeed())
		Expect(v.Writes()).To(Equal(3))
	})
})
