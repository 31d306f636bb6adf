package vms_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

type (
	vm   = providers.VM
	edit = func(*scene, *vm)
)

const (
	moves   = ""
	noStray = "no stray"
)

func in(pool providers.ID) edit { return func(_ *scene, v *vm) { v.Pool = pool } }

func held(pool providers.ID, holder vms.Holder) edit {
	return func(s *scene, _ *vm) { s.Holders[pool] = holder }
}

func tenant(granted providers.ID, folders ...string) edit {
	return func(s *scene, _ *vm) { s.asTenant(granted, folders...) }
}

func rival(pool providers.ID, edits ...func(*vms.Claimant)) edit {
	return func(s *scene, _ *vm) {
		c := claimant("other", pool)
		for _, edit := range edits {
			edit(&c)
		}
		s.Rivals = append(s.Rivals, c)
	}
}

func lostBy(pool providers.ID) edit {
	return func(s *scene, v *vm) { s.Losers[v.ID] = append(s.Losers[v.ID], claimant("other", pool)) }
}

func limit(pool providers.ID, mb int64) edit {
	return func(s *scene, _ *vm) { s.pools[pool].Settings.Memory.Limit = mb }
}

func beside(pool providers.ID) edit { return func(s *scene, _ *vm) { s.add("z", pool).Name = "other" } }

var (
	ours   = vms.Holder{Namespace: "team", Name: "shop"}
	theirs = vms.Holder{Namespace: "other", Name: "shop"}
)

func expectObstacle(got, want string) {
	GinkgoHelper()
	if want == moves {
		Expect(got).To(BeEmpty())
	}
	Expect(got).To(ContainSubstring(want))
}

