package plan_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/pool/plan"
)

var _ = Describe("The account in a record", func() {
	madeUnderGrant := func(in *plan.Input) { in.Pool.Status.Account = "main" }

	DescribeTable("after a change of credentials",
		func(in fact, want string) { Expect(plan.Plan(given(in)).Record.Account).To(Equal(want)) },
		Entry("is the new one once its grant covers the pool", all(bound, tenant), "main"),
		Entry("is the new one once its grant covers what a create made", all(namesake, intent(time.Second), fresh, tenant), "main"),
		Entry("is the new one for a pool made anew", all(bound, removed, fresh, tenant), "main"),
		Entry("is the new one for a second create", all(intent(time.Hour), fresh, tenant), "main"),
		Entry("is the new one for a takeover", all(namesake, byID, fresh, tenant), "main"),
		Entry("stays while the watch lacks the pool", all(bound, removed, tenant), ""),
		Entry("stays while a missing pool is only observed", all(bound, removed, fresh, observing, tenant), ""),
		Entry("stays while the id names another's pool", all(bound, markedBy("here/other/web"), tenant), ""),
		Entry("stays while another's pool is in the way", all(namesake, markedBy("here/other/web"), intent(time.Second), tenant), ""),
		Entry("stays while a create may still land", all(intent(time.Second), tenant), ""),
		Entry("stays while a lost create is only observed", all(intent(time.Hour), observing, tenant), ""),
		Entry("is none for an id that a deletion learns through a Secret",
			all(namesake, intent(time.Second), madeUnderGrant, fresh, deleting), ""),
	)
})
