package framework

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
)

func lender(name string, priority int, cpu int64, changes ...func(*api.Pool)) *Pool {
	p := aPool("", fmt.Sprint("priority: ", priority), changes...)
	p.Object.Name, p.Lendable = name, compute.Amount{CPU: cpu}
	return p
}

func full(name string, pools ...*Pool) *Target {
	return aTarget(name, "", pools...).sized(amount(1000, 1000), compute.Amount{CPU: 1000})
}

var _ = Describe("preemption", func() {
	newcomer := aPool("", "priority: 10", reserving(100, 0))
	outcome := func(targets ...*Target) string {
		best := Gentlest(profile("").Filter(newcomer, targets).Candidates())
		if best == nil {
			return "none"
		}
		text := best.Verdict.Target.Name
		loans, _ := best.Loans()
		for _, loan := range loans {
			text += fmt.Sprintf(" %s:%d", loan.Lender.Object.Name, loan.Amount.CPU)
		}
		return text
	}

	DescribeTable("borrows", func(want string, targets ...*Target) { Expect(outcome(targets...)).To(Equal(want)) },
		Entry("no more than is missing", "a x:100", full("a", lender("x", 0, 500))),
		Entry("nothing if all is not enough", "none", full("a", lender("x", 0, 60), lender("y", 0, 39))),
		Entry("only from strictly lower priority", "none", full("a", lender("x", 10, 500))),
		Entry("only from pools directly in the target", "none",
			full("a", lender("x", 0, 500)).with(func(t *Target) { t.Pools[0].Parent = "below" })),
		Entry("not where something else is wrong", "none",
			full("a", lender("x", 0, 500)).with(func(t *Target) { t.Unfit.Reason = "paused" })),
		Entry("nothing more while earlier loans will do", "a",
			full("a", lender("x", 0, 500)).with(func(t *Target) { t.Releasing.CPU = 100 })),
		Entry("sparing the more important", "a x:60 y:40", full("a", lender("z", 2, 500), lender("y", 1, 60), lender("x", 0, 60))),
		Entry("and whoever is not needed", "a y:100", full("a", lender("y", 1, 100), lender("x", 0, 60))),
		Entry("and the older", "a young:100", full("a", lender("old", 0, 100, madeAt(1)), lender("young", 0, 100, madeAt(2)))),
		Entry("where the top victim is lowest", "b y:50 x:50", full("a", lender("x", 2, 100)),
			full("b", lender("x", 1, 50), lender("y", 1, 50))),
		Entry("then where the priorities sum lowest", "b y:50 x:50", full("a", lender("x", 1, 50), lender("y", 1, 50)),
			full("b", lender("x", 1, 50), lender("y", 0, 50))),
		Entry("a negative priority still adding to the sum", "b x:100", full("a", lender("x", 0, 50), lender("y", -5, 50)),
			full("b", lender("x", 0, 100))),
		Entry("then from the fewest", "b x:100", full("a", lender("x", 0, 50), lender("y", -1<<31, 50)), full("b", lender("x", 0, 100))),
		Entry("then from the latest", "b x:100", full("a", lender("x", 0, 100, madeAt(1))), full("b", lender("x", 0, 100, madeAt(2)))),
		Entry("then by name", "a x:100", full("b", lender("x", 0, 100)), full("a", lender("x", 0, 100))),
	)

	It("puts an extender's violations first, and drops a list that it left too short", func() {
		candidates := profile("").Filter(newcomer,
			[]*Target{full("a", lender("x", 0, 100)), full("b", lender("x", 1, 100)), full("c", lender("x", 2, 100))}).Candidates()
		candidates[0].Violations, candidates[1].Victims = 1, nil
		Expect(Gentlest(candidates)).To(BeIdenticalTo(candidates[2]))
	})
})

var _ = Describe("a decision's summary", func() {
	It("counts the targets by reason, and leaves out hidden ones", func() {
		hidden := full("h").with(func(t *Target) { t.Hidden = true })
		d := profile("").Filter(aPool("", "", reserving(1, 2000)),
			[]*Target{full("a"), full("b"), hidden, aTarget("c", "").sized(amount(1, 1), compute.Amount{})})
		Expect(d.Summary()).To(Equal("0 of 3 targets fit (2: too little unreserved CPU and memory; 1: too little unreserved memory)"))
	})
})
