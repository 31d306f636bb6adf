package plugin_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("On an untidy vCenter", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })
	broken := &types.SystemError{Reason: "out of memory"}

	It("plan foresees a lock-out, a principal's spelling, and a name that may be cut", func() {
		e.Sim.AddMember(`CORP\robots`, sim.DefaultUser)
		e.Sim.AddPrincipal(`CORP\ann`, false)
		e.Sim.AddDomainAlias("CORP", "corp.example.com")
		Expect(e.plan(2, e.Pool("web").Permissions(api.Permission{Principal: `CORP\robots`, Group: true, Role: "ReadOnly"}))).
			To(ContainSubstring(string(api.ReasonWouldLockOut)))

		pool := e.Pool("web").Name(strings.Repeat("a/", 30)).Permissions(api.Permission{
			Principal: "ann@corp.example.com", Role: "Read-only",
		})
		Expect(e.plan(1, pool)).To(ContainSubstring("may be cut"))
		e.apply(pool)
		e.plan(0, pool)
	})

	It("import leaves out a Supervisor's pools, and one that cannot be read", func() {
		root := e.VC.Root(cluster0)
		e.VC.CreatePool(root, "whole")
		e.Sim.SetNamespace(sim.PoolRef(e.VC.CreatePool(e.VC.CreatePool(root, "Namespaces"), "team")), "team")
		e.Sim.SetUnreadable(sim.PoolRef(e.VC.CreatePool(root, "hurt")), "config", broken)
		out := e.run(0, "", "import", "--secret", secret, cluster0)
		Expect(strings.Count(out.Stdout, "kind: Pool")).To(Equal(1))
		Expect(out.Stderr).To(And(haveLine("Resources/Namespaces is left out"), haveLine("hurt is left out", "out of memory")))
	})

	It("export writes no settings that it could not read", func() {
		e.Sim.SetUnreadable(sim.PoolRef(e.Ready(e.Pool("web").CPULimit(3000)).Status.ID), "config", broken)
		Expect(e.run(1, "", "export").Stderr).To(ContainSubstring("out of memory"))
	})
})
