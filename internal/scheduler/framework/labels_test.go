package framework

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("a cluster", func() {
	cluster := providers.Cluster{ID: "domain-c7", Name: "Prod (A/1)", Datacenter: "Main DC", Path: "/Main DC/host/Prod (A%2f1)"}
	l := ClusterLabels(cluster, []providers.Tag{
		{Category: "env", Name: "prod"}, {Category: "env", Name: "dev"}, {Category: "k8s-zone", Name: "east"},
		{Category: "zone", Name: "other"},
		{Category: "Cost Centre", Name: " R&D "}, {Category: api.ClusterLabel, Name: "forged"},
	})

	It("has labels that a selector can spell", func() {
		Expect(l).To(Equal(TargetLabels{
			"env": {"dev", "prod"}, "k8s-zone": {"east"}, "zone": {"other"}, "topology.kubernetes.io/zone": {"east"},
			"Cost-Centre": {"R-D"}, api.ClusterLabel: {"Prod-A-1"}, api.DatacenterLabel: {"Main-DC"},
		}))
	})

	DescribeTable("is selected", func(affinity string, want bool) {
		Expect(Selects(flow[api.ClusterAffinity](affinity), cluster, l)).To(Equal(want))
	},
		Entry(nil, "", true),
		Entry(nil, "labelSelector: {}", true),
		Entry(nil, "clusterNames: ['Prod (A/1)']", true),
		Entry(nil, "clusterNames: ['Main DC/host/Prod (A%2F1)/']", true),
		Entry(nil, "clusterNames: [Prod]", false),
		Entry(nil, "clusterNames: ['Prod (A/1)'], exclude: ['Prod (A/1)']", false),
		Entry(nil, "clusterNames: ['Prod (A/1)'], labelSelector: {matchLabels: {env: test}}", false),
		Entry(nil, "labelSelector: {matchLabels: {env: prod}}", true),
		Entry(nil, "labelSelector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]}", false),
		Entry(nil, "labelSelector: {matchExpressions: [{key: gpu, operator: NotIn, values: [a100]}]}", true),
		Entry(nil, "labelSelector: {matchExpressions: [{key: env, operator: Bogus}]}", false),
		Entry(nil, "fieldSelector: {matchExpressions: [{key: provider, operator: In, values: [vsphere]}, {key: zone, operator: In, "+
			"values: [east]}]}", true),
		Entry(nil, "fieldSelector: {matchExpressions: [{key: region, operator: In, values: [eu]}]}", false),
		Entry(nil, "fieldSelector: {matchExpressions: [{key: region, operator: NotIn, values: [eu]}]}", true),
	)

	It("is never a standalone host", func() {
		Expect(Selects(&api.ClusterAffinity{}, providers.Cluster{Standalone: true}, nil)).To(BeFalse())
	})

	It("has a DNS-style name that no other has", func() {
		Expect(ClusterNames([]providers.Cluster{
			cluster, {ID: "c1", Name: "东", Datacenter: "DC"}, {ID: "c2", Name: "西", Datacenter: "DC"},
			{ID: "c3", Name: strings.Repeat("a", 80), Datacenter: "DC"},
		})).To(Equal(map[providers.ID]string{
			"domain-c7": "prod-a-1.main-dc", "c1": "x.dc.c1", "c2": "x.dc.c2", "c3": strings.Repeat("a", 30) + ".dc",
		}))
	})
})
