package poolgrant_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolgrant"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("Spending", func() {
	const web = shop + "/web"
	in := func(parent string, mhz int64) poolgrant.OwnPool {
		return poolgrant.OwnPool{
			ParentPath: parent, Settings: providers.Settings{CPU: providers.Allocation{Reservation: mhz, Expandable: true}},
		}
	}
	// The namespace's pool web has 2000 MHz of 8000, and a neighbour 3000.
	start := func(edit func(*api.BudgetRoom)) *poolgrant.Spending {
		grant := aGrant()
		budget := &grant.Status.Budgets[0]
		budget.CPU, budget.Memory = &api.BudgetRoom{Size: 8000, Taken: 5000, Left: 3000}, &api.BudgetRoom{}
		edit(budget.CPU)
		return poolgrant.NewSpending(grant, map[string]poolgrant.OwnPool{web: in(shop, 2000)})
	}
	fixed := func(*api.BudgetRoom) {}

	It("counts only what a pool adds, and books nothing of what it refuses", func() {
		s := start(fixed)
		Expect(s.Change(web, in(shop, 4000))).To(BeNil())
		Expect(s.Change(shop+"/db", in(shop, 1001))).To(HaveField("Message", MatchRegexp("takes 1001 MHz .* has 1000 MHz and 0 MB left")))
		Expect(s.Change(shop+"/cache", in(shop, 1000))).To(BeNil())
	})

	It("gives back what a pool sheds", func() {
		s := start(fixed)
		Expect(s.Change(web, in(shop, 0))).To(BeNil())
		Expect(s.Change(shop+"/db", in(shop, 5000))).To(BeNil())
	})

	It("gives back what a destroyed pool took, and no more", func() {
		s := start(fixed)
		s.Remove(web)
		Expect(s.Change(shop+"/db", in(shop, 5001))).To(HaveField("Message", ContainSubstring("has 5000 MHz and 0 MB left")))
		Expect(s.Change(shop+"/db", in(shop, 5000))).To(BeNil())
	})

	It("counts what a child makes its parent borrow", func() {
		Expect(start(fixed).Change(web+"/a", in(web, 5000))).To(BeNil())
		Expect(start(fixed).Change(web+"/a", in(web, 5001))).To(HaveField("Reason", api.ReasonInsufficientResources))
	})

	It("holds a budget that can borrow only to its limit", func() {
		Expect(start(func(r *api.BudgetRoom) { r.Expandable = true }).Change(web, in(shop, 90000))).To(BeNil())
		limited := func(r *api.BudgetRoom) { r.Expandable, r.Limit = true, new(int64(10000)) }
		Expect(start(limited).Change(web, in(shop, 7000))).To(BeNil())
		Expect(start(limited).Change(web, in(shop, 7001))).NotTo(BeNil())
	})
})
