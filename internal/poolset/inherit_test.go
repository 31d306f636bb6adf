package poolset

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

var _ = DescribeTable("A member's terminationPolicy", func(history string, want api.TerminationPolicy) {
	set := newStage(all).set
	pool := New(set, api.Member{Name: "member"})
	for step := range strings.SplitSeq(history, ", ") {
		who, policy, _ := strings.Cut(step, " ")
		switch who {
		case "template":
			set.Spec.Template.Spec.TerminationPolicy = api.TerminationPolicy(policy)
		case "person":
			pool.Spec.TerminationPolicy = api.TerminationPolicy(policy)
		case "adopter":
			set.Spec.Template.Spec.TerminationPolicy = api.TerminationPolicy(policy)
			Adopt(set, pool)
		}
		Inherit(set, pool)
	}
	Expect(pool.Spec.TerminationPolicy).To(Equal(want))
	Expect(UpdatedSpec(set, api.Member{}, pool).TerminationPolicy).To(Equal(want), "after a rollout")
},
	Entry(nil, "template DoNotTerminate, template Orphan, template Delete", api.TerminationPolicyDelete),
	Entry(nil, "template DoNotTerminate, person Delete", api.TerminationPolicyDoNotTerminate),
	Entry(nil, "template DoNotTerminate, person Orphan", api.TerminationPolicyOrphan),
	Entry(nil, "person Orphan, template Orphan, template Delete", api.TerminationPolicyOrphan),
	Entry(nil, "person Orphan, person Delete, template DoNotTerminate", api.TerminationPolicyDoNotTerminate),
	Entry(nil, "template DoNotTerminate, adopter Delete", api.TerminationPolicyDoNotTerminate),
	Entry(nil, "template DoNotTerminate, adopter DoNotTerminate, template Delete", api.TerminationPolicyDelete),
)
