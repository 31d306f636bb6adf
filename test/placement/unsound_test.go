package placement_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("an unsound cluster", func() {
	It("is passed over, though vCenter would accept the pool, when it is overcommitted or cannot be read", func() {
		e := newEnv(2)
		e.fill(Cluster0, 9000)
		e.Sim.SetMaintenance(e.Sim.Hosts(e.Sim.MustFind(Cluster0))[0], true)
		e.Sim.SetUnreadable(e.Sim.MustFind(Cluster1), "parent", &types.SystemError{})
		e.Await(e.Create(e.asking("small", 0, "")), HaveReason(api.ReasonUnschedulable, "overcommitted", "cannot describe"))
		Expect(e.VC.Writes()).To(BeEmpty())
	})
})
