package v1alpha1_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// expectFaults takes, for each fault in order, a phrase of it.
func expectFaults(t *testing.T, faults field.ErrorList, phrases []string) {
	t.Helper()
	var matchers []gomega.OmegaMatcher
	for _, phrase := range phrases {
		matchers = append(matchers, gomega.MatchError(gomega.ContainSubstring(phrase)))
	}
	gomega.NewWithT(t).Expect(faults).To(gomega.HaveExactElements(matchers))
}

// checkPolicies takes rows of the YAML that goes into the form's %s, and then the faults.
func checkPolicies(t *testing.T, form string, rows [][]string) {
	t.Helper()
	for _, row := range rows {
		spec := strings.Replace(form, "%s", row[0], 1)
		t.Run(spec[:min(len(spec), 100)], func(t *testing.T) {
			var policy api.PlacementPolicy
			gomega.NewWithT(t).Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &policy.Spec)).To(gomega.Succeed())
			expectFaults(t, policy.Validate(), row[1:])
		})
	}
}

func checkArgs(t *testing.T, plugin string, rows [][]string) {
	t.Helper()
	checkPolicies(t, "plugins: [{name: "+plugin+", args: {%s}}]", rows)
}

func TestPluginWeightRule(t *testing.T) {
	for _, plugin := range []string{"LeastAllocated", "MostAllocated", "BalancedAllocated", "LoadAware", "NodeResourcesAffinity"} {
		checkArgs(t, plugin, [][]string{
			{"resources: [{name: cpu, weight: 1}, {name: memory, weight: 100}]"},
			{"resources: [{name: cpu, weight: 0}, {name: memory, weight: 101}]",
				"spec.plugins[0].args.resources[0].weight: Invalid value: 0: must be from 1 to 100",
				"resources[1].weight: Invalid value: 101"},
			{"resources: [{name: cpu, weight: 1}, {name: cpu, weight: 2}]", "resources[1].name: Duplicate"},
			{"resources: [{name: 'a b', weight: 1}]", "resources[0].name"},
		})
	}
	checkArgs(t, "LeastAllocated", [][]string{
		{""},
		{"resources: [{name: example.com/gpu, weight: 1}]"},
		{"resources: [{name: CPU, weight: 1}]", "must be cpu, memory, or an extended resource"},
	})
}

