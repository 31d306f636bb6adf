package vms_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("the record", func() {
	const webAgain = web + "'"
	var (
		s      *scene
		facts  vms.Facts
		status api.Record
	)
	pass := func() {
		var record *api.VMRecord
		record, facts.Roster = vms.Remember(&status, facts)
		asked := vms.Unlocated(record, facts)
		vms.Locate(record, facts, asked, s.read(asked))
		vms.Store(&status, record)
	}
	restart := func() { facts.Roster = vms.Roster{} }
	remove := func(pool, heir providers.ID) {
		for _, v := range s.vms {
			if v.Pool == pool {
				v.Pool = heir
			}
		}
		delete(s.pools, pool)
		facts.Pool = ""
	}
	createAgain := func() {
		s.pools[webAgain] = &providers.Pool{ID: webAgain, Kind: providers.KindPool, Parent: shop, Cluster: "c0"}
		facts.Pool = webAgain
	}
	fellTo := func(id, pool string) api.DisplacedVM {
		return api.DisplacedVM{ID: id, InstanceUUID: "uuid-" + id, FellTo: pool}
	}

	BeforeEach(func() {
		s, status = newScene(), api.Record{}
		facts = vms.Facts{
			Identity: vms.Identity{Owner: "here/team/web", VCenterUUID: "vc", Cluster: "c0"}, Tree: s, Pool: web,
			MayRecord: func(id providers.ID) bool { return s.MayRecord(s.me, id) }, Now: time.Unix(1000, 0), ForgetAfter: 30 * time.Second,
		}
		s.add("a", web)
		s.add("b", web)
		pass()
		Expect(status.VMRecord.Members).To(HaveExactElements("a", "b"))
	})

	DescribeTable("forgets a member that went up only on proof", func(after time.Duration, read providers.Members, want ...string) {
		s.vms["a"].Pool = root
		pass()
		facts.Now = facts.Now.Add(time.Hour)
		facts.Proof = vms.Proof{Members: read, At: facts.Roster.FirstLeft().Add(after)}
		pass()
		Expect(status.VMRecord.Members).To(Equal(want))
	},
		Entry("30 seconds later", 30*time.Second, providers.Members{DRS: true}, "b"),
		Entry("not sooner", 29*time.Second, providers.Members{DRS: true}, "a", "b"),
		Entry("not with DRS off, or the pool gone", time.Minute, providers.Members{}, "a", "b"),
		Entry("not if the read shows it", time.Minute, providers.Members{DRS: true, VMs: []providers.ID{"a"}}, "a", "b"),
	)

	It("forgets at once a member that was put where none falls, and is left out when empty", func() {
		s.vms["a"].Pool, s.vms["b"].Pool = db, cache
		pass()
		Expect(status).To(BeZero())
	})

	It("survives the pool being emptied first, and a restart", func() {
		s.vms["a"].Pool, s.vms["b"].Pool = root, root
		pass()
		restart()
		remove(web, root)
		createAgain()
		pass()
		Expect(status.VMRecord.Displaced).To(HaveExactElements(fellTo("a", root), fellTo("b", root)))
		Expect(status.DisplacedVMs).To(BeEquivalentTo(2))
	})

	It("waits for VMs that still name the pool that is gone", func() {
		remove(web, web)
		pass()
		Expect(status.VMRecord.Displaced).To(HaveExactElements(fellTo("a", ""), fellTo("b", "")))
		remove(web, root)
		pass()
		Expect(status.VMRecord.Displaced).To(HaveExactElements(fellTo("a", root), fellTo("b", root)))
	})

	It("takes in a VM that only the watch saw, once", func() {
		s.add("c", web)
		facts.Removed, _ = s.Pool(web)
		remove(web, shop)
		pass()
		Expect(status.DisplacedVMs).To(BeEquivalentTo(3))
		s.vms["c"].Pool = lab
		pass()
		pass()
		Expect(status.DisplacedVMs).To(BeEquivalentTo(2))
	})

	DescribeTable("takes in the VMs of a pool that came and went between two passes", func(own, lossWasSaved bool, displaced int) {
		remove(web, shop)
		if lossWasSaved {
			pass()
		}
		s.add("c", shop)
		facts.Removed, facts.RemovedWasOwn = providers.Pool{ID: "brief", VMs: []providers.ID{"c"}}, own
		pass()
		Expect(status.VMRecord.Displaced).To(HaveLen(displaced))
	},
		Entry("if it was the Pool's", true, false, 3),
		Entry("also after an earlier loss was saved", true, true, 3),
		Entry("and not if it was another's", false, false, 2),
	)

	It("takes in those VMs once, however often it is brought up to date in a pass", func() {
		remove(web, shop)
		createAgain()
		s.add("c", shop)
		facts.Removed, facts.RemovedWasOwn = providers.Pool{ID: "brief", VMs: []providers.ID{"c"}}, true
		pass()
		again, _ := vms.Remember(&status, facts.Since(facts.Roster))
		Expect(again.LostPoolID).To(BeEquivalentTo(web))
		Expect(again.Displaced).To(HaveExactElements(fellTo("a", string(shop)), fellTo("b", string(shop)), fellTo("c", string(shop))))
	})

	DescribeTable("after the loss", func(change func(), want ...api.DisplacedVM) {
		remove(web, shop)
		createAgain()
		delete(s.vms, "b")
		pass()
		change()
		pass()
		Expect(status.DisplacedVMs).To(BeEquivalentTo(len(want)))
		if len(want) > 0 {
			Expect(status.VMRecord.Displaced).To(Equal(want))
		}
	},
		Entry("keeps a VM where it fell", func() {}, fellTo("a", shop)),
		Entry("lets go of one that is back", func() { s.vms["a"].Pool = webAgain }),
		Entry("lets go of one that is gone", func() { delete(s.vms, "a") }),
		Entry("lets go of one that was rehoused, even above", func() { s.vms["a"].Pool = root }),
		Entry("keeps one that cannot be read", func() { s.vms["a"] = &vm{ID: "a", Unreadable: true} }, fellTo("a", shop)),
		Entry("follows one that fell further", func() { remove(shop, root) }, fellTo("a", root)),
		Entry("keeps the first UUID", func() { remove(shop, root); s.vms["a"].InstanceUUID = "other" }, fellTo("a", root)),
		Entry("is void for another owner", func() { facts.Owner = "there/team/web" }),
		Entry("is void on another vCenter", func() { facts.VCenterUUID = "other" }),
		Entry("is void for another account", func() { facts.Account = "other" }),
		Entry("is void in another cluster", func() { facts.Cluster = "c1" }),
	)

	It("counts a member as lost once it shows above, though its pool still lists it", func() {
		Expect(vms.Lost(status.VMRecord, s)).To(BeEmpty())
		s.pools[root].VMs = []providers.ID{"b"}
		Expect(vms.Lost(status.VMRecord, s)).To(HaveExactElements(providers.ID("b")))
	})

	It("displaces nothing when an observer turns to another pool", func() {
		facts.Pool = db
		pass()
		Expect(status).To(BeZero())
	})

	It("gives back a count from before there were ids", func() {
		status.DisplacedVMs = 5
		remove(web, root)
		pass()
		Expect(status.DisplacedVMs).To(BeEquivalentTo(2))
		clear(s.vms)
		pass()
		Expect(status).To(Equal(api.Record{DisplacedVMs: 5}))
	})

	DescribeTable("of a tenant that observes", func(pool providers.ID, mark string, recorded bool) {
		s.asTenant(root)
		delete(s.Holders, web)
		s.pools[pool].Owner = mark
		pass()
		Expect(status.VMRecord != nil).To(Equal(recorded))
	},
		Entry("holds the VMs of an unmanaged pool", providers.ID(web), "", true),
		Entry("holds nothing of another namespace's pool", providers.ID(web), "here/other/web", false),
		Entry("holds nothing below one", providers.ID(shop), "here/other/shop", false),
		Entry("holds nothing of another instance's", providers.ID(web), "there/team/web", false),
	)
})
