package sim_test

import (
	"context"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("an injected fault", func() {
	const creates = "CreateResourcePool"
	var l *lab
	BeforeEach(func() { l = start(sim.Options{}) })

	It("picks calls by method, account, target and count", func() {
		l.AddAccount("ann", "pw")
		ann := l.as("ann", "pw")
		in := l.Inject(sim.Fault{
			Method: creates, Account: "ann", Target: l.root.Reference(), Skip: 1, Times: 1, Fail: &types.SystemError{},
		})
		create(l.root, "other account")
		create(ann.rootOf(cluster1), "other target")
		create(ann.root, "skipped")
		Expect(tryCreate(ann.root, "hit")).To(failWith(&types.SystemError{}))
		create(ann.root, "hit")
		Expect(in.Hits()).To(Equal(1))
	})

	DescribeTable("fails the call",
		func(fault sim.Fault, message string, pools int) {
			fault.Method = creates
			l.Inject(fault)
			Expect(tryCreate(l.root, "a")).To(MatchError(ContainSubstring(message)))
			Expect(l.Pools()).To(HaveLen(pools))
			Expect(l.Writes()).To(ConsistOf(HaveField("Failed", pools == 0)))
		},
		Entry("as a proxy does", sim.Fault{Status: 503}, "503", 0),
		Entry("before its work", sim.Fault{Drop: true}, "EOF", 0),
		Entry("after its work", sim.Fault{LoseReply: true}, "EOF", 1),
	)

	It("lets a call land after its client and its session have gone", func() {
		late := l.Inject(sim.Fault{Method: creates, LandLate: true})
		Expect(tryCreate(l.root, "a")).NotTo(Succeed())
		l.ExpireSessions()
		Expect(l.Pools()).To(BeEmpty())
		late.Release()
		Expect(l.Pools()).To(HaveLen(1))
	})

	It("hangs a call until it is released, and no other", func() {
		hang := l.Inject(sim.Fault{Method: creates, Hang: true, Times: 1})
		done := make(chan error)
		go func() { done <- tryCreate(l.root, "a") }()
		Eventually(hang.Hits).Should(Equal(1))
		create(l.root, "b")
		Expect(l.Pools()).To(HaveLen(1))
		Expect(l.Stats().MaxInFlight).To(BeNumerically(">=", 2))
		hang.Release()
		Eventually(done).Should(Receive(BeNil()))
	})

	It("forgets a hanging call that its client gave up", func() {
		impatient, giveUp := context.WithCancel(ctx)
		hang := l.Inject(sim.Fault{Method: creates, Hang: true, Before: func(sim.Call) { giveUp() }})
		Expect(l.root.Create(impatient, "a", *spec())).Error().To(MatchError(context.Canceled))
		Eventually(func() []sim.Call { return l.Writes() }).Should(ConsistOf(HaveField("Failed", true)))
		hang.Release()
		Expect(l.Pools()).To(BeEmpty())
	})

	It("cuts the connection of a hanging call that outlasts the idle limit", func() {
		l.SetIdleLimit(10 * time.Millisecond)
		l.Inject(sim.Fault{Method: creates, Hang: true})
		Expect(tryCreate(l.root, "a")).To(BeAssignableToTypeOf(&url.Error{}), "an empty 200 OK fails later, as XML")
		Expect(l.Pools()).To(BeEmpty())
	})

	It("runs callbacks around the work", func() {
		after := make(chan sim.Call, 1)
		l.Inject(sim.Fault{
			Method: creates,
			Before: func(c sim.Call) { _, _ = l.CreatePool(c.Target, c.Body.(*types.CreateResourcePool).Name, *spec()) },
			After:  func(c sim.Call) { after <- c },
		})
		Expect(tryCreate(l.root, "a")).To(failWith(&types.DuplicateName{}))
		Expect(after).To(Receive(HaveField("Failed", true)))
	})

	It("fails a task and not its call", func() {
		l.Inject(sim.Fault{Method: "Destroy_Task", InTask: true, Fail: &types.TaskInProgress{}})
		Expect(must(create(l.root, "a").Destroy(ctx)).Wait(ctx)).To(failWith(&types.TaskInProgress{}))
		Expect(l.Pools()).To(HaveLen(1))
	})

	It("takes the server off the network, and logins survive that", func() {
		l.SetDown(true)
		Expect(tryCreate(l.root, "a")).NotTo(Succeed())
		l.SetDown(false)
		Expect(tryCreate(l.root, "a")).To(Succeed())
	})

	It("loses a request to a restart that overtakes it", func() {
		over := make(chan sim.Call, 1)
		l.Inject(sim.Fault{Method: "Login", Before: func(sim.Call) { l.Restart() }, After: func(c sim.Call) { over <- c }})
		Expect(l.login(sim.DefaultUser, sim.DefaultPassword)).Error().To(HaveOccurred())
		Eventually(over).Should(Receive(HaveField("Failed", true)))
		Expect(l.Stats().Sessions).To(BeZero())
	})

	It("adds latency", func() {
		l.SetLatency(50 * time.Millisecond)
		began := time.Now()
		create(l.root, "a")
		Expect(time.Since(began)).To(BeNumerically(">=", 50*time.Millisecond))
	})
})
