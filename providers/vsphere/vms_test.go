package vsphere_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func newVMFixture() providertest.VMFixture { return startVCenter(sim.Options{}) }

var (
	_ = providertest.DescribeVMs(vsphere.Open, newVMFixture)
	_ = providertest.DescribeEvents(vsphere.Open, newVMFixture)
)

var _ = It("The watch shows a VM again once vCenter gives the property that it could not", func(ctx context.Context) {
	v := startVCenter(sim.Options{})
	id := v.AddVM(v.root(), "a")
	source, _ := providers.As[providers.VMs](v.open(ctx, providers.Options{}))
	watch := source.WatchVMs(func(_, _ *providers.VM) {})
	watched := func() providers.VM { vm, _ := watch.VM(id); return vm }
	Eventually(watched, providertest.Patience).Should(HaveField("Name", "a"))

	v.sim.SetUnreadable(v.ref(id), "name", &types.SystemError{})
	Eventually(watched, providertest.Patience).Should(Equal(providers.VM{ID: id, Unreadable: true}))
	v.sim.SetUnreadable(v.ref(id), "name", nil)
	Eventually(watched, providertest.Patience).Should(And(HaveField("Name", "a"), HaveField("Unreadable", false)))
})

func (v *vCenter) AddVMLike(vm providers.VM) (providers.ID, string) {
	kinds := map[providers.Special]sim.VMKind{
		providers.SpecialTemplate: sim.TemplateVM, providers.SpecialFaultTolerant: sim.FaultTolerantVM,
		providers.SpecialManaged: sim.ManagedVM, providers.SpecialDisconnected: sim.DisconnectedVM,
	}
	return v.id(must(v.sim.AddVMWith(v.ref(vm.Pool), sim.VMSpec{
		Name: vm.Name, Folder: vm.Folder, Stopped: !vm.Running, MemoryMB: vm.MemoryMB, Kind: kinds[vm.Special],
		CPUReservationMHz: vm.CPUReservationMHz, MemoryReservationMB: vm.MemoryReservationMB, OverheadMB: vm.OverheadMB,
	}))), "/DC0/vm/" + vm.Folder
}

func (v *vCenter) Pause(vm providers.ID) {
	Expect(v.sim.SetAttribute(v.ref(vm), providers.PausedAttribute, "yes")).To(Succeed())
}

func (v *vCenter) Hide(vm providers.ID)        { v.sim.Deny(account, "System.Read", v.ref(vm)) }
func (v *vCenter) SwitchDRSOff(cluster string) { v.sim.SetDRS(v.sim.MustFind(cluster), false) }

func (v *vCenter) Watches() int {
	stats := v.sim.Stats(account)
	return stats.Views + stats.Collectors
}
