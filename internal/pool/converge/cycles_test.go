package converge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// untilQuiet gives the Pools passes in random order until none writes. Before each, the operator has just restarted.
func (w *world) untilQuiet(random *rand.Rand) {
	names := slices.Sorted(maps.Keys(w.pools))
	for range 50 {
		wrote := false
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			w.pools[name].room = RoomWait{}
			l, err := w.pools[name].pass()
			if err != nil {
				w.t.Fatal(err)
			}
			wrote = wrote || len(l.Writes) > 0
		}
		if !wrote {
			return
		}
	}
	w.t.Fatal("the Pools keep writing")
}

// arrange applies a random valid tree of so many Pools, with so few names that they collide, and gives each one's path.
func (w *world) arrange(random *rand.Rand, count int) map[string]string {
	paths := map[string]string{}
	var placed []string
	for _, i := range random.Perm(count) {
		name := fmt.Sprint("pool", i)
		for paths[name] == "" {
			parent, above := cluster, root
			if n := random.IntN(len(placed) + 1); n < len(placed) {
				above = paths[placed[n]]
				parent = []string{placed[n], above}[random.IntN(2)]
			}
			wanted := above + "/" + string(rune('a'+random.IntN(2)))
			if !slices.Contains(slices.Collect(maps.Values(paths)), wanted) {
				paths[name], placed = wanted, append(placed, name)
				w.apply(name, under(parent), named(path.Base(wanted)))
			}
		}
	}
	return paths
}

func TestAnyRearrangementConvergesWithTheSameIDs(t *testing.T) {
	for seed := range uint64(150) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
		count, ids := 2+random.IntN(4), map[string]string{}
		before := w.arrange(random, count)
		w.untilQuiet(random)
		for name, s := range w.pools {
			ids[name] = s.pool.Status.ID
		}
		after := w.arrange(random, count+random.IntN(2))
		w.untilQuiet(random)
		for name, s := range w.pools {
			reason, message := s.ready()
			keptID := ids[name] == "" || ids[name] == s.pool.Status.ID
			if s.path() != after[name] || reason != api.ReasonSynced || !keptID {
				t.Errorf("seed %d: from %v to %v, %s ends at %s: %s", seed, before, after, name, s.path(), message)
			}
		}
		if t.Failed() {
			return
		}
	}
}

func TestNoPoolMakesWayUnlessThatLetsItThrough(t *testing.T) {
	for name, obstacle := range map[string]func(w *world){
		"the other Pool is paused": func(w *world) {
			w.apply("green", func(p *api.Pool) { p.Annotations = map[string]string{api.PausedAnnotation: "true"} })
		},
		"the other Pool keeps its name": func(w *world) { w.apply("green", named("green")) },
		"the other Pool has no parent":  func(w *world) { w.apply("green", under("typo")) },
		"the other pool is another instance's": func(w *world) {
			_ = w.Mark(w.t.Context(), providers.ID(w.pools["green"].pool.Status.ID), "there/shop/green")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld(t)
			blue := w.apply("blue").settle()
			w.apply("green").settle()
			w.apply("blue", named("green"))
			w.apply("green", named("blue"))
			obstacle(w)
			w.untilQuiet(rand.New(rand.NewPCG(1, 0)))
			reason, _ := blue.ready()
			g.Expect(reason).To(Equal(api.ReasonAlreadyExists))
			g.Expect(blue.path()).To(Equal(root + "/blue"))
		})
	}
}

func TestPoolsThatTradePlacesBetweenFullParentsSayThatTheyWaitForEachOther(t *testing.T) {
	g, w, random := NewWithT(t), newWorld(t), rand.New(rand.NewPCG(1, 0))
	w.apply("a", reserving(500), fixed)
	w.apply("b", reserving(500), fixed)
	left, right := w.apply("left", under("a"), reserving(500)), w.apply("right", under("b"), reserving(500))
	w.untilQuiet(random)
	message := func(s *stored) string {
		w.untilQuiet(random)
		w.untilQuiet(random)
		_, message := s.ready()
		return message
	}

	w.apply("left", under("b"))
	g.Expect(message(left)).To(ContainSubstring("goes on by itself"))
	w.apply("right", under("a"))
	for _, s := range []*stored{left, right} {
		g.Expect(message(s)).To(And(ContainSubstring("left and right wait for each other"), ContainSubstring("First apply left with no")))
	}

	// The way that keeps the guarantee.
	for _, mhz := range []int64{1000, 500} {
		w.apply("b", reserving(mhz))
		w.untilQuiet(random)
	}
	g.Expect([]string{left.settle().path(), right.settle().path()}).To(Equal([]string{root + "/b/left", root + "/a/right"}))
	w.pools["b"].settle()
}
