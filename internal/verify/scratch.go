package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/poolwright/poolwright/providers"
)

const (
	// maxPools bounds what a run makes below its scratch pool.
	maxPools = 32
	// smallReservation is in MHz and in MB. A real vCenter is known to hold this little without rounding it.
	smallReservation = 10
)

func defaults() providers.Settings {
	allocation := providers.Allocation{Limit: providers.Unlimited, Expandable: true, Level: providers.SharesNormal}
	return providers.Settings{CPU: allocation, Memory: allocation}
}

// create is the only way in which a run makes a pool, so that the clean-up knows of each.
func (r *run) create(parent providers.ID, name string, settings providers.Settings) (providers.ID, error) {
	if r.isInterrupted() {
		return "", errInterrupted
	}
	if len(r.made)+len(r.unsure) > maxPools {
		return "", fmt.Errorf("a run makes at most %d pools", maxPools)
	}
	id, err := r.writer.Create(r.ctx, parent, name, settings)
	if typed, ok := errors.AsType[*providers.Error](err); ok && typed.OutcomeUnknown {
		r.unsure = append(r.unsure, place{parent, name})
	}
	if err == nil {
		r.made = append(r.made, id)
	}
	return id, err
}

// edit sets a pool's name and settings, and reads what the server made of them.
func (r *run) edit(id providers.ID, name string, settings providers.Settings) (providers.Pool, error) {
	if err := r.writer.Configure(r.ctx, id, name, settings, ""); err != nil {
		return providers.Pool{}, err
	}
	return r.writer.Read(r.ctx, id)
}

// mark sets a pool's owner mark, and reads what the server made of it.
func (r *run) mark(id providers.ID, owner string) (string, error) {
	if err := r.writer.Mark(r.ctx, id, owner); err != nil {
		return "", err
	}
	pool, err := r.writer.Read(r.ctx, id)
	return pool.Owner, err
}

var errOccupied = errors.New("it holds a VM or a pool that this run did not put there")

// destroy removes a pool that a fresh read shows to hold nothing, or nothing but the given pools of this run.
func (r *run) destroy(id providers.ID, with ...providers.ID) error {
	for _, each := range append([]providers.ID{id}, with...) {
		pool, err := r.writer.Read(r.ctx, each)
		if err != nil {
			return err
		}
		holdsOthers := slices.ContainsFunc(pool.Children, func(child providers.ID) bool { return !slices.Contains(with, child) })
		if len(pool.VMs) > 0 || holdsOthers {
			return errOccupied
		}
	}
	return r.writer.Destroy(r.ctx, id)
}

// cleanUp destroys the pools of this run, and no other, from the leaves up.
func (r *run) cleanUp() result {
	if r.isInterrupted() {
		printf(r.console, "Interrupted. Cleaning up.\n")
	}
	lost := r.findUnsure()
	// A pool that was moved can come before its parent, and a server may be back in a moment. So go round while there is hope.
	var cause error
	for deadline := time.Now().Add(r.wait); len(r.made) > 0; {
		before := len(r.made)
		cause = r.destroyMade()
		if len(r.made) < before {
			deadline = time.Now().Add(r.wait)
			continue
		}
		if providers.FaultOf(cause) != providers.Unreachable || time.Now().After(deadline) {
			break
		}
		time.Sleep(min(time.Second, r.wait))
	}
	switch {
	case len(r.made) > 0:
		return fail("%d of its pools are left", len(r.made)).because(fmt.Errorf("%w. Remove %s by hand", cause, r.scratchPath()))
	case lost && r.scratch == "":
		return fail("the server never answered the first create, and may yet carry it out").
			because(fmt.Errorf("remove %s if it appears", r.scratchPath()))
	}
	return pass("no pool of this run is left")
}

// destroyMade tries each pool once, the newest first. It gives the error that says most about those that are left.
func (r *run) destroyMade() (cause error) {
	for _, id := range slices.Backward(slices.Clone(r.made)) {
		switch err := r.destroy(id); {
		case err == nil, providers.FaultOf(err) == providers.NotFound:
			r.made = slices.DeleteFunc(r.made, func(other providers.ID) bool { return other == id })
		case errors.Is(err, context.DeadlineExceeded):
			return err // Each further call would take its whole deadline too.
		case cause == nil, errors.Is(cause, errOccupied):
			cause = err
		}
	}
	return cause
}

// findUnsure looks for the pools whose create got no reply, and says whether any is still unaccounted for.
// Their names lie below a random one, so what is there is this run's.
func (r *run) findUnsure() (lost bool) {
	for deadline := time.Now().Add(r.wait); ; time.Sleep(min(time.Second, r.wait)) {
		r.unsure = slices.DeleteFunc(r.unsure, func(p place) bool {
			pool, found, err := r.writer.Find(r.ctx, p.parent, p.name)
			found = found && err == nil && pool.Kind == providers.KindPool
			if found && !slices.Contains(r.made, pool.ID) {
				r.made = append(r.made, pool.ID)
			}
			return found
		})
		if len(r.unsure) == 0 || time.Now().After(deadline) {
			return len(r.unsure) > 0
		}
	}
}
