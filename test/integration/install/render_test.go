package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

// manifests are objects by kind/name.
type manifests map[string]*unstructured.Unstructured

func parse(text string) manifests {
	GinkgoHelper()
	all := manifests{}
	for _, object := range harness.Must(sandbox.Decode([]byte(text))) {
		key := object.GetKind() + "/" + object.GetName()
		Expect(all).NotTo(HaveKey(key))
		all[key] = object
	}
	return all
}

func template(values string, args ...string) (sandbox.Output, error) {
	return helm("template", values, append([]string{"--kube-version=1.30.0"}, args...)...)
}

func render(values string, args ...string) manifests {
	GinkgoHelper()
	return parse(harness.Must(template(values, args...)).Stdout)
}

func as[T any](object *unstructured.Unstructured) *T {
	GinkgoHelper()
	Expect(object).NotTo(BeNil())
	var typed T
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true)).To(Succeed())
	return &typed
}

// comparable drops what the two installs differ in on purpose.
func (m manifests) comparable() manifests {
	delete(m, "Namespace/"+sandbox.Namespace) // Helm needs it beforehand
	for _, object := range m {
		switch object.GetKind() {
		case "CustomResourceDefinition": // only Helm is told to keep them
			object.SetAnnotations(nil)
		case "ClusterRole": // the chart groups rules by scope
			var grants []string
			for _, rule := range as[rbac.ClusterRole](object).Rules {
				for _, grant := range validation.BreakdownRule(rule) {
					grants = append(grants, string(harness.Must(json.Marshal(grant))))
				}
			}
			slices.Sort(grants)
			object.Object["rules"] = slices.Compact(grants)
		}
	}
	return m
}

