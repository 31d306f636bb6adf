package providertest

import (
	"context"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

// connectFor opens a session whose polls never come, and finds an ability in it.
func connectFor[T any](ctx context.Context, open providers.Opener, fixture Fixture) (*contract, T) {
	ginkgo.GinkgoHelper()
	c := &contract{Fixture: fixture, open: open}
	c.session = c.connect(ctx, providers.Options{Poll: time.Hour})
	c.cluster, _ = c.Clusters()
	root, _ := c.session.Inventory().Resolve(c.cluster)
	c.root = root.ID
	ability, ok := providers.As[T](c.session)
	Expect(ok).To(BeTrue(), "the session lacks the ability")
	return c, ability
}

// DescribeTagRefresher declares the specs of providers.TagRefresher.
func DescribeTagRefresher(open providers.Opener, newFixture func() Fixture) bool {
	return ginkgo.Describe("the contract of TagRefresher", func() {
		ginkgo.It("shows a tag that was made and attached to a cluster since the last poll", func(ctx context.Context) {
			c, refresher := connectFor[providers.TagRefresher](ctx, open, newFixture())
			root, _ := c.session.Inventory().Pool(c.root)
			Expect(c.session.AttachedTags(ctx, root.Cluster)).To(BeEmpty())
			Expect(ErrorOf(c.session.Tag(ctx, "life/retiring"))).To(FailWith(providers.NotFound))
			id := c.AddTag("life", "retiring", true)
			c.AttachTag(root.Cluster, id)

			Expect(refresher.RefreshTags(ctx, []providers.ID{root.Cluster})).To(Succeed())
			Expect(c.session.AttachedTags(ctx, root.Cluster)).To(ConsistOf(HaveField("Name", "retiring")))
			Expect(c.session.Tag(ctx, "life/retiring")).To(HaveField("ID", id))
			Expect(c.Writes()).To(BeZero())
		})
	})
}

// DescribeTagCatalog declares the specs of providers.TagCatalog.
func DescribeTagCatalog(open providers.Opener, newFixture func() Fixture) bool {
	return ginkgo.Describe("the contract of TagCatalog", func() {
		ginkgo.It("lists the categories as they are now, in order", func(ctx context.Context) {
			c, catalog := connectFor[providers.TagCatalog](ctx, open, newFixture())
			Expect(catalog.TagCategories(ctx)).To(BeEmpty())
			c.AddTag("tier", "gold", false)
			c.AddTag("env", "prod", true)
			Expect(catalog.TagCategories(ctx)).To(Equal([]string{"env", "tier"}))
		})
	})
}

// DescribeDirectory declares the specs of providers.Directory.
func DescribeDirectory(open providers.Opener, newFixture func() Fixture) bool {
	return ginkgo.Describe("the contract of Directory", func() {
		var (
			c         *contract
			directory providers.Directory
		)
		ginkgo.BeforeEach(func(ctx context.Context) {
			c, directory = connectFor[providers.Directory](ctx, open, newFixture())
			c.AddUser(`CORP\ann`)
		})

		ginkgo.It("spells a principal as permissions list it", func(ctx context.Context) {
			Expect(directory.Spelling(ctx, "Ann@corp", false)).To(Equal(`CORP\ann`))
			guess, err := directory.Spelling(ctx, "eve@corp", false)
			Expect(err).To(FailWith(providers.PrincipalNotFound))
			Expect(guess).To(Equal(`CORP\eve`))
		})

		ginkgo.It("foresees that a lesser role for its own account locks it out, and then does not write", func(ctx context.Context) {
			c.AddRole("Visitor")
			id := c.create(ctx, c.root, "web")
			role, err := c.session.Role(ctx, "Visitor")
			Expect(err).NotTo(HaveOccurred())
			own, ann := providers.Permission{Principal: c.Credentials().User, Role: role}, providers.Permission{
				Principal: `CORP\ann`, Role: role,
			}
			Expect(directory.CheckOwnAccess(ctx, id, nil, []providers.Permission{ann})).To(Succeed())
			Expect(directory.CheckOwnAccess(ctx, id, nil, []providers.Permission{own})).To(FailWith(providers.LockOut))
			Expect(c.session.SetPermission(ctx, id, own)).To(FailWith(providers.LockOut))
			Expect(c.Principals(id)).To(BeEmpty())
		})
	})
}
