package framework

import (
	"fmt"
	"testing"
)

// BenchmarkDecision is one decision over 100 targets that hold 10,000 Pools of one namespace.
func BenchmarkDecision(b *testing.B) {
	rules := "affinity: {" + preferred("podAffinity", "app1", 10) + ", " + required("podAntiAffinity", "rival") + "}, " +
		"topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: " +
		"{app: app7}}}]"
	var all []*Target
	for i := range 100 {
		var held []*Pool
		for j := range 100 {
			placement := ""
			if j%10 == 0 {
				placement = rules
			}
			held = append(held, aPool(fmt.Sprintf("app=app%d,team=t%d", (i*j)%50, j), placement, reserving(int64(j), 1024)))
		}
		all = append(all,
			aTarget(fmt.Sprint("t", i), fmt.Sprint("zone=z", i%10),
				held...).with(func(t *Target) { t.Load = &Load{Capacity: amount(1e6, 1e6)} }))
	}
	for _, c := range []struct{ name, policy, placement string }{
		{"default", "", ""}, {"affinity-and-spread", "", rules}, {"every-plugin", everyPlugin, rules},
	} {
		p, pool := profile(c.policy), aPool("app=app7", c.placement, reserving(1200, 2048))
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if len(decide(p, pool, all...).Ranked()) != len(all) {
					b.Fatal("a target was ruled out, so it was not scored")
				}
			}
		})
	}
}
