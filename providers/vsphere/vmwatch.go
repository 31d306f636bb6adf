package vsphere

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// vmWatch follows every VM through a collector of its own, so that loading them never delays news of pools.
type vmWatch struct {
	feed     watch
	onChange func(before, after *providers.VM)
	started  chan struct{}
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu    sync.RWMutex
	table *vmTable
	// index is nil until it is needed, and again once it is out of date.
	index  *vmIndex
	health error
	// tagged has the VMs of each tag that was asked about.
	tagged map[string][]providers.ID
}

func (s *session) WatchVMs(onChange func(before, after *providers.VM)) providers.VMWatch {
	ctx, stop := context.WithCancel(s.life)
	w := &vmWatch{
		feed: watch{session: s}, onChange: onChange, started: make(chan struct{}), stop: stop,
		table: &vmTable{}, health: failure(providers.Unreachable, "the VMs are still being loaded"), tagged: map[string][]providers.ID{},
	}
	w.running.Go(func() { w.run(ctx) })
	w.running.Go(func() {
		for sleep(ctx, s.options.Poll) {
			w.pollTags(ctx)
		}
	})
	return w
}

// run loads the VMs and follows them, and starts afresh after any break.
func (w *vmWatch) run(ctx context.Context) {
	attempted := sync.OnceFunc(func() { close(w.started) })
	defer attempted()
	for pause := time.Duration(0); sleep(ctx, pause); pause = min(max(2*pause, firstMendPause), lastMendPause) {
		err := w.load(ctx)
		w.mu.Lock()
		news := err == nil || w.health == nil || w.health.Error() != err.Error()
		w.health = err
		w.mu.Unlock()
		attempted()
		if news {
			w.onChange(nil, nil)
		}
		since := time.Now()
		for err == nil {
			err = w.round(ctx)
		}
		// A watch that breaks as soon as it is mended must not reload in a tight loop.
		if time.Since(since) > lastMendPause {
			pause = 0
		}
	}
}

func (w *vmWatch) load(ctx context.Context) error {
	feed := &w.feed
	return feed.logins.use(ctx, func(l *login) error {
		err := feed.resubscribe(ctx, l, []string{vmType, "Folder", "Datacenter"}, func() types.PropertyFilterSpec {
			return vmQuery(l, watchedVMProperties, feed.viewed())
		})
		if err != nil {
			return err
		}
		table := newVMTable(l)
		err = feed.pages(ctx, 0, func(updates []types.ObjectUpdate, _ bool) {
			for _, update := range updates {
				table.apply(update)
			}
		})
		if err == nil {
			w.mu.Lock()
			w.table, w.index = table, nil
			w.mu.Unlock()
		}
		return err
	})
}

func (w *vmWatch) round(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.feed.login.replaced, cancel)()
	return w.feed.pages(ctx, longPoll, func(updates []types.ObjectUpdate, _ bool) {
		for _, update := range updates {
			w.apply(update)
		}
	})
}

func (w *vmWatch) apply(update types.ObjectUpdate) {
	id := idOf(update.Obj)
	w.mu.Lock()
	before := w.table.vm(id)
	w.table.apply(update)
	after := w.table.vm(id)
	if outdatesIndex(update) {
		w.index = nil
	}
	w.mu.Unlock()
	if update.Obj.Type != vmType || orElse(before, providers.VM{}) != orElse(after, providers.VM{}) {
		w.onChange(before, after)
	}
}

func outdatesIndex(update types.ObjectUpdate) bool {
	movesOrRenames := func(change types.PropertyChange) bool { return change.Name == "parent" || change.Name == "name" }
	onlyModifiesVM := update.Obj.Type == vmType && update.Kind == types.ObjectUpdateKindModify && len(update.MissingSet) == 0
	return !onlyModifiesVM || slices.ContainsFunc(update.ChangeSet, movesOrRenames)
}

func (w *vmWatch) currentIndex() *vmIndex {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.index == nil {
		w.index = newVMIndex(w.table)
	}
	return w.index
}

func (w *vmWatch) Started() <-chan struct{} { return w.started }

func (w *vmWatch) Health() error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.health
}

func (w *vmWatch) VM(id providers.ID) (providers.VM, bool) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	vm := w.table.vm(id)
	return orElse(vm, providers.VM{}), vm != nil
}

func (w *vmWatch) HasFolder(path string) bool {
	return w.currentIndex().folders[providers.CleanPath(path)]
}

func (w *vmWatch) Shortlist(folder, namePrefix string) []providers.ID {
	return w.currentIndex().shortlist(folder, namePrefix)
}

func (w *vmWatch) Tagged(ctx context.Context, tagID string) ([]providers.ID, error) {
	w.mu.RLock()
	vms, known := w.tagged[tagID]
	w.mu.RUnlock()
	if known {
		return vms, nil
	}
	if !tagIDPattern.MatchString(tagID) {
		return nil, noSuchTag(tagID)
	}
	found, err := w.fetchTagged(ctx, []string{tagID})
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tagged[tagID] = found[tagID]
	return found[tagID], nil
}

func (w *vmWatch) fetchTagged(ctx context.Context, tagIDs []string) (map[string][]providers.ID, error) {
	found := map[string][]providers.ID{}
	err := w.feed.tagging.call(ctx, "ListAttachedObjectsOnTags", reads, func(ctx context.Context, m *tags.Manager) error {
		attached, err := m.ListAttachedObjectsOnTags(ctx, tagIDs)
		for _, tag := range attached {
			var vms []reference
			for _, object := range tag.ObjectIDs {
				if object.Reference().Type == vmType {
					vms = append(vms, object.Reference())
				}
			}
			found[tag.TagID] = idsOf(vms)
		}
		return err
	})
	return found, err
}

// pollTags forgets the answers if it fails, so that the next caller asks again, and learns why.
func (w *vmWatch) pollTags(ctx context.Context) {
	w.mu.RLock()
	tagIDs := slices.Sorted(maps.Keys(w.tagged))
	w.mu.RUnlock()
	if len(tagIDs) == 0 {
		return
	}
	found, err := w.fetchTagged(ctx, tagIDs)
	changed := err != nil
	w.mu.Lock()
	for _, id := range tagIDs {
		changed = changed || !slices.Equal(w.tagged[id], found[id])
		w.tagged[id] = found[id]
		if err != nil {
			delete(w.tagged, id)
		}
	}
	w.mu.Unlock()
	if changed {
		w.onChange(nil, nil)
	}
}

func (w *vmWatch) Stop(ctx context.Context) {
	w.stop()
	w.running.Wait()
	// After the Session's end there is nothing to free, and what cannot be freed now goes with the login.
	if w.feed.life.Err() == nil {
		_ = w.feed.release(ctx)
	}
}
