package sim_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// dumpFolder is a dump that a test may damage.
type dumpFolder string

func saved(l *lab) dumpFolder {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(l.Save(dir)).To(Succeed())
	return dumpFolder(dir)
}

func (d dumpFolder) fileOf(ref sim.Ref) string {
	GinkgoHelper()
	files := must(filepath.Glob(filepath.Join(string(d), "*-"+ref.Encode()+".xml")))
	Expect(files).To(HaveLen(1))
	return files[0]
}

func (d dumpFolder) remove(ref sim.Ref) {
	GinkgoHelper()
	Expect(os.Remove(d.fileOf(ref))).To(Succeed())
}

// replace edits the first match of a pattern in an object's file.
func (d dumpFolder) replace(ref sim.Ref, pattern, with string) {
	GinkgoHelper()
	text := string(must(os.ReadFile(d.fileOf(ref))))
	at := regexp.MustCompile("(?s)" + pattern).FindStringIndex(text)
	Expect(at).NotTo(BeNil(), "%s is not in:\n%s", pattern, text)
	Expect(os.WriteFile(d.fileOf(ref), []byte(text[:at[0]]+with+text[at[1]:]), 0o600)).To(Succeed())
}

func (d dumpFolder) start() *lab {
	GinkgoHelper()
	return start(sim.Options{From: string(d)})
}

func (d dumpFolder) refusal() error {
	v, err := sim.Start(sim.Options{From: string(d)})
	if err == nil {
		v.Close()
	}
	return err
}

// recording skips the spec where the dumps of real servers, which are not ours to publish, are absent.
func recording(name string) dumpFolder {
	dir := filepath.Join("..", "..", "..", "..", "shared", "recordings", name)
	if _, err := os.Stat(dir); err != nil {
		Skip("the recordings of real servers are not part of the repository: " + err.Error())
	}
	return dumpFolder(dir)
}

