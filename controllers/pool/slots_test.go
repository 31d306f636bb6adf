package pool

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/pool/plan"
)

func named(name string) client.ObjectKey { return client.ObjectKey{Name: name} }

func TestAFullVCenterTakesNoSlotOfAnother(t *testing.T) {
	g, s := NewWithT(t), newSlots(1, func(client.ObjectKey) {})
	g.Expect(s.enter("slow", named("a"), true)).To(BeTrue())
	g.Expect(s.enter("slow", named("b"), true)).To(BeFalse())
	g.Expect(s.enter("quick", named("c"), true)).To(BeTrue())
}

func TestAnEditDoesNotWaitBehindAResync(t *testing.T) {
	var woken []string
	g, s := NewWithT(t), newSlots(1, func(name client.ObjectKey) { woken = append(woken, name.Name) })
	for _, name := range []string{"busy", "old-1", "old-2", "old-1"} {
		s.enter("vcenter", named(name), false)
	}
	s.enter("vcenter", named("new"), true)

	// A Pool passes its slot on even if it never came back for it.
	for _, name := range []string{"busy", "new", "old-1", "old-2"} {
		s.leave(named(name))
	}
	g.Expect(woken).To(Equal([]string{"new", "old-1", "old-2"}))
	g.Expect(s.lines).To(BeEmpty())
}

func TestAParentIsNotDestroyedWhileAChildIsMade(t *testing.T) {
	g, h := NewWithT(t), newHolds()
	destroy, create := plan.Hold{Place: plan.Place{ID: "resgroup-1"}}, plan.Hold{Place: plan.Place{ID: "resgroup-1"}, Shared: true}
	g.Expect([]bool{h.try("a", create), h.try("a", create), h.try("a", destroy), h.try("b", destroy)}).
		To(Equal([]bool{true, true, false, true}))
	h.release("a", create)
	g.Expect(h.try("a", destroy)).To(BeFalse())
	h.release("a", create)
	g.Expect([]bool{h.try("a", destroy), h.try("a", create)}).To(Equal([]bool{true, false}))
}

func TestDoublingStopsAtItsLimit(t *testing.T) {
	g := NewWithT(t)
	g.Expect(doubled(firstHold, 2, longestHold)).To(Equal(8 * time.Second))
	g.Expect(doubled(firstHold, 1000, longestHold)).To(Equal(longestHold))
}
