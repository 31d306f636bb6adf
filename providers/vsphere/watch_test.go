package vsphere_test

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("the watch", func() {
	const poll = "WaitForUpdatesEx"
	var (
		v                  *vCenter
		s                  providers.Session
		changes            *providertest.Changes
		edited, gone, idle providers.ID
	)
	BeforeEach(func(ctx context.Context) {
		v, changes = startVCenter(sim.Options{ChangeVersions: true}), &providertest.Changes{}
		edited, gone, idle = v.CreatePool(v.root(), "edited"), v.CreatePool(v.root(), "gone"), v.CreatePool(v.root(), "idle")
		s = v.open(ctx, providers.Options{OnChange: changes.Record})
	})

	// inject ends the poll that is waiting, so that the next one meets the fault.
	inject := func(fault sim.Fault) *sim.Injection {
		fault.Method = poll
		injection := v.sim.Inject(fault)
		DeferCleanup(injection.Release)
		limit := int64(100)
		Eventually(func() int {
			limit++
			v.Configure(edited, "edited", limited(limit))
			return injection.Hits()
		}).ShouldNot(BeZero())
		return injection
	}

	DescribeTable("misses nothing, reports nothing false and leaks nothing", func(fault sim.Fault, logins int, end func()) {
		// The reload is held back until the edits are made, so they fall in the gap.
		gap := v.sim.Inject(sim.Fault{Method: "CreateFilter", Hang: true})
		if end != nil {
			end()
		} else {
			fault.Times = 1
			inject(fault)
		}
		Eventually(gap.Hits).Should(Equal(1))
		v.Configure(edited, "edited", limited(500_000))
		v.Destroy(gone)
		gap.Release()

		Eventually(shown(s, edited)).Should(HaveField("Settings.CPU.Limit", int64(500_000)))
		Eventually(changes.Of).WithArguments(gone).Should(ConsistOf(HaveField("After", BeNil())))
		v.catchUp(s)
		Expect(changes.Of(idle)).To(BeEmpty())
		Expect(s.Health()).To(Succeed())
		Expect(v.sim.Stats()).
			To(And(HaveField("Logins", logins), HaveField("Sessions", 1), HaveField("Views", 1), HaveField("Collectors", 1)))
	},
		Entry("after a stale version", sim.Fault{Fail: &types.InvalidCollectorVersion{}}, 1, nil),
		Entry("after a cancelled wait", sim.Fault{Fail: &types.RequestCanceled{}}, 1, nil),
		Entry("after losing its collector", sim.Fault{Fail: &types.ManagedObjectNotFound{}}, 1, nil),
		Entry("after a broken connection", sim.Fault{Drop: true}, 1, nil),
		Entry("after a lost reply", sim.Fault{LoseReply: true}, 1, nil),
		Entry("after a proxy's error", sim.Fault{Status: 503}, 1, nil),
		Entry("after its login ends", sim.Fault{}, 2, func() { v.ExpireLogins() }),
		Entry("after vCenter restarts", sim.Fault{}, 2, func() { v.sim.Restart() }),
	)

	It("is unhealthy while vCenter is down, keeps its inventory, and says when that changes", func() {
		v.sim.SetDown(true)
		Eventually(s.Health).Should(failWith(providers.Unreachable))
		Expect(shown(s, idle)()).To(HaveField("Name", "idle"))
		Eventually(changes.All).ShouldNot(BeEmpty())
		told := len(changes.All())
		v.sim.SetDown(false)
		Eventually(s.Health).Should(Succeed())
		Eventually(func() int { return len(changes.All()) }).Should(BeNumerically(">", told))
		Expect(changes.All()).To(HaveEach(HaveField("All", true)))
	})

	It("tries a password that has stopped working once", func(ctx context.Context) {
		v.sim.SetPassword(account, "rotated")
		v.ExpireLogins()
		Eventually(s.Health).Should(failWith(providers.LoginFailed))
		Expect(errorOf(s.Read(ctx, idle))).To(failWith(providers.LoginFailed))
		Expect(errorOf(s.Tag(ctx, "env/prod"))).To(failWith(providers.LoginFailed))
		Consistently(v.sim.Stats, 400*time.Millisecond).Should(HaveField("FailedLogins", 1))
	})

	It("shows our writes while it lags, and reports none of them twice", func(ctx context.Context) {
		lag := inject(sim.Fault{Hang: true})
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		Expect(s.Mark(ctx, id, "me")).To(Succeed())
		Expect(s.Configure(ctx, id, "shop", limited(500), "")).To(Succeed())
		Expect(s.Move(ctx, id, idle)).To(Succeed())
		Expect(s.Destroy(ctx, gone)).To(Succeed())
		Expect(s.Inventory().Path(id)).To(Equal(cluster0 + "/Resources/idle/shop"))
		Expect(shown(s, gone)()).To(BeZero())
		lag.Release()
		v.catchUp(s)
		Expect(changes.Of(id)).To(HaveLen(4))
		Expect(changes.Of(gone)).To(HaveLen(1))
		Expect(shown(s, id)().Version).NotTo(BeEmpty())
	})

	It("is brought up to date by a read while it lags", func(ctx context.Context) {
		inject(sim.Fault{Hang: true})
		v.Configure(idle, "idle", limited(500))
		v.Destroy(gone)
		added := v.CreatePool(v.root(), "added")
		Expect(s.Configure(ctx, idle, "idle", limited(900), shown(s, idle)().Version)).To(failWith(providers.Conflict))
		Expect(shown(s, idle)()).To(HaveField("Settings.CPU.Limit", int64(500)))
		Expect(errorOf(s.Read(ctx, gone))).To(failWith(providers.NotFound))
		Expect(shown(s, gone)()).To(BeZero())
		_, _, err := s.Find(ctx, v.root(), "added")
		Expect(err).NotTo(HaveOccurred())
		Expect(shown(s, added)()).To(HaveField("Name", "added"))
	})

	It("reads again when an edit crosses a read", func(ctx context.Context) {
		v.sim.Inject(sim.Fault{Method: "RetrievePropertiesEx", Times: 1, After: func(sim.Call) {
			defer GinkgoRecover()
			v.Configure(idle, "newer", defaults())
			Eventually(shown(s, idle)).Should(HaveField("Name", "newer"))
		}})
		Expect(s.Read(ctx, idle)).To(HaveField("Name", "newer"))
		Expect(shown(s, idle)()).To(HaveField("Name", "newer"))
	})

	It("follows clusters and folders", func() {
		cluster := v.sim.MustFind(cluster0)
		Expect(v.sim.Rename(cluster, "prod")).To(Succeed())
		Expect(v.sim.Rename(v.sim.MustFind("/DC0"), "east")).To(Succeed())
		Eventually(s.Inventory().Path).WithArguments(idle).Should(Equal("/east/host/prod/Resources/idle"))
		Eventually(changes.All).Should(HaveEach(HaveField("All", true)))

		v.sim.SetDRS(cluster, false)
		Eventually(shown(s, idle)).Should(BeZero())
		Eventually(s.Inventory().Clusters).Should(ContainElements(
			And(HaveField("Name", "prod"), HaveField("Datacenter", "east"), HaveField("DRS", false)),
			And(HaveField("Standalone", true), HaveField("DRS", true))))
	})

	It("sends an id of the old vCenter nowhere when another takes its address", func(ctx context.Context) {
		first, second := startVCenter(sim.Options{}), startVCenter(sim.Options{})
		id := first.CreatePool(first.root(), "ours")
		Expect(second.CreatePool(second.root(), "theirs")).To(Equal(id))
		var atAddress atomic.Pointer[vCenter]
		atAddress.Store(first)
		dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
			return direct(ctx, network, atAddress.Load().sim.URL().Host)
		}
		creds := first.Credentials()
		creds.CA, creds.Insecure = "", true
		gate := make(chan struct{}, 1)
		gate <- struct{}{}
		session := open(ctx, creds, providers.Options{Dial: dial, GuardLogin: func(_ context.Context, login func() error) error {
			<-gate
			return login()
		}})
		atAddress.Store(second)
		first.sim.Close()
		reload := second.sim.Inject(sim.Fault{Method: "CreateFilter", Hang: true})
		close(gate)
		Eventually(reload.Hits).ShouldNot(BeZero())

		Expect(session.Destroy(ctx, id)).To(And(failWith(providers.Unreachable), MatchError(ContainSubstring("another vCenter"))))
		Expect(second.Writes()).To(BeZero())
		reload.Release()
		Eventually(session.Server).Should(HaveField("UUID", second.sim.InstanceUUID()))
		Expect(shown(session, id)()).To(HaveField("Name", "theirs"))
	})

	It("leaves no login, view or collector when closed", func(ctx context.Context) {
		Expect(s.Close(ctx)).To(Succeed())
		Expect(v.sim.Stats()).To(And(HaveField("Sessions", 0), HaveField("Views", 0), HaveField("Collectors", 0)))
	})
})
