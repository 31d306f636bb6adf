package division

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/proptest"
)

func TestMain(m *testing.M) { proptest.Main(m, 500) }

func cpu(reservation, limit int64) api.Share {
	return api.Share{CpuReservation: reservation, CpuLimit: limit, MemoryLimit: -1}
}

func TestExamples(t *testing.T) {
	type parts = map[string]api.Share
	room := func(name string, mhz int64, current ...api.Share) Cluster {
		c := Cluster{Name: name, Room: compute.Amount{CPU: mhz}}
		if len(current) > 0 {
			c.Current = &current[0]
		}
		return c
	}
	for name, example := range map[string]struct {
		by       api.DivideBy
		whole    api.Share
		clusters []Cluster
		want     parts
	}{
		"a tie goes to the one with fewest": {"", cpu(4, -1), []Cluster{
			{Name: "a", Weight: 5}, {Name: "b", Weight: 3}, {Name: "c", Weight: 1},
		},
			parts{"a": cpu(2, -1), "b": cpu(1, -1), "c": cpu(1, -1)}},
		"then to the first name": {"", cpu(1001, 2002), []Cluster{{Name: "b", Weight: 1}, {Name: "a", Weight: 1}},
			parts{"a": cpu(501, 1002), "b": cpu(500, 1000)}},
		"free capacity": {api.DivideByFreeCapacity, cpu(400, 800), []Cluster{room("a", 3000), room("b", 1000)},
			parts{"a": cpu(300, 600), "b": cpu(100, 200)}},
		"a limit alone follows the room": {api.DivideByFreeCapacity, cpu(0, 800), []Cluster{room("a", 3000), room("b", 1000)},
			parts{"a": cpu(0, 600), "b": cpu(0, 200)}},
		"growth divides only the increase": {api.DivideByFreeCapacity, cpu(500, -1), []Cluster{
			room("a", 300, cpu(300, -1)), room("b", 9000, cpu(100, -1)),
		},
			parts{"a": cpu(300, -1), "b": cpu(200, -1)}},
		"a newcomer gets its part": {api.DivideByFreeCapacity, cpu(400, -1), []Cluster{room("a", 1000, cpu(400, -1)), room("b", 1000)},
			parts{"a": cpu(200, -1), "b": cpu(200, -1)}},
		"aggregated takes the roomiest": {api.DivideByAggregated, cpu(900, -1), []Cluster{room("a", 200), room("b", 600), room("c", 400)},
			parts{"b": cpu(540, -1), "c": cpu(360, -1)}},
		"aggregated stays where it is": {api.DivideByAggregated, cpu(500, -1), []Cluster{room("a", 500, cpu(100, -1)), room("b", 9000)},
			parts{"a": cpu(500, -1)}},
		"aggregated minds both resources": {api.DivideByAggregated, api.Share{
			CpuReservation: 10, CpuLimit: -1, MemoryReservation: 10, MemoryLimit: -1,
		},
			[]Cluster{
				{Name: "a", Room: compute.Amount{CPU: 900, Memory: 1}},
				{Name: "b", Room: compute.Amount{CPU: 1, Memory: 900}},
				{Name: "c", Room: compute.Amount{CPU: 10, Memory: 10}},
			},
			parts{"c": {CpuReservation: 10, CpuLimit: -1, MemoryReservation: 10, MemoryLimit: -1}}},
	} {
		NewWithT(t).Expect(Divide(Request{
			Division: api.DivisionDivided, By: example.by, Whole: example.whole, Clusters: example.clusters,
		})).To(Equal(example.want), name)
	}
	g := NewWithT(t)
	g.Expect(Divide(Request{Whole: cpu(5, 9), Clusters: []Cluster{room("a", 0), room("b", 0)}})).
		To(Equal(parts{"a": cpu(5, 9), "b": cpu(5, 9)}))
	_, err := Divide(Request{
		Division: api.DivisionDivided, By: api.DivideByFreeCapacity, Whole: cpu(50, -1), Clusters: []Cluster{room("a", 9), room("b", 8)},
	})
	g.Expect(err).To(MatchError("the set reserves 50 MHz, and its clusters together have room for 17 MHz"))
}

func TestWebsterIsTheUnitByUnitMethod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.Int64Range(1, 1000), 1, 12).Draw(t, "weights")
		total := rapid.Int64Range(0, 3000).Draw(t, "total")
		held := make([]int64, len(weights))
		priority := func(i int) float64 { return float64(weights[i]) / float64(2*held[i]+1) }
		for range total {
			next := 0
			for i := range weights {
				if priority(i) > priority(next) || priority(i) == priority(next) && held[i] < held[next] {
					next = i
				}
			}
			held[next]++
		}
		NewWithT(t).Expect(webster(total, weights)).To(Equal(held))
	})
}

func drawShare(t *rapid.T, most int64) (s api.Share) {
	for _, res := range resources {
		reservation := rapid.Int64Range(0, most).Draw(t, "reservation")
		res.set(&s, amount{reservation, rapid.OneOf(rapid.Just[int64](-1), rapid.Int64Range(reservation, most)).Draw(t, "limit")})
	}
	return s
}

