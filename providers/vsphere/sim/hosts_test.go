package sim_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func (l *lab) clusterSummary(cluster sim.Ref) *types.ClusterComputeResourceSummary {
	GinkgoHelper()
	var c mo.ClusterComputeResource
	Expect(l.client.RetrieveOne(ctx, cluster, []string{"summary"}, &c)).To(Succeed())
	return c.Summary.(*types.ClusterComputeResourceSummary)
}

var _ = Describe("a cluster's capacity", func() {
	var l *lab
	var cluster sim.Ref
	BeforeEach(func() {
		l = start(sim.Options{Clusters: 1, NoStandaloneHost: true})
		cluster = l.MustFind(cluster0)
	})
	reconfigure := func(spec types.ClusterConfigSpecEx) {
		GinkgoHelper()
		Expect(finish(object.NewClusterComputeResource(l.client.Client, cluster).Reconfigure(ctx, &spec, true))).To(Succeed())
	}

	It("is less than its hardware, and leaves out hosts in maintenance or out of touch", func() {
		Expect(l.clusterSummary(cluster)).To(And(HaveField("TotalCpu", int32(54_000)), HaveField("EffectiveCpu", int32(48_000))))
		hosts := l.Hosts(cluster)
		first := object.NewHostSystem(l.client.Client, hosts[0])
		Expect(finish(first.EnterMaintenanceMode(ctx, 0, false, nil))).To(Succeed())
		l.SetConnected(hosts[1], false)
		Expect(l.clusterSummary(cluster)).To(And(HaveField("EffectiveCpu", int32(16_000)), HaveField("NumEffectiveHosts", int32(1))))
		Expect(tryCreate(l.root, "a", cpu(16_001))).To(failWith(&types.InsufficientCpuResourcesFault{}))

		var host mo.HostSystem
		Expect(l.client.RetrieveOne(ctx, hosts[0], []string{"runtime", "vm"}, &host)).To(Succeed())
		Expect(host.Runtime.ConnectionState).To(Equal(types.HostSystemConnectionStateConnected))
		Expect(host.Vm).To(BeEmpty())

		Expect(finish(first.ExitMaintenanceMode(ctx, 0))).To(Succeed())
		l.AddHost(cluster, 8000, 1024)
		Expect(l.clusterSummary(cluster).EffectiveCpu).To(BeEquivalentTo(40_000))
	})

	It("has HA's percentage reserved in its root, only while HA and admission control are both on", func() {
		reserved := func() int64 { return l.read(l.root, "runtime").Runtime.Cpu.ReservationUsed }
		reconfigure(types.ClusterConfigSpecEx{DasConfig: new(sim.FailoverPercent(25))})
		Expect(reserved()).To(BeEquivalentTo(12_000))
		Expect(tryCreate(l.root, "a", cpu(36_001))).To(failWith(&types.InsufficientCpuResourcesFault{}))

		automatic := &types.ClusterFailoverResourcesAdmissionControlPolicy{FailoverLevel: 1, AutoComputePercentages: new(true)}
		l.SetHA(cluster, types.ClusterDasConfigInfo{AdmissionControlPolicy: automatic})
		Expect(reserved()).To(BeEquivalentTo(48_000 * 33 / 100))
		l.SetHA(cluster, types.ClusterDasConfigInfo{Enabled: new(false)})
		Expect(reserved()).To(BeZero())
	})

	It("keeps the switch for scalable shares", func() {
		const on = "scaleCpuAndMemoryShares"
		reconfigure(types.ClusterConfigSpecEx{DrsConfig: &types.ClusterDrsConfigInfo{ScaleDescendantsShares: on}})
		config := must(object.NewClusterComputeResource(l.client.Client, cluster).Configuration(ctx))
		Expect(config.DrsConfig.ScaleDescendantsShares).To(Equal(on))
		Expect(l.read(create(l.root, "a"), "runtime").Runtime.SharesScalable).To(Equal(on))
	})
})
