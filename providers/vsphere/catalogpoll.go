package vsphere

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vmware/govmomi/vapi/tags"

	"github.com/poolwright/poolwright/providers"
)

// The REST API reads one definition a request, and announces no rename. So each poll reads again
// at most rereadsPerPoll of those that are older than staleAfterPolls.
const (
	rereadsPerPoll  = 10
	staleAfterPolls = 10
)

// missLifetime keeps the typos of manifests that are long gone from being searched for ever.
const missLifetime = time.Hour

// poll notices tags that came, went or were hidden, and in time those that were renamed.
func (c *catalog) poll(ctx context.Context) error {
	for ref, cached := range c.answers.Range {
		a, _ := cached.(answer)
		wasHidden := a.lastID != "" && isDenied(a.err)
		if a.err != nil && !wasHidden && time.Since(a.at) > missLifetime {
			c.answers.Delete(ref)
		}
	}
	return c.update(ctx, c.stalest)
}

// update lists the tags, reads again the definitions that choose gives, and corrects the answers.
func (c *catalog) update(ctx context.Context, choose func() []string) error {
	if err := c.busy.Acquire(ctx, 1); err != nil {
		return classify(err, false)
	}
	changed, err := c.refresh(ctx, choose)
	c.busy.Release(1)
	if changed {
		c.session.inventory.onChange(providers.Change{All: true})
	}
	if ctx.Err() == nil {
		c.health.note(c.session.inventory, err)
	}
	return err
}

// stalest chooses the definitions that a poll reads again.
func (c *catalog) stalest() []string {
	ids := slices.SortedFunc(maps.Keys(c.definitions), func(a, b string) int {
		return c.definitions[a].read.Compare(c.definitions[b].read)
	})
	return slices.DeleteFunc(ids[:min(len(ids), rereadsPerPoll)], func(id string) bool {
		return time.Since(c.definitions[id].read) < staleAfterPolls*c.session.options.Poll
	})
}

// readBefore chooses, of these tags and their categories, the definitions that are older than that time.
func (c *catalog) readBefore(limit time.Time, tagIDs []string) (ids []string) {
	for _, tagID := range tagIDs {
		for _, id := range []string{tagID, c.definitions[tagID].category} {
			if d, known := c.definitions[id]; known && d.read.Before(limit) && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (c *catalog) refresh(ctx context.Context, choose func() []string) (changed bool, err error) {
	answers := map[string]answer{}
	for key := range c.answers.Range {
		ref, _ := key.(string)
		answers[ref], _ = c.answered(ref)
	}
	if len(answers) == 0 {
		return false, nil
	}
	listed, err := c.list(ctx, "ListTags", (*tags.Manager).ListTags)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(c.definitions, func(id string, d definition) bool {
		_, exists := slices.BinarySearch(listed, id)
		return d.category != "" && !exists
	})
	sameTags := c.listed != nil && slices.Equal(listed, c.listed)
	// With no list on record, the next poll finishes the job if this one fails halfway.
	c.listed = nil
	renamed, err := c.reread(ctx, choose())
	if err != nil {
		return false, err
	}
	for ref, old := range answers {
		// No list shows that a refusal has been lifted, so a refused tag is asked for each time.
		if sameTags && !renamed && !isDenied(old.err) {
			continue
		}
		fresh := c.searchAgain(ctx, ref, old)
		if !fresh.lasts() {
			return changed, fresh.err
		}
		c.answers.Store(ref, fresh)
		changed = changed || fresh.tag != old.tag || isDenied(fresh.err) != isDenied(old.err)
	}
	c.listed = append([]string{}, listed...)
	return changed, nil
}

// searchAgain tells a tag that was deleted or renamed from one that vCenter has begun to leave out of its lists.
func (c *catalog) searchAgain(ctx context.Context, ref string, old answer) answer {
	fresh := c.search(ctx, ref)
	fresh.at = old.at
	if fresh.err == nil || old.lastID == "" {
		return fresh
	}
	fresh.lastID = old.lastID
	if providers.FaultOf(fresh.err) != providers.NotFound {
		return fresh
	}
	switch _, err := c.definition(ctx, old.lastID, c.readTag); {
	case isDenied(err):
		fresh.err = tagUnreadable(ref)
	case isHidden(err):
		fresh.lastID = ""
	case err != nil:
		fresh.err = err
	}
	return fresh
}

// reread says whether one of these definitions has changed.
func (c *catalog) reread(ctx context.Context, ids []string) (changed bool, err error) {
	for _, id := range ids {
		old, read := c.definitions[id], c.readTag
		if old.category == "" {
			read = c.readCategory
		}
		if err := read(ctx, id); isHidden(err) {
			delete(c.definitions, id)
		} else if err != nil {
			return changed, err
		}
		changed = changed || c.definitions[id].name != old.name || c.definitions[id].single != old.single
	}
	return changed, nil
}
