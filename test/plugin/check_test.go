package plugin_test

import (
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("check", func() {
	var e env
	BeforeEach(func() { e = env{suite.NewEnv()} })
	check := func(code int, args ...string) string {
		GinkgoHelper()
		return e.run(code, "", append([]string{"check", "--secret", secret}, args...)...).Stdout
	}

	It("passes a good Secret, also from a file and with no cluster", func() {
		Expect(check(0)).To(And(haveLine("ok", "certificate", e.Sim.Thumbprint()), haveLine("ok", "login"), haveLine("ok", "DRS", cluster0),
			haveLine("ok", "privileges", cluster0), Not(ContainSubstring("warning"))))
		Expect(e.VC.Writes()).To(BeEmpty())

		cmd := exec.CommandContext(ctx, harness.Must(suite.PluginBinary(ctx)), "check", "-f", "-")
		cmd.Env = []string{"HOME=" + GinkgoT().TempDir()}
		Expect(harness.Must(sandbox.Run(cmd, manifests(e.Secret()))).Stdout).To(haveLine("ok", "login"))
	})

	It("names the first thing that fails", func() {
		e.Sim.SetPassword(e.Sim.URL().User.Username(), "another")
		Expect(check(1)).To(And(haveLine("ok", "reach"), haveLine("failed", "login")))
		Expect(e.Sim.Stats().FailedLogins).To(Equal(1))

		e.EditSecret(func(data map[string][]byte) { delete(data, "ca.crt"); delete(data, "thumbprint") })
		Expect(check(1)).To(haveLine("failed", "certificate", e.Sim.Thumbprint()))
		Expect(e.Sim.Stats().FailedLogins).To(Equal(1), "no password goes to an untrusted server")

		e.EditSecret(func(data map[string][]byte) { data["server"] = []byte(sandbox.FreeAddress()) })
		Expect(check(1)).To(haveLine("failed", "reach", "refused"))

		e.EditSecret(func(data map[string][]byte) { delete(data, "password") })
		Expect(check(1)).To(haveLine("failed", "secret", "password"))
	})

	It("prints the thumbprint to pin for an unverified certificate", func() {
		e.EditSecret(func(data map[string][]byte) {
			delete(data, "ca.crt")
			delete(data, "thumbprint")
			data["insecure"] = []byte("true")
		})
		Expect(check(0)).To(haveLine("warning", "certificate", e.Sim.Thumbprint()))
	})

	It("lists each missing privilege, and DRS, cluster by cluster", func() {
		for _, privilege := range []string{"Resource.MovePool", "Resource.DeletePool"} {
			e.Sim.Deny(e.Sim.URL().User.Username(), privilege, e.Sim.MustFind(harness.Cluster1))
		}
		e.Sim.SetDRS(e.Sim.MustFind(harness.Cluster2), false)
		out := check(1)
		Expect(out).
			To(And(haveLine("failed", harness.Cluster1, "Resource.MovePool"), haveLine("failed", harness.Cluster1, "Resource.DeletePool"),
				haveLine("failed", "DRS", harness.Cluster2)))
		Expect(strings.Count(out, "failed")).To(Equal(3))
		check(0, cluster0)
	})

	It("fails for permissions only when a Pool needs them", func() {
		e.Sim.Deny(e.Sim.URL().User.Username(), "Authorization.ModifyPermissions")
		e.Sim.Deny(e.Sim.URL().User.Username(), "VirtualMachine.Interact.PowerOn")
		e.Sim.AddRole("PoolUser", "VirtualMachine.Interact.PowerOn")
		Expect(check(0, cluster0)).To(haveLine("warning", "Authorization.ModifyPermissions"))

		pool := e.Pool("web").Permissions(api.Permission{Principal: "ann", Role: "PoolUser"},
			api.Permission{Principal: "bob", Role: "Typo"})
		Expect(e.run(1, manifests(pool), "check", "-f", "-", cluster0).Stdout).To(And(haveLine("failed", "Authorization.ModifyPermissions"),
			haveLine("failed", "VirtualMachine.Interact.PowerOn", `"PoolUser"`), haveLine("failed", `no role "Typo"`)))
	})

	It("finds that a role on the whole inventory does not reach tags, and takes a role by its label", func() {
		user := e.Sim.URL().User.Username()
		e.Sim.AddTag(e.Sim.AddCategory("env", "SINGLE"), "prod")
		pool := manifests(e.Pool("web").Tags("env/prod").Permissions(api.Permission{Principal: "ann", Role: "Read-only"}))
		Expect(e.run(0, pool, "check", "-f", "-", cluster0).Stdout).
			To(And(haveLine("ok", "tags", "env"), haveLine("ok", "role", "Read-only")))

		Expect(e.Sim.Grant(e.Sim.MustFind("/"), types.Permission{Principal: user, RoleId: sim.RoleAdmin, Propagate: true})).To(Succeed())
		e.Sim.SetGlobalRole(user, sim.RoleNoAccess)
		Expect(e.run(1, pool, "check", "-f", "-", cluster0).Stdout).
			To(And(haveLine("failed", "tags", "no category", "global permission"), haveLine("ok", "privileges", cluster0)))
	})

	It("works on an ESXi host, as do tree and import", func() {
		e = env{suite.NewEnv(sim.Options{ESXi: true})}
		e.VC.CreatePool("ha-root-pool", "web")
		check(0)
		e.apply(e.run(0, "", "import", "--secret", secret, "/").Stdout)
		Expect(e.run(0, "", "tree").Stdout).To(haveLine("web", e.Namespace+"/web"))
		e.run(0, "", "plan")
	})
})
