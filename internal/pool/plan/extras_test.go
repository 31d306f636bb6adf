package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("Tags, attributes and permissions", func() {
	prod := providers.Tag{ID: "urn:prod", Category: "env", Name: "prod", Single: true}
	test := providers.Tag{ID: "urn:test", Category: "env", Name: "test", Single: true}
	wants := func(tags ...providers.Tag) fact { return func(in *plan.Input) { in.Wanted.Tags = tags } }
	has := func(tags ...providers.Tag) fact { return live(func(p *plan.Found) { p.Tags = tags }) }
	claimed := func(m api.Managed) fact { return func(in *plan.Input) { in.Pool.Status.Managed = m } }
	attribute := live(func(p *plan.Found) { p.Attributes = map[providers.AttributeKey]string{0: "nightly"} })
	role := providers.Role{ID: 7, Name: "User"}
	annHas := live(func(p *plan.Found) { p.Permissions = []providers.Permission{{Principal: `CORP\ann`, Role: role}} })
	annWants := func(propagate bool) fact {
		return func(in *plan.Input) {
			in.Pool.Spec.Permissions = []api.Permission{{Principal: `corp\Ann`, Role: "User", Propagate: propagate}}
			in.Wanted.Permissions = []providers.Permission{{Principal: `corp\Ann`, Role: role, Propagate: propagate}}
		}
	}
	annClaimed := claimed(api.Managed{Principals: []string{`user:corp\ann`}})

	DescribeTable("are", func(in fact, want steps) { expectSteps(all(bound, in), want) },
		Entry("left alone if the Pool never set them", all(has(prod), attribute, annHas), nil),
		Entry("claimed before they are set", wants(prod), steps{plan.Save, plan.AttachTag}),
		Entry("taken off once the manifest drops them", all(has(prod), attribute, annHas,
			claimed(api.Managed{Tags: []string{prod.ID}, Attributes: []int32{0}, Principals: []string{`user:corp\ann`}})),
			steps{plan.SetAttribute, plan.DetachTag, plan.RemovePermission}),
		Entry("kept while a listed tag cannot be looked up",
			all(has(prod), claimed(api.Managed{Tags: []string{prod.ID}}), func(in *plan.Input) { in.Wanted.TagsPartial = true }), nil),
		Entry("swapped by detaching first", all(has(test), wants(prod), claimed(api.Managed{Tags: []string{test.ID}})),
			steps{plan.Save, plan.DetachTag, plan.AttachTag}),
		Entry("matched to a principal in any letter case", all(annHas, annWants(false), annClaimed), nil),
		Entry("set again when propagation differs", all(annHas, annWants(true), annClaimed), steps{plan.SetPermission}),
	)

	It("never displaces someone else's tag, even for one that it has claimed", func() {
		expectRefusal(all(bound, has(test), wants(prod), claimed(api.Managed{Tags: []string{prod.ID}})), api.ReasonTagConflict,
			`"env/test"`)
	})

	It("drops a claim once the thing is off", func() {
		Expect(plan.Plan(given(bound, claimed(api.Managed{Tags: []string{prod.ID}, Attributes: []int32{0}}))).Record.Managed).To(BeZero())
	})
})
