package vsphere

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

const (
	// The pause between attempts to mend the watch doubles from the first to the last.
	firstMendPause = 100 * time.Millisecond
	lastMendPause  = 10 * time.Second

	// vCenter sends a pool's whole list of VMs again for each one that enters or leaves. While thousands leave a root one
	// by one, asking again at once would keep it and us busy with little else. So a round is followed by a rest in step with
	// the lists that it brought.
	restPerListedVM = 100 * time.Microsecond
	longestRest     = 400 * time.Millisecond
)

// watch feeds the inventory from a private property collector. One goroutine uses it at a time.
type watch struct {
	*session
	// login is the one that the view and the collector belong to, and die with.
	login           *login
	view, collector reference
	version         string
	// retryAt is when the objects that were set aside are next read.
	retryAt time.Time
	// listedVMs is how many VMs the last round listed as members of pools.
	listedVMs int
}

// run follows vCenter until the context ends, and starts afresh after any break.
func (w *watch) run(ctx context.Context) {
	var pause time.Duration
	for {
		since := time.Now()
		for w.round(ctx) == nil {
		}
		// A watch that breaks as soon as it is mended must not reload in a tight loop.
		if time.Since(since) > lastMendPause {
			pause = 0
		}
		for {
			if !sleep(ctx, pause) {
				return
			}
			pause = min(max(2*pause, firstMendPause), lastMendPause)
			err := w.start(ctx)
			if ctx.Err() != nil {
				return
			}
			w.setHealth(err)
			w.report(ctx, providers.TaskWatch, err)
			if err == nil {
				break
			}
		}
	}
}

// start builds a new collector, filter and view, and loads the whole inventory.
func (w *watch) start(ctx context.Context) error {
	return w.logins.use(ctx, func(l *login) error {
		if err := w.resubscribe(ctx, l, []string{poolType, computeType, "Folder", "Datacenter"}, w.filter); err != nil {
			return err
		}
		started, _ := w.inventory.startRound()
		all := &snapshot{pools: map[providers.ID]*state{}, containers: containers{}}
		err := w.pages(ctx, 0, func(updates []types.ObjectUpdate, _ bool) { all.add(updates) })
		if err != nil {
			return err
		}
		return w.inventory.replace(all, l, started)
	})
}

// resubscribe replaces the view, which holds every object of these types, and the collector that filters it.
func (w *watch) resubscribe(ctx context.Context, l *login, kinds []string, filter func() types.PropertyFilterSpec) error {
	if w.login != l {
		w.login, w.view, w.collector = l, reference{}, reference{}
	}
	if err := w.release(ctx); err != nil {
		return err
	}
	w.version = ""
	err := w.send(ctx, "CreateContainerView", reads, func(ctx context.Context) error {
		res, err := methods.CreateContainerView(ctx, l.soap, &types.CreateContainerView{
			This: *l.content.ViewManager, Container: l.content.RootFolder, Recursive: true, Type: kinds,
		})
		if err == nil {
			w.view = res.Returnval
		}
		return err
	})
	if err != nil {
		return err
	}
	err = w.send(ctx, "CreatePropertyCollector", reads, func(ctx context.Context) error {
		res, err := methods.CreatePropertyCollector(ctx, l.soap, &types.CreatePropertyCollector{This: l.content.PropertyCollector})
		if err == nil {
			w.collector = res.Returnval
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.send(ctx, "CreateFilter", reads, func(ctx context.Context) error {
		_, err := methods.CreateFilter(ctx, l.soap, &types.CreateFilter{This: w.collector, Spec: filter()})
		return err
	})
}

// viewed chooses the objects in the view.
func (w *watch) viewed() []types.ObjectSpec {
	return []types.ObjectSpec{{Obj: w.view, Skip: new(true), SelectSet: []types.BaseSelectionSpec{follow("ContainerView", "view")}}}
}

func (w *watch) filter() types.PropertyFilterSpec {
	spec := types.PropertyFilterSpec{
		ObjectSet: w.viewed(),
		PropSet: []types.PropertySpec{
			{Type: poolType, PathSet: poolProperties(w.login)},
			{Type: computeType, PathSet: []string{"name", "parent", "resourcePool"}},
			{Type: clusterType, PathSet: []string{drsProperty}},
			{Type: "Folder", PathSet: []string{"name", "parent"}},
			{Type: "Datacenter", PathSet: []string{"name", "parent"}},
		},
	}
	if fields := w.login.content.CustomFieldsManager; fields != nil && !w.login.server.ESXi {
		spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: *fields})
		spec.PropSet = append(spec.PropSet, types.PropertySpec{Type: fieldsType, PathSet: []string{"field"}})
	}
	return spec
}

// round waits for news, and applies all of it.
func (w *watch) round(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.login.replaced, cancel)()
	if w.listedVMs > 0 {
		sleep(ctx, min(time.Duration(w.listedVMs)*restPerListedVM, longestRest))
		w.listedVMs = 0
	}
	incomplete, _ := w.inventory.incomplete()
	if len(incomplete) > 0 && time.Now().After(w.retryAt) {
		w.report(ctx, providers.TaskUnreadable, w.readIncomplete(ctx, incomplete))
		w.retryAt = time.Now().Add(w.options.Poll)
	}
	started, wait := w.inventory.startRound()
	if len(incomplete) > 0 {
		wait = min(wait, max(w.options.Poll, shortestPoll))
	}
	return w.pages(ctx, wait, func(updates []types.ObjectUpdate, last bool) {
		w.listedVMs += countListedVMs(updates)
		w.inventory.apply(updates, started, last)
	})
}

