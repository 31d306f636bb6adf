package providertest

import (
	"context"
	"strings"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

func (c *contract) pools() {
	custom := providers.Settings{
		CPU:     providers.Allocation{Reservation: 1000, Limit: 2000, Level: providers.SharesCustom, Shares: 7},
		Memory:  providers.Allocation{Limit: 0, Expandable: true, Level: providers.SharesCustom, Shares: 9},
		Scaling: providers.ScalingEnabled,
	}

	ginkgo.It("creates a pool with every setting, and shows it at once", func(ctx context.Context) {
		id, err := c.session.Create(ctx, c.root, "web", custom)
		Expect(err).NotTo(HaveOccurred())
		described := And(HaveField("Name", "web"), HaveField("Parent", c.root), HaveField("Settings", custom))
		Expect(c.shown(id)).To(And(described, HaveField("Kind", providers.KindPool), HaveField("Cluster", c.shown(c.root).Cluster)))
		Expect(c.shown(c.root).Children).To(ContainElement(id))
		Expect(c.held(id)).To(described)
		Expect(c.session.Read(ctx, id)).To(described)
	})

	ginkgo.It("renames and resizes in one write, and keeps a scaling that is not sent", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		Expect(c.shown(id).Settings.Scaling).To(Equal(providers.ScalingDisabled))
		Expect(c.session.Configure(ctx, id, "shop", custom, "")).To(Succeed())
		Expect(c.Writes()).To(Equal(2))
		Expect([]providers.Pool{c.shown(id), c.held(id)}).To(HaveEach(And(HaveField("Name", "shop"), HaveField("Settings", custom))))
		_, found := c.inventory.Child(c.root, "web")
		Expect(found).To(BeFalse())

		Expect(c.session.Configure(ctx, id, "shop", Defaults(), "")).To(Succeed())
		Expect([]providers.Pool{c.shown(id), c.held(id)}).To(HaveEach(HaveField("Settings.Scaling", providers.ScalingEnabled)))
	})

	ginkgo.It("refuses to overwrite a newer edit, and shows that edit", func(ctx context.Context) {
		read, err := c.session.Read(ctx, c.create(ctx, c.root, "web"))
		Expect(err).NotTo(HaveOccurred())
		if read.Version == "" {
			ginkgo.Skip("the server gives its pools no version")
		}
		c.Configure(read.ID, "web", Limited(500))
		Expect(c.session.Configure(ctx, read.ID, "web", Limited(900), read.Version)).To(FailWith(providers.Conflict))
		c.eventuallyShown(read.ID).Should(HaveField("Settings.CPU.Limit", int64(500)))
	})

	ginkgo.It("moves a pool with its subtree, inside one cluster only", func(ctx context.Context) {
		parent, id := c.create(ctx, c.root, "shop"), c.create(ctx, c.root, "web")
		child := c.create(ctx, id, "cache")
		Expect(c.session.Move(ctx, id, parent)).To(Succeed())
		Expect(c.inventory.Path(child)).To(Equal(c.cluster + "/Resources/shop/web/cache"))
		Expect(c.shown(c.root).Children).NotTo(ContainElement(id))

		_, second := c.Clusters()
		other, _ := c.inventory.Resolve(second)
		Expect(c.session.Move(ctx, id, other.ID)).NotTo(Succeed())
		Expect([]providers.Pool{c.shown(id), c.held(id)}).To(HaveEach(HaveField("Parent", parent)))
	})

	ginkgo.It("destroys a pool, and succeeds if it is already gone", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		Expect(c.session.Destroy(ctx, id)).To(Succeed())
		Expect([]providers.Pool{c.shown(id), c.held(id)}).To(HaveEach(BeZero()))
		Expect(c.session.Destroy(ctx, id)).To(Succeed())
		Expect(ErrorOf(c.session.Read(ctx, id))).To(FailWith(providers.NotFound))
		Expect(ErrorOf(c.session.Create(ctx, id, "child", Defaults()))).To(And(FailWith(providers.NotFound), HaveField("Object", id)))
		_, _, err := c.session.Find(ctx, id, "child")
		Expect(err).To(FailWith(providers.NotFound))
	})

	ginkgo.It("takes a name as people write it, and never as a pattern", func(ctx context.Context) {
		for _, name := range []string{"two words", "café 池", `a/b\c`, "100%", "a%2fb", "*", "[x]", "<a>&", ".."} {
			id := c.create(ctx, c.root, name)
			Expect(c.session.Read(ctx, id)).To(HaveField("Name", name))
			found, _, err := c.session.Find(ctx, c.root, name)
			Expect(err).NotTo(HaveOccurred())
			child, _ := c.inventory.Child(c.root, name)
			resolved, _ := c.inventory.Resolve(c.inventory.Path(id))
			Expect([]providers.Pool{found, child, resolved}).To(HaveEach(HaveField("ID", id)), name)
		}
		_, found, err := c.session.Find(ctx, c.root, "two*")
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(BeFalse())
	})

	ginkgo.It("gives each refusal its fault", func(ctx context.Context) {
		taken, greedy := c.create(ctx, c.root, "web"), Defaults()
		greedy.Memory.Reservation = 1_000_000
		Expect(ErrorOf(c.session.Create(ctx, c.root, "web", Defaults()))).
			To(And(FailWith(providers.DuplicateName), HaveField("Object", taken)))
		Expect(ErrorOf(c.session.Create(ctx, c.root, "big", greedy))).To(FailWith(providers.InsufficientResources))
		Expect(ErrorOf(c.session.Create(ctx, c.root, strings.Repeat("x", 200), Defaults()))).To(FailWith(providers.Invalid))
		Expect(c.session.Configure(ctx, taken, "big", greedy, "")).To(FailWith(providers.InsufficientResources))
		Expect(c.shown(taken).Name).To(Equal("web"))
	})

	ginkgo.It("reads what a pool holds afresh, and names it", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		vm, vApp, child, gone := c.AddVM(id, "db"), c.AddVApp(id, "app"), c.CreatePool(id, "a/b"), c.CreatePool(id, "gone")
		c.Destroy(gone)
		Expect(c.session.Read(ctx, id)).To(And(HaveField("VMs", ConsistOf(vm)), HaveField("Children", ConsistOf(vApp, child))))
		Expect(c.session.Names(ctx, []providers.ID{vm, vApp, child, gone})).
			To(Equal(map[providers.ID]string{vm: "db", vApp: "app", child: "a/b"}))
		Expect(c.session.Usage(ctx, []providers.ID{id, gone})).To(And(HaveKey(id), HaveLen(1)))
	})

	ginkgo.It("writes to no root pool, vApp or VM", func(ctx context.Context) {
		pool, tag := c.CreatePool(c.root, "web"), c.AddTag("env", "prod", false)
		for id, kind := range map[providers.ID]providers.Kind{
			c.root: providers.KindRoot, c.AddVApp(pool, "app"): providers.KindVApp, c.AddVM(pool, "db"): providers.KindOther,
		} {
			before := c.Writes()
			for name, err := range everyWrite(ctx, c.session, id, pool, tag) {
				if name == "Create" && kind == providers.KindRoot {
					Expect(err).To(Succeed())
					before++
					continue
				}
				Expect(err).To(FailWith(providers.NotManageable), "%s on a %s", name, kind)
			}
			Expect(c.Writes()).To(Equal(before))
			Expect(c.session.Read(ctx, id)).To(HaveField("Kind", kind))
		}
	})
}
