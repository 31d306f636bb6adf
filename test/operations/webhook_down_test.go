package operations

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = It("refuses bad Pools, and keeps a DoNotTerminate pool, with the webhook down", func() {
	e := suite.NewEnv()
	startOperator(sandbox.NoWebhook)
	Expect(e.Client.Create(ctx, e.Pool("bad").CPUReservation(2000).CPULimit(1000).Build())).To(MatchError(ContainSubstring("cpuLimit")))
	Expect(e.Client.Create(ctx, e.Pool("bad").NoParent().Build())).To(MatchError(ContainSubstring("parentPath")))

	pool := e.Ready(e.Pool("web").OnDelete(api.TerminationPolicyDoNotTerminate))
	e.Delete(pool)
	e.Await(pool, HaveReason(api.ReasonTerminationBlocked))
	Consistently(e.VC.Get(pool.Status.ID)).ShouldNot(BeNil())

	e.Edit(pool, func(p *PoolBuilder) { p.OnDelete(api.TerminationPolicyDelete) })
	e.AwaitGone(pool)
	Expect(e.VC.Pools()).To(BeEmpty())
})
