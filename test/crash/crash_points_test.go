package crash

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// point is one way for one write to go wrong.
type point struct {
	mishap mishap
	write  write
}

func (p point) String() string { return fmt.Sprintf("the operator %s %q", p.mishap, p.write) }

func (o operation) points(writes []write) (points []point) {
	for _, w := range writes {
		points = append(points, point{diesBefore, w}, point{diesAfter, w})
		if o.meanwhile == nil {
			points = append(points, point{losesReply, w})
		}
		if w.what == create || w.what == destroy {
			points = append(points, point{diesDuring, w})
		}
	}
	return points
}

// mayLack says that only some runs of the operation make this write.
func (o operation) mayLack(w write) bool {
	certain := w.nth == 1 && slices.Contains(o.includes, w.what)
	return !certain && (w.mayReportWait() || o.twoAtOnce)
}

// finished holds once the operation has run to its end undisturbed.
func (o operation) finished(t *trial, g Gomega) {
	if o.meanwhile == nil {
		o.outcome(t, g)
		return
	}
	if o.undisturbed != nil {
		o.undisturbed(t, g)
	}
	g.Expect(t.Get(t.pool)()).To(harness.BeReady())
	t.expectSecretInUse(g)
}

var _ = Describe("a crash at any write", Ordered, ContinueOnFailure, func() {
	var (
		box      fuseBox
		operator *sandbox.Operator
	)
	BeforeAll(func() {
		operator = suite.NewOperator(sandbox.OperatorOptions{
			Flags:     []string{sandbox.NoWebhook, sandbox.NoLeaderElection, "--instance=" + instance, "--settle=1s"},
			Transport: box.wrap,
		})
	})

	// prepare brings n worlds to where the operation begins.
	prepare := func(o operation, n int) (trials []*trial) {
		for range n {
			t := &trial{world: newWorld()}
			t.bystander = t.handMade(t.Sim.MustFind(harness.Cluster0), "bystander", -1)
			t.vm = t.Sim.MustFind("/DC0/vm/DC0_C0_RP0_VM0")
			Expect(t.Sim.Move(t.vm, t.bystander)).To(Succeed())
			t.late = t.fuse.guard(t.Sim)
			box.fuses.Store(t.Namespace, &t.fuse)
			DeferCleanup(t.fuse.disarm)
			if o.start != nil {
				t.pool = t.Create(o.start(t))
			}
			trials = append(trials, t)
		}
		for _, t := range trials {
			if o.start != nil {
				t.id = t.Await(t.pool, harness.BeReady()).Status.ID
				Eventually(t.expectSecretInUse).Should(Succeed())
			}
			if o.arrange != nil {
				o.arrange(t)
			}
			t.Sim.ResetStats()
		}
		return trials
	}

	// record runs the operation undisturbed.
	record := func(o operation) []write {
		t := prepare(o, 1)[0]
		t.fuse.arm(write{}, "")
		o.begin(t)
		Eventually(func(g Gomega) { o.finished(t, g) }).Should(Succeed())
		return t.fuse.writes()
	}

	for _, o := range slices.Concat(operations, folderOperations, renameOperations, vmOperations) {
		It("does not spoil "+o.name, func() {
			writes := record(o)
			for _, what := range o.includes {
				Expect(writes).To(ContainElement(write{what, 1}))
			}
			points := o.points(writes)
			AddReportEntry(fmt.Sprintf("%d writes, %d crash points", len(writes), len(points)), lines(writes),
				ReportEntryVisibilityFailureOrVerbose)

			trials := prepare(o, len(points))
			for i, t := range trials {
				t.fuse.arm(points[i].write, points[i].mishap)
				o.begin(t)
			}
			for i, t := range trials {
				Eventually(func(g Gomega) {
					if !t.fuse.hasBlown() {
						g.Expect(o.mayLack(points[i].write)).To(BeTrue(), "The writes so far:\n%s", lines(t.fuse.writes()))
						o.finished(t, g)
					}
				}).Should(Succeed(), "It never came to where %s.", points[i])
			}
			check := func(mishaps ...mishap) {
				for i, t := range trials {
					if slices.Contains(mishaps, points[i].mishap) {
						Eventually(func(g Gomega) { o.outcome(t, g) }).Should(Succeed(), "after %s", points[i])
						t.expectBystanderUntouched()
					}
				}
			}
			check(losesReply)

			operator.Kill()
			for _, t := range trials {
				t.fuse.disarm()
				if o.meanwhile != nil {
					o.meanwhile(t)
				}
				// A late write lands as late as can be told apart: just after the new operator has listed the pools.
				t.Sim.Inject(sim.Fault{Method: "WaitForUpdatesEx", After: func(sim.Call) { t.late.Release() }})
			}
			Expect(operator.Start(ctx)).To(Succeed())
			check(diesBefore, diesAfter, diesDuring, losesReply)
		})
	}
})

func lines[T any](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}
