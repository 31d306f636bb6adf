package capacity_test

import (
	"context"
	"net"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = It("agrees with a real vCenter's own staticCpuEntitlement", func(ctx context.Context) {
	dir := filepath.Join("..", "..", "..", "shared", "recordings", "vcenter-8.0.1")
	if _, err := os.Stat(dir); err != nil {
		Skip("the recordings of real servers are not part of the repository: " + err.Error())
	}
	server := must(sim.Start(sim.Options{From: dir}))
	DeferCleanup(server.Close)
	session := must(vsphere.Open(ctx,
		providers.Credentials{Server: server.URL().Host, User: sim.DefaultUser, Password: sim.DefaultPassword, Insecure: true},
		providers.Options{Dial: new(net.Dialer).DialContext}))
	DeferCleanup(func(ctx context.Context) error { return session.Close(ctx) })

	inventory, reader := session.Inventory(), session.(providers.Capacities)
	cluster := inventory.Clusters()[0]
	var vms []providers.ID
	for pool := range capacity.Build(inventory, cluster, capacity.Facts{}).RootPool.All() {
		held, _ := inventory.Pool(pool.ID)
		vms = append(vms, held.VMs...)
	}
	built := capacity.Build(inventory, cluster, capacity.Facts{
		Capacities: must(reader.Capacity(ctx, []providers.ID{cluster.ID})), VMs: must(reader.VMSizes(ctx, vms)),
	})
	Expect(built.RootPool.RunningVMs).To(Equal(7))
	Expect(built.Reserved(cpu)).To(BeEquivalentTo(59_774))
	for pool := range built.RootPool.All() {
		recorded, _ := server.Pool(sim.PoolRef(string(pool.ID)))
		want := recorded.Summary.GetResourcePoolSummary().QuickStats.StaticCpuEntitlement
		Expect(pool.Entitlement(cpu)).To(And(BeNumerically(">", 0), BeEquivalentTo(want)), pool.Path)
	}
})