var _ = DescribeTable("a VM that matches, in the root unless said", func(want string, edits ...edit) {
	s := newScene()
	v := s.add("a", root)
	for _, edit := range edits {
		edit(s, v)
	}
	got := noStray
	if strays := s.strays(); len(strays) > 0 {
		got = strays[0].Obstacle
	}
	expectObstacle(got, want)
},
	Entry("moves", moves),
	Entry("is in place in the pool", noStray, in(web)),
	Entry("is in place below it", noStray, in(cache)),
	Entry("does not match in another cluster", noStray, in(faraway)),
	Entry("stays in a sibling, even of the same namespace", "not above", in(db), held(db, ours)),
	Entry("stays in another branch", "not above", in(lab)),
	Entry("moves from a parent of the same namespace", moves, in(shop), held(shop, ours)),
	Entry("stays in a parent of nobody's", "not the root", in(shop)),
	Entry("stays in a parent of another namespace", "not the root", in(shop), held(shop, theirs)),
	Entry("stays in a parent that is only observed", "not the root", in(shop), held(shop, vms.Holder{Namespace: "team", Observes: true})),
	Entry("stays in a paused parent", "paused", in(shop), held(shop, vms.Holder{Namespace: "team", Paused: true})),
	Entry("stays if it is paused", "poolwright.paused", func(_ *scene, v *vm) { v.Paused = true }),
	Entry("stays if it is special", "fault-tolerant", func(_ *scene, v *vm) { v.Special = providers.SpecialFaultTolerant }),
	Entry("stays in a Supervisor's pool", "Supervisor", in(lab), func(s *scene, _ *vm) { s.pools[lab].Kind = providers.KindNamespace }),
	Entry("stays if another Pool has lost it", "the Pool other/lab has lost it", lostBy(lab)),
	Entry("stays even if that Pool is above", "has lost it", lostBy(shop)),
	Entry("stays if this pool has taken the name of that Pool's", "has lost it", lostBy(web)),
	Entry("moves if that Pool only observed this pool", moves, lostBy(web), func(s *scene, v *vm) { s.Losers[v.ID][0].Observes = true }),

	Entry("stays if a sibling matches too", "the Pool other/db matches it too", rival(db)),
	Entry("stays while that sibling is being created again", "matches it too", rival(db, func(c *vms.Claimant) { c.Pool = "" })),
	Entry("moves if a Pool above matches too", moves, rival(shop)),
	Entry("is left to a Pool below", "below this one", rival(cache)),
	Entry("moves if the Pool below only reports", moves, rival(cache, func(c *vms.Claimant) { c.Assigns = false })),
	Entry("moves if the rival is a tenant that cannot see it", moves, rival(lab, func(c *vms.Claimant) { c.Unconfined = false })),
	Entry("stays if its folder is unknown, and may be the rival's", "matches it too", func(_ *scene, v *vm) { v.Folder = "" },
		rival(db, func(c *vms.Claimant) { c.Selectors = []api.VMSelector{{Folder: "/DC0/vm/db"}} })),

	Entry("moves up to a memory limit", moves, limit(web, 2048), beside(cache)),
	Entry("stays past a memory limit", "memoryLimit of this pool, 2047 MB", limit(web, 2047), beside(cache)),
	Entry("stays past a limit above", "memoryLimit of a pool above", limit(shop, 2047), beside(db)),
	Entry("moves if it counts toward that limit already", moves, limit(shop, 1), in(shop), held(shop, ours)),
	Entry("moves past a limit if it is stopped", moves, limit(web, 1), func(_ *scene, v *vm) { v.Running = false }),

	Entry("is hidden from a tenant", noStray, tenant(shop)),
	Entry("is hidden from a tenant that is granted the whole cluster", noStray, tenant(root)),
	Entry("is hidden from a tenant outside its folder", noStray, tenant(shop, "/DC0/vm/sho")),
	Entry("moves for a tenant below its folder", moves, tenant(shop, "DC0/vm/shop/")),
	Entry("moves for a tenant from the granted pool", moves, tenant(shop), in(shop), held(shop, theirs)),
	Entry("is hidden from a tenant in a neighbour's pool", noStray, tenant(shop, "/DC0/vm/shop"), in(db), held(db, theirs)),
	Entry("is hidden from a tenant in an unmanaged pool", noStray, tenant(root, "/DC0/vm/shop"), in(shop)),
	Entry("moves for a tenant from its own pool within the grant", moves, tenant(root), in(shop), held(shop, ours)),
	Entry("is hidden from a tenant in a pool outside the grant, whatever its Pools say", noStray, tenant(shop), in(lab), held(lab, ours)),
	Entry("is not taken by a tenant from above its grant, whatever its Pools say", noStray, tenant(web), in(shop), held(shop, ours),
		func(s *scene, _ *vm) { s.me.Pool, s.me.Path = cache, cache }),
	Entry("names no other namespace's Pool to a tenant", "another Pool matches it too", tenant(shop, "/DC0/vm/shop"), rival(db)),
)

var _ = DescribeTable("a displaced VM, fallen to the root unless said", func(want string, edits ...edit) {
	s := newScene()
	v := s.add("a", root)
	for _, edit := range edits {
		edit(s, v)
	}
	entry := api.DisplacedVM{ID: "a", InstanceUUID: "uuid-a", FellTo: string(v.Pool)}
	expectObstacle(s.JudgeDisplaced(s.me, entry, *v).Obstacle, want)
},
	Entry("goes back", moves),
	Entry("goes back from anyone's pool above", moves, in(shop), held(shop, theirs)),
	Entry("goes back to a tenant without folders", moves, tenant(shop)),
	Entry("goes back past a memory limit", moves, limit(web, 1)),
	Entry("stays in a sibling", "not above", in(db)),
	Entry("stays if its UUID differs", "another instanceUuid", func(_ *scene, v *vm) { v.InstanceUUID = "uuid-b" }),
	Entry("stays if it has no UUID", "not known", func(_ *scene, v *vm) { v.InstanceUUID = "" }),
	Entry("stays if it is disconnected", "disconnected", func(_ *scene, v *vm) { v.Special = providers.SpecialDisconnected }),
	Entry("stays while there is no pool", "does not exist", func(s *scene, _ *vm) { s.me.Pool = "" }),
	Entry("goes back if a Pool above has lost it too", moves, lostBy(shop)),
	Entry("stays if a Pool below has lost it too", "lost it too", lostBy(cache)),
	Entry("stays if a sibling has lost it too", "lost it too", lostBy(db)),
)

