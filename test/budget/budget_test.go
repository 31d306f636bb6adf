package budget_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

const pools = 30

// connecting is what a login costs, beside the pages of the inventory.
func connecting(and counts) counts {
	for _, method := range []string{"RetrieveServiceContent", "Login", "CreateContainerView", "CreatePropertyCollector", "CreateFilter"} {
		and[method]++
	}
	return and
}

func eachPool(writes int) OmegaMatcher { return And(HaveLen(pools), HaveEach(writes)) }

var _ = Describe("plain Pools", Ordered, func() {
	var f *fleet
	BeforeAll(func() { f = newFleet() })

	It("cost 2 requests and 3 writes each to create, over one login", func() {
		f.apply(pools, plain)
		requests, writes := f.spent()
		Expect(requests).To(Equal(connecting(counts{"CreateResourcePool": pools, "SetField": pools, "AddCustomFieldDef": 2})))
		Expect(writes).To(eachPool(3))
	})

	It("cost 1 request and 1 write each to update", func() {
		for _, pool := range f.pools {
			f.Edit(pool, func(b *harness.PoolBuilder) { b.CPULimit(2000).Name(pool.Name + "-renamed") })
		}
		f.awaitReady()
		requests, writes := f.spent()
		Expect(requests).To(Equal(counts{"UpdateConfig": pools}))
		Expect(writes).To(eachPool(1))
	})

	It("cost 1 request each and no write to put back", func() {
		for _, pool := range f.pools {
			f.VC.Configure(pool.Status.ID, harness.CPULimit(500))
		}
		for _, pool := range f.pools {
			Eventually(f.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", BeEquivalentTo(2000)))
		}
		for _, pool := range f.pools {
			f.AwaitEvent(pool, api.ReasonDriftCorrected, "Changed by")
		}
		requests, writes := f.spent()
		// It is one query for the burst, unless a loaded machine breaks that up.
		Expect(requests).To(And(HaveLen(2), HaveKeyWithValue("UpdateConfig", pools),
			HaveKeyWithValue("QueryEvents", BeNumerically("<=", pools/3))))
		Expect(writes).To(BeEmpty())
	})

	It("cost one login, at most 25 requests and no write to restart among 1,000 pools, and nothing to resync", func(ctx context.Context) {
		Expect(f.operator.Stop()).To(Succeed())
		for i := range 1000 - pools {
			harness.Must(f.Sim.CreatePool(f.Sim.MustFind(harness.Cluster1), fmt.Sprint("other-", i), types.DefaultResourceConfigSpec()))
		}
		f.Sim.ResetStats()
		f.operator.Options.Flags = append(f.operator.Options.Flags, "--resync=1s")
		Expect(f.operator.Start(ctx)).To(Succeed())
		Eventually(f.passes).Should(BeNumerically(">=", 4*pools))
		Expect(f.stats().Total()).To(BeNumerically("<=", 25))
		requests, writes := f.spent()
		Expect(requests).To(Equal(connecting(counts{})))
		Expect(writes).To(BeEmpty())
	})

	It("cost at most 3 requests and 1 write each to delete", func() {
		f.deleteAll()
		Eventually(f.stats).Should(HaveField("Sessions", 0))
		requests, writes := f.spent()
		// Each is read before it is destroyed. Its task is read only if the watch is a second late.
		Expect(requests).To(And(HaveLen(3), HaveKeyWithValue("Destroy_Task", pools), HaveKeyWithValue("Logout", 1),
			HaveKeyWithValue("RetrievePropertiesEx", And(BeNumerically(">=", pools), BeNumerically("<=", 2*pools)))))
		Expect(writes).To(eachPool(1))
	})
})

var _ = Describe("Pools with a tag and a permission", Ordered, func() {
	var f *fleet
	BeforeAll(func() {
		f = newFleet()
		f.Sim.AddTag(f.Sim.AddCategory("env", "SINGLE"), "prod")
		f.Sim.AddRole("PoolUser")
		f.Sim.AddPrincipal("ann", false)
	})

	It("cost one more request for each of the two, and no more writes", func() {
		withExtras := func(b *harness.PoolBuilder) *harness.PoolBuilder {
			return b.Tags("env/prod").Permissions(api.Permission{Principal: "ann", Role: "PoolUser"})
		}
		// The first goes alone, since Pools that are worked on at the same moment may each ask about a new principal.
		f.apply(1, withExtras)
		f.apply(pools-1, withExtras)
		requests, writes := f.spent()
		Expect(requests).To(Equal(connecting(counts{
			"CreateResourcePool": pools, "SetField": pools, "AttachTag": pools, "SetEntityPermissions": pools,
			"AddCustomFieldDef": 2, "RetrievePropertiesEx": 1,
			"RESTLogin": 1, "ListCategories": 1, "GetCategory": 1, "ListTagsForCategory": 1, "GetTag": 1,
			// Once for all Pools: who the principal is, and how vCenter spells it.
			"RetrieveUserGroups": 1, "RetrieveEntityPermissions": 1,
		})))
		Expect(writes).To(eachPool(3))
	})

	It("are read in one batch at a restart", func(ctx context.Context) {
		Expect(f.operator.Stop()).To(Succeed())
		f.Sim.ResetStats()
		Expect(f.operator.Start(ctx)).To(Succeed())
		Eventually(f.stats).Should(HaveField("Requests", HaveKey("RetrieveAllPermissions")))
		requests, writes := f.spent()
		Expect(requests).To(Equal(connecting(counts{
			"ListAttachedTagsOnObjects": 1, "RetrieveAllPermissions": 1, "RetrievePropertiesEx": 1,
			"RESTLogin": 1, "ListCategories": 1, "GetCategory": 1, "ListTagsForCategory": 1, "GetTag": 1,
		})))
		Expect(writes).To(BeEmpty())
	})

	It("cost only batched polls at rest", func(ctx context.Context) {
		f.operator.Options.Flags = append(f.operator.Options.Flags, "--tag-poll=1s", "--usage-poll=1s", "--resync=1s")
		Expect(f.operator.Restart(ctx)).To(Succeed())
		f.Sim.ResetStats()
		Eventually(f.stats).Should(HaveField("Requests", HaveKeyWithValue("ListAttachedTagsOnObjects", BeNumerically(">=", 3))))
		Expect(f.VC.Writes()).To(BeEmpty())
		requests, writes := f.spent()
		Expect(requests).To(HaveEach(BeNumerically("<", pools)))
		Expect(writes).To(BeEmpty())
	})
})
