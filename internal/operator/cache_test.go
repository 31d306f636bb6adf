package operator

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

func TestAListInPagesNeverAsksForAnExactVersion(t *testing.T) {
	notOlderThan := func(version string) metav1.ListOptions {
		return metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}
	}
	for name, c := range map[string]struct{ asked, sent metav1.ListOptions }{
		"the first":            {metav1.ListOptions{ResourceVersion: "0"}, metav1.ListOptions{}},
		"after a broken watch": {metav1.ListOptions{ResourceVersion: "7"}, notOlderThan("7")},
		"a later page":         {metav1.ListOptions{Continue: "next"}, metav1.ListOptions{Continue: "next"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			source := &toolscache.ListWatch{ListWithContextFunc: func(_ context.Context, sent metav1.ListOptions) (runtime.Object, error) {
				g.Expect(sent).To(Equal(c.sent))
				pool := api.Pool{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{}}}}
				return &api.PoolList{Items: []api.Pool{pool}}, nil
			}}
			page, err := toolscache.ToListerWithContext(inPages(source)).ListWithContext(t.Context(), c.asked)
			g.Expect(page, err).To(HaveField("Items", ConsistOf(HaveField("ManagedFields", BeEmpty()))))
		})
	}
}
