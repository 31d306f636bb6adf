package plugin_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("What names nothing", func() {
	var (
		e          env
		production string
	)
	BeforeEach(func() {
		e = env{suite.NewEnv()}
		production = e.VC.CreatePool(e.VC.Root(cluster0), "Production")
		e.VC.CreatePool(production, "Dev%2fTest")
		e.VC.CreatePool(production, "web-2")
		e.VC.CreatePool(e.VC.Root(cluster0), "Finance")
		e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		e.Sim.AddTag(e.Sim.AddCategory("billing", "SINGLE"), "gold")
	})
	// expectHints has the operator judge each manifest. A hint of "" means that there must be none.
	expectHints := func(reason api.Reason, hints map[*harness.PoolBuilder]string) {
		GinkgoHelper()
		for builder, hint := range hints {
			pool := e.Create(builder.With(func(p *api.Pool) { p.Name, p.GenerateName = "", "pool-" }))
			message := harness.Message(e.Await(pool, harness.HaveReason(reason)), api.ConditionReady)
			if hint == "" {
				Expect(message).NotTo(MatchRegexp("Did you mean|is a name"))
			} else {
				Expect(message).To(HaveSuffix(hint))
			}
		}
	}
	meant := func(what string) string { return fmt.Sprintf("Did you mean %q?", what) }

	It("is refused with the nearest match", func() {
		under := func(path string) *harness.PoolBuilder { return e.Pool("new").ParentPath(path) }
		expectHints(api.ReasonParentNotFound, map[*harness.PoolBuilder]string{
			under("DC0_C1"):      meant(harness.Cluster1),
			under("/DC0/DC0_C1"): meant(harness.Cluster1),
			under("/dc0/host/dc0_c0/resources/production"): meant(root0 + "/Production"),
			under(cluster0 + "/Prodution"):                 meant(root0 + "/Production"),
			under(root0 + "/Production/Dev/Test"):          meant(root0 + "/Production/Dev%2fTest"),
			under("Production/web-2"):                      meant(root0 + "/Production/web-2"),
			under(root0 + "/Production/web-3"):             "",
			under("/DC0/host/DC0_C9"):                      "",
			e.Pool("new").ParentID("resgroup-9999"):        "",
			e.Pool("new").ParentID("Production"): fmt.Sprintf("Production is a name, not an id. "+
				"Write the id %s, or in its place parentPath: %q.",
				production, root0+"/Production"),
			e.Pool("new").ParentID(e.Sim.MustFind(cluster0).Value): fmt.Sprintf("Write the id %s, or in its place parentPath: %q.",
				e.VC.Root(cluster0), cluster0),
		})
		expectHints(api.ReasonTagNotFound, map[*harness.PoolBuilder]string{
			e.Pool("a").Tags("Env/Prod"):    meant("env/prod"),
			e.Pool("b").Tags("env/prd"):     meant("env/prod"),
			e.Pool("c").Tags("biling/gold"): `Did you mean the category "billing"?`,
			e.Pool("d").Tags("env/staging"): "",
		})
		expectHints(api.ReasonNotFound, map[*harness.PoolBuilder]string{
			e.Pool("Finance").ID("Finance"): "remove the line and set spec.takeoverPolicy to ByName.",
		})
		Expect(e.plan(2, e.Pool("e").Tags("Env/Prod"))).To(ContainSubstring(meant("env/prod")))
	})

	It("is named with its nearest match in a grant", func() {
		account := e.account(api.GrantRoot{Path: "DC0_C0/production"})
		e.CreateObject(account)
		harness.Await(e.Client, account, harness.HaveReason(api.ReasonParentNotFound, meant(root0+"/Production")))
	})

	It("tells a tenant only of what it is granted", func() {
		account := e.account(api.GrantRoot{Path: root0 + "/Production"})
		account.Spec.Grants[0].TagCategories = []string{"env"}
		account.Spec.Grants[0].Roles = []string{"Viewer"}
		e.CreateObject(account)
		tenant := func(name string) *harness.PoolBuilder {
			return e.Pool(name).Account(account.Name).ParentPath(root0 + "/Production")
		}
		expectHints(api.ReasonParentNotFound, map[*harness.PoolBuilder]string{
			tenant("new").ParentPath(root0 + "/Production/WEB-2"): meant(root0 + "/Production/web-2"),
		})
		expectHints(api.ReasonTagNotFound, map[*harness.PoolBuilder]string{tenant("a").Tags("env/Prod"): meant("env/prod")})
		expectHints(api.ReasonNotGranted, map[*harness.PoolBuilder]string{
			tenant("new").ParentPath(root0 + "/production"):                           meant(root0 + "/Production"),
			tenant("new").ParentPath(root0 + "/finance"):                              "",
			tenant("new").ParentPath("DC0_C1"):                                        "",
			tenant("new").ParentID("Finance"):                                         "",
			tenant("new").ParentID("Production"):                                      fmt.Sprintf("parentPath: %q.", root0+"/Production"),
			tenant("b").Tags("Env/Prod"):                                              `Did you mean the category "env"?`,
			tenant("c").Tags("Billing/gold"):                                          "",
			tenant("d").Permissions(api.Permission{Principal: "ann", Role: "viewer"}): `Did you mean the role "Viewer"?`,
		})
	})
})
