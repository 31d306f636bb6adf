package sim_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("VM folders", func() {
	var l *lab
	BeforeEach(func() { l = start(sim.Options{}) })

	folder := func(as *lab, ref sim.Ref) *object.Folder { return object.NewFolder(as.client.Client, ref) }
	create := func(as *lab, name string) error {
		_, err := folder(as, l.MustFind("/DC0/vm")).CreateFolder(ctx, name)
		return err
	}
	exists := func(path string) bool {
		_, found := l.Find(path)
		return found
	}

	It("creates one by the rules for names, and only with Folder.Create", func() {
		Expect(create(l, "a/b")).To(Succeed())
		Expect(exists("/DC0/vm/a%2fb")).To(BeTrue())
		Expect(create(l, "a/b")).To(failWith(&types.DuplicateName{}))
		Expect(create(l, "DC0_H0_VM0")).To(failWith(&types.DuplicateName{}))
		Expect(create(l, strings.Repeat("x", 81))).To(failWith(&types.InvalidName{}))

		l.AddAccount("ann", "secret", "Resource.CreatePool")
		Expect(create(l.as("ann", "secret"), "shop")).To(failWith(&types.NoPermission{}))
	})

	It("moves a VM between folders, and leaves it in its pool", func() {
		vm := must(l.AddVM(l.root.Reference(), "web"))
		Expect(l.MoveToFolder(vm, l.AddVMFolder("shop/prod"))).To(Succeed())
		Expect(l.MustFind("/DC0/vm/shop/prod/web")).To(Equal(vm))
		Expect(exists("/DC0/vm/web")).To(BeFalse())
		Expect(l.read(l.root, "vm").Vm).To(ContainElement(vm))
		Expect(l.MoveToFolder(l.AddVMFolder("shop"), l.AddVMFolder("shop/prod"))).To(failWith(&types.InvalidFolder{}))
	})

	DescribeTable("takes every VM below a folder with it, unless Folder.Delete is withheld",
		func(destroy func(*object.Folder) error) {
			vm, shop := must(l.AddVM(l.root.Reference(), "web")), l.AddVMFolder("shop")
			Expect(l.MoveToFolder(vm, l.AddVMFolder("shop/prod"))).To(Succeed())

			l.AddAccount("ann", "secret", "Folder.Create")
			Expect(destroy(folder(l.as("ann", "secret"), shop))).To(failWith(&types.NoPermission{}))
			Expect(l.read(l.root, "vm").Vm).To(ContainElement(vm))

			Expect(destroy(folder(l, shop))).To(Succeed())
			Expect(exists("/DC0/vm/shop")).To(BeFalse())
			Expect(l.read(l.root, "vm").Vm).NotTo(ContainElement(vm))
		},
		Entry("Destroy_Task", func(f *object.Folder) error { return finish(f.Destroy(ctx)) }),
		Entry("UnregisterAndDestroy_Task", func(f *object.Folder) error {
			res, err := methods.UnregisterAndDestroy_Task(ctx, f.Client(), &types.UnregisterAndDestroy_Task{This: f.Reference()})
			if err != nil {
				return err
			}
			return object.NewTask(f.Client(), res.Returnval).Wait(ctx)
		}),
	)
})
