package scenarios

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

type values = map[string]string

var _ = Describe("Tags and custom attributes", func() {
	var prod, test, nightly string
	var teamKey int32
	BeforeEach(func() {
		env := e.Sim.AddCategory("env", "SINGLE")
		prod, test = e.Sim.AddTag(env, "prod"), e.Sim.AddTag(env, "test")
		nightly = e.Sim.AddTag(e.Sim.AddCategory("backup", "MULTIPLE"), "nightly")
		teamKey = e.VC.DefineAttribute("team")
	})

	It("are the same thing by name and by id", func() {
		pool := e.Ready(e.Pool("web").Tags("env/prod").Attributes(values{"team": "shop"}))
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(prod))
		Expect(live(pool).Attributes).To(HaveKeyWithValue("team", "shop"))

		e.Sim.ResetStats()
		change(pool, func(b *PoolBuilder) { b.Tags(prod).Attributes(values{fmt.Sprint(teamKey): "shop"}) })
		Expect(writes()).To(BeEmpty())
	})

	It("that a backup tool added stay through every update, while ours come and go", func() {
		pool := e.Ready(e.Pool("web").Tags("env/prod").Attributes(values{"team": "shop"}))
		e.VC.AttachTag(pool.Status.ID, nightly)
		e.VC.SetAttribute(pool.Status.ID, "last-backup", "yesterday")

		shop := e.VC.CreatePool(root(), "shop")
		change(pool, func(b *PoolBuilder) {
			b.Name("store").ParentID(shop).CPULimit(3000).Tags("env/test").Attributes(values{"team": "store"})
		})
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(test, nightly))
		Expect(live(pool).Attributes).To(Equal(values{"team": "store", "last-backup": "yesterday", OwnerAttribute: markOf(pool)}))

		change(pool, func(b *PoolBuilder) { b.Tags().Attributes(nil) })
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(nightly))
		Expect(live(pool).Attributes).To(Equal(values{"last-backup": "yesterday", OwnerAttribute: markOf(pool)}))
	})

	It("in a category of one are detached before the next is attached", func() {
		pool := e.Ready(e.Pool("web").Tags("env/prod"))
		e.Sim.ResetStats()
		change(pool, func(b *PoolBuilder) { b.Tags("env/test") })
		Expect(writes()).To(HaveExactElements(HavePrefix("Detach"), HavePrefix("Attach")))
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(test))
	})

	It("in a category of one do not push out someone else's", func() {
		pool := e.Ready(e.Pool("web").Tags("backup/nightly"))
		e.VC.AttachTag(pool.Status.ID, test)
		e.Edit(pool, func(b *PoolBuilder) { b.Tags("backup/nightly", "env/prod") })
		e.Await(pool, HaveReason(api.ReasonTagConflict, "env/test"))
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(test, nightly))
	})

	It("are put back after a hand edit", func() {
		pool := e.Ready(e.Pool("web").Tags("env/prod").Attributes(values{"team": "shop"}))
		e.VC.SetAttribute(pool.Status.ID, "team", "nobody")
		e.AwaitEvent(pool, api.ReasonDriftCorrected, `"nobody" -> "shop"`)
		Expect(live(pool).Attributes).To(HaveKeyWithValue("team", "shop"))

		e.VC.DetachTag(pool.Status.ID, prod)
		e.AwaitEvent(pool, api.ReasonDriftCorrected, "env/prod")
		Expect(e.VC.Tags(pool.Status.ID)).To(ConsistOf(prod))
	})

	It("that vCenter lacks are waited for, and never made", func() {
		tagged := e.Create(e.Pool("tagged").Tags("tier/gold"))
		labelled := e.Create(e.Pool("labelled").Attributes(values{"cost-centre": "42"}))
		e.Await(tagged, HaveReason(api.ReasonTagNotFound, "tier/gold"), HavePhase(status.InProgressStatus))
		e.Await(labelled, HaveReason(api.ReasonAttributeNotFound, "cost-centre"), HavePhase(status.InProgressStatus))

		gold := e.Sim.AddTag(e.Sim.AddCategory("tier", "SINGLE"), "gold")
		e.VC.DefineAttribute("cost-centre")
		Expect(e.VC.Tags(e.Await(tagged, BeReady()).Status.ID)).To(ConsistOf(gold))
		Expect(live(e.Await(labelled, BeReady())).Attributes).To(HaveKeyWithValue("cost-centre", "42"))
	})

	It("cannot reach the owner mark by its key", func() {
		pool := e.Ready(e.Pool("web"))
		e.Edit(pool, func(b *PoolBuilder) {
			b.Attributes(values{fmt.Sprint(e.VC.DefineAttribute(OwnerAttribute)): "someone/else/entirely"})
		})
		e.Await(pool, HaveReason(api.ReasonInvalidSpec, "poolwright."))
		Expect(live(pool).Owner()).To(Equal(markOf(pool)))
	})
})
