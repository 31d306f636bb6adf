package plugin_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = It("foresees and checks a Pool's folder and ConfigMap, and writes neither", func() {
	e := env{suite.NewEnv()}
	e.Sim.AddPrincipal("ann", false)
	e.Sim.AddRole("PoolUser")
	web := func() *harness.PoolBuilder {
		return e.Pool("web").Folder("/DC0/vm/shop/web").ConfigMap("web").Permissions(api.Permission{Principal: "ann", Role: "PoolUser"})
	}
	Expect(e.plan(1, web())).To(And(haveLine("folder", "/DC0/vm/shop/web"), haveLine("It publishes the ConfigMap web")))

	e.CreateObject(&core.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "taken"}})
	Expect(e.plan(2, web().ConfigMap("taken"))).To(haveLine("FailedConfigMap"))
	e.Sim.Deny(sim.DefaultUser, "Folder.Create")
	Expect(e.plan(2, web())).To(haveLine("PermissionDenied", "Folder.Create"))
	Expect(e.run(1, manifests(web()), "check", "-f", "-").Stdout).To(haveLine("/DC0/vm: lacks Folder.Create"))
	e.Sim.Allow(sim.DefaultUser, "Folder.Create")
	Expect(e.VC.Writes()).To(BeEmpty())

	e.apply(web())
	Expect(e.plan(0, web())).To(haveLine("No changes"))
	Expect(e.run(0, "", "check").Stdout).To(haveLine("/DC0/vm/shop/web: all held"))
	Expect(e.plan(1, web().Folder("/DC0/vm/store"))).To(And(
		haveLine(`folder: none -> "/DC0/vm/store"`), haveLine("folder.permissions['ann']")))
})