var _ = Describe("a dump", func() {
	var (
		original *lab
		web, vm  sim.Ref
		dump     dumpFolder
	)
	BeforeEach(func() {
		original = start(sim.Options{Clusters: 1, NoStandaloneHost: true})
		web = create(original.root, "web/shop", cpu(2000), fixed).Reference()
		vm = must(original.AddVM(web, "web-1"))
		dump = saved(original)
	})

	It("gives back the server, its pools, vApps, VMs, attributes, roles and permissions", func() {
		create(original.pool(web), "canary", cpu(1500))
		vApp := must(original.AddVApp(original.root.Reference(), "appliance"))
		member := must(original.AddVM(vApp, "member"))
		Expect(original.SetAttribute(web, "team", "shop")).To(Succeed())
		original.AddPrincipal(`CORP\devs`, true)
		grant := types.Permission{Principal: `CORP\devs`, Group: true, RoleId: original.AddRole("Dev", "Resource.EditPool")}
		Expect(object.NewAuthorizationManager(original.client.Client).SetEntityPermissions(ctx, web, []types.Permission{grant})).
			To(Succeed())

		l := saved(original).start()
		Expect(l.Gaps()).To(BeEmpty())
		Expect(l.client.ServiceContent.About).To(Equal(original.client.ServiceContent.About))
		Expect(l.Pools()).To(Equal(original.Pools()))
		properties := []string{"name", "parent", "owner", "config", "resourcePool", "vm", "runtime", "summary", "customValue"}
		Expect(l.read(web, properties...)).To(BeComparableTo(original.read(web, properties...)))
		Expect(l.MustFind(cluster0 + "/Resources/appliance/member")).To(Equal(member))
		Expect(l.Attribute(web, "team")).To(Equal("shop"))
		Expect(l.Permissions(web)).To(Equal(original.Permissions(web)))

		By("admitting by the recorded reservations, and giving new things new ids")
		Expect(tryCreate(l.pool(web), "big", cpu(501))).To(failWith(&types.InsufficientCpuResourcesFault{Unreserved: 500, Requested: 501}))
		Expect(original.Pools()).NotTo(ContainElement(create(l.pool(web), "small", cpu(500)).Reference()))
		Expect(l.AddRole("Other")).NotTo(Equal(grant.RoleId))
	})

	It("gives back an ESXi host", func() {
		host := start(sim.Options{ESXi: true})
		l := saved(host).start()
		Expect(l.client.IsVC()).To(BeFalse())
		Expect(l.InstanceUUID()).To(Equal(host.InstanceUUID()))
		create(l.rootOf("/ha-datacenter/host/localhost.localdomain"), "web")
	})

	It("serves vCenter's figures, and moves them by what changes", func() {
		root := original.root.Reference()
		dump.replace(root, `<cpu>\s*<reservationUsed>2000<`, "<cpu><reservationUsed>18000<") // as with a reserve for HA
		dump.replace(root, `<unreservedForPool>46000<`, "<unreservedForPool>29990<")
		l := dump.start()
		figures := func() []int64 {
			usage := l.read(root, "runtime").Runtime.Cpu
			return []int64{usage.ReservationUsed, usage.UnreservedForPool}
		}
		Expect(figures()).To(Equal([]int64{18000, 29990}))
		create(l.root, "more", cpu(1000))
		Expect(figures()).To(Equal([]int64{19000, 28990}))
		Expect(tryCreate(l.root, "big", cpu(40000))).To(failWith(&types.InsufficientCpuResourcesFault{}))
	})

	It("serves nothing that may be a secret", func() {
		Expect(finish(object.NewVirtualMachine(original.client.Client, vm).Reconfigure(ctx, types.VirtualMachineConfigSpec{
			Annotation: "hunter2", ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "guestinfo.password", Value: "hunter2"}},
		}))).To(Succeed())
		dump = saved(original)
		Expect(string(must(os.ReadFile(dump.fileOf(vm))))).To(ContainSubstring("hunter2"))
		Expect(string(must(os.ReadFile(saved(dump.start()).fileOf(vm))))).
			To(And(ContainSubstring("web-1"), Not(ContainSubstring("hunter2"))))
	})

	It("lets a recorded VM be powered off, moved and destroyed, and refuses the rest", func() {
		l := dump.start()
		machine := object.NewVirtualMachine(l.client.Client, vm)
		Expect(finish(machine.PowerOff(ctx))).To(Succeed())
		Expect(machine.PowerState(ctx)).To(Equal(types.VirtualMachinePowerStatePoweredOff))
		Expect(finish(machine.Relocate(ctx, types.VirtualMachineRelocateSpec{Pool: new(l.root.Reference())}, ""))).To(Succeed())
		Expect(l.read(l.root, "vm").Vm).To(ContainElement(vm))
		Expect(machine.MarkAsTemplate(ctx)).To(failWith(&types.NotSupported{}))
		Expect(finish(machine.Destroy(ctx))).To(Succeed())
		Expect(l.read(l.root, "vm").Vm).NotTo(ContainElement(vm))
	})

	It("keeps a pool occupied whose VM has no file", func() {
		dump.remove(vm)
		l := dump.start()
		Expect(l.Gaps()).To(ConsistOf(ContainSubstring(vm.Value + ", which the dump lacks")))
		Expect(l.read(web, "vm").Vm).To(ConsistOf(vm))
		Expect(finish(l.pool(web).Destroy(ctx))).To(Succeed())
		Expect(l.read(l.root, "vm").Vm).To(ContainElement(vm))
	})

	It("serves as unreadable what the server or the dump did not give", func() {
		original.SetUnreadable(web, "customValue", &types.SystemError{Reason: "as recorded"})
		dump = saved(original)
		dump.replace(web, `<name>config</name>`, "<name>somethingNew</name>")
		l := dump.start()
		Expect(l.Gaps()).To(ConsistOf(MatchRegexp(web.Value + ".* lacks its settings")))
		Expect(l.read(web, "vm").Vm).To(ConsistOf(vm))
		Expect(l.client.RetrieveOne(ctx, web, []string{"config"}, &mo.ResourcePool{})).To(failWith(&types.SystemError{}))
		Expect(l.client.RetrieveOne(ctx, web, []string{"customValue"}, &mo.ResourcePool{})).
			To(failWith(&types.SystemError{Reason: "as recorded"}))
	})

	It("admits no reservation in a cluster without hosts", func() {
		Expect(original.Destroy(web)).To(Succeed())
		dump = saved(original)
		for _, host := range original.Hosts(original.MustFind(cluster0)) {
			dump.remove(host)
		}
		dump.replace(original.root.Reference(), `<reservation>48000<.*?</limit>`,
			"<reservation>0</reservation><expandableReservation>true</expandableReservation><limit>-1</limit>")
		l := dump.start()
		create(l.root, "empty")
		Expect(tryCreate(l.root, "some", cpu(1))).To(failWith(&types.InsufficientCpuResourcesFault{}))
	})

	It("leaves out, and names, what has no place", func() {
		child := create(original.pool(web), "child").Reference()
		dump = saved(original)
		dump.remove(web)
		for _, path := range []string{cluster0 + "/DC0_C0_H0", "/DC0/vm", "/DC0/datastore/LocalDS_0"} {
			dump.remove(original.MustFind(path))
		}
		l := dump.start()
		Expect(l.Gaps()).To(ContainElements(
			MatchRegexp(web.Value+", which is left out"), MatchRegexp(child.Value+".* lacks what lies above it"),
			MatchRegexp(vm.Value+".* lacks its folder")))
		Expect(l.Pools()).To(BeEmpty())
		Expect(l.MustFind("/DC0/vm/web-1")).To(Equal(vm))
		var cluster mo.ClusterComputeResource
		Expect(l.client.RetrieveOne(ctx, l.MustFind(cluster0), nil, &cluster)).To(Succeed())
		Expect(cluster.Host).To(HaveLen(2))
	})

	It("passes over a byte order mark, hidden files, other files and subfolders", func() {
		dump.replace(web, "^", "\ufeff")
		for _, name := range []string{"._0001-Folder.xml", "notes.txt"} {
			Expect(os.WriteFile(filepath.Join(string(dump), name), []byte{0, 5}, 0o600)).To(Succeed())
		}
		Expect(os.Mkdir(filepath.Join(string(dump), "HostSystem-host-1"), 0o700)).To(Succeed())
		Expect(dump.start().Pools()).To(Equal(original.Pools()))
	})

	It("passes over the types and properties of a newer vCenter", func() {
		const novel = `<val xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="Novelty"><x>1</x></val>`
		dump.replace(sim.Ref{Type: "ServiceInstance", Value: "ServiceInstance"}, `<version>.*?</version>`, "<version>9.0.0</version>")
		dump.replace(web, `</obj>`, "</obj><propSet><name>novelty</name>"+novel+"</propSet>")
		dump.replace(web, `</cpuAllocation>`, "<novelty>1</novelty></cpuAllocation>")
		dump.replace(original.MustFind(cluster0), `<name>summary</name>.*?</val>`, "<name>summary</name>"+novel)
		Expect(os.WriteFile(filepath.Join(string(dump), "9999-Novelty-n-1.xml"),
			[]byte(`<ObjectContent><obj type="Novelty">n-1</obj></ObjectContent>`), 0o600)).To(Succeed())
		l := dump.start()
		Expect(l.client.ServiceContent.About.Version).To(Equal("9.0.0"))
		Expect(l.read(web, "config")).To(BeComparableTo(original.read(web, "config")))
	})

	It("is refused with the name of what is wrong", func() {
		for pattern, with := range map[string]string{
			`</propSet>.*`: "", `.*`: "", `<obj .*?</obj>`: "", `<limit>-1<`: "<limit>none<", `"ResourceConfigSpec"`: `"Permission"`,
		} {
			broken := saved(original)
			broken.replace(web, pattern, with)
			Expect(broken.refusal()).To(MatchError(HavePrefix(broken.fileOf(web)+": ")), pattern)
		}
		empty := dumpFolder(GinkgoT().TempDir())
		Expect(empty.refusal()).To(MatchError(HavePrefix(string(empty) + " is not a whole dump")))
		Expect((empty + "/absent").refusal()).To(MatchError(ContainSubstring("/absent: no such file")))

		stale := strings.TrimSuffix(dump.fileOf(web), ".xml") + "-old.xml"
		Expect(os.Link(dump.fileOf(web), stale)).To(Succeed())
		Expect(dump.refusal()).To(MatchError(ContainSubstring("two dumps are mixed")))
	})
})