// divided runs check on requests that have room, with their parts.
func divided(t *testing.T, check func(*rapid.T, *WithT, Request, map[string]api.Share)) {
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.SampledFrom([]int64{5, 100_000, api.MaxDivided}).Draw(t, "scale")
		r := Request{
			Division: api.DivisionDivided, Whole: drawShare(t, most), AtLeast: rapid.IntRange(0, 3).Draw(t, "atLeast"),
			By: rapid.SampledFrom([]api.DivideBy{api.DivideByWeights, api.DivideByFreeCapacity, api.DivideByAggregated}).Draw(t, "by"),
		}
		room := rapid.Int64Range(0, most)
		for i := range rapid.IntRange(1, 8).Draw(t, "clusters") {
			c := Cluster{
				Name: fmt.Sprint("c", i), Weight: rapid.Int64Range(1, 1<<31-1).Draw(t, "weight"),
				Room: compute.Amount{CPU: room.Draw(t, "cpu"), Memory: room.Draw(t, "memory")},
			}
			if rapid.Bool().Draw(t, "in use") {
				c.Current = new(drawShare(t, most))
			}
			r.Clusters = append(r.Clusters, c)
		}
		g := NewWithT(t)
		parts, err := Divide(r)
		if err == nil {
			check(t, g, r, parts)
			return
		}
		g.Expect(slices.ContainsFunc(resources,
			func(res resource) bool { return sum(each(r.Clusters, res.room)) < res.of(r.Whole).reservation })).
			To(BeTrue(), "refused although there is room")
	})
}

func TestPartsAddUpAndFit(t *testing.T) {
	divided(t, func(_ *rapid.T, g *WithT, r Request, parts map[string]api.Share) {
		for _, res := range resources {
			var total amount
			whole := res.of(r.Whole)
			for _, c := range r.Clusters {
				share, chosen := parts[c.Name]
				if !chosen {
					g.Expect(r.By == api.DivideByAggregated && c.Current == nil).To(BeTrue(), "left out %s", c.Name)
					continue
				}
				part := res.of(share)
				total.reservation, total.limit = total.reservation+part.reservation, total.limit+part.limit
				g.Expect(part.reservation).To(BeNumerically(">=", 0))
				g.Expect(whole.limited() && part.limit >= part.reservation || !whole.limited() && part.limit == -1).
					To(BeTrue(), "limit of %v", part)
				if r.byRoom() {
					g.Expect(part.reservation).To(BeNumerically("<=", max(res.room(c), res.reserved(c))))
				}
			}
			g.Expect(total.reservation).To(Equal(whole.reservation))
			g.Expect(!whole.limited() || total.limit == whole.limit).To(BeTrue(), "limits add up to %d", total.limit)
		}
		g.Expect(len(parts)).To(BeNumerically(">=", min(r.AtLeast, len(r.Clusters))))
	})
}

func TestOrderDoesNotMatter(t *testing.T) {
	divided(t, func(t *rapid.T, g *WithT, r Request, parts map[string]api.Share) {
		r.Clusters = rapid.Permutation(r.Clusters).Draw(t, "order")
		g.Expect(Divide(r)).To(Equal(parts))
	})
}

func TestPartsStayPutWhenOnlyRoomChanges(t *testing.T) {
	divided(t, func(t *rapid.T, g *WithT, r Request, parts map[string]api.Share) {
		for i := range r.Clusters {
			c := &r.Clusters[i]
			c.Room = compute.Amount{CPU: rapid.Int64Min(0).Draw(t, "cpu"), Memory: rapid.Int64Min(0).Draw(t, "memory")}
			if part, ok := parts[c.Name]; ok {
				c.Current = &part
			}
		}
		g.Expect(r.NeedsRoom()).To(BeFalse())
		g.Expect(Divide(r)).To(Equal(parts))
	})
}

func TestRoomMattersOnlyWhenNeedsRoomSaysSo(t *testing.T) {
	divided(t, func(_ *rapid.T, g *WithT, r Request, parts map[string]api.Share) {
		if !r.NeedsRoom() {
			for i := range r.Clusters {
				r.Clusters[i].Room = compute.Amount{}
			}
			g.Expect(Divide(r)).To(Equal(parts))
		}
	})
}

// This is what lets a set carry on, unmoved, while one of its clusters cannot be seen.
func TestTheOthersStayPutWithoutOnePart(t *testing.T) {
	divided(t, func(t *rapid.T, g *WithT, r Request, parts map[string]api.Share) {
		if len(parts) < 2 {
			return
		}
		hidden := rapid.SampledFrom(slices.Sorted(maps.Keys(parts))).Draw(t, "hidden")
		var enough bool
		r.Whole, enough = Without(r.Whole, parts[hidden])
		g.Expect(enough).To(BeTrue())
		delete(parts, hidden)
		r.AtLeast--
		r.Clusters = slices.DeleteFunc(r.Clusters, func(c Cluster) bool { return c.Name == hidden })
		for i, c := range r.Clusters {
			if part, ok := parts[c.Name]; ok {
				r.Clusters[i].Current = &part
			}
		}
		g.Expect(Divide(r)).To(Equal(parts))
	})
}

func TestAggregatedUsesTheFewestForOneResource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rooms := rapid.SliceOfN(rapid.Int64Range(1, 1000), 1, 10).Draw(t, "rooms")
		r := Request{
			Division: api.DivisionDivided, By: api.DivideByAggregated, Whole: cpu(rapid.Int64Range(1, sum(rooms)).Draw(t, "whole"), -1),
		}
		for i, room := range rooms {
			r.Clusters = append(r.Clusters, Cluster{Name: fmt.Sprint(i), Room: compute.Amount{CPU: room}})
		}
		slices.Sort(rooms)
		needed := 1
		for sum(rooms[len(rooms)-needed:]) < r.Whole.CpuReservation {
			needed++
		}
		NewWithT(t).Expect(Divide(r)).To(HaveLen(needed))
	})
}
