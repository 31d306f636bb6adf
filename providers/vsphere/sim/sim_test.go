package sim_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"go.uber.org/goleak"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func (l *lab) computePaths() (paths []string) {
	GinkgoHelper()
	for _, c := range must(find.NewFinder(l.client.Client).ComputeResourceList(ctx, "/DC0/host/...")) {
		paths = append(paths, c.InventoryPath)
	}
	return paths
}

var _ = Describe("the simulator", func() {
	It("has three clusters of the stated capacity, and a standalone host", func() {
		l := start(sim.Options{})
		Expect(l.computePaths()).To(ConsistOf(standalone, cluster0, cluster1, "/DC0/host/DC0_C2"))
		for _, path := range l.computePaths() {
			var compute mo.ComputeResource
			Expect(l.client.RetrieveOne(ctx, l.MustFind(path), nil, &compute)).To(Succeed())
			Expect(compute.Summary.GetComputeResourceSummary()).To(And(
				HaveField("EffectiveCpu", int32(sim.ClusterCPUMHz)), HaveField("EffectiveMemory", int64(sim.ClusterMemoryMB))))
			Expect(l.read(compute.ResourcePool)).To(And(
				HaveField("Runtime.Cpu.UnreservedForPool", int64(sim.ClusterCPUMHz)), HaveField("Vm", HaveLen(2))))
		}
	})

	It("is shaped by its options", func() {
		l := start(sim.Options{Clusters: 1, NoStandaloneHost: true, HostFolder: "a/b", CPUMHz: 1000, InstanceUUID: "mine"})
		Expect(l.computePaths()).To(ConsistOf("/DC0/host/a/b/DC0_C0"))
		Expect(l.client.ServiceContent.About).To(And(HaveField("InstanceUuid", "mine"), HaveField("ApiVersion", HavePrefix("8."))))
		Expect(tryCreate(l.rootOf("/DC0/host/a/b/DC0_C0"), "a", cpu(1001))).To(failWith(&types.InsufficientCpuResourcesFault{}))
	})

	It("can be an ESXi host, known by its hardware", func() {
		l := start(sim.Options{ESXi: true})
		Expect(l.client.ServiceContent).To(And(HaveField("About.InstanceUuid", ""), HaveField("CustomFieldsManager", BeNil())))
		var host mo.HostSystem
		Expect(l.client.RetrieveOne(ctx, must(find.NewFinder(l.client.Client).HostSystem(ctx, "*")).Reference(),
			[]string{"hardware.systemInfo.uuid"}, &host)).To(Succeed())
		Expect(host.Hardware.SystemInfo.Uuid).To(Equal(l.InstanceUUID()))
		Expect(finish(create(l.rootOf("/ha-datacenter/host/localhost.localdomain"), "a", cpu(sim.ClusterCPUMHz)).Destroy(ctx))).
			To(Succeed())
	})

	It("gains, renames and loses clusters in sight of a watch", func() {
		l := start(sim.Options{Clusters: 1, NoStandaloneHost: true})
		w := l.watch(l.MustFind("/"), "owner")
		w.poll()
		added := l.AddCluster("edge/new", 2000, 0)
		Expect(l.Rename(added, "renamed")).To(Succeed())
		root := l.rootOf("/DC0/host/edge/renamed")
		Expect(w.poll()).To(ConsistOf("enter " + id(root) + " owner"))
		Expect(l.AddVM(create(root, "a", cpu(2000)).Reference(), "vm")).Error().To(Succeed())

		byClient := must(object.NewFolder(l.client.Client, l.MustFind("/DC0/host")).CreateCluster(ctx, "empty",
			types.ClusterConfigSpecEx{}))
		Expect(w.poll()).To(ContainElement("enter " + id(must(byClient.ResourcePool(ctx))) + " owner"))
		Expect(l.RemoveCluster(added)).To(Succeed())
		Expect(w.poll()).To(ConsistOf("leave "+id(root), HavePrefix("leave")))
	})

	It("reports host load and datastores", func() {
		l := start(sim.Options{})
		cluster := l.MustFind(cluster0)
		l.SetLoad(cluster, 1000, 2000)
		ds := l.AddDatastore("fast", 100, 40, cluster)

		var compute mo.ComputeResource
		var hosts []mo.HostSystem
		var store mo.Datastore
		Expect(l.client.RetrieveOne(ctx, cluster, []string{"host", "datastore"}, &compute)).To(Succeed())
		Expect(l.client.Retrieve(ctx, compute.Host, []string{"summary.quickStats"}, &hosts)).To(Succeed())
		Expect(l.client.RetrieveOne(ctx, ds, []string{"summary"}, &store)).To(Succeed())
		var used int32
		for _, host := range hosts {
			used += host.Summary.QuickStats.OverallCpuUsage
		}
		Expect(used).To(BeEquivalentTo(1000))
		Expect(compute.Datastore).To(ContainElement(ds))
		Expect(store.Summary.FreeSpace).To(BeEquivalentTo(40))
	})

	It("says that it has a storage policy service", func() {
		l := start(sim.Options{})
		Expect(pbm.NewClient(ctx, l.client.Client)).To(HaveField("ServiceContent.AboutInfo.Name", "PBM"))
		Expect(l.Stats(sim.DefaultUser).Requests).To(HaveKeyWithValue("PbmRetrieveServiceContent", 1))
		Expect(l.Writes()).To(BeEmpty())
	})

	It("serves a certificate that verifies, and matches its thumbprint", func() {
		l := start(sim.Options{})
		roots := x509.NewCertPool()
		Expect(roots.AppendCertsFromPEM(l.CertificatePEM())).To(BeTrue())
		conn := must(tls.Dial("tcp", l.URL().Host, &tls.Config{RootCAs: roots}))
		defer conn.Close()
		Expect(soap.ThumbprintSHA256(conn.ConnectionState().PeerCertificates[0])).To(Equal(l.Thumbprint()))
	})

	It("counts requests and logs writes by account, but not its own helpers", func() {
		l := start(sim.Options{})
		l.AddAccount("ann", "pw")
		ann := l.as("ann", "pw")
		l.ResetStats()
		a := create(ann.root, "a")
		ann.read(a, "name")
		create(l.root, "b")
		must(l.CreatePool(a.Reference(), "c", *spec()))
		Expect(l.Stats("ann").Requests).To(Equal(map[string]int{"CreateResourcePool": 1, "RetrievePropertiesEx": 1}))
		Expect(l.Stats().Total()).To(Equal(3))
		Expect(l.Writes("ann")).To(ConsistOf(And(HaveField("Method", "CreateResourcePool"), HaveField("Target", l.root.Reference()))))
	})

	It("runs beside others with its own identity, and leaves no goroutine", func() {
		before := goleak.IgnoreCurrent()
		identities := make(chan string, 8)
		var wg sync.WaitGroup
		for i := range 4 {
			wg.Go(func() {
				defer GinkgoRecover()
				v := must(sim.Start(sim.Options{ESXi: i%2 == 0}))
				defer v.Close()
				identities <- v.InstanceUUID()
				identities <- v.Thumbprint()
				l := (&lab{VCenter: v}).as(sim.DefaultUser, sim.DefaultPassword)
				root := must(find.NewFinder(l.client.Client).ResourcePoolList(ctx, "/*/host/*/Resources"))[0]
				create(root, "a")
				Expect(v.Pools()).To(HaveLen(1))
				v.Inject(sim.Fault{LandLate: true})
				Expect(tryCreate(root, "never")).NotTo(Succeed())
			})
		}
		wg.Wait()
		distinct := map[string]bool{}
		for len(identities) > 0 {
			distinct[<-identities] = true
		}
		Expect(distinct).To(HaveLen(8))
		Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
	})
})

// BenchmarkChange shows that telling a watch of one change does not cost more with more pools.
func BenchmarkChange(b *testing.B) {
	RegisterTestingT(b)
	for _, pools := range []int{100, 10_000} {
		b.Run(fmt.Sprint(pools, " pools"), func(b *testing.B) {
			v := must(sim.Start(sim.Options{}))
			defer v.Close()
			var last sim.Ref
			for i := range pools {
				last = must(v.CreatePool(v.MustFind(cluster0), fmt.Sprint(i), *spec()))
			}
			w := (&lab{VCenter: v}).as(sim.DefaultUser, sim.DefaultPassword).watch(v.MustFind("/"), "name", "parent", "config")
			for w.poll(); w.truncated; {
				w.poll()
			}
			for b.Loop() {
				Expect(v.UpdatePool(last, "", spec())).To(Succeed())
				Expect(w.poll()).To(HaveLen(1))
			}
		})
	}
}
