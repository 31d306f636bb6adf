package controllerenv

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func named(name string) client.ObjectKey { return client.ObjectKey{Name: name} }

func TestAFullVCenterTakesNoWorkerOfAnother(t *testing.T) {
	g, s := NewWithT(t), NewWorkerLimiter(1, func(client.ObjectKey) {})
	g.Expect(s.Enter("slow", named("a"), true)).To(BeTrue())
	g.Expect(s.Enter("slow", named("b"), true)).To(BeFalse())
	g.Expect(s.Enter("quick", named("c"), true)).To(BeTrue())
}

func TestAnEditDoesNotWaitBehindAResync(t *testing.T) {
	var woken []string
	g, s := NewWithT(t), NewWorkerLimiter(1, func(name client.ObjectKey) { woken = append(woken, name.Name) })
	for _, name := range []string{"busy", "old-1", "old-2", "old-1"} {
		s.Enter("vcenter", named(name), false)
	}
	s.Enter("vcenter", named("new"), true)

	// A Pool passes its place on even if it never came back for it.
	for _, name := range []string{"busy", "new", "old-1", "old-2"} {
		s.Leave(named(name))
	}
	g.Expect(woken).To(Equal([]string{"new", "old-1", "old-2"}))
	g.Expect(s.lines).To(BeEmpty())
}
