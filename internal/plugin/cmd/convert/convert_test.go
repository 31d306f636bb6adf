package convert

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestConvert(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Convert")
}

// run gives the converted spec in YAML, and the notes.
func run(file string) (spec, notes string, err error) {
	documents, err := Parse("policy", []byte(file))
	if err != nil {
		return "", "", err
	}
	legacy, err := Read(documents)
	if err != nil {
		return "", "", err
	}
	policy, lines, err := Convert(legacy, "old")
	if err != nil {
		return "", "", err
	}
	out, err := yaml.Marshal(policy.Spec)
	return string(out), strings.Join(lines, "\n"), err
}

var _ = It("takes a file with no kind for a Policy, bare or in a ConfigMap", func() {
	const policy = `{"priorities": [{"name": "MostRequestedPriority", "weight": 2}]}`
	for _, file := range []string{
		policy, strings.Replace(policy, `"Most`, `" Most`, 1), "apiVersion: v1\nkind: ConfigMap\ndata: {policy.cfg: '" + policy + "'}",
	} {
		spec, _, err := run(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(spec).To(MatchYAML("plugins: [{name: MostAllocated, weight: 2}]"))
	}
	_, _, err := run(`{"profiles": []}`)
	Expect(err).To(MatchError(ContainSubstring(`unknown field "profiles"`)))
})

const head = "kind: Policy\napiVersion: v1\n"

var _ = DescribeTable("a Policy becomes",
	func(body, want string, notes ...string) {
		spec, said, err := run(head + body)
		Expect(err).NotTo(HaveOccurred())
		Expect(spec).To(MatchYAML(want))
		Expect(strings.FieldsFunc(said, func(r rune) bool { return r == '\n' })).To(HaveLen(len(notes)), said)
		for _, note := range notes {
			Expect(said).To(ContainSubstring(note))
		}
	},
	Entry("its built-in priorities", `
predicates: [{name: PodFitsResources}, {name: NoDiskConflict}, {name: Homemade}]
priorities: [{name: MostRequestedPriority, weight: 3}, {name: ImageLocalityPriority, weight: 1},
  {name: InterPodAffinityPriority, weight: 2}]
hardPodAffinitySymmetricWeight: 0`,
		"plugins: [{name: MostAllocated, weight: 3}, {name: InterPodAffinity, weight: 2, args: {hardPodAffinityWeight: 0}}]",
		"predicate NoDiskConflict is left out: a pool mounts no volumes", "Homemade is left out: it is not one of",
		"priority ImageLocalityPriority is left out"),
	Entry("one plugin for its custom entries of a kind", `
predicates:
- {name: a, argument: {labelsPresence: {labels: [retiring], presence: false}}}
- {name: b, argument: {serviceAffinity: {labels: [region]}}}
priorities:
- {name: c, weight: 2, argument: {labelPreference: {label: ssd, presence: true}}}
- {name: d, weight: 2, argument: {labelPreference: {label: legacy}}}
- {name: e, weight: 5, argument: {serviceAntiAffinity: {label: zone}}}
- {name: f, weight: 1, argument: {requestedToCapacityRatioArguments: {shape: [{utilization: 0, score: 3}],
    resources: [{name: cpu}, {name: ephemeral-storage, weight: 2}]}}}`, `
plugins:
- {name: NodeLabel, weight: 4, args: {absentLabels: [retiring], presentLabelsPreference: [ssd], absentLabelsPreference: [legacy]}}
- {name: ServiceAffinity, weight: 0, args: {affinityLabels: [region]}}
- {name: ServiceAntiAffinity, weight: 5, args: {antiAffinityLabelsPreference: [zone]}}
- {name: RequestedToCapacityRatio, weight: 1, args: {shape: [{utilization: 0, score: 3}],
    resources: [{name: cpu, weight: 1}]}}`,
		"ephemeral-storage is left out"),
	Entry("kube-scheduler's defaults if it lists no priorities", "", `
plugins: [{name: LeastAllocated, weight: 1}, {name: BalancedAllocated, weight: 1},
  {name: NodeAffinity, weight: 1}, {name: InterPodAffinity, weight: 1},
  {name: PodTopologySpread, weight: 3,
   args: {defaultConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]}}]`,
		"SelectorSpreadPriority becomes"),
	Entry("no scores if it lists none", "priorities: []\nhardPodAffinitySymmetricWeight: 10\nalwaysCheckAllPredicates: true",
		"plugins: [{name: NodeAffinity, weight: 0}]", "no priority is left", "hardPodAffinitySymmetricWeight is left out",
		"alwaysCheckAllPredicates"),
	Entry("smaller weights in the same proportion",
		"priorities: [{name: LeastRequestedPriority, weight: 4000000000}, {name: MostRequestedPriority, weight: 1000000000}, {name: "+
			"NodeAffinityPriority, weight: 1}]",
		"plugins: [{name: LeastAllocated, weight: 1000000}, {name: MostAllocated, weight: 250000}, {name: NodeAffinity, weight: 1}]",
		"scaled down"),
	Entry("its extenders, without their keys", `
priorities: [{name: LeastRequestedPriority, weight: 1}]
extenders:
- {urlPrefix: "https://a/x", filterVerb: f, prioritizeVerb: p, BindVerb: b, weight: 5, enableHttps: true, httpTimeout: 30000000000,
   nodeCacheCapable: true, ignorable: true, managedResources: [{name: x.io/gpu, ignoredByScheduler: true}],
   tlsConfig: {serverName: s, certFile: /c, keyData: c2VjcmV0}}
- {urlPrefix: "http://b", apiVersion: v1beta1, enableHttps: true, httpTimeout: 600000000000}`, `
plugins: [{name: LeastAllocated, weight: 1}]
extenders:
- {urlPrefix: "https://a/x", filterVerb: f, prioritizeVerb: p, bindVerb: b, weight: 5, enableHTTPS: true, httpTimeout: 30s,
   nodeCacheCapable: true, ignorable: true, managedResources: [{name: x.io/gpu, ignoredByScheduler: true}],
   tlsConfig: {serverName: s, secretRef: {name: old-extender-0}}}
- {urlPrefix: "http://b", httpTimeout: 1m0s}`,
		"[0] must be on", "Secret old-extender-0 as tls.crt, tls.key", "here it is verified", "[1] must be on", "cut from 10m0s",
		"did nothing for an http URL"),
)

var _ = It("reads JSON, and a Policy in a ConfigMap", func() {
	const policy = `{"kind": "Policy", "apiVersion": "v1", "priorities": [{"name": "MostRequestedPriority", "weight": 1}]}`
	for _, file := range []string{policy, "kind: ConfigMap\napiVersion: v1\ndata:\n  policy.cfg: |\n    " + policy} {
		spec, _, err := run(file)
		Expect(spec, err).To(MatchYAML("plugins: [{name: MostAllocated, weight: 1}]"))
	}
})

var _ = DescribeTable("a Policy is refused",
	func(file string, phrases ...string) {
		_, _, err := run(file)
		for _, phrase := range phrases {
			Expect(err).To(MatchError(ContainSubstring(phrase)))
		}
	},
	Entry("if it is something else", "kind: KubeSchedulerConfiguration\napiVersion: v1", "one object of kind Policy",
		"KubeSchedulerConfiguration"),
	Entry("with a misspelt key", head+"priorites: []", `unknown field "priorites"`),
	Entry("with a timeout that is no number", head+"extenders: [{httpTimeout: 5s}]", `"extenders.httpTimeout" must be a whole number`),
	Entry("with all its faults", head+`
hardPodAffinitySymmetricWeight: 101
predicates: [{name: a, argument: {}}, {}]
priorities:
- {name: LeastRequestedPriority}
- {name: MostRequestedPriority, weight: 922337203685477580}
- {name: a, weight: 1, argument: {}}
- {name: b, weight: 1, argument: {labelPreference: {label: p}}}
- {name: c, weight: 2, argument: {labelPreference: {label: q}}}
- {name: d, weight: 1, argument: {serviceAntiAffinity: {label: p}}}
- {name: e, weight: 2, argument: {serviceAntiAffinity: {label: q}}}
- {name: f, weight: 1, argument: {requestedToCapacityRatioArguments: {}}}
- {name: g, weight: 1, argument: {requestedToCapacityRatioArguments: {}}}
extenders: [{urlPrefix: "http://a", prioritizeVerb: p}]`,
		"hardPodAffinitySymmetricWeight", "predicates[0].argument", "predicates[1].name", "priorities[0].weight", "priorities[1].weight",
		"priorities[2].argument",
		"every labelPreference", "every serviceAntiAffinity", "only once", "args.shape", "extenders[0].weight"),
)
