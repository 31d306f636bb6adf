package providertest

import (
	"context"
	"fmt"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

// DescribeEvents declares the contract of providers.Events.
func DescribeEvents(open providers.Opener, newFixture func() VMFixture) bool {
	return ginkgo.Describe("the contract for events", func() {
		var (
			c       *contract
			admin   VMFixture
			log     providers.Events
			cluster providers.ID
			since   time.Time
		)
		ginkgo.BeforeEach(func(ctx context.Context) {
			admin, since = newFixture(), time.Now().Add(-time.Minute)
			c = begin(ctx, open, admin)
			cluster = c.shown(c.root).Cluster
			log, _ = c.session.(providers.Events)
			Expect(log).NotTo(BeNil())
		})
		lines := func(events []providers.Event, err error) (lines []string) {
			ginkgo.GinkgoHelper()
			Expect(err).NotTo(HaveOccurred())
			for _, e := range events {
				Expect(e.User).NotTo(BeEmpty())
				lines = append(lines, fmt.Sprintf("%s %s [%s>%s] own=%t", e.Kind, e.Subject.Name, e.From.Name, e.To.Name, e.Own))
			}
			return lines
		}

		ginkgo.It("tells who did what, in order, after the pool is gone", func(ctx context.Context) {
			web, shop := c.create(ctx, c.root, "a/b"), c.create(ctx, c.root, "shop")
			c.Configure(web, "web", Limited(500))
			c.Move(web, shop)
			c.Move(c.AddVM(shop, "vm"), web)
			c.Destroy(web)
			admin.SwitchDRSOff(c.cluster)
			root, vmMoved := c.shown(c.root).Name, "vm-moved vm [shop>web] own=false"

			events, complete, err := log.ClusterEvents(ctx, cluster, since)
			Expect(complete).To(BeTrue())
			Expect(lines(events, err)).To(HaveExactElements(
				"created a/b [>"+root+"] own=true", "created shop [>"+root+"] own=true", "changed a/b [>] own=false",
				"renamed web [a/b>web] own=false", "moved web ["+root+">shop] own=false", vmMoved, "destroyed web [>] own=false",
				HavePrefix("drs-disabled ")))
			Expect(lines(log.RecentEvents(ctx, since))).To(And(HaveLen(len(events)-1), Not(ContainElement(vmMoved))))
			Expect(log.RecentEvents(ctx, time.Now().Add(time.Hour))).To(BeEmpty())
		})

		ginkgo.It("fetches more events than one query gives", func(ctx context.Context) {
			const edits = 1100
			web := c.create(ctx, c.root, "web")
			for i := range int64(edits) {
				c.Configure(web, "", Limited(500+i))
			}
			events, complete, err := log.ClusterEvents(ctx, cluster, since)
			Expect(lines(events, err)).To(HaveLen(1 + edits))
			Expect(complete).To(BeTrue())
		})
	})
}
