package poolsets_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("Admission of a set", Ordered, ContinueOnFailure, func() {
	var w *world
	BeforeAll(func() { w = newWorld() })

	DescribeTable("refuses", func(message string, edits ...edit) {
		Eventually(func() error { return w.Client.Create(ctx, w.manifest(edits...), client.DryRunAll) }).
			Should(MatchError(ContainSubstring(message)))
	},
		Entry("an empty selector", "would claim every Pool", edit(func(s *api.PoolSetSpec) { s.Selector = metav1.LabelSelector{} })),
		Entry("a selector that needs no label", "even a Pool with no labels", edit(func(s *api.PoolSetSpec) {
			s.Selector = metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "x", Operator: metav1.LabelSelectorOpDoesNotExist}},
			}
		})),
		Entry("a selector that misses the template", "do not match spec.selector",
			edit(func(s *api.PoolSetSpec) { s.Template.Metadata.Labels = nil })),
		Entry("no clusterAffinity", "spec.clusterAffinity: Required", edit(func(s *api.PoolSetSpec) { s.ClusterAffinity = nil })),
		Entry("a parent", "a template has no parent", edit(func(s *api.PoolSetSpec) { s.Template.Spec.ParentPath = harness.Cluster0 })),
		Entry("a placement", "a template has no parent", edit(func(s *api.PoolSetSpec) { s.Template.Spec.Placement = &api.Placement{} })),
		Entry("an id", "an id names one pool", edit(func(s *api.PoolSetSpec) { s.Template.Spec.Resource.ID = "resgroup-1" })),
		Entry("what a Pool would be refused for", "spec.template.spec.resource.cpuLimit", reserving(2), limitedTo(1)),
		Entry("a bad tag", "spec.template.spec.resource.tags[0]",
			edit(func(s *api.PoolSetSpec) { s.Template.Spec.Resource.Tags = []string{"prod"} })),
		Entry("a negative leaveAfter", "such as 10m", leaveAfter(-time.Second)),
		Entry("an impossible minMember", "can never be met", best(2), minMember(3)),
		Entry("a policy with no number", "say how many clusters",
			edit(func(s *api.PoolSetSpec) { s.PolicyRef = &api.Reference{Name: "p"} })),
		Entry("divideBy alone", "only with division: Divided", edit(func(s *api.PoolSetSpec) { s.DivideBy = api.DivideByAggregated })),
		Entry("weights that would be ignored", "divideBy: Weights", dividedBy(api.DivideByFreeCapacity),
			edit(func(s *api.PoolSetSpec) { s.Weights = []api.ClusterWeight{{Weight: 1}} })),
		Entry("an amount too large to divide", "at most 2^40", dividedBy(""), limitedTo(1<<41)),
		Entry("a rollout that could not move", "must be 1 or more",
			edit(func(s *api.PoolSetSpec) { s.MaxUnavailable = new(intstr.FromInt32(0)) })))

	It("refuses a name that leaves no room for the members'", func() {
		set := w.manifest()
		set.Name = strings.Repeat("a", 181)
		Expect(w.Client.Create(ctx, set)).To(MatchError(ContainSubstring("at most 180 characters")))
	})

	It("refuses a change of selector", func() {
		w.create(in("none"))
		_, err := w.Kubectl("", "patch", "poolset", "shop", "--type=merge", "-p", `{"spec":{"selector":{"matchLabels":{"b":"c"}}}}`)
		Expect(err).To(MatchError(ContainSubstring("cannot be changed")))
	})
})
