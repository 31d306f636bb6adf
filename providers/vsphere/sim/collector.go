package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// collector stands in for vcsim's, which walks the whole inventory for each change,
// ignores versions and loses deletions.
type collector struct {
	filters   []*filter
	version   int
	truncated bool
	waiter    *waiter
}

type waiter struct {
	woken    chan struct{}
	canceled bool
}

func (s *session) addCollector(ref Ref) { s.collectors[ref] = &collector{} }

func (c *collector) wake() {
	if c.waiter != nil {
		select {
		case c.waiter.woken <- struct{}{}:
		default:
		}
	}
}

func (c *collector) cancelWait() {
	if c.waiter != nil {
		c.waiter.canceled = true
		c.wake()
	}
}

func (v *VCenter) collectorCall(r *request) (response, types.BaseMethodFault) {
	s := r.session
	if f := s.filters[r.This]; f != nil && r.Name == "DestroyPropertyFilter" {
		f.collector.filters = slices.DeleteFunc(f.collector.filters, func(other *filter) bool { return other == f })
		delete(s.filters, f.ref)
		return &types.DestroyPropertyFilterResponse{}, nil
	}
	c := s.collectors[r.This]
	if c == nil {
		return nil, nil
	}
	switch body := r.Body.(type) {
	case *types.CreatePropertyCollector:
		ref := s.newRef("PropertyCollector")
		s.addCollector(ref)
		return &types.CreatePropertyCollectorResponse{Returnval: ref}, nil
	case *types.DestroyPropertyCollector:
		return &types.DestroyPropertyCollectorResponse{}, v.destroyCollector(s, r.This)
	case *types.CreateFilter:
		return v.createFilter(s, c, body.Spec)
	case *types.WaitForUpdatesEx:
		set, fault := v.waitForUpdates(r, c, body)
		return &types.WaitForUpdatesExResponse{Returnval: set}, fault
	case *types.CancelWaitForUpdates:
		c.cancelWait()
		return &types.CancelWaitForUpdatesResponse{}, nil
	case *types.ContinueRetrievePropertiesEx:
		rest, ok := s.pages[body.Token]
		if !ok {
			return nil, &types.InvalidArgument{InvalidProperty: "token"}
		}
		delete(s.pages, body.Token)
		return &types.ContinueRetrievePropertiesExResponse{Returnval: s.turn(rest)}, nil
	case *types.CancelRetrievePropertiesEx:
		delete(s.pages, body.Token)
		return &types.CancelRetrievePropertiesExResponse{}, nil
	}
	return nil, &types.NotImplemented{}
}

func (v *VCenter) destroyCollector(s *session, ref Ref) types.BaseMethodFault {
	if ref == v.content.PropertyCollector {
		return &types.NotSupported{}
	}
	s.collectors[ref].cancelWait()
	for _, f := range s.collectors[ref].filters {
		delete(s.filters, f.ref)
	}
	delete(s.collectors, ref)
	return nil
}

func (v *VCenter) createFilter(s *session, c *collector, spec types.PropertyFilterSpec) (response, types.BaseMethodFault) {
	if _, fault := v.selectChecked(s, spec); fault != nil {
		return nil, fault
	}
	f := &filter{ref: s.newRef("PropertyFilter"), spec: spec, collector: c, known: map[Ref]bool{}, pending: map[Ref][]string{}}
	v.review(s, f)
	s.filters[f.ref] = f
	c.filters = append(c.filters, f)
	c.wake()
	return &types.CreateFilterResponse{Returnval: f.ref}, nil
}

// waitForUpdates gives up the lock while it waits. A second waiter cancels the first.
func (v *VCenter) waitForUpdates(r *request, c *collector, body *types.WaitForUpdatesEx) (*types.UpdateSet, types.BaseMethodFault) {
	switch body.Version {
	case strconv.Itoa(c.version):
	case "":
		for _, f := range c.filters {
			clear(f.known)
			v.review(r.session, f)
		}
	default:
		return nil, &types.InvalidCollectorVersion{}
	}
	limit, timeout := waitLimits(body.Options)

	c.cancelWait()
	w := &waiter{woken: make(chan struct{}, 1)}
	c.waiter = w
	for !w.canceled {
		if set := v.collectUpdates(r.session, c, limit); set != nil {
			return set, nil
		}
		v.mu.Unlock()
		var over bool
		select {
		case <-w.woken:
		case <-timeout:
			over = true
		case <-r.ctx.Done():
			over = true
		}
		v.mu.Lock()
		if over {
			return nil, nil
		}
	}
	return nil, &types.RequestCanceled{}
}

func waitLimits(options *types.WaitOptions) (objects int, timeout <-chan time.Time) {
	objects = pageSize
	if options == nil {
		return objects, nil
	}
	if options.MaxObjectUpdates > 0 {
		objects = min(objects, int(options.MaxObjectUpdates))
	}
	if options.MaxWaitSeconds != nil {
		timeout = time.After(time.Duration(*options.MaxWaitSeconds) * time.Second)
	}
	return objects, timeout
}

// collectUpdates returns nil when there is nothing to tell.
func (v *VCenter) collectUpdates(s *session, c *collector, limit int) *types.UpdateSet {
	set := &types.UpdateSet{}
	var more bool
	for _, f := range c.filters {
		if updates := v.updates(s, f, limit); len(updates) > 0 {
			set.FilterSet = append(set.FilterSet, types.PropertyFilterUpdate{Filter: f.ref, ObjectSet: updates})
			limit -= len(updates)
		}
		more = more || len(f.queue) > 0
	}
	// A truncated set promises a next one at once, even if that turns out empty.
	if len(set.FilterSet) == 0 && !c.truncated {
		return nil
	}
	if c.truncated = more; more {
		set.Truncated = types.NewBool(true)
	}
	c.version++
	set.Version = strconv.Itoa(c.version)
	return set
}
