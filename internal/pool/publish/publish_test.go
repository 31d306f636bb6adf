package publish_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/publish"
	"github.com/poolwright/poolwright/providers"
)

func TestPublish(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Publish")
}

var _ = DescribeTable("Data",
	func(address, clusterPath, server, datacenter string) {
		data := publish.Data(publish.Place{Address: address, Cluster: providers.Cluster{Datacenter: "DC0", Path: clusterPath}})
		Expect(data).To(And(HaveKeyWithValue("server", server), HaveKeyWithValue("datacenter", datacenter), Not(HaveKey("folder"))))
	},
	Entry("leaves out the default port", "vc.example.com:443", "/DC0/host/C0", "vc.example.com", "DC0"),
	Entry("keeps another port, and a datacenter's folder", "vc:8443", "/emea/DC0/host/DC0/host/C0", "vc:8443", "emea/DC0"),
)

var _ = Describe("a stored ConfigMap", func() {
	aPool := func(name string, uid types.UID) *api.Pool {
		return &api.Pool{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uid}}
	}
	madeBy := func(pool *api.Pool) *core.ConfigMap {
		configMap := &core.ConfigMap{}
		publish.Own(configMap, pool)
		return configMap
	}
	ownerless := func(configMap *core.ConfigMap) *core.ConfigMap {
		configMap.OwnerReferences = nil
		return configMap
	}
	web := aPool("web", "1")

	DescribeTable("is written only if it is the Pool's",
		func(stored *core.ConfigMap, ours bool) { Expect(publish.Foreign(stored, web) == nil).To(Equal(ours)) },
		Entry("its own", madeBy(web), true),
		Entry("an earlier namesake's", madeBy(aPool("web", "0")), true),
		Entry("its own, restored without owners", ownerless(madeBy(web)), true),
		Entry("a person's", &core.ConfigMap{}, false),
		Entry("another Pool's", madeBy(aPool("db", "2")), false),
		Entry("one that another Pool left", ownerless(madeBy(aPool("db", "2"))), false),
	)
})
