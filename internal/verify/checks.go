package verify

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/poolwright/poolwright/providers"
)

// checks are what Poolwright relies on. Each works on pools of its own, so that one failure hides no other.
var checks = []step{
	{"create", "", checkCreate},
	{"duplicate", "create", checkDuplicate},
	{"mark", "create", inNewPool("mark", checkMark)},
	{"rename", "create", inNewPool("rename", checkRename)},
	{"resize", "create", inNewPool("resize", checkResize)},
	{"reserve", "create", inNewPool("reserve", checkReserve)},
	{"move", "create", inNewPool("move", checkMove)},
	{"watch", "create", checkWatch},
	{"tag", "create", inNewPool("tag", checkTag)},
	{"permission", "create", inNewPool("permission", checkPermission)},
	{"destroy", "create", inNewPool("destroy", checkDestroy)},
}

// inNewPool gives a step a pool of this name below the scratch pool.
func inNewPool(name string, try func(r *run, id providers.ID, name string) result) func(*run) result {
	return func(r *run) result {
		id, err := r.create(r.scratch, name, defaults())
		if err != nil {
			return failure("create a pool for it", err)
		}
		return try(r, id, name)
	}
}

func checkCreate(r *run) result {
	id, err := r.create(r.under.ID, r.scratchName, defaults())
	if err != nil {
		return failure("create the scratch pool", err)
	}
	r.scratch = id
	pool, found, err := r.writer.Find(r.ctx, r.under.ID, r.scratchName)
	switch {
	case err != nil:
		return failure("look for the new pool", err)
	case !found || pool.ID != id:
		return fail("the new pool is not found by its parent and name")
	case !sameSettings(pool.Settings, defaults()):
		return fail("the new pool has the settings %+v", pool.Settings)
	}
	return pass("a new pool is found at once, with its settings")
}

// sameSettings leaves out what the server fills in: scaling, and the number of a share level.
func sameSettings(got, want providers.Settings) bool {
	same := func(got, want providers.Allocation) bool {
		if want.Level != providers.SharesCustom {
			got.Shares = want.Shares
		}
		return got == want
	}
	return same(got.CPU, want.CPU) && same(got.Memory, want.Memory)
}

func checkDuplicate(r *run) result {
	if _, err := r.create(r.scratch, "duplicate", defaults()); err != nil {
		return failure("create a pool for it", err)
	}
	_, err := r.create(r.scratch, "duplicate", defaults())
	switch {
	case err == nil:
		return fail("two pools in one parent got the same name")
	case providers.FaultOf(err) != providers.DuplicateName:
		return failure("get the refusal of a second pool", err)
	}
	return pass("a second pool of the same name is refused")
}

// longestMark is an instance and a namespace of 63 characters, and a Pool's name of 253.
const longestMark = 63 + 1 + 63 + 1 + 253

// markOfLength is a mark that belongs to no operator.
func (r *run) markOfLength(length int) string {
	mark := r.scratchName + "/scratch/"
	return mark + strings.Repeat("x", length-len(mark))
}

func checkMark(r *run, id providers.ID, _ string) result {
	if r.writer.Server().ESXi {
		return skip("an ESXi host has no custom attributes")
	}
	want := r.markOfLength(longestMark)
	got, err := r.mark(id, want)
	switch {
	case err != nil:
		return failure("set the owner mark", err)
	case got == "":
		return fail("the server accepted the owner mark, and a read shows none")
	case got != want:
		return fail("an owner mark of %d characters reads back changed, with %d", len(want), len(got))
	}
	if got, err = r.mark(id, ""); err != nil {
		return failure("clear the owner mark", err)
	}
	if got != "" {
		return fail("a cleared owner mark is still there")
	}
	return pass("a pool keeps the longest owner mark, and it can be cleared")
}

func checkRename(r *run, id providers.ID, _ string) result {
	const awkward = `renamed 50% a/b\c ü`
	pool, err := r.edit(id, awkward, defaults())
	if err != nil {
		return failure("rename a pool", err)
	}
	if pool.Name != awkward {
		return fail("a name with %%, / and \\ reads back changed")
	}
	return pass("a pool keeps its id under a new name, with %%, / and \\ in it")
}

func checkResize(r *run, id providers.ID, name string) result {
	resized := providers.Settings{
		CPU:    providers.Allocation{Limit: 1234, Level: providers.SharesCustom, Shares: 4321},
		Memory: providers.Allocation{Limit: 2345, Level: providers.SharesLow},
	}
	for _, want := range []providers.Settings{resized, defaults()} {
		pool, err := r.edit(id, name, want)
		if err != nil {
			return failure("change a pool's settings", err)
		}
		if !sameSettings(pool.Settings, want) {
			return fail("the settings %+v read back as %+v", want, pool.Settings)
		}
	}
	return pass("limits, shares and expandability read back as they were set")
}

