package providertest

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

func (c *contract) tags() {
	ginkgo.It("finds a tag by id and by name, in the right category", func(ctx context.Context) {
		c.AddTag("tier", "prod", false)
		for _, tag := range []providers.Tag{{Category: "env", Name: "prod", Single: true}, {Category: "a/b", Name: "c/d"}} {
			tag.ID = c.AddTag(tag.Category, tag.Name, tag.Single)
			Expect(c.session.Tag(ctx, tag.String())).To(Equal(tag))
			Expect(c.session.Tag(ctx, tag.ID)).To(Equal(tag))
		}
		for _, ref := range []string{"prod", "env/test", "urn:missing", "urn:../../session", ""} {
			Expect(ErrorOf(c.session.Tag(ctx, ref))).To(FailWith(providers.NotFound), ref)
		}
	})

	ginkgo.It("says so when a missing tag appears", func(ctx context.Context) {
		Expect(ErrorOf(c.session.Tag(ctx, "env/prod"))).To(FailWith(providers.NotFound))
		id := c.AddTag("env", "prod", false)
		Eventually(c.changes.All, Patience).Should(ContainElement(HaveField("All", true)))
		Expect(c.session.Tag(ctx, "env/prod")).To(HaveField("ID", id))
	})

	ginkgo.It("attaches and detaches, and notices someone else's tag", func(ctx context.Context) {
		id, ours, theirs := c.create(ctx, c.root, "web"), c.AddTag("env", "prod", true), c.AddTag("backup", "nightly", false)
		Expect(c.session.AttachTag(ctx, id, ours)).To(Succeed())
		Expect(c.session.AttachedTags(ctx, id)).To(ConsistOf(HaveField("ID", ours)))
		c.AttachTag(id, theirs)
		Eventually(c.changes.Of, Patience).WithArguments(id).Should(HaveLen(3))
		c.ExpireLogins()
		Expect(c.session.DetachTag(ctx, id, ours)).To(Succeed())
		Expect(c.session.AttachedTags(ctx, id)).To(ConsistOf(HaveField("Name", "nightly")))
		Expect(c.TagIDs(id)).To(ConsistOf(theirs))
	})
}

func (c *contract) permissions() {
	var (
		id   providers.ID
		role providers.Role
	)
	ginkgo.BeforeEach(func(ctx context.Context) {
		c.AddRole("PoolUser", "Resource.AssignVMToPool")
		c.AddUser(`CORP\ann`)
		c.AddUser(`CORP\bob`)
		id = c.create(ctx, c.root, "web")
		var err error
		role, err = c.session.Role(ctx, "PoolUser")
		Expect(err).NotTo(HaveOccurred())
	})

	ginkgo.It("sets and removes one entry in any letter case, and leaves the others", func(ctx context.Context) {
		ann := providers.Permission{Principal: `CORP\ann`, Role: role}
		Expect(c.session.SetPermission(ctx, id, ann)).To(Succeed())
		Expect(c.session.GrantedPermissions(ctx, id)).To(ConsistOf(ann))
		c.Grant(id, `CORP\bob`, role.Name)
		Eventually(c.changes.Of, Patience).WithArguments(id).Should(HaveLen(3))

		ann.Principal, ann.Propagate = `corp\Ann`, true
		Expect(c.session.SetPermission(ctx, id, ann)).To(Succeed())
		Expect(c.session.GrantedPermissions(ctx, id)).To(And(HaveLen(2), HaveEach(HaveField("Role", role))))
		for range 2 {
			Expect(c.session.RemovePermission(ctx, id, `corp\ANN`, false)).To(Succeed())
		}
		Expect(c.session.GrantedPermissions(ctx, id)).To(ConsistOf(HaveField("Principal", `CORP\bob`)))
		Expect(c.Principals(id)).To(ConsistOf(`CORP\bob`))
	})

	ginkgo.It("names an unknown principal or role, and says so when the role appears", func(ctx context.Context) {
		Expect(c.session.SetPermission(ctx, id, providers.Permission{Principal: `CORP\eve`, Role: role})).
			To(FailWith(providers.PrincipalNotFound))
		Expect(ErrorOf(c.session.Role(ctx, "Auditor"))).To(FailWith(providers.NotFound))
		c.AddRole("Auditor", "Resource.QueryVMotion")
		Eventually(c.changes.All, Patience).Should(ContainElement(HaveField("All", true)))
		Expect(c.session.RolePrivileges(ctx, "Auditor")).To(ContainElement("Resource.QueryVMotion"))
	})
}
