package vsphere

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/vmware/govmomi/vim25/types"
	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/proptest"
	"github.com/poolwright/poolwright/providers"
)

func TestMain(m *testing.M) { proptest.Main(m, 500) }

func report(id providers.ID, kind types.ObjectUpdateKind, name string) types.ObjectUpdate {
	return types.ObjectUpdate{Obj: poolReference(id), Kind: kind, ChangeSet: []types.PropertyChange{
		{Name: "name", Val: name},
		{Name: "parent", Val: poolReference("root")},
		{Name: "owner", Val: reference{Type: clusterType, Value: "cluster"}},
		{Name: "config", Val: types.DefaultResourceConfigSpec()},
	}}
}

// ages counts the edits of two parts of a pool. One is kept in its name and the other in its CPU limit.
type ages [2]int

func (a ages) report(kind types.ObjectUpdateKind, last ages) types.ObjectUpdate {
	update := report("pool", kind, strconv.Itoa(a[0]))
	config := types.DefaultResourceConfigSpec()
	config.CpuAllocation.Limit = new(int64(a[1]))
	update.ChangeSet[3].Val = config
	if kind == types.ObjectUpdateKindModify {
		update.ChangeSet = slices.DeleteFunc(update.ChangeSet, func(c types.PropertyChange) bool {
			return (c.Name != "name" || a[0] == last[0]) && (c.Name != "config" || a[1] == last[1])
		})
	}
	return update
}

// Writes, reads and rounds each have a start, a moment at the server and an end, which the test interleaves freely.
func TestTheInventoryNeverFallsBehindOurWritesAndAlwaysCatchesUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const id = "pool"
		inv := newInventory(func(providers.Change) {})
		var server, reported, written ages
		anyPart := func() int { return rapid.IntRange(0, 1).Draw(t, "part") }
		round := func() []func() {
			var started tick
			var updates []types.ObjectUpdate
			return []func(){
				func() { started, _ = inv.startRound() },
				func() {
					if reported != server {
						reported, updates = server, []types.ObjectUpdate{server.report(types.ObjectUpdateKindModify, reported)}
					}
				},
				func() { inv.apply(updates, started, true) },
			}
		}
		write := func() []func() {
			part, began := anyPart(), inv.calls.next()
			var value int
			effects := [2]func(*state){
				func(s *state) { s.name = strconv.Itoa(value) }, func(s *state) { s.settings.CPU.Limit = int64(value) },
			}
			return []func(){
				func() { server[part]++; value = server[part] },
				func() { written[part] = value; inv.wroteSince(began, id, effects[part]) },
			}
		}
		read := func() []func() {
			var started tick
			var seen state
			return []func(){
				func() { started, _ = inv.begin() },
				func() { seen.update(server.report(types.ObjectUpdateKindEnter, ages{})) },
				func() { inv.read(id, started, seen) },
			}
		}
		edit := func() []func() { return []func(){func() { server[anyPart()]++ }} }
		shown := func() ages {
			pool, _ := inv.Pool(id)
			number, _ := strconv.Atoi(pool.Name)
			return ages{number, int(pool.Settings.CPU.Limit)}
		}

		inv.apply([]types.ObjectUpdate{server.report(types.ObjectUpdateKindEnter, ages{})}, inv.calls.next(), true)
		actors := []func() []func(){write, read, edit, round}
		steps := make([][]func(), len(actors))
		for _, actor := range rapid.SliceOfN(rapid.IntRange(0, len(actors)-1), 30, 200).Draw(t, "turns") {
			if len(steps[actor]) == 0 {
				steps[actor] = actors[actor]()
			}
			steps[actor][0]()
			steps[actor] = steps[actor][1:]
			if now := shown(); now[0] < written[0] || now[1] < written[1] {
				t.Fatalf("shows %d after our write of %d", now, written)
			}
		}
		inv.calls.patience = 0
		for _, remaining := range append(steps, round()) {
			for _, step := range remaining {
				step()
			}
		}
		if shown() != server || len(inv.calls.patched) > 0 {
			t.Fatalf("at rest it shows %d with %d patches, and the server holds %d", shown(), len(inv.calls.patched), server)
		}
	})
}

// BenchmarkInventory creates and marks pools under one parent, and reports the memory that each then holds.
func BenchmarkInventory(b *testing.B) {
	for _, pools := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(pools), func(b *testing.B) {
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc)
			}
			var inv *inventory
			before := heap()
			for b.Loop() {
				inv = newInventory(func(providers.Change) {})
				inv.define([]types.CustomFieldDef{{Name: providers.OwnerAttribute}}, 0)
				for i := range pools {
					id := providers.ID(fmt.Sprint("resgroup-", i))
					inv.created(0, id, state{exists: true, name: string(id), parent: "root", cluster: "cluster"})
					echo := report(id, types.ObjectUpdateKindEnter, string(id))
					echo.ChangeSet = append(echo.ChangeSet, types.PropertyChange{Name: "customValue", Val: types.ArrayOfCustomFieldValue{
						CustomFieldValue: []types.BaseCustomFieldValue{&types.CustomFieldStringValue{Value: "instance/shop/" + string(id)}},
					}})
					inv.apply([]types.ObjectUpdate{echo}, inv.calls.next(), true)
				}
			}
			b.ReportMetric((heap()-before)/float64(pools), "B/pool")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*pools), "ns/pool")
			runtime.KeepAlive(inv)
		})
	}
}
