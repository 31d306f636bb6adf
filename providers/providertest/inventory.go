package providertest

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

func (c *contract) watching() {
	ginkgo.It("resolves a path however it is spelled, and nothing else", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		for path, want := range map[string]providers.ID{
			c.cluster + "/": c.root, c.cluster[1:]: c.root, c.cluster + "/Resources": c.root, c.cluster + "/Resources/web/": id,
			c.cluster + "/web": "", c.cluster + "/Resources/w*": "", c.cluster + "/Resources/x/web": "", "/": "", "": "",
		} {
			pool, found := c.inventory.Resolve(path)
			Expect(pool.ID).To(Equal(want), path)
			Expect(found).To(Equal(want != ""), path)
		}
		cluster, _ := c.inventory.Cluster(c.shown(id).Cluster)
		Expect(cluster).
			To(And(HaveField("Path", c.cluster), HaveField("Root", c.root), HaveField("DRS", true), HaveField("Standalone", false)))
		Expect(c.inventory.Clusters()).To(ContainElement(cluster))
	})

	ginkgo.It("reports what someone else creates, edits, moves, fills and removes", func() {
		id, parent := c.CreatePool(c.root, "web"), c.CreatePool(c.root, "shop")
		c.eventuallyShown(id).Should(HaveField("Name", "web"))
		c.Configure(id, "renamed", Limited(500))
		c.eventuallyShown(id).Should(And(HaveField("Name", "renamed"), HaveField("Settings.CPU.Limit", int64(500))))
		c.Move(id, parent)
		c.eventuallyShown(parent).Should(HaveField("Children", ConsistOf(id)))
		vm := c.AddVM(id, "db")
		c.eventuallyShown(id).Should(HaveField("VMs", ConsistOf(vm)))
		c.Destroy(vm)
		c.eventuallyShown(id).Should(HaveField("VMs", BeEmpty()))
		c.Destroy(id)
		Eventually(c.changes.Of, Patience).WithArguments(id).Should(HaveExactElements(
			And(HaveField("Before", BeNil()), HaveField("After.Name", "web")),
			And(HaveField("Before.Name", "web"), HaveField("After.Name", "renamed")),
			And(HaveField("Before.Parent", c.root), HaveField("After.Parent", parent)),
			HaveField("After.VMs", HaveLen(1)),
			HaveField("After.VMs", BeEmpty()),
			HaveField("After", BeNil()),
		))
		Eventually(c.changes.Of, Patience).WithArguments(parent).Should(HaveExactElements(
			HaveField("Before", BeNil()), HaveField("After.Children", HaveLen(1)), HaveField("After.Children", BeEmpty())))
	})

	ginkgo.It("reports each of its own writes once, and never goes back on one", func(ctx context.Context) {
		const writes = 30
		id := c.create(ctx, c.root, "web")
		for limit := range int64(writes) {
			Expect(c.session.Configure(ctx, id, "web", Limited(limit), "")).To(Succeed())
			Expect(c.shown(id).Settings.CPU.Limit).To(Equal(limit))
		}
		c.eventuallyShown(c.CreatePool(c.root, "caught up")).ShouldNot(BeZero())
		Expect(c.changes.Of(id)).To(HaveLen(1 + writes))
	})

	ginkgo.It("shows an edit that undoes its own write at once", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		for range 10 {
			Expect(c.session.Configure(ctx, id, "web", Limited(900), "")).To(Succeed())
			c.Configure(id, "web", Limited(500))
			c.eventuallyShown(id).Should(HaveField("Settings.CPU.Limit", int64(500)))
		}
	})
}

func (c *contract) attributes() {
	ginkgo.It("marks a pool, finds it by the mark, and clears it", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		Expect(c.session.Mark(ctx, id, "one/shop/web")).To(Succeed())
		Expect(c.inventory.Marked("one/shop/web")).To(ConsistOf(And(HaveField("ID", id), HaveField("Attributes", BeEmpty()))))
		Expect(c.Attribute(id, providers.OwnerAttribute)).To(Equal("one/shop/web"))
		Expect(c.connect(ctx, providers.Options{}).Inventory().Marked("one/shop/web")).To(HaveLen(1))

		Expect(c.session.Mark(ctx, id, "")).To(Succeed())
		Expect(c.inventory.Marked("one/shop/web")).To(BeEmpty())
		Expect(c.Attribute(id, providers.OwnerAttribute)).To(BeEmpty())
	})

	ginkgo.It("defines the pause attribute with the first mark, and sees it set and cleared", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		Expect(c.session.Mark(ctx, id, "me")).To(Succeed())
		_, defined := c.inventory.Attribute(providers.PausedAttribute)
		Expect(defined).To(BeTrue())
		c.SetAttribute(id, providers.PausedAttribute, "incident")
		c.eventuallyShown(id).Should(HaveField("Paused", true))
		c.SetAttribute(id, providers.PausedAttribute, "")
		c.eventuallyShown(id).Should(HaveField("Paused", false))
	})

	ginkgo.It("learns of a new definition, and sets its value beside other people's", func(ctx context.Context) {
		id := c.create(ctx, c.root, "web")
		c.SetAttribute(id, "backup", "nightly")
		c.SetAttribute(id, "team", "old")
		c.eventuallyShown(id).Should(HaveField("Attributes", HaveLen(2)))
		Eventually(c.changes.All, Patience).Should(ContainElement(HaveField("All", true)))
		team, _ := c.inventory.Attribute("team")
		Expect(c.session.SetAttribute(ctx, id, team.Key, "shop")).To(Succeed())
		Expect(c.shown(id).Attributes).To(And(HaveKeyWithValue(team.Key, "shop"), ContainElement("nightly")))
		Expect(c.Attribute(id, "team")).To(Equal("shop"))
		Expect(c.session.SetAttribute(ctx, id, team.Key, "")).To(Succeed())
		Expect(c.session.Read(ctx, id)).To(HaveField("Attributes", ConsistOf("nightly")))
	})
}