var _ = Describe("the recording of vCenter 8.0.1", func() {
	It("is served as it was recorded", func() {
		l := recording("vcenter-8.0.1").start()
		Expect(l.Gaps()).To(BeEmpty())
		Expect(l.client.ServiceContent.About.Version).To(Equal("8.0.1"))
		pool := l.read(l.MustFind("/SDDC-Datacenter/host/Cluster-1/Resources/Mgmt-ResourcePool"))
		Expect(pool.Self.Value).To(Equal("resgroup-42"))
		Expect(pool.Vm).To(HaveLen(6))
		Expect(pool.Config.ChangeVersion).To(BeEmpty())
		Expect(pool.Runtime.Memory.UnreservedForPool).To(BeEquivalentTo(356369039360))
		Expect(pool.Summary.GetResourcePoolSummary().QuickStats.HostMemoryUsage).To(BeEquivalentTo(119044))
		Expect(pool.Permission).To(ConsistOf(HaveField("Principal", `VMC.LOCAL\CloudAdminGroup`)))
		Expect(pool.EffectiveRole).To(ConsistOf(int32(-1)), "the recording has the role of whoever made it")
		var cluster mo.ClusterComputeResource
		Expect(l.client.RetrieveOne(ctx, pool.Owner, []string{"summary"}, &cluster)).To(Succeed())
		Expect(cluster.Summary).To(HaveField("UsageSummary.CpuReservationMhz", int32(59774)))
	})
})
