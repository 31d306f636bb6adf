package scenarios

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = DescribeTable("Where no mark can be set, a Pool says so and lives its whole life by its id",
	func(setUp func() (parentPath string), why string) {
		parent := setUp()
		pool := e.Ready(e.Pool("web").ParentPath(parent).CPULimit(3000))
		Expect(pool).To(HaveCondition(api.ConditionMarked, metav1.ConditionFalse, why))
		Expect(live(pool).Owner()).To(BeEmpty())

		Expect(change(pool, func(b *PoolBuilder) { b.Name("store") }).Status.ID).To(Equal(pool.Status.ID))
		e.VC.Configure(pool.Status.ID, CPULimit(500))
		Eventually(e.VC.Get(pool.Status.ID)).Should(HaveField("CPU.Limit", int64(3000)))

		By("keeping another Pool from taking it")
		rival := e.Create(e.Pool("rival").ParentPath(parent).Name("store").CPULimit(3000).TakeOverByName())
		remove(e.Await(rival, HaveReason(api.ReasonOwnedElsewhere, markOf(pool))))
		Expect(e.VC.Pools()).To(HaveLen(1))

		remove(pool)
		Expect(e.VC.Pools()).To(BeEmpty())
	},
	Entry("on a standalone ESXi host", func() string {
		e = suite.NewEnv(sim.Options{ESXi: true})
		return "/ha-datacenter/host/localhost.localdomain"
	}, "ESXi"),
	Entry("without the privilege to set attributes", func() string {
		e.Sim.Deny(sim.DefaultUser, "Global.SetCustomField")
		return Cluster0
	}, "Global.SetCustomField"),
	Entry("without the privilege to define them", func() string {
		e.Sim.Deny(sim.DefaultUser, "Global.ManageCustomFields")
		return Cluster0
	}, "Global.ManageCustomFields"),
)
