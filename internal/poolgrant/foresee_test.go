package poolgrant_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolgrant"
)

func TestPoolGrant(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "PoolGrant")
}

const shop, lab = "/DC0/host/C0/Resources/shop", "/DC0/host/C1"

func aGrant() *api.PoolGrant {
	grant := &api.PoolGrant{Status: api.PoolGrantStatus{BudgetCount: 2, Budgets: []api.Budget{
		{Path: shop, TagCategories: []string{"env"}, Attributes: []string{"team"},
			Roles: []string{"PoolUser", "ReadOnly"}, VMFolders: []string{"/DC0/vm/shop"}},
		{Path: lab + "/Resources"},
	}}}
	grant.Status.SetReady(grant, api.ReasonSynced, "")
	return grant
}

func tags(list ...string) api.PoolSpecResource { return api.PoolSpecResource{Tags: list} }

func attribute(name string) api.PoolSpecResource {
	return api.PoolSpecResource{CustomAttributes: &map[string]string{name: "x"}}
}

var _ = Describe("Refusal", func() {
	DescribeTable("names the field outside the grant",
		func(spec api.PoolSpec, field string) {
			Expect(poolgrant.Refusal(aGrant(), &spec, spec.ParentPath)).
				To(And(HaveField("Reason", api.ReasonNotGranted), HaveField("Message", HavePrefix(field+" is outside"))))
		},
		Entry("a parent above the budget", api.PoolSpec{ParentPath: "/DC0/host/C0"}, "spec.parentPath"),
		Entry("a parent whose name only begins alike", api.PoolSpec{ParentPath: shop + "2"}, "spec.parentPath"),
		Entry("a tag", api.PoolSpec{ParentPath: shop, Resource: tags("env/prod", "environment/prod")}, "spec.resource.tags[1]"),
		Entry("a tag of the other budget's", api.PoolSpec{ParentPath: lab, Resource: tags("env/prod")}, "spec.resource.tags[0]"),
		Entry("an attribute", api.PoolSpec{Resource: attribute("cost")}, `spec.resource.customAttributes["cost"]`),
		Entry("the granted folder itself", api.PoolSpec{ParentPath: shop, Folder: "/DC0/vm/shop/"}, "spec.folder"),
		Entry("a role in another letter case", api.PoolSpec{Permissions: []api.Permission{{Role: "pooluser"}}}, "spec.permissions[0].role"),
		Entry("a role", api.PoolSpec{ParentPath: shop, Permissions: []api.Permission{{Role: "Admin"}}}, "spec.permissions[0].role"),
	)

	DescribeTable("says nothing",
		func(spec api.PoolSpec) { Expect(poolgrant.Refusal(aGrant(), &spec, spec.ParentPath)).To(BeNil()) },
		Entry("of a path spelled loosely", api.PoolSpec{ParentPath: "DC0/host//C0/Resources/shop/web/"}),
		Entry("of a cluster whose root pool is granted", api.PoolSpec{ParentPath: lab}),
		Entry("of a folder below the granted one", api.PoolSpec{Folder: "/DC0/vm/shop/web"}),
		Entry("of a role's label", api.PoolSpec{Permissions: []api.Permission{{Role: "Read-only"}}}),
		Entry("of a tag's id", api.PoolSpec{ParentPath: shop, Resource: tags("urn:vmomi:InventoryServiceTag:1:GLOBAL")}),
		Entry("of an attribute's key", api.PoolSpec{ParentPath: shop, Resource: attribute("101")}),
		Entry("of what any budget allows, while the parent is unknown", api.PoolSpec{Permissions: []api.Permission{{Role: "PoolUser"}}}),
	)

	It("does not judge a parent by paths that are old or incomplete", func() {
		spec := &api.PoolSpec{ParentPath: "/DC0/host/C2"}
		old, cut := aGrant(), aGrant()
		old.Status.SetReady(old, api.ReasonUnreachable, "")
		cut.Status.BudgetCount++
		Expect(poolgrant.Refusal(old, spec, spec.ParentPath)).To(BeNil())
		Expect(poolgrant.Refusal(cut, spec, spec.ParentPath)).To(BeNil())
	})
})
