package plugin_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// write is one random change. It names pools by path, as ids differ between sessions.
type write struct {
	kind         int
	pool, parent string
	name         string
	cpu          providers.Allocation
}

func randomWrite(random *rand.Rand, paths []string) write {
	w := write{
		kind: random.IntN(6), pool: paths[random.IntN(len(paths))], parent: paths[random.IntN(len(paths))],
		name: fmt.Sprint("p", random.IntN(8)),
		cpu: providers.Allocation{
			Reservation: random.Int64N(5) * 100, Limit: providers.Unlimited, Expandable: random.IntN(3) > 0, Level: providers.SharesNormal,
		},
	}
	if random.IntN(3) == 0 {
		w.cpu.Limit = w.cpu.Reservation + random.Int64N(4)*100
	}
	return w
}

func (w write) on(s providers.Session) providers.Fault {
	inventory := s.Inventory()
	pool, _ := inventory.Resolve(w.pool)
	parent, _ := inventory.Resolve(w.parent)
	settings := providers.Settings{
		CPU: w.cpu, Memory: providers.Allocation{Limit: providers.Unlimited, Expandable: true, Level: providers.SharesNormal},
	}
	var err error
	switch {
	case w.kind < 2 || pool.Kind == providers.KindRoot:
		_, err = s.Create(ctx, parent.ID, w.name, settings)
	case w.kind == 2 && pool.Empty():
		err = s.Destroy(ctx, pool.ID)
	case w.kind == 3 && !strings.HasPrefix(w.parent+"/", w.pool+"/") && parent.ID != pool.Parent:
		err = s.Move(ctx, pool.ID, parent.ID)
	case w.kind == 4:
		err = s.Configure(ctx, pool.ID, w.name, pool.Settings, "")
	default:
		err = s.Configure(ctx, pool.ID, pool.Name, settings, "")
	}
	return providers.FaultOf(err)
}

// room gives what each pool of the first cluster has reserved and free, by path.
func room(s providers.Session) (paths []string, rooms map[string]providers.Room) {
	pools := lookup.Subtree(s.Inventory(), harness.Must(lookup.Roots(s.Inventory(), cluster0))...)
	usage := harness.Must(s.Usage(ctx, lookup.IDs(pools)))
	rooms = map[string]providers.Room{}
	for _, pool := range pools {
		path := s.Inventory().Path(pool.ID)
		paths, rooms[path] = append(paths, path), usage[pool.ID].CPU
	}
	return paths, rooms
}

var _ = DescribeTable("a rehearsal ends each write as the simulator does", func(seed uint64) {
	open := func() providers.Session {
		credentials := harness.Must(connect.ParseSecret(sandbox.Secret("", "", harness.NewVCenter(sim.Options{CPUMHz: 1500}).Sim).Data))
		session := harness.Must(vsphere.Open(ctx, credentials, providers.Options{Dial: (&net.Dialer{}).DialContext}))
		DeferCleanup(func() error { return session.Close(ctx) })
		return session
	}
	actual, base := open(), open()
	twin, random, faults := base, rand.New(rand.NewPCG(seed, 0)), map[providers.Fault]int{}
	for i := range 150 {
		if i == 40 { // by now there is a tree to rehearse on
			twin = rehearsal.New(base, rehearsal.NewChanges())
		}
		paths, want := room(actual)
		_, got := room(twin)
		Expect(got).To(Equal(want))
		w := randomWrite(random, paths)
		fault := w.on(actual)
		Expect(w.on(twin)).To(Equal(fault), "write %d: %+v", i, w)
		faults[fault]++
	}
	Expect(faults).To(And(HaveKey(providers.InsufficientResources), HaveKey(providers.DuplicateName)))
},
	Entry("seed 1", uint64(1)), Entry("seed 2", uint64(2)),
)
