package install

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admission "k8s.io/api/admissionregistration/v1"
	apps "k8s.io/api/apps/v1"
	authorization "k8s.io/api/authorization/v1"
	core "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

// Each spec starts and ends with a cluster that has no Poolwright.
var _ = Describe("In a cluster,", func() {
	BeforeEach(func() { DeferCleanup(wipe) })

	It("kustomize installs, upgrades, and is removed without touching the pools", func() {
		Expect(kubectl("apply", "-k", "config/default").Stderr).To(BeEmpty(), "the API server warned")
		expectRestrictedPod()
		operator := startDeployment("poolwright")
		e := suite.NewEnv()
		e.Ready(e.Pool("shop").OnDelete(api.TerminationPolicyDoNotTerminate))
		e.Ready(e.Pool("web").ParentRef("shop"))
		addOtherKinds(e)
		pools := e.VC.Pools()
		expectTenantRoles(e.Namespace)

		expectSameCertificateAfter(func() { kubectl("apply", "-k", "config/default") })

		removeAll("Keep the pools")
		Expect(harness.Latest(e.Client, e.Secret())()).To(HaveField("Finalizers", BeEmpty()))
		Expect(operator.Stop()).To(Succeed())
		// The namespace goes first, and may take an object with it before kubectl gets there.
		kubectl("delete", "-k", "config/default", "--ignore-not-found")
		DeferCleanup(reinstallCRDs)
		Expect(crds()).To(BeEmpty())
		Expect(e.VC.Pools()).To(And(HaveLen(2+otherKindsPools), Equal(pools)))
		for path, id := range pools {
			Expect(e.VC.Pool(id).Owner()).To(BeEmpty(), path)
		}
	})

	It("Helm installs, upgrades, uninstalls, installs again, and is removed with the pools", func() {
		Expect(install("").Stderr).To(BeEmpty(), "the API server warned")
		expectRestrictedPod()
		operator := startDeployment("poolwright")
		e := suite.NewEnv()
		pool := e.Ready(e.Pool("web"))
		e.Ready(e.Pool("child").ParentRef("web"))

		By("upgrading a CRD of an older release")
		const crd = "crd/pools.resource.vsphere.kubeform.com"
		kubectl("patch", crd, "--field-manager=helm", "--type=json", `-p=[{"op":"remove","path":"/spec/names/categories"}]`)
		expectSameCertificateAfter(func() { harness.Must(helm("upgrade", "replicas: 3")) })
		Expect(kubectl("get", crd, "-o=jsonpath={.spec.names.categories}").Stdout).To(ContainSubstring("poolwright"))

		By("uninstalling while the operator still runs")
		kinds, live := len(crds()), e.VC.Pool(pool.Status.ID)
		harness.Must(run("", "helm", "uninstall", "poolwright", "--namespace", sandbox.Namespace))
		Consistently(e.Get(pool)).Should(And(harness.BeReady(), HaveField("DeletionTimestamp", BeNil())))
		operator.Kill() // without its roles it cannot give up its lease
		kubectl("delete", "leases", "--all", "--namespace", sandbox.Namespace)
		Expect(crds()).To(HaveLen(kinds))
		Expect(e.VC.Pool(pool.Status.ID)).To(Equal(live))
		Expect(kubectl("get", "validatingwebhookconfigurations,clusterroles,clusterrolebindings", "-o=name").Stdout).
			NotTo(ContainSubstring("poolwright"))
		e.Edit(pool, func(b *harness.PoolBuilder) { b.CPULimit(3000) })

		By("installing again")
		forgetMountedCertificate()
		install("")
		startDeployment("poolwright")
		Expect(e.Await(pool, harness.BeReady()).Status.ID).To(Equal(live.ID))
		Expect(e.VC.Pool(live.ID).CPU.Limit).To(BeEquivalentTo(3000))

		addOtherKinds(e)
		removeAll("Destroy the pools")
		Expect(e.VC.Pools()).To(BeEmpty())
		Expect(harness.Latest(e.Client, e.Secret())()).To(HaveField("Finalizers", BeEmpty()))
	})

	It("the chart's shards each take their own Pools, in the listed namespaces only", func() {
		for _, namespace := range []string{"inside", "outside"} {
			kubectl("create", "namespace", namespace)
		}
		install(`
namespaces: [inside]
shards: [east]
operator:
  {instance: lab, readOnly: false, allowedEndpoints: [127.0.0.0/8], allowedExtenders: [localhost], vcenterConcurrency: 4,
   settle: 1m, resync: 5m, tagPoll: 30s, usagePoll: 0s, logLevel: debug}
`)
		main := startDeployment("poolwright")
		vc := harness.NewVCenter()
		inside, outside := suite.NewEnvIn("inside", vc), suite.NewEnvIn("outside", vc)
		outside.Create(outside.Pool("unwatched"))
		const label = "vsphere.kubeform.com/shard"
		eastern := inside.Create(inside.Pool("eastern").Label(label, "east"))
		plain := inside.Ready(inside.Pool("plain"))
		inside.Ready(inside.Pool("mislabelled").Label(label, "nowhere"))
		Consistently(vc.Pools).Should(HaveLen(2))
		Expect(vc.Pool(plain.Status.ID).Owner()).To(Equal("lab/inside/plain"))

		east := startDeployment("poolwright-east")
		inside.Await(eastern, harness.BeReady())
		inside.Delete(eastern)
		inside.AwaitGone(eastern)
		addOtherKinds(inside)
		Expect(vc.Pools()).To(HaveLen(2 + otherKindsPools))
		Expect(vc.Pools()).NotTo(HaveKey(HaveSuffix("unwatched")))

		account := harness.Must(suite.ServiceAccount(ctx, sandbox.Namespace, "poolwright"))
		secrets := func(namespace string) authorization.ResourceAttributes {
			return authorization.ResourceAttributes{Namespace: namespace, Resource: "secrets", Verb: "get"}
		}
		Expect(may(account, secrets("inside"))).To(BeTrue())
		Expect(may(account, secrets("outside"))).To(BeFalse())
		Expect(main.Log() + east.Log()).NotTo(ContainSubstring("forbidden"))
		outside.RemovePools()
		removeAll("Destroy the pools")
	})

	It("the webhook serves a certificate that is issued as the chart asks cert-manager to", func() {
		objects := render("certManager: {enabled: true}")
		request := objects["Certificate/poolwright-webhook"].Object["spec"].(map[string]any)
		chain, key, err := cert.GenerateSelfSignedCertKey(request["dnsNames"].([]any)[0].(string), nil, nil)
		Expect(err).NotTo(HaveOccurred())
		secret := &core.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: request["secretName"].(string)},
			Data:       map[string][]byte{core.TLSCertKey: chain, core.TLSPrivateKeyKey: key},
		}
		kubectl("apply", "-f", "config/default/namespace.yaml")
		Expect(suite.Client.Create(ctx, secret)).To(Succeed())
		for _, object := range objects {
			if object.GroupVersionKind().Group != "cert-manager.io" {
				Expect(suite.Client.Create(ctx, object)).To(Succeed())
			}
		}
		harness.Edit(suite.Client, webhooks(), func(c *admission.ValidatingWebhookConfiguration) {
			for i := range c.Webhooks {
				c.Webhooks[i].ClientConfig.CABundle = chain
			}
		})

		startDeployment("poolwright")
		Expect(harness.Latest(suite.Client, secret)()).To(HaveField("Data", Equal(secret.Data)))
	})
})

