package vsphere_test

import (
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = providertest.DescribeFolders(vsphere.Open, func() providertest.FolderFixture { return startVCenter(sim.Options{}) })

func (v *vCenter) VMFolder() string   { return "/DC0/vm" }
func (v *vCenter) HostFolder() string { return "/DC0/host" }

func (v *vCenter) FolderAt(path string) providers.ID {
	ref, _ := v.sim.Find(path)
	return v.id(ref)
}

func (v *vCenter) AddFolder(path string) providers.ID { return v.id(v.sim.AddVMFolder(path)) }

func (v *vCenter) RenameFolder(id providers.ID, name string) {
	Expect(v.sim.Rename(v.ref(id), name)).To(Succeed())
}

func (v *vCenter) DestroyFolder(id providers.ID) {
	Expect(v.sim.DestroyFolder(v.ref(id))).To(Succeed())
}