func TestPluginArgs(t *testing.T) {
	checkArgs(t, "RequestedToCapacityRatio", [][]string{
		{"shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}], resources: [{name: cpu, weight: 5000}]"},
		{"", "shape: Required"},
		{"shape: [{utilization: -1, score: 11}, {utilization: 101, score: -1}]",
			"shape[0].utilization", "shape[0].score", "shape[1].utilization", "shape[1].score"},
		{"shape: [{utilization: 5, score: 1}, {utilization: 5, score: 2}]", "shape[1].utilization: Invalid value: 5: must be greater"},
		{"shape: [{utilization: 5, score: 1}], resources: [{name: cpu, weight: 0}]", "must be 1 or more"},
	})
	checkArgs(t, "LoadAware", [][]string{
		{"estimator: nodeMetricEstimator, usageThresholds: {cpu: 1, memory: 100}, nodeMetricExpirationSeconds: 0"},
		{"estimator: defaultEstimator", `supported values: "nodeMetricEstimator"`},
		{"usageThresholds: {cpu: 0, disk: 5}, estimatedScalingFactors: {memory: 101}",
			"usageThresholds[cpu]", "usageThresholds[disk]", "estimatedScalingFactors[memory]"},
		{"nodeMetricExpirationSeconds: -1", "must be 0 or more"},
		{"resources: [{name: cpu, weight: 1, resourceType: guaranteed}]", "args.resources[0].resourceType: Forbidden"},
	})
	checkArgs(t, "LocalStoragePoolChecker", [][]string{
		{""},
		{"score_policy: LeastAvailable, storage_class_weights: [{name: vsan, weight: 100}]"},
		{"score_policy: ''", "score_policy: Unsupported"},
		{"score_policy: mostavailable, storage_class_weights: [{name: '', weight: 0}]",
			"score_policy", "weights[0].name", "weights[0].weight"},
	})
	checkArgs(t, "NodeLabel", [][]string{
		{"presentLabels: [a], absentLabelsPreference: [a]"},
		{"presentLabels: [a], absentLabels: [b, a]", "absentLabels[1]: Invalid value: \"a\": is also in presentLabels;"},
		{"presentLabelsPreference: [a], absentLabelsPreference: [a]", "is also in presentLabelsPreference"},
	})
	checkArgs(t, "NodeResourcesAffinity", [][]string{{"resources: [{name: gpu, weight: 5}]"}, {"resources: []", "resources: Required"}})
	const zone = "{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}"
	checkArgs(t, "PodTopologySpread", [][]string{
		{"defaultConstraints: [" + zone + ", {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]"},
		{"defaultConstraints: [{}]", "topologyKey", "maxSkew", "whenUnsatisfiable"},
		{"defaultConstraints: [" + zone + ", " + zone + "]", "defaultConstraints[1]: Duplicate"},
		{"defaultConstraints: [{maxSkew: 1, topologyKey: 'a b', whenUnsatisfiable: DoNotSchedule, " +
			"labelSelector: {}}]", "give a label key", "labelSelector: Forbidden"},
	})
	checkArgs(t, "InterPodAffinity", [][]string{
		{"hardPodAffinityWeight: 0"}, {"hardPodAffinityWeight: 100"},
		{"hardPodAffinityWeight: 101", "must be from 0 to 100"}, {"hardPodAffinityWeight: -1", "must be from 0 to 100"},
		{"hardPodAffinityWeight: high", "args.hardPodAffinityWeight: Invalid value: has the wrong type"},
	})
	checkArgs(t, "ServiceAffinity", [][]string{{""}, {"affinityLabels: [zone, '']", "affinityLabels[1]"}})
	checkArgs(t, "ServiceAntiAffinity",
		[][]string{{"antiAffinityLabelsPreference: [zone]"}, {"affinityLabels: [zone]", "no such argument"}})
}

func TestPolicyRules(t *testing.T) {
	checkPolicies(t, "%s", [][]string{
		{""},
		{"preemption: Always, serviceLabel: 'a b'", "spec.preemption", "spec.serviceLabel"},
		{"plugins: [{name: leastallocated}]", `"LeastAllocated"`},
		{"plugins: [{name: NodeLabel, weight: 0}, {name: NodeLabel, weight: 1000001}]", "plugins[1].weight", "plugins[1].name: Duplicate"},
		{"plugins: [{name: NodeLabel, args: [a]}]", "args: Invalid value: must be an object"},
		{"plugins: [{name: LeastAllocated, args: {resources: 5}}]", "plugins[0].args.resources: Invalid value: has the wrong type"},
		{"plugins: [{name: NodeLabel, args: {presentLabels: [" + strings.Repeat("a,", 9000) + "]}}]", "args: Too long"},
		{"parentSelector: {matchExpressions: [{key: a, operator: In}]}", "parentSelector.matchExpressions[0].values"},
		{"clusterAffinity: {clusterNames: [''], exclude: [/], labelSelector: {matchLabels: {a: 'b c'}}}",
			"clusterNames[0]", "exclude[0]", "labelSelector"},
		{"clusterAffinity: {fieldSelector: {matchExpressions: [{key: rack, operator: Exists}]}}", "[0].key", "[0].operator", "[0].values"},
	})
}

