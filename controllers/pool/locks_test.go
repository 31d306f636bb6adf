package pool

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

func TestAParentIsNotDestroyedWhileAChildIsMade(t *testing.T) {
	g, h := NewWithT(t), newLocks()
	destroy, create := plan.Lock{Place: plan.Place{ID: "resgroup-1"}}, plan.Lock{Place: plan.Place{ID: "resgroup-1"}, Shared: true}
	g.Expect([]bool{h.try("a", create), h.try("a", create), h.try("a", destroy), h.try("b", destroy)}).
		To(Equal([]bool{true, true, false, true}))
	h.release("a", create)
	g.Expect(h.try("a", destroy)).To(BeFalse())
	h.release("a", create)
	g.Expect([]bool{h.try("a", destroy), h.try("a", create)}).To(Equal([]bool{true, false}))
}

func TestDoublingStopsAtItsLimit(t *testing.T) {
	g := NewWithT(t)
	g.Expect(doubled(firstRepairDelay, 2, longestRepairDelay)).To(Equal(8 * time.Second))
	g.Expect(doubled(firstRepairDelay, 1000, longestRepairDelay)).To(Equal(longestRepairDelay))
}

// movingVCenter answers with another UUID after a new login, as an address does that has been pointed elsewhere.
type movingVCenter struct {
	providers.Session
	uuid string
}

func (v *movingVCenter) Server() providers.Server { return providers.Server{UUID: v.uuid} }

func TestALockIsReleasedOnTheVCenterWhereItWasTaken(t *testing.T) {
	g, vcenter := NewWithT(t), &movingVCenter{uuid: "a"}
	p := &pass{reconciler: &reconciler{locks: newLocks()}, conn: &connect.Conn{Session: vcenter}}
	wanted := []plan.Lock{{Place: plan.Place{ID: "resgroup-1"}}}
	g.Expect(p.lock(wanted)).To(BeTrue())
	vcenter.uuid = "b"
	g.Expect(p.lock(wanted)).To(BeTrue(), "the same id there is another pool")
	p.unlock()
	g.Expect(p.locks.holders).To(BeEmpty())
}
