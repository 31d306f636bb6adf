// Package nocollector_test plays a garbage collector that does not know of Pools yet.
package nocollector_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

func TestWithoutCollector(t *testing.T) { harness.Run(t, "PoolSets without a garbage collector") }

var suite = harness.NewSuite(sandbox.Options{NoControllerManager: true, NoVCenter: true})

var _ = It("orphans a set's members although the collector skips them", func(ctx context.Context) {
	e, labels := suite.NewEnv(), map[string]string{"app": "shop"}
	set := &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "shop"}, Spec: api.PoolSetSpec{
		Selector: metav1.LabelSelector{MatchLabels: labels}, ClusterAffinity: &api.ClusterAffinity{},
		Template: api.PoolTemplate{Metadata: api.TemplateMetadata{Labels: labels}, Spec: e.Pool("shop").NoParent().Build().Spec},
	}}
	e.CreateObject(set)
	harness.Await(e.Client, set, harness.BeReady())

	Expect(e.Client.Delete(ctx, set, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	harness.Edit(e.Client, set, func(s *api.PoolSet) { controllerutil.RemoveFinalizer(s, metav1.FinalizerOrphanDependents) })
	e.AwaitGone(set)

	var pools api.PoolList
	Expect(e.Client.List(ctx, &pools, client.InNamespace(e.Namespace))).To(Succeed())
	Expect(pools.Items).To(And(HaveLen(3), HaveEach(HaveField("OwnerReferences", BeEmpty()))))
})
