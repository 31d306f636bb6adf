package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("A principal that vCenter spells otherwise", func() {
	const (
		written = "ann@corp.example.com"
		listed  = `CORP\ann`
		// These are their keys.
		writtenKey = `user:corp.example.com\ann`
		listedKey  = `user:corp\ann`
	)
	has := func(principal string) fact {
		return live(func(p *plan.Found) {
			p.Permissions = append(p.Permissions, providers.Permission{Principal: principal, Role: providers.Role{ID: 7, Name: "User"}})
		})
	}
	wantsRole := func(principal string, role int32) fact {
		return func(in *plan.Input) {
			in.Pool.Spec.Permissions = append(in.Pool.Spec.Permissions, api.Permission{Principal: principal, Role: "User"})
			in.Wanted.Permissions = append(in.Wanted.Permissions,
				providers.Permission{Principal: principal, Role: providers.Role{ID: role}})
		}
	}
	wants := func(principal string) fact { return wantsRole(principal, 7) }
	claims := func(keys ...string) fact { return func(in *plan.Input) { in.Pool.Status.Managed.Principals = keys } }
	answer := func(s plan.Spelling) fact {
		return live(func(p *plan.Found) { p.Spellings = map[string]plan.Spelling{writtenKey: s} })
	}
	respelled, unknown := answer(plan.Spelling{Listed: listedKey}), answer(plan.Spelling{NoSuchPrincipal: true})

	DescribeTable("is", func(in fact, want steps, claimed ...string) {
		result := plan.Plan(given(bound, in))
		Expect(result.Refusal).To(BeNil())
		Expect(actions(result)).To(Equal(want))
		Expect(result.Record.Managed.Principals).To(HaveExactElements(claimed))
	},
		Entry("claimed under vCenter's spelling before the write", all(wants(written), respelled),
			steps{plan.Save, plan.SetPermission}, listedKey),
		Entry("not set again", all(wants(written), has(listed), claims(listedKey), respelled), nil, listedKey),
		Entry("not set again under the claim of an earlier release", all(wants("ann@corp"), has(listed), claims("user:ann@corp")),
			nil, listedKey),
		Entry("removed under the claim of an earlier release", all(has(listed), claims("user:"+written), respelled),
			steps{plan.Save, plan.RemovePermission}, listedKey),
		Entry("not removed while it may be the one that is wanted", all(wants(written), has(listed), claims(listedKey)),
			steps{plan.Save, plan.SetPermission}, writtenKey, listedKey),
		Entry("still claimed while it may be any entry", all(has(`CORP\asmith`), claims(writtenKey)), nil, writtenKey),
		Entry("let go once vCenter's spelling is seen to be off", all(has(`OTHER\ann`), claims(writtenKey), respelled), nil),
		Entry("let go if it was a typing error", all(wants(listed), has(listed), has(`CORP\bob`), claims(writtenKey), unknown),
			nil, listedKey),
		Entry("set once for two lines that agree", all(wants(written), wants(listed), claims(listedKey), respelled),
			steps{plan.SetPermission}, listedKey),
	)

	DescribeTable("is reported", expectRefusal,
		Entry("if a namesake has a role, and vCenter does not say that it is another", all(bound, has(listed), claims(writtenKey)),
			api.ReasonPrincipalNotFound, listed),
		Entry("if two lines give it different roles", all(bound, has(listed), wants(listed), wantsRole(written, 8), respelled),
			api.ReasonInvalidSpec, "takes for one"),
	)
})