func TestExtenderRules(t *testing.T) {
	checkPolicies(t, "extenders: [{urlPrefix: 'https://x/a/', %s}]", [][]string{
		{"filterVerb: filter/gpu, httpTimeout: 500ms, enableHTTPS: true, managedResources: [{name: example.com/gpu}]"},
		{"prioritizeVerb: score", "weight: Invalid value: 0"},
		{"filterVerb: ../admin, bindVerb: '%2e%2e/admin', preemptVerb: 'a?b'", "filterVerb", "bindVerb", "preemptVerb"},
		{"httpTimeout: '5'", "with its unit"}, {"httpTimeout: 61s", "at most 1m"},
		{"bindVerb: a}, {urlPrefix: 'http://y', bindVerb: b", "extenders[1].bindVerb: Forbidden"},
		{"managedResources: [{name: gpu}, {name: kubernetes.io/a}, {name: requests.x.io/a}]", "[0].name", "[1].name", "[2].name"},
		{"managedResources: [{name: x.io/a}]}, {urlPrefix: 'http://y', managedResources: [{name: x.io/a}]",
			"extenders[1].managedResources[0].name: Duplicate"},
		{"tlsConfig: {caData: YQ==, insecure: true, secretRef: {name: A}}", "holds no PEM", "would ignore caData", "secretRef.name"},
	})
	checkPolicies(t, "extenders: [{%s}]", [][]string{
		{"", "give an http or https URL"}, {"urlPrefix: 'file:///etc'", "give an http or https URL"},
		{"urlPrefix: 'http://ann:secret@x'", "urlPrefix: Invalid value: must have no user"},
		{"urlPrefix: 'http://x/a/%2e%2e/b'", "dots for a path segment"},
		{"urlPrefix: 'http://x', enableHTTPS: true", "must begin with https://"},
	})
}

func TestPoolPlacementRules(t *testing.T) {
	const hard, soft = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	for _, row := range [][]string{
		{""},
		{"priority: -5, preemptible: true, nodeSelector: {zone: east}, extendedResources: {gpu: 1}, storageGB: {tier/Gold Plus: 10}"},
		{"policyRef: {name: A}, floor: {cpuReservation: -1}, nodeSelector: {a: 'b c'}",
			"floor.cpuReservation", "nodeSelector", "policyRef.name"},
		{"extendedResources: {cpu: 1, gpu: -1}, storageGB: {vsan: 9000000000}",
			"spec.resource.cpuReservation", "extendedResources[gpu]", "storageGB[vsan]"},
		{"topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]", "labelSelector: Required"},
		{"affinity: {podAffinity: {" + hard + ": [{labelSelector: {}, topologyKey: ''}]}}", "podAffinity." + hard + "[0].topologyKey"},
		{"affinity: {podAntiAffinity: {" + soft + ": [{weight: 0, podAffinityTerm: {labelSelector: {}, topologyKey: " +
			"zone}}]}}", "[0].weight"},
		{"affinity: {podAntiAffinity: {" + hard + ": [{labelSelector: {}, topologyKey: zone, namespaces: " +
			"[other]}]}}", "sees only its own namespace"},
		{"affinity: {nodeAffinity: {" + hard + ": {nodeSelectorTerms: []}}}", "give one term or more"},
		{"affinity: {nodeAffinity: {" + hard + ": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}, {}]}}}",
			"spec.placement.affinity.nodeAffinity." + hard + ".nodeSelectorTerms[0].matchExpressions[0].values", "an empty term"},
		{"affinity: {nodeAffinity: {" + soft + ": [{weight: 101, preference: {matchFields: [{key: metadata.name, operator: In, values: " +
			"[a]}]}}]}}", "[0].weight", "matchFields"},
	} {
		t.Run(row[0], func(t *testing.T) {
			var pool api.Pool
			text := "{metadata: {namespace: shop}, spec: {accountRef: {name: main}, resource: {name: web}, placement: {" + row[0] + "}}}"
			gomega.NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &pool)).To(gomega.Succeed())
			expectFaults(t, pool.Validate(), row[1:])
		})
	}
}
