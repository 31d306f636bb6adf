package vsphere_test

import (
	. "github.com/onsi/gomega"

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
