// Package health checks that Argo CD's script and kstatus, which Flux uses,
// read every state of every kind as its phase does.
package health

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	internal "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const root = "../.."

func TestHealth(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Health")
}

var _ = Describe("The health of", func() {
	for _, crd := range readCRDs() {
		Describe(crd.Spec.Names.Kind, func() { describeHealth(crd) })
	}
})

func describeHealth(crd apiextensions.CustomResourceDefinition) {
	var object *unstructured.Unstructured
	var argoCD func(*unstructured.Unstructured) health
	BeforeEach(func() { object, argoCD = justCreated(crd), loadScript(crd) })

	report := func(reason api.Reason, message string) status.Status {
		var summary api.Summary
		summary.SetReady(object, reason, message)
		object.Object["status"] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(&summary))
		return summary.Phase
	}
	kstatus := func() status.Status { return must(status.Compute(object)).Status }
	waiting := health{"Progressing", "Waiting for Poolwright to see this version"}

	It("is in progress until the operator has seen it", func() {
		Expect(object.Object).To(HaveKeyWithValue("status", HaveKeyWithValue("phase", "InProgress")))
		Expect(kstatus()).To(Equal(status.InProgressStatus))
		Expect(argoCD(object)).To(Equal(waiting))

		delete(object.Object, "status")
		Expect(argoCD(object)).To(Equal(waiting))
	})

	DescribeTable("follows the phase", func(reason api.Reason, message string, want health) {
		report(reason, message)
		Expect(argoCD(object)).To(Equal(want))
	},
		Entry("Current", api.ReasonSynced, "", health{"Healthy", "Synced"}),
		Entry("InProgress", api.ReasonSecretNotFound, "Create it.", health{"Progressing", "SecretNotFound: Create it."}),
		Entry("Failed", api.ReasonLoginFailed, `100% "wrong"`, health{"Degraded", `LoginFailed: 100% "wrong"`}),
	)

	It("agrees with the phase for every reason", func() {
		want := map[status.Status]string{
			status.CurrentStatus: "Healthy", status.InProgressStatus: "Progressing", status.FailedStatus: "Degraded",
		}
		for _, reason := range reasons() {
			phase := report(reason, "Why.")
			Expect(kstatus()).To(Equal(phase), "kstatus, for %s", reason)
			Expect(argoCD(object)).To(Equal(health{want[phase], string(reason) + ": Why."}))
		}
	})

	It("is in progress while its status is of an older generation", func() {
		for _, reason := range reasons() {
			report(reason, "Why.")
			object.SetGeneration(object.GetGeneration() + 1)
			Expect(kstatus()).To(Equal(status.InProgressStatus), "kstatus, for %s", reason)
			Expect(argoCD(object)).To(Equal(waiting), "for %s", reason)
		}
	})

	It("is terminating once deleted, whatever the reason", func() {
		object.SetDeletionTimestamp(new(metav1.Now()))
		for _, reason := range reasons() {
			Expect(report(reason, "Why.")).To(Equal(status.TerminatingStatus))
			Expect(kstatus()).To(Equal(status.TerminatingStatus), "kstatus, for %s", reason)
			Expect(argoCD(object)).To(Equal(health{"Progressing", string(reason) + ": Why."}))
		}
	})
}

// justCreated gives an object as the API server stores it, with the CRD's defaults.
func justCreated(crd apiextensions.CustomResourceDefinition) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(api.SchemeGroupVersion.WithKind(crd.Spec.Names.Kind))
	object.SetGeneration(1)

	var props internal.JSONSchemaProps
	Expect(apiextensions.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props,
		nil)).To(Succeed())
	defaulting.Default(object.Object, must(schema.NewStructural(&props)))
	return object
}

func readCRDs() (crds []apiextensions.CustomResourceDefinition) {
	for _, file := range must(filepath.Glob(root + "/config/crd/*_*.yaml")) {
		var crd apiextensions.CustomResourceDefinition
		Expect(yaml.Unmarshal(must(os.ReadFile(file)), &crd)).To(Succeed())
		crds = append(crds, crd)
	}
	Expect(crds).NotTo(BeEmpty())
	return crds
}

// reasons reads the constants from the source, so that none can be left out.
func reasons() (all []api.Reason) {
	for _, file := range must(filepath.Glob(root + "/apis/resource/v1alpha1/*reasons.go")) {
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), file, nil, 0))) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == "Reason" {
				all = append(all, api.Reason(must(strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value))))
			}
		}
	}
	Expect(all).To(ContainElements(api.ReasonSynced, api.ReasonUnreachable, api.ReasonNotEmpty))
	return all
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