// otherKindsPools is how many pools addOtherKinds makes.
const otherKindsPools = 4

// addOtherKinds returns once an account, a policy, a set and their Pools are Ready.
func addOtherKinds(e *harness.Env) {
	GinkgoHelper()
	e.CreateObject(sandbox.Secret(sandbox.Namespace, "account", e.Sim))
	manifest := string(harness.Must(os.ReadFile("../testdata/other_kinds.yaml")))
	harness.Must(e.Kubectl(manifest, "apply", "-f", "-"))
	harness.Must(e.Kubectl(manifest, "wait", "-f", "-", "--for=condition=Ready", "--timeout=2m"))
}

func install(values string) sandbox.Output {
	GinkgoHelper()
	kubectl("apply", "-f", "config/default/namespace.yaml")
	return harness.Must(helm("install", values))
}

// wipe removes either install, and what its operator left.
func wipe() {
	var secrets core.SecretList
	Expect(suite.Client.List(ctx, &secrets)).To(Succeed())
	for _, secret := range secrets.Items {
		harness.Edit(suite.Client, &secret, func(s *core.Secret) { s.Finalizers = nil })
	}
	// After a failure, objects may be left whose finalizers would hold up their CRD for ever.
	for _, crd := range crds() {
		var objects metav1.PartialObjectMetadataList
		objects.SetGroupVersionKind(api.SchemeGroupVersion.WithKind(crd.Spec.Names.ListKind))
		Expect(suite.Client.List(ctx, &objects)).To(Succeed())
		for _, object := range objects.Items {
			letGo := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
			Expect(client.IgnoreNotFound(suite.Client.Patch(ctx, &object, letGo))).To(Succeed())
		}
	}
	kubectl("delete", "-k", "config/default", "--ignore-not-found")
	kubectl("delete", "clusterrole", "poolwright-watched", "--ignore-not-found")
	forgetMountedCertificate()
}

