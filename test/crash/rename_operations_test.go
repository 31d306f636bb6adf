package crash

import (
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

// renameOperations each take a pool through a temporary name.
var renameOperations = []operation{
	{
		name:  "a swap of two names",
		start: bare,
		arrange: func(t *trial) {
			// The other Pool asks first and has to wait, so that it is web that closes the cycle. Either or both may then make way.
			other := t.Ready(t.Pool("other"))
			t.otherID = other.Status.ID
			t.Edit(other, func(b *harness.PoolBuilder) { b.Name("web") })
			t.Await(other, harness.HaveReason(api.ReasonAlreadyExists))
		},
		begin: edit(func(b *harness.PoolBuilder) { b.Name("other") }),
		outcome: func(t *trial, g Gomega) {
			g.Expect(t.expectAsWritten(g, t.pool, "DC0_C0/other")).To(Equal(t.id))
			g.Expect(t.expectAsWritten(g, t.Pool("other").Build(), "DC0_C0/web")).To(Equal(t.otherID))
			g.Expect(t.VC.Pools()).To(HaveLen(3), "those two and the bystander")
		},
		includes:  []string{temporaryName, "vCenter: UpdateConfig"},
		twoAtOnce: true,
	},
	{
		name:  "a move that can neither rename first nor last",
		start: bare,
		arrange: func(t *trial) {
			t.handMade(t.Sim.MustFind(harness.Cluster0), "moved", -1)
			t.handMade(t.handMade(t.Sim.MustFind(harness.Cluster0), "shop", -1), "web", -1)
		},
		begin: edit(func(b *harness.PoolBuilder) { b.ParentPath(harness.Cluster0 + "/Resources/shop").Name("moved") }),
		outcome: func(t *trial, g Gomega) {
			g.Expect(t.expectAsWritten(g, t.pool, "DC0_C0/shop/moved")).To(Equal(t.id))
			g.Expect(t.VC.Pools()).To(HaveLen(5), "that pool, the three in its way and the bystander")
		},
		includes: []string{temporaryName, "vCenter: MoveIntoResourcePool", "vCenter: UpdateConfig"},
	},
}
