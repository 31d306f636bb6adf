package providertest

import (
	"context"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

// FolderFixture is a Fixture whose administrator also works on VM folders. Grant and Principals take a folder's id too.
type FolderFixture interface {
	Fixture
	// VMFolder gives the path of a datacenter's top VM folder, and HostFolder that of its folder of hosts.
	VMFolder() string
	HostFolder() string
	// FolderAt gives the id of what the server has at a path, or "".
	FolderAt(path string) providers.ID
	// AddFolder makes a folder, and those above it, at a path that is relative to VMFolder.
	AddFolder(path string) providers.ID
	RenameFolder(id providers.ID, name string)
	DestroyFolder(providers.ID)
	// Hide keeps the provider's account from reading a folder.
	Hide(providers.ID)
}

// DescribeFolders declares the contract of providers.Folders.
func DescribeFolders(open providers.Opener, newFixture func() FolderFixture) bool {
	return ginkgo.Describe("the contract for VM folders", func() {
		c := &folderContract{}
		ginkgo.BeforeEach(func(ctx context.Context) {
			c.admin = newFixture()
			c.contract = &contract{open: open, Fixture: c.admin, changes: &Changes{}}
			c.session = c.connect(ctx, providers.Options{OnChange: c.changes.Record, Poll: 50 * time.Millisecond})
			c.folders, _ = c.session.(providers.Folders)
			Expect(c.folders).NotTo(BeNil())
			c.top, _, _ = c.folders.NearestFolder(c.admin.VMFolder())
			Expect(c.top.Path).To(Equal(c.admin.VMFolder()))
		})
		c.finding()
		c.making()
		c.granting()
	})
}

type folderContract struct {
	*contract
	admin   FolderFixture
	folders providers.Folders
	top     providers.Folder
}

// pathOf is empty for a folder that the provider does not show.
func (c *folderContract) pathOf(id providers.ID) string {
	folder, _ := c.folders.Folder(id)
	return folder.Path
}

func (c *folderContract) ensure(ctx context.Context, name string) providers.ID {
	ginkgo.GinkgoHelper()
	id, err := c.folders.EnsureFolder(ctx, c.top.ID, name)
	Expect(err).NotTo(HaveOccurred())
	return id
}

func (c *folderContract) finding() {
	ginkgo.It("gives the nearest folder and what is missing below it, and only among VM folders", func(ctx context.Context) {
		shop := c.ensure(ctx, "shop")
		nearest, missing, found := c.folders.NearestFolder(c.top.Path + "//shop/a%2fb/c/")
		Expect(found).To(BeTrue())
		Expect(nearest).To(Equal(providers.Folder{ID: shop, Path: c.top.Path + "/shop", Datacenter: c.top.Datacenter}))
		Expect(missing).To(Equal([]string{"a/b", "c"}))
		for _, path := range []string{c.admin.HostFolder() + "/shop", "/nowhere/vm/shop", ""} {
			_, _, found := c.folders.NearestFolder(path)
			Expect(found).To(BeFalse(), path)
		}
	})

	ginkgo.It("follows a folder through the rename of one above it, and tells gone from hidden", func(ctx context.Context) {
		prod, hidden := c.admin.AddFolder("shop/prod"), c.admin.AddFolder("hidden")
		Eventually(c.pathOf, Patience).WithArguments(prod).Should(Equal(c.top.Path + "/shop/prod"))
		told := len(c.changes.All())
		c.admin.RenameFolder(c.admin.AddFolder("shop"), "store")
		Eventually(func() []providers.Change { return c.changes.All()[told:] }, Patience).Should(ContainElement(HaveField("Folder", prod)))
		Eventually(c.pathOf, Patience).WithArguments(prod).Should(Equal(c.top.Path + "/store/prod"))

		c.admin.DestroyFolder(prod)
		Expect(c.folders.RereadFolder(ctx, prod)).To(FailWith(providers.NotFound))
		Expect(c.pathOf(prod)).To(BeEmpty())
		c.admin.Hide(hidden)
		Expect(c.folders.RereadFolder(ctx, hidden)).To(FailWith(providers.PermissionDenied))
	})
}

func (c *folderContract) making() {
	ginkgo.It("makes a folder once, and shows it at once", func(ctx context.Context) {
		id := c.ensure(ctx, "a/b")
		Expect(c.pathOf(id)).To(Equal(c.top.Path + "/a%2fb"))
		Expect(c.admin.FolderAt(c.top.Path + "/a%2fb")).To(Equal(id))
		Expect(c.ensure(ctx, "a/b")).To(Equal(id))
	})

	ginkgo.It("does not take a VM, or a folder that it cannot see, for the folder", func(ctx context.Context) {
		root, _ := c.session.Inventory().Resolve(first(c.Clusters()))
		c.AddVM(root.ID, "web")
		c.admin.Hide(c.admin.AddFolder("hidden"))
		for _, name := range []string{"web", "hidden"} {
			Expect(ErrorOf(c.folders.EnsureFolder(ctx, c.top.ID, name))).To(FailWith(providers.DuplicateName), name)
		}
	})

	ginkgo.It("writes nothing when read-only, nor to what is not a VM folder", func(ctx context.Context) {
		readOnly, _ := c.connect(ctx, providers.Options{ReadOnly: true}).(providers.Folders)
		root, _ := c.session.Inventory().Resolve(first(c.Clusters()))
		for _, try := range []struct {
			folders providers.Folders
			id      providers.ID
			fault   providers.Fault
		}{
			{readOnly, c.top.ID, providers.PermissionDenied},
			{c.folders, root.ID, providers.NotFound},
			{c.folders, c.admin.FolderAt(c.admin.HostFolder()), providers.NotFound},
		} {
			Expect(ErrorOf(try.folders.EnsureFolder(ctx, try.id, "shop"))).To(FailWith(try.fault))
			Expect(try.folders.SetFolderPermission(ctx, try.id, providers.Permission{Principal: "ann"})).To(FailWith(try.fault))
			Expect(try.folders.RemoveFolderPermission(ctx, try.id, "ann", false)).To(FailWith(try.fault))
		}
		Expect(c.Writes()).To(BeZero())
	})
}

func (c *folderContract) granting() {
	ginkgo.It("sets and removes one entry, leaves the others, and notices someone else's", func(ctx context.Context) {
		c.AddRole("PoolUser", "Resource.AssignVMToPool")
		for _, user := range []string{`CORP\ann`, `CORP\bob`, `CORP\eve`} {
			c.AddUser(user)
		}
		role, err := c.session.Role(ctx, "PoolUser")
		Expect(err).NotTo(HaveOccurred())
		id, ann := c.ensure(ctx, "shop"), providers.Permission{Principal: `CORP\ann`, Role: role, Propagate: true}
		Expect(c.admin.FolderAt(c.top.Path + "/shop")).To(Equal(id))
		Expect(c.folders.SetFolderPermission(ctx, id, ann)).To(Succeed())
		Expect(c.folders.FolderPermissions(ctx, id)).To(ConsistOf(ann))

		told := len(c.changes.All())
		c.Grant(id, `CORP\bob`, role.Name)
		Eventually(func() []providers.Change { return c.changes.All()[told:] }, Patience).Should(ContainElement(HaveField("Folder", id)))
		Eventually(c.folders.FolderPermissions, Patience).WithContext(ctx).WithArguments(id).Should(HaveLen(2))
		c.Grant(id, `CORP\eve`, role.Name)
		Expect(c.folders.RereadFolder(ctx, id)).To(Succeed())
		Expect(c.folders.FolderPermissions(ctx, id)).To(HaveLen(3))

		for range 2 {
			Expect(c.folders.RemoveFolderPermission(ctx, id, `corp\ANN`, false)).To(Succeed())
		}
		Expect(c.folders.FolderPermissions(ctx, id)).To(HaveLen(2))
		Expect(c.Principals(id)).To(ConsistOf(`CORP\bob`, `CORP\eve`))
	})
}

func first(path, _ string) string { return path }