// reinstallCRDs lets an Env's own cleanup list its Pools.
func reinstallCRDs() {
	kubectl("create", "-k", "config/crd")
	Expect(suite.WaitForCRDs(ctx)).To(Succeed())
}

// forgetMountedCertificate empties the volume, as it would be in a new pod.
func forgetMountedCertificate() {
	for _, file := range harness.Must(filepath.Glob(filepath.Join(suite.Dir, "webhook-cert", "*"))) {
		Expect(os.Remove(file)).To(Succeed())
	}
}

// removeAll takes one of the manual's two ways, up to where the operator can go.
func removeAll(way string) {
	GinkgoHelper()
	followManual(way)
	followManual("Remove the operator and the CRDs")
}

// followManual runs the first commands under a heading of docs/install.md.
func followManual(heading string) {
	GinkgoHelper()
	By("following the manual: " + heading)
	text := string(harness.Must(os.ReadFile(filepath.Join(suite.Root, "docs/install.md"))))
	for _, marker := range []string{"### " + heading + "\n", "```sh\n"} {
		var found bool
		_, text, found = strings.Cut(text, marker)
		Expect(found).To(BeTrue(), "the manual lacks %q", marker)
	}
	script, _, _ := strings.Cut(text, "```")
	harness.Must(run("", "bash", "-c", script))
}

func crds() []apiextensions.CustomResourceDefinition {
	var list apiextensions.CustomResourceDefinitionList
	Expect(suite.Client.List(ctx, &list)).To(Succeed())
	return list.Items
}

func webhooks() *admission.ValidatingWebhookConfiguration {
	return &admission.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "poolwright"}}
}

func expectSameCertificateAfter(upgrade func()) {
	GinkgoHelper()
	certificate := func() []string {
		return strings.Fields(kubectl("get", "--namespace", sandbox.Namespace, "secret/poolwright-webhook-cert",
			"validatingwebhookconfiguration/poolwright",
			`-o=jsonpath={.items[0].data.tls\.crt} {.items[1].webhooks[0].clientConfig.caBundle}`).Stdout)
	}
	before := certificate()
	Expect(before).To(HaveLen(2))
	upgrade()
	Expect(certificate()).To(Equal(before))
	Expect(suite.WaitForWebhook(ctx)).To(Succeed())
}

func expectRestrictedPod() {
	GinkgoHelper()
	meta := metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: "poolwright"}
	pod := &core.Pod{
		ObjectMeta: meta, Spec: harness.Must(harness.Latest(suite.Client, &apps.Deployment{ObjectMeta: meta})()).Spec.Template.Spec,
	}
	Expect(suite.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())

	// The same pod, less one setting, shows that the profile is enforced.
	pod.Spec.SecurityContext.RunAsNonRoot = nil
	Expect(suite.Client.Create(ctx, pod, client.DryRunAll)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
}

// expectTenantRoles checks Kubernetes' own roles against every kind.
func expectTenantRoles(namespace string) {
	GinkgoHelper()
	for role, writes := range map[string]bool{"view": false, "edit": true, "admin": true} {
		// Bound cluster-wide, or nothing could reach a cluster-scoped kind.
		user := harness.Must(suite.NewUser(ctx, namespace, sandbox.Rights{ClusterRole: role}))
		can := func(verb, resource, subresource string) bool {
			return may(user,
				authorization.ResourceAttributes{
					Group: api.SchemeGroupVersion.Group, Verb: verb, Resource: resource, Subresource: subresource,
				})
		}
		Eventually(can).WithArguments("list", "pools", "").Should(BeTrue())
		for _, crd := range crds() {
			resource, tenants := crd.Spec.Names.Plural, crd.Spec.Scope == apiextensions.NamespaceScoped
			Expect(can("watch", resource, "")).To(Equal(tenants), "%s: watch %s", role, resource)
			// Only the operator writes PoolGrants.
			mayWrite := tenants && writes && crd.Spec.Names.Kind != "PoolGrant"
			for _, verb := range []string{"create", "update", "patch", "delete"} {
				Expect(can(verb, resource, "")).To(Equal(mayWrite), "%s: %s %s", role, verb, resource)
				Expect(can(verb, resource, "status")).To(BeFalse(), "%s: %s %s/status", role, verb, resource)
			}
		}
	}
}

func may(user *sandbox.User, do authorization.ResourceAttributes) bool {
	GinkgoHelper()
	review := &authorization.SelfSubjectAccessReview{Spec: authorization.SelfSubjectAccessReviewSpec{ResourceAttributes: &do}}
	Expect(user.Client.Create(ctx, review)).To(Succeed())
	return review.Status.Allowed
}
