package sim_test

import (
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func lacks(privilege string, on sim.Ref) OmegaMatcher {
	return failWith(&types.NoPermission{
		Object: &on, PrivilegeId: privilege,
		MissingPrivileges: []types.NoPermissionEntityPrivileges{{Entity: on, PrivilegeIds: []string{privilege}}},
	})
}

var _ = Describe("an account", func() {
	var l *lab
	BeforeEach(func() {
		l = start(sim.Options{})
		l.AddAccount(`CORP\ann`, "p@ss")
	})

	It("logs in with its present password only, and keeps its sessions when that changes", func() {
		Expect(l.login(`CORP\ann`, "wrong")).Error().To(failWith(&types.InvalidLogin{}))
		Expect(l.login("nobody", "p@ss")).Error().To(failWith(&types.InvalidLogin{}))
		ann := l.as(`corp\Ann`, "p@ss")
		l.SetPassword(`CORP\ann`, "new")
		Expect(l.login(`CORP\ann`, "p@ss")).Error().To(failWith(&types.InvalidLogin{}))
		create(ann.root, "a")
		Expect(l.Stats(`CORP\ann`)).To(And(HaveField("Logins", 1), HaveField("FailedLogins", 2), HaveField("Sessions", 1)))
		Expect(ann.client.Logout(ctx)).To(Succeed())
		Expect(l.Stats(`CORP\ann`).Sessions).To(BeZero())
	})

	It("is locked by five failures, over SOAP and REST together", func() {
		for range 4 {
			Expect(l.login(`CORP\ann`, "wrong")).Error().To(HaveOccurred())
		}
		Expect(l.Locked(`CORP\ann`)).To(BeFalse())
		Expect(rest.NewClient(l.client.Client).Login(ctx, url.UserPassword(`CORP\ann`, "wrong"))).To(MatchError(ContainSubstring("401")))
		Expect(l.login(`CORP\ann`, "p@ss")).Error().To(failWith(&types.InvalidLogin{}))
		l.Unlock(`CORP\ann`)
		Expect(l.login(`CORP\ann`, "p@ss")).Error().To(Succeed())
	})

	It("loses its session to an administrator, or to a restart", func() {
		ann := l.as(`CORP\ann`, "p@ss")
		Expect(l.client.SessionManager.TerminateSession(ctx, []string{must(ann.client.SessionManager.UserSession(ctx)).Key})).To(Succeed())
		Expect(tryCreate(ann.root, "a")).To(failWith(&types.NotAuthenticated{}))
		create(l.root, "a")
		l.Restart()
		Eventually(func() error { return tryCreate(l.root, "b") }).Should(failWith(&types.NotAuthenticated{}))
		Expect(l.Pools()).To(HaveLen(1))
	})

	It("is told which privileges it holds, in the order asked", func() {
		l.Deny(sim.DefaultUser, "Resource.EditPool", l.root.Reference())
		key := must(l.client.SessionManager.UserSession(ctx)).Key
		manager, asked := object.NewAuthorizationManager(l.client.Client), []string{"Resource.EditPool", "Resource.MovePool"}
		Expect(manager.HasPrivilegeOnEntity(ctx, l.root.Reference(), key, asked)).To(Equal([]bool{false, true}))
		Expect(manager.HasUserPrivilegeOnEntities(ctx, []sim.Ref{l.root.Reference()}, sim.DefaultUser, asked)).To(
			ConsistOf(HaveField("PrivAvailability", HaveExactElements(HaveField("IsGranted", false), HaveField("IsGranted", true)))))
	})

	It("needs each pool privilege on the objects that VMware names", func() {
		parent := create(l.root, "parent")
		a, target := create(parent, "a"), create(l.root, "target")
		l.AddAccount("few", "pw", "Resource.CreatePool")
		few := l.as("few", "pw")
		mine := few.pool(a.Reference())
		Expect(tryCreate(few.root, "b")).To(Succeed())
		Expect(mine.UpdateConfig(ctx, "", spec())).To(lacks("Resource.EditPool", a.Reference()))
		Expect(finish(mine.Destroy(ctx))).To(lacks("Resource.DeletePool", a.Reference()))

		few.Allow("few", "Resource.MovePool")
		few.Deny("few", "Resource.MovePool", target.Reference())
		Expect(few.move(a, target)).To(lacks("Resource.MovePool", target.Reference()))

		few.Allow("few", "Resource.DeletePool")
		must(l.AddVM(a.Reference(), "vm"))
		Expect(finish(mine.Destroy(ctx))).To(lacks("Resource.AssignVMToPool", parent.Reference()))

		few.Deny("few", "Resource.CreatePool", parent.Reference())
		Expect(tryCreate(mine, "b")).To(lacks("Resource.CreatePool", a.Reference()))
	})
})

var _ = Describe("permissions", func() {
	var (
		l       *lab
		a       sim.Ref
		role    int32
		manager *object.AuthorizationManager
	)
	BeforeEach(func() {
		l = start(sim.Options{})
		a, role = create(l.root, "a").Reference(), l.AddRole("PoolUser", "Resource.AssignVMToPool")
		l.AddPrincipal(`CORP\ann`, false)
		l.AddPrincipal(`CORP\devs`, true)
		manager = object.NewAuthorizationManager(l.client.Client)
	})
	set := func(permissions ...types.Permission) error { return manager.SetEntityPermissions(ctx, a, permissions) }

	It("are added or updated one principal at a time, in any letter case", func() {
		readOnly := must(manager.RoleList(ctx)).ByName("ReadOnly").RoleId
		Expect(set(types.Permission{Principal: `CORP\ann`, RoleId: readOnly})).To(Succeed())
		Expect(set(types.Permission{Principal: `CORP\devs`, Group: true, RoleId: role})).To(Succeed())
		Expect(set(types.Permission{Principal: `corp\ANN`, RoleId: role, Propagate: true})).To(Succeed())
		Expect(manager.RetrieveAllPermissions(ctx)).To(ConsistOf(
			types.Permission{Entity: &a, Principal: `CORP\ann`, RoleId: role, Propagate: true},
			types.Permission{Entity: &a, Principal: `CORP\devs`, Group: true, RoleId: role},
		))
		Expect(manager.RetrieveEntityPermissions(ctx, create(l.pool(a), "child").Reference(), true)).To(HaveLen(1))

		Expect(manager.RemoveEntityPermission(ctx, a, `corp\ann`, false)).To(Succeed())
		Expect(manager.RemoveEntityPermission(ctx, a, `corp\ann`, false)).To(failWith(&types.NotFound{}))
		Expect(l.Permissions(a)).To(ConsistOf(HaveField("Group", true)))
	})

	It("stop at the first unknown principal or role", func() {
		ann, devs := types.Permission{Principal: `CORP\ann`, RoleId: role}, types.Permission{
			Principal: `CORP\devs`, Group: true, RoleId: role,
		}
		Expect(set(ann, types.Permission{Principal: `CORP\devs`, RoleId: role}, devs)).
			To(failWith(&types.UserNotFound{Principal: `CORP\devs`}))
		Expect(set(types.Permission{Principal: `CORP\ann`, RoleId: 9999}, devs)).To(failWith(&types.NotFound{}))
		Expect(l.Permissions(a)).To(ConsistOf(HaveField("Principal", `CORP\ann`)))
	})

	It("need the right to modify them, and every privilege of the role", func() {
		ann := types.Permission{Principal: `CORP\ann`, RoleId: role}
		Expect(set(ann)).To(Succeed())
		l.Deny(sim.DefaultUser, "Resource.AssignVMToPool")
		Expect(set(ann)).To(lacks("Resource.AssignVMToPool", a))
		Expect(manager.RemoveEntityPermission(ctx, a, ann.Principal, false)).To(lacks("Resource.AssignVMToPool", a))
		l.Deny(sim.DefaultUser, "Authorization.ModifyPermissions", a)
		Expect(set(ann)).To(lacks("Authorization.ModifyPermissions", a))
	})

	It("name principals that the directory can be searched for", func() {
		search := &types.RetrieveUserGroups{This: *l.client.ServiceContent.UserDirectory, SearchStr: "corp", FindGroups: true}
		Expect(must(methods.RetrieveUserGroups(ctx, l.client, search)).Returnval).To(ConsistOf(HaveField("Principal", `CORP\devs`)))
	})

	It("go with their pool", func() {
		Expect(set(types.Permission{Principal: `CORP\ann`, RoleId: role})).To(Succeed())
		Expect(l.Destroy(a)).To(Succeed())
		Expect(manager.RetrieveAllPermissions(ctx)).To(BeEmpty())
	})
})
