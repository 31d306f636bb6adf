package sim_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("an account's privileges", func() {
	const ann, devs, staff = `CORP\ann`, `CORP\devs`, `CORP\staff`
	var (
		l, asAnn    *lab
		pool, child *object.ResourcePool
		editor      int32
	)
	BeforeEach(func() {
		l = start(sim.Options{})
		l.AddAccount(ann, "pw")
		l.AddMember(devs, ann)
		l.AddSubgroup(staff, devs)
		asAnn, editor = l.as(ann, "pw"), l.AddRole("Editor", "Resource.CreatePool")
		pool = create(l.root, "pool")
		child = create(pool, "child")
	})
	grant := func(on *object.ResourcePool, principal string, role int32, propagate bool) {
		GinkgoHelper()
		Expect(l.Grant(on.Reference(),
			types.Permission{Principal: principal, Group: principal != ann, RoleId: role, Propagate: propagate})).
			To(Succeed())
	}
	roles := func(on *object.ResourcePool) []int32 { return asAnn.read(on, "effectiveRole").EffectiveRole }

	It("come from the nearest entry, through any group, which replaces what is inherited", func() {
		Expect(roles(pool)).To(ConsistOf(sim.RoleAdmin))
		grant(pool, staff, sim.RoleReadOnly, false)
		Expect(tryCreate(asAnn.pool(pool.Reference()), "a")).To(lacks("Resource.CreatePool", pool.Reference()))
		Expect(roles(child)).To(ConsistOf(sim.RoleAdmin))
		grant(pool, staff, sim.RoleReadOnly, true)
		Expect(roles(child)).To(ConsistOf(sim.RoleReadOnly))
	})

	It("add up over groups, and the user's own entry beats them", func() {
		grant(pool, staff, sim.RoleReadOnly, true)
		grant(pool, devs, editor, true)
		Expect(roles(pool)).To(ConsistOf(sim.RoleReadOnly, editor))
		grant(pool, ann, sim.RoleNoAccess, false)
		Expect(tryCreate(asAnn.pool(pool.Reference()), "a")).To(lacks("Resource.CreatePool", pool.Reference()))
		Expect(tryCreate(asAnn.pool(child.Reference()), "a")).To(Succeed())
	})

	It("on a root pool are those on its cluster", func() {
		entry := types.Permission{Principal: ann, RoleId: editor}
		Expect(l.Grant(l.root.Reference(), entry)).To(MatchError(ContainSubstring("InvalidArgument")))
		Expect(l.Grant(l.read(l.root, "owner").Owner, entry)).To(Succeed())
		Expect(roles(l.root)).To(ConsistOf(editor))
		Expect(roles(pool)).To(ConsistOf(sim.RoleAdmin))
	})

	It("are listed under one spelling, whichever was sent", func() {
		l.AddDomainAlias("CORP", "corp.example.com")
		for _, spelling := range []string{"ann@corp", "Ann@corp.example.com", `corp.example.com\ann`} {
			Expect(l.Grant(pool.Reference(), types.Permission{Principal: spelling, RoleId: editor})).To(Succeed())
		}
		Expect(l.Permissions(pool.Reference())).To(ConsistOf(HaveField("Principal", ann)))
	})

	It("rest on groups whose direct members the directory lists", func() {
		search := &types.RetrieveUserGroups{
			This: *l.client.ServiceContent.UserDirectory, Domain: "CORP", BelongsToGroup: "staff", FindGroups: true, FindUsers: true,
		}
		Expect(must(methods.RetrieveUserGroups(ctx, l.client, search)).Returnval).To(ConsistOf(HaveField("Principal", devs)))
	})
})
