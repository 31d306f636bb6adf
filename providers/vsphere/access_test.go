package vsphere_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = providertest.DescribeDirectory(vsphere.Open, func() providertest.Fixture { return startVCenter(sim.Options{}) })

var _ = Describe("who has access", func() {
	const (
		operator  = `CORP\operator`
		directory = "RetrieveUserGroups"
	)
	var (
		v    *vCenter
		s    providers.Session
		pool providers.ID
	)
	BeforeEach(func(ctx context.Context) {
		v = startVCenter(sim.Options{})
		v.sim.AddAccount(operator, "secret")
		v.sim.AddDomainAlias("CORP", "corp.example.com")
		v.sim.AddDomainAlias("CORP", "")
		v.sim.AddMember(`CORP\robots`, operator)
		v.sim.AddSubgroup(`CORP\staff`, `CORP\robots`)
		v.sim.AddMember(`CORP\devs`, `CORP\ann`)
		v.sim.AddPrincipal(`VSPHERE.LOCAL\Everyone`, true)
		v.sim.AddMember(`VSPHERE.LOCAL\ops`, operator)
		v.sim.AddSubgroup(`VSPHERE.LOCAL\admins`, `CORP\staff`)
		v.AddRole("Delegate", "Authorization.ModifyPermissions")
		pool = v.CreatePool(v.root(), "web")
		creds := v.Credentials()
		creds.User, creds.Password = operator, "secret"
		s = open(ctx, creds, providers.Options{})
	})
	set := func(ctx context.Context, principal string, group bool, role string) error {
		return s.SetPermission(ctx, pool,
			providers.Permission{Principal: principal, Group: group, Role: must(s.Role(ctx, role)), Propagate: true})
	}
	stillEdits := func(ctx context.Context) {
		GinkgoHelper()
		Expect(s.Configure(ctx, pool, "web", limited(500), "")).To(Succeed())
	}

	DescribeTable("shows an entry under vCenter's spelling, and removes it under ours", func(ctx context.Context, spelling string) {
		// Without the directory, only the write itself shows the spelling.
		outage := v.sim.Inject(sim.Fault{Method: directory, Fail: &types.NotSupported{}})
		Expect(set(ctx, spelling, false, "ReadOnly")).To(Succeed())
		Expect(s.GrantedPermissions(ctx, pool)).To(ConsistOf(HaveField("Principal", `CORP\ann`)))
		Expect(s.RemovePermission(ctx, pool, spelling, false)).To(Succeed())
		Expect(v.Principals(pool)).To(BeEmpty())

		// After a restart, only the directory does.
		Expect(set(ctx, spelling, false, "ReadOnly")).To(Succeed())
		outage.Release()
		Expect(v.open(ctx, providers.Options{}).RemovePermission(ctx, pool, spelling, false)).To(Succeed())
		Expect(v.Principals(pool)).To(BeEmpty())
	},
		Entry("with the domain last", "ann@corp"),
		Entry("with another name of the domain", "ann@corp.example.com"),
		Entry("with no domain", "ann"),
	)

	DescribeTable("refuses a lesser role", func(ctx context.Context, principal string, group bool) {
		Expect(set(ctx, principal, group, "ReadOnly")).
			To(And(failWith(providers.LockOut), MatchError(ContainSubstring("Resource.EditPool"))))
		Expect(v.sim.Writes(operator)).To(BeEmpty())
		Expect(set(ctx, principal, group, "Admin")).To(Succeed())
		stillEdits(ctx)
	},
		Entry("for its own account", operator, false),
		Entry("for its own account, spelled otherwise", "Operator@corp.example.com", false),
		Entry("for a group that it is in", `CORP\robots`, true),
		Entry("for a group that it is in through another", "staff@corp.example.com", true),
		Entry("for a group of another domain that it is in", `VSPHERE.LOCAL\ops`, true),
		Entry("for a group of another domain that holds its own group", `VSPHERE.LOCAL\admins`, true),
		Entry("for a group that holds everyone without listing them", `VSPHERE.LOCAL\Everyone`, true),
	)

	It("gives any role to a group that it is not in", func(ctx context.Context) {
		Expect(set(ctx, `CORP\devs`, true, "NoAccess")).To(Succeed())
		stillEdits(ctx)
	})

	It("gives its own group a lesser role behind an entry for itself, which must then stay", func(ctx context.Context) {
		Expect(set(ctx, operator, false, "Admin")).To(Succeed())
		Expect(set(ctx, `CORP\robots`, true, "ReadOnly")).To(Succeed())
		Expect(s.RemovePermission(ctx, pool, operator, false)).To(failWith(providers.LockOut))
		stillEdits(ctx)
		Expect(s.RemovePermission(ctx, pool, `CORP\robots`, true)).To(Succeed())
		Expect(s.RemovePermission(ctx, pool, operator, false)).To(Succeed())
	})

	It("does not rely on an entry for itself that has gone since the last poll, or does not reach the pools below",
		func(ctx context.Context) {
			Expect(set(ctx, operator, false, "Admin")).To(Succeed())
			Expect(v.sim.Revoke(v.ref(pool), operator, false)).To(Succeed())
			Expect(set(ctx, `CORP\robots`, true, "ReadOnly")).To(failWith(providers.LockOut))
			Expect(v.sim.Grant(v.ref(pool), types.Permission{Principal: operator, RoleId: sim.RoleAdmin})).To(Succeed())
			Expect(set(ctx, `CORP\robots`, true, "ReadOnly")).To(failWith(providers.LockOut))
		})

	It("keeps the entry that is its only way in", func(ctx context.Context) {
		Expect(set(ctx, `CORP\robots`, true, "Admin")).To(Succeed())
		v.sim.SetGlobalRole(operator, sim.RoleReadOnly)
		Expect(s.RemovePermission(ctx, pool, `CORP\robots`, true)).To(failWith(providers.LockOut))
	})

	It("takes no chance when vCenter will not say who is in a group", func(ctx context.Context) {
		v.sim.Inject(sim.Fault{Method: directory, Fail: &types.NotSupported{}})
		Expect(set(ctx, `CORP\devs`, true, "ReadOnly")).To(And(failWith(providers.LockOut), MatchError(ContainSubstring("does not say"))))
		Expect(set(ctx, operator, false, "Admin")).To(Succeed())
		Expect(set(ctx, `CORP\devs`, true, "ReadOnly")).To(Succeed())
	})

	Describe("when vCenter will not say who is in a group that already has a role", func() {
		// reopen gives groups roles on the pool, and then starts a session that has only those to go by.
		reopen := func(ctx context.Context, roleOf map[string]int32) {
			for group, role := range roleOf {
				Expect(v.sim.Grant(v.ref(pool), types.Permission{Principal: group, Group: true, RoleId: role, Propagate: true})).
					To(Succeed())
			}
			v.sim.Inject(sim.Fault{Method: directory, Fail: &types.NotSupported{}})
			creds := v.Credentials()
			creds.User, creds.Password = operator, "secret"
			s = open(ctx, creds, providers.Options{})
		}

		It("gives it the role on a new pool too", func(ctx context.Context) {
			reopen(ctx, map[string]int32{`CORP\devs`: sim.RoleReadOnly})
			pool = must(s.Create(ctx, v.root(), "second", defaults()))
			Expect(set(ctx, `CORP\devs`, true, "ReadOnly")).To(Succeed())
			Expect(s.Configure(ctx, pool, "second", limited(500), "")).To(Succeed())
		})

		It("takes the role away, though another group keeps one", func(ctx context.Context) {
			v.sim.AddPrincipal(`CORP\guests`, true)
			reopen(ctx, map[string]int32{`CORP\devs`: sim.RoleReadOnly, `CORP\guests`: sim.RoleReadOnly})
			Expect(s.RemovePermission(ctx, pool, `CORP\devs`, true)).To(Succeed())
			Expect(v.Principals(pool)).To(HaveLen(1))
		})

		It("concludes nothing if another entry may be what lets the account in", func(ctx context.Context) {
			reopen(ctx, map[string]int32{`CORP\robots`: sim.RoleReadOnly, `CORP\staff`: sim.RoleAdmin})
			pool = must(s.Create(ctx, v.root(), "second", defaults()))
			Expect(set(ctx, `CORP\robots`, true, "ReadOnly")).To(failWith(providers.LockOut))
		})
	})

	It("knows without the directory that an account of vCenter's own is in no group of another domain", func(ctx context.Context) {
		v.sim.AddAccount(`VSPHERE.LOCAL\pools`, "secret")
		v.sim.AddPrincipal(`CORP\Domain Users`, true)
		creds := v.Credentials()
		creds.User, creds.Password = `VSPHERE.LOCAL\pools`, "secret"
		s = open(ctx, creds, providers.Options{})
		Expect(set(ctx, `CORP\Domain Users`, true, "ReadOnly")).To(Succeed())
		Expect(set(ctx, `VSPHERE.LOCAL\Everyone`, true, "ReadOnly")).To(failWith(providers.LockOut))
		v.sim.Inject(sim.Fault{Method: directory, Fail: &types.NotSupported{}})
		Expect(set(ctx, `CORP\devs`, true, "ReadOnly")).To(Succeed())
		Expect(set(ctx, `VSPHERE.LOCAL\ops`, true, "ReadOnly")).To(failWith(providers.LockOut))
		stillEdits(ctx)
	})

	DescribeTable("finds out after the write that it has joined the group, and harms no second pool",
		func(ctx context.Context, role, outcome string, left int) {
			v.sim.Inject(sim.Fault{
				Method: "SetEntityPermissions", Times: 1, Before: func(sim.Call) { v.sim.AddMember(`CORP\devs`, operator) },
			})
			Expect(set(ctx, `CORP\devs`, true, role)).To(And(failWith(providers.LockOut), MatchError(ContainSubstring(outcome))))
			Expect(v.Principals(pool)).To(HaveLen(left))

			pool = must(s.Create(ctx, v.root(), "second", defaults()))
			Expect(set(ctx, `CORP\devs`, true, role)).To(failWith(providers.LockOut))
			Expect(v.Principals(pool)).To(BeEmpty())
		},
		Entry("and undoes it if it can", "Delegate", "was undone", 0),
		Entry("and otherwise says who must", "ReadOnly", "administrator must", 1),
	)

	It("finds a role by its label, unless that is another's name or is shared", func(ctx context.Context) {
		Expect(s.Role(ctx, "Read-only")).To(HaveField("Name", "ReadOnly"))
		for _, name := range []string{"Administrator", "one", "two"} {
			v.AddRole(name)
			v.sim.SetRoleLabel(v.roles[name], "Twin")
		}
		s = v.open(ctx, providers.Options{})
		Expect(s.Role(ctx, "Administrator")).To(HaveField("ID", v.roles["Administrator"]))
		Expect(errorOf(s.Role(ctx, "Twin"))).To(And(failWith(providers.NotFound), MatchError(ContainSubstring(`"one" "two"`))))
	})

	It("reads its privileges on an ESXi host from its roles", func(ctx context.Context) {
		host := startVCenter(sim.Options{ESXi: true})
		host.sim.AddAccount("few", "secret", "Resource.CreatePool")
		creds := host.Credentials()
		creds.User, creds.Password = "few", "secret"
		few := open(ctx, creds, providers.Options{})
		Expect(few.MissingPrivileges(ctx, few.Inventory().Clusters()[0].Root, []string{"Resource.CreatePool", "Resource.EditPool"})).
			To(ConsistOf("Resource.EditPool"))
	})
})