var _ = Describe("The chart", func() {
	DescribeTable("gives the same objects as kustomize", func(values string, folders ...string) {
		var text string
		for _, folder := range folders {
			text += "---\n" + kubectl("kustomize", folder).Stdout
		}
		kustomized := parse(text).comparable()
		Expect(kustomized).To(HaveKey("Deployment/poolwright"))
		Expect(cmp.Diff(kustomized, render(values).comparable())).To(BeEmpty())
	},
		Entry("by default", "", "config/default"),
		Entry("with cert-manager", "certManager: {enabled: true}", "config/cert-manager"),
		Entry("with monitoring", "monitoring: {serviceMonitor: true, alerts: true, dashboard: true}", "config/default",
			"config/monitoring"),
	)

	It("passes helm lint", func() {
		harness.Must(run("", "helm", "lint", "--strict", "--kube-version=1.30.0", "config/chart"))
	})

	It("moves whole to another namespace, even one that looks like a number", func() {
		const everything = "{certManager: {enabled: true}, monitoring: {serviceMonitor: true, alerts: true, dashboard: true}, crds: " +
			"{install: false}}"
		out := harness.Must(template(everything, "--namespace=007")).Stdout
		Expect(out).NotTo(ContainSubstring(sandbox.Namespace))
		Expect(out).NotTo(ContainSubstring("CustomResourceDefinition"))
		for key, object := range parse(out) {
			Expect(object.Object["metadata"]).To(Or(Not(HaveKey("namespace")), HaveKeyWithValue("namespace", "007")), key)
		}
	})

	It("passes values on to the pod", func() {
		digest := fmt.Sprintf("sha256:%064d", 1)
		pod := as[apps.Deployment](render(`
image: {repository: registry.example.com/pw, digest: "` + digest + `"}
imagePullSecrets: [pull]
operator: {instance: "lab:", readOnly: false, allowedEndpoints: [vc.example.com, 10.0.0.0/8], allowedExtenders: [], usagePoll: 0}
extraArgs: [--pprof-address=127.0.0.1:6060]
extraEnv: [{name: GOGC, value: "80"}]
podLabels: {team: infra, app.kubernetes.io/name: other}
podAnnotations: {note: "yes"}
priorityClassName: high
tolerations: [{key: infra, operator: Exists}]
`)["Deployment/poolwright"]).Spec.Template
		Expect(pod.Spec.Containers[0].Image).To(Equal("registry.example.com/pw@" + digest))
		Expect(pod.Spec.Containers[0].Args).To(Equal([]string{
			"--leader-elect=true", "--allowed-endpoints=vc.example.com,10.0.0.0/8", "--instance=lab:",
			"--read-only=false", "--usage-poll=0", "--pprof-address=127.0.0.1:6060",
		}))
		Expect(pod.Spec.Containers[0].Env).To(ConsistOf(
			HaveField("Name", "POD_NAMESPACE"), HaveField("Name", "GOMEMLIMIT"), core.EnvVar{Name: "GOGC", Value: "80"}))
		Expect(pod.Labels).To(And(HaveKeyWithValue("team", "infra"), HaveKeyWithValue("app.kubernetes.io/name", "poolwright")))
		Expect(pod.Annotations).To(Equal(map[string]string{"note": "yes"}))
		Expect(pod.Spec.ImagePullSecrets).To(Equal([]core.LocalObjectReference{{Name: "pull"}}))
		Expect(pod.Spec.PriorityClassName).To(Equal("high"))
		Expect(pod.Spec.Tolerations).To(HaveLen(1))
	})

	It("moves the ports everywhere, and onto the node's network", func() {
		all := render("{webhook: {port: 19443}, metrics: {port: 18443}, health: {port: 18081}, hostNetwork: true}")
		deployment := as[apps.Deployment](all["Deployment/poolwright"]).Spec
		pod := deployment.Template.Spec
		Expect(pod.Containers[0].Args).
			To(ContainElements("--webhook-address=:19443", "--metrics-address=:18443", "--health-address=:18081"))
		Expect(pod.Containers[0].Ports).To(Equal([]core.ContainerPort{
			{Name: "webhook", ContainerPort: 19443}, {Name: "metrics", ContainerPort: 18443}, {Name: "health", ContainerPort: 18081},
		}))
		Expect(json.Marshal(all["NetworkPolicy/poolwright"])).To(MatchRegexp(`"port":19443.*"from".*"port":18443`))
		Expect(pod).To(And(HaveField("HostNetwork", true), HaveField("DNSPolicy", core.DNSClusterFirstWithHostNet)))
		Expect(deployment.Strategy.RollingUpdate.MaxSurge.IntValue()).To(BeZero())
	})

	It("takes security contexts, volumes and the ServiceAccount's annotations", func() {
		all := render(`
podSecurityContext: {fsGroup: 1000680000, seccompProfile: null}
securityContext: {readOnlyRootFilesystem: false}
extraVolumes: [{name: ca, configMap: {name: corp-ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/corp}]
serviceAccount: {annotations: {example.com/role: pools}}
`)
		pod := as[apps.Deployment](all["Deployment/poolwright"]).Spec.Template.Spec
		Expect(pod.SecurityContext).To(Equal(&core.PodSecurityContext{FSGroup: new(int64(1000680000)), RunAsNonRoot: new(true)}))
		Expect(pod.Containers[0].SecurityContext).
			To(And(HaveField("ReadOnlyRootFilesystem", new(false)), HaveField("AllowPrivilegeEscalation", new(false))))
		Expect(pod.Volumes).To(ConsistOf(HaveField("Name", "webhook-cert"), HaveField("Name", "ca")))
		Expect(pod.Containers[0].VolumeMounts).To(ConsistOf(HaveField("Name", "webhook-cert"), HaveField("MountPath", "/etc/corp")))
		Expect(all["ServiceAccount/poolwright"].GetAnnotations()).To(Equal(map[string]string{"example.com/role": "pools"}))
	})

	It("puts common labels on every object and pod, and in no selector", func() {
		all := render(`
commonLabels: {cost-centre: "0042", app.kubernetes.io/name: other}
shards: [east]
certManager: {enabled: true}
monitoring: {serviceMonitor: true, alerts: true, dashboard: true}
`)
		for key, object := range all {
			Expect(object.GetLabels()).To(HaveKeyWithValue("cost-centre", "0042"), key)
		}
		deployment := as[apps.Deployment](all["Deployment/poolwright-east"]).Spec
		Expect(deployment.Template.Labels).To(HaveKeyWithValue("cost-centre", "0042"))
		Expect(deployment.Selector.MatchLabels).NotTo(HaveKey("cost-centre"))
		for _, labels := range []map[string]string{deployment.Template.Labels, all["Service/poolwright-metrics"].GetLabels()} {
			Expect(labels).To(HaveKeyWithValue("app.kubernetes.io/name", "poolwright"))
		}
	})

	It("uses your issuer, scrapers and monitoring labels", func() {
		all := render(`
certManager: {enabled: true, issuerRef: {kind: ClusterIssuer, name: corp}}
networkPolicy: {metricsFrom: {team: observers}}
monitoring: {serviceMonitor: true, alerts: true, dashboard: true, labels: {release: kps}}
`)
		Expect(all).NotTo(HaveKey("Issuer/poolwright"))
		Expect(json.Marshal(all["Certificate/poolwright-webhook"])).
			To(ContainSubstring(`"issuerRef":{"kind":"ClusterIssuer","name":"corp"}`))
		Expect(json.Marshal(all["NetworkPolicy/poolwright"])).
			To(ContainSubstring(`{"matchLabels":{"team":"observers"}}}],"ports":[{"port":8443`))
		for _, key := range []string{"ServiceMonitor/poolwright", "PrometheusRule/poolwright", "ConfigMap/poolwright-dashboard"} {
			Expect(all[key].GetLabels()).To(HaveKeyWithValue("release", "kps"), key)
		}
	})

	DescribeTable("refuses a wrong value by its name", func(values, name string) {
		_, err := template(values)
		Expect(err).To(MatchError(ContainSubstring(name)))
	},
		Entry(nil, "replica: 3", "'replica' not allowed"),
		Entry(nil, "monitoring:", "missing property 'monitoring'"),
		Entry(nil, "replicas: two", "/replicas"),
		Entry(nil, "operator: {readonly: true}", "'readonly' not allowed"),
		Entry(nil, "operator: {settle: 120}", "/operator/settle"),
		Entry(nil, "operator: {logLevel: trace}", "/operator/logLevel"),
		Entry(nil, "namespaces: shop", "/namespaces"),
		Entry(nil, "shards: [East]", "/shards/0"),
		Entry(nil, "shards: [a, a]", "/shards"),
		Entry(nil, "webhook: {port: 70000}", "/webhook/port"),
		Entry(nil, "webhook: {port: 8443}", "must differ"),
		Entry(nil, "{webhook: {port: 10250}, hostNetwork: true}", "the kubelet's"),
		Entry(nil, "extraVolumeMounts: [{name: ca}]", "mountPath"),
		Entry(nil, "image: {tag: 1.10}", "/image/tag"),
		Entry(nil, "certManager: {issuerRef: {kind: ClusterIssuer}}", "/certManager/issuerRef"),
	)

	It("refuses a cluster without validation ratcheting", func() {
		_, err := template("", "--kube-version=1.29.9")
		Expect(err).To(MatchError(ContainSubstring(">=1.30")))
	})
})

var _ = It("The manual lists exactly the operator's flags", func() {
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return found
	}
	help := harness.Must(run("", harness.Must(suite.OperatorBinary(ctx)), "--help")).Stdout
	manual := string(harness.Must(os.ReadFile(filepath.Join(suite.Root, "docs/operating.md"))))
	firstCells := strings.Join(names("(?m)^\\| (`--[^|]+)", manual), "")
	Expect(names("`(--[a-z-]+)`", firstCells)).To(And(ContainElement("--read-only"), ConsistOf(names(`(?m)^ {1,8}(--[a-z-]+)`, help))))
})