func countListedVMs(updates []types.ObjectUpdate) (n int) {
	for _, update := range updates {
		for _, change := range update.ChangeSet {
			if list, isList := change.Val.(types.ArrayOfManagedObjectReference); isList && change.Name == "vm" {
				n += len(list.ManagedObjectReference)
			}
		}
	}
	return n
}

func (w *watch) pages(ctx context.Context, wait time.Duration, take func(updates []types.ObjectUpdate, last bool)) error {
	wait = w.pollLength.fit(wait)
	for last := false; !last; wait = 0 {
		var updates []types.ObjectUpdate
		sent := time.Now()
		err := w.send(ctx, "WaitForUpdatesEx", waits, func(ctx context.Context) error {
			res, err := methods.WaitForUpdatesEx(ctx, w.login.soap, &types.WaitForUpdatesEx{
				This: w.collector, Version: w.version,
				Options: &types.WaitOptions{MaxWaitSeconds: new(int32(wait.Seconds())), MaxObjectUpdates: batchSize},
			})
			if err != nil {
				return err
			}
			// An empty reply means only that the time is up.
			set := orElse(res.Returnval, types.UpdateSet{Version: w.version})
			w.version, last = set.Version, !orElse(set.Truncated, false)
			updates, err = updatesOf(set)
			return err
		})
		waited := min(time.Since(sent), wait)
		if err != nil {
			w.broke(ctx, waited, err)
			return err
		}
		w.pollLength.answered(waited)
		take(updates, last)
	}
	return nil
}

// broke tells of a poll that failed, and learns from one that the network cut.
func (w *watch) broke(ctx context.Context, waited time.Duration, err error) {
	cutOff := providers.FaultOf(err) == providers.Unreachable && !errors.Is(err, errExpired) && ctx.Err() == nil
	if cutOff {
		w.pollLength.cut(waited)
	}
	w.report(ctx, providers.TaskWatch, fmt.Errorf("the watch broke after waiting %s for news: %w", waited.Round(time.Second), err))
}

// updatesOf fails for an expired login, which leaves every property missing but says nothing about the objects.
func updatesOf(set types.UpdateSet) ([]types.ObjectUpdate, error) {
	var updates []types.ObjectUpdate
	for _, filter := range set.FilterSet {
		for _, update := range filter.ObjectSet {
			if err := unreadable(update.MissingSet); errors.Is(err, errExpired) {
				return nil, err
			}
		}
		updates = append(updates, filter.ObjectSet...)
	}
	return updates, nil
}

// release destroys the collector and the view. If vCenter is out of reach it keeps them for the next attempt.
func (w *watch) release(ctx context.Context) error {
	destroy := func(method string, ref *reference, request func(context.Context) error) error {
		if ref.Value == "" {
			return nil
		}
		if err := w.send(ctx, method, reads, request); providers.FaultOf(err) == providers.Unreachable {
			return err
		}
		*ref = reference{}
		return nil
	}
	err := destroy("DestroyPropertyCollector", &w.collector, func(ctx context.Context) error {
		_, err := methods.DestroyPropertyCollector(ctx, w.login.soap, &types.DestroyPropertyCollector{This: w.collector})
		return err
	})
	if err != nil {
		return err
	}
	return destroy("DestroyView", &w.view, func(ctx context.Context) error {
		_, err := methods.DestroyView(ctx, w.login.soap, &types.DestroyView{This: w.view})
		return err
	})
}

func (s *session) Health() error { return orElse(s.health.Load(), nil) }

func (s *session) setHealth(err error) {
	old := orElse(s.health.Swap(&err), nil)
	stillHealthy := old == nil && err == nil
	sameFailure := old != nil && err != nil && old.Error() == err.Error()
	if !stillHealthy && !sameFailure {
		s.inventory.onChange(providers.Change{All: true})
	}
}

// sleep says false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