func checkReserve(r *run, id providers.ID, name string) result {
	fixed := defaults()
	fixed.CPU.Reservation, fixed.Memory.Reservation = smallReservation, smallReservation
	fixed.CPU.Expandable, fixed.Memory.Expandable = false, false
	pool, err := r.edit(id, name, fixed)
	switch {
	case providers.FaultOf(err) == providers.InsufficientResources:
		return skip("the parent has not even %d MHz and %d MB to spare", smallReservation, smallReservation)
	case err != nil:
		return failure("give a pool a reservation", err)
	case !sameSettings(pool.Settings, fixed):
		return fail("the settings %+v read back as %+v", fixed, pool.Settings)
	}
	tooBig := defaults()
	tooBig.CPU.Reservation = smallReservation + 1
	_, err = r.create(id, "too big", tooBig)
	switch {
	case err == nil:
		return fail("a fixed pool admitted a child that reserves more than it has")
	case providers.FaultOf(err) != providers.InsufficientResources:
		return failure("get the refusal of a child that is too big", err)
	}
	return pass("a reservation is kept, and a fixed pool refuses a child that is too big")
}

func checkMove(r *run, id providers.ID, _ string) result {
	moved, err := r.create(r.scratch, "moved", defaults())
	if err != nil {
		return failure("create a pool to move", err)
	}
	if err := r.writer.Move(r.ctx, moved, id); err != nil {
		return failure("move a pool", err)
	}
	pool, err := r.writer.Read(r.ctx, moved)
	if err != nil {
		return failure("read the moved pool", err)
	}
	parent, err := r.writer.Read(r.ctx, id)
	if err != nil {
		return failure("read its new parent", err)
	}
	if pool.Parent != id || !slices.Contains(parent.Children, moved) {
		return fail("the server accepted a move, and a read does not show it")
	}
	return pass("a pool keeps its id under a new parent, which lists it")
}

func checkDestroy(r *run, id providers.ID, _ string) result {
	if err := r.destroy(id); err != nil {
		return failure("destroy an empty pool", err)
	}
	_, err := r.writer.Read(r.ctx, id)
	switch {
	case err == nil:
		return fail("a destroyed pool can still be read")
	case providers.FaultOf(err) != providers.NotFound:
		return failure("tell that a destroyed pool is gone", err)
	}
	return pass("a destroyed pool is reported as gone")
}

// checkWatch makes one change at a time, and waits for the other login to hear of it.
func checkWatch(r *run) result {
	target, err := r.create(r.scratch, "watch target", defaults())
	if err != nil {
		return failure("create a pool for it", err)
	}
	var id providers.ID
	limited := defaults()
	limited.CPU.Limit = 777
	mark := r.markOfLength(60)
	var heard []string
	for _, change := range []struct {
		check string
		write func() error
		shown func(pool providers.Pool, exists bool) bool
	}{
		{"create", func() (err error) { id, err = r.create(r.scratch, "watch", defaults()); return err },
			func(_ providers.Pool, exists bool) bool { return exists }},
		{"mark", func() error { return r.writer.Mark(r.ctx, id, mark) },
			func(p providers.Pool, _ bool) bool { return p.Owner == mark }},
		{"resize", func() error { return r.writer.Configure(r.ctx, id, "watch", limited, "") },
			func(p providers.Pool, _ bool) bool { return p.Settings.CPU.Limit == limited.CPU.Limit }},
		{"rename", func() error { return r.writer.Configure(r.ctx, id, "watched", limited, "") },
			func(p providers.Pool, _ bool) bool { return p.Name == "watched" }},
		{"move", func() error { return r.writer.Move(r.ctx, id, target) },
			func(p providers.Pool, _ bool) bool { return p.Parent == target }},
		{"destroy", func() error { return r.destroy(id) },
			func(_ providers.Pool, exists bool) bool { return !exists }},
	} {
		// A write that does not work has failed its own check, and gives the watch nothing to announce.
		if earlier, tried := r.results[change.check]; tried && earlier.Status != passed {
			continue
		}
		if err := change.write(); err != nil {
			return failure(change.check+" the watched pool", err)
		}
		err := r.await(func() bool { return change.shown(r.witness.Inventory().Pool(id)) })
		if errors.Is(err, errSilent) {
			return fail("the server did not announce a %s within %s", change.check, r.wait).because(r.witness.Health())
		}
		if err != nil {
			return failure("wait for news", err)
		}
		heard = append(heard, change.check)
	}
	return pass("another login hears of each %s", strings.Join(heard, ", "))
}

var errSilent = errors.New("no news in time")

// await waits until the witness's inventory shows something.
func (r *run) await(shown func() bool) error {
	began, deadline := time.Now(), time.After(r.wait)
	for !shown() {
		select {
		case <-r.news:
		case <-deadline:
			return errSilent
		case <-r.interrupted:
			return errInterrupted
		}
	}
	r.slowest = max(r.slowest, time.Since(began))
	return nil
}
