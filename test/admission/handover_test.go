package admission_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A folder, a ConfigMap and a missing parent", func() {
	DescribeTable("are refused by the schema and the Go rules",
		func(b *harness.PoolBuilder, field, fix string) {
			expectRefusal(b.Build().ValidateCreate(), field, fix)
			expectRefusal(admit(b.Label(unchecked, "")), field, fix)
		},
		Entry("a bare name", aPool().Folder("shop"), "spec.folder", "/DC0/vm/shop"),
		Entry("the datacenter's own folder", aPool().Folder("/DC0/vm/"), "spec.folder", "/DC0/vm/shop"),
		Entry("a folder of hosts", aPool().Folder("/DC0/host/shop"), "spec.folder", "/DC0/vm/shop"),
	)

	DescribeTable("are refused by the webhook",
		func(b *harness.PoolBuilder, field, fix string) { expectRefusal(admit(b), field, fix) },
		Entry("a way up", aPool().Folder("/DC0/vm/shop/../other"), "spec.folder", "not . or .."),
		Entry("a stray space", aPool().Folder("/DC0/vm/shop "), "spec.folder", "outer space"),
		Entry("a long name", aPool().Folder("/DC0/vm/"+strings.Repeat("é", 80)), "spec.folder", "79"),
		Entry("a deep path", aPool().Folder("/DC0/vm"+strings.Repeat("/a", 15)), "spec.folder", "at most 16"),
		Entry("a name that no ConfigMap can have", aPool().ConfigMap("Shop"), "spec.configMap.name", "lower-case"),
	)

	It("are admitted for a tenant", func() {
		Expect(admit(aPool().Account("shop").NoParent().Folder("DC0/vm/a%2fb/").ConfigMap("shop"))).To(Succeed())
	})

	It("are refused in a set's template", func(ctx SpecContext) {
		for _, template := range []*harness.PoolBuilder{aPool().Folder("/DC0/vm/shop"), aPool().ConfigMap("shop")} {
			pool, selected := template.NoParent().Build(), map[string]string{"app": "shop"}
			set := &api.PoolSet{ObjectMeta: pool.ObjectMeta, Spec: api.PoolSetSpec{
				Selector: metav1.LabelSelector{MatchLabels: selected}, ClusterAffinity: &api.ClusterAffinity{},
				Template: api.PoolTemplate{Metadata: api.TemplateMetadata{Labels: selected}, Spec: pool.Spec},
			}}
			expectRefusal(set.ValidateCreate(), "spec.template.spec", "remove folder and configMap")
			expectRefusal(suite.Client.Create(ctx, set, client.DryRunAll), "spec.template.spec", "remove folder and configMap")
		}
	})
})
