package scenarios

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("A principal", func() {
	BeforeEach(func() {
		e.Sim.AddPrincipal(`VSPHERE.LOCAL\ann`, false)
		e.Sim.AddPrincipal(`CORP\bob`, false)
		e.Sim.AddDomainAlias("CORP", "corp.example.com")
		e.Sim.AddMember(`CORP\robots`, sim.DefaultUser)
	})
	ann := api.Permission{Principal: "ann@vsphere.local", Role: "Read-only"}
	bob := api.Permission{Principal: "bob@corp.example.com", Role: "ReadOnly"}

	It("that vCenter spells otherwise is set once, and loses its role if the line goes during a restart", func(ctx context.Context) {
		pool := e.Ready(e.Pool("web").Permissions(ann, bob))
		Expect(pool.Status.Managed.Principals).To(ConsistOf(`user:vsphere.local\ann`, `user:corp\bob`))

		Expect(suite.Operator.Stop()).To(Succeed())
		e.Edit(pool, func(b *PoolBuilder) { b.Permissions(bob) })
		Expect(suite.Operator.Restart(ctx)).To(Succeed())
		e.Await(pool, BeReady())
		Expect(e.Sim.Permissions(ref(pool))).To(ConsistOf(HaveField("Principal", `CORP\bob`)))
		Expect(calls("SetEntityPermissions")).To(Equal(2))

		change(pool, func(b *PoolBuilder) { b.Permissions() })
		Expect(e.Sim.Permissions(ref(pool))).To(BeEmpty())
		Expect(e.Events(pool)()).NotTo(HaveEvent(api.ReasonDriftCorrected))
	})

	It("is followed by the spelling of the write where vCenter's directory will not answer", func() {
		inject(sim.Fault{Method: "RetrieveUserGroups", Fail: &types.NotSupported{}})
		pool := e.Ready(e.Pool("web").Permissions(bob))
		Expect(pool.Status.Managed.Principals).To(ConsistOf(`user:corp\bob`))
		change(pool, func(b *PoolBuilder) { b.Permissions() })
		Expect(e.Sim.Permissions(ref(pool))).To(BeEmpty())
		Expect(calls("SetEntityPermissions")).To(Equal(1))
	})

	It("that covers the operator's account gets no role that would lock it out", func() {
		robots := api.Permission{Principal: `CORP\robots`, Group: true, Role: "ReadOnly", Propagate: true}
		pool := e.Await(e.Create(e.Pool("web").Permissions(robots, ann)), HaveReason(api.ReasonWouldLockOut, "robots", "Resource.EditPool"))
		Expect(e.Sim.Permissions(ref(pool))).To(ConsistOf(HaveField("Principal", `VSPHERE.LOCAL\ann`)))

		own := api.Permission{Principal: sim.DefaultUser, Role: "Administrator", Propagate: true}
		change(pool, func(b *PoolBuilder) { b.Permissions(robots, own) })
		change(pool, func(b *PoolBuilder) { b.Permissions().CPULimit(3000) })
		Expect(e.Sim.Permissions(ref(pool))).To(BeEmpty())
		remove(pool)
	})
})