var _ = DescribeTable("a selector", func(selector api.VMSelector, want bool) {
	s := newScene()
	v := s.add("a", root)
	v.Name, s.tags[v.ID] = "web-[1].eu", []string{"env/prod", "app/shop"}
	Expect(vms.Matches([]api.VMSelector{{Name: "none"}, selector}, *v, s.HasTag)).To(Equal(want))
},
	Entry("with no field matches nothing", api.VMSelector{}, false),
	Entry("takes a name whole", api.VMSelector{Name: "web"}, false),
	Entry("takes brackets as they are", api.VMSelector{Name: "web-[1].eu"}, true),
	Entry("takes ? as it is", api.VMSelector{Name: "we?-*"}, false),
	Entry("takes several stars", api.VMSelector{Name: "*b*]**u"}, true),
	Entry("uses no letter twice", api.VMSelector{Name: "web-[1].e*eu"}, false),
	Entry("minds letter case", api.VMSelector{Name: "Web*"}, false),
	Entry("includes subfolders", api.VMSelector{Folder: "/DC0/vm/shop"}, true),
	Entry("includes the folder itself", api.VMSelector{Folder: "DC0/vm/shop/eu/"}, true),
	Entry("takes a folder's name whole", api.VMSelector{Folder: "/DC0/vm/sh"}, false),
	Entry("needs every tag", api.VMSelector{Tags: []string{"env/prod", "app/db"}}, false),
	Entry("needs every field", api.VMSelector{Folder: "/DC0/vm/db", Tags: []string{"env/prod"}, Name: "*"}, false),
	Entry("matches with every field", api.VMSelector{Folder: "/DC0/vm", Tags: []string{"env/prod", "app/shop"}, Name: "*"}, true),
)

var _ = It("counts each stray that may move toward the limit of the next", func() {
	s := newScene()
	s.pools[web].Settings.Memory.Limit = 2048
	s.add("a", root)
	s.add("b", root).MemoryMB = 2048
	s.add("c", root)
	Expect(s.strays()).To(HaveExactElements(
		HaveField("Obstacle", ""), HaveField("Obstacle", ContainSubstring("memoryLimit")), HaveField("Obstacle", "")))
})

var _ = It("moves a stopped VM only if it could be started", func() {
	stopped := vm{CPUReservationMHz: 500, MemoryReservationMB: 1000, OverheadMB: 73}
	Expect(vms.FitsOnceStarted(stopped, compute.Amount{CPU: 500, Memory: 1073})).To(BeEmpty())
	Expect(vms.FitsOnceStarted(stopped, compute.Amount{CPU: 500, Memory: 1072})).To(ContainSubstring("500 MHz and 1073 MB"))
})

var _ = It("backs off from one VM, and from no other", func() {
	b, now := vms.Backoff{}, time.Unix(1000, 0)
	wait := func(id providers.ID) time.Duration { d, _ := b.Wait(id, now); return d }
	var waits []time.Duration
	for range 12 {
		b.Moved("a", now)
		waits = append(waits, wait("a")/time.Second)
	}
	Expect(waits).To(Equal([]time.Duration{0, 0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 300}))
	Expect(wait("b")).To(BeZero())
	b.Refused("b", now, "no")
	Expect(wait("b")).To(Equal(time.Second))
	b.Expire(now.Add(11 * time.Minute))
	Expect(b).To(And(HaveLen(1), HaveKey(providers.ID("a"))))
})
