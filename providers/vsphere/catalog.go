package vsphere

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vapi/tags"
	"golang.org/x/sync/semaphore"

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

// tagIDPattern keeps an id one segment of a URL. Given anything else, govmomi searches by name.
var tagIDPattern = regexp.MustCompile(`^urn:[\w:-]+$`)

func noSuchTag(ref string) error { return failure(providers.NotFound, "there is no tag %q", ref) }

// catalog caches the definitions of the tags and categories that were asked for.
type catalog struct {
	*tagging
	// answers holds what find said for each reference, misses included. The poll keeps them true.
	answers sync.Map

	// busy guards the rest, and is held across requests.
	busy        *semaphore.Weighted
	definitions map[string]definition
	// listed is every tag id as of the last poll.
	listed []string
}

type answer struct {
	tag providers.Tag
	err error
	at  time.Time
}

// definition is a tag, or with no category, a category.
type definition struct {
	name, category string
	single         bool
	read           time.Time
}

func newCatalog(t *tagging) *catalog {
	return &catalog{tagging: t, busy: semaphore.NewWeighted(1), definitions: map[string]definition{}}
}

func (c *catalog) answered(ref string) (answer, bool) {
	cached, _ := c.answers.Load(ref)
	a, ok := cached.(answer)
	return a, ok
}

func (c *catalog) find(ctx context.Context, ref string) (providers.Tag, error) {
	if a, ok := c.answered(ref); ok {
		return a.tag, a.err
	}
	if err := c.busy.Acquire(ctx, 1); err != nil {
		return providers.Tag{}, classify(err, false)
	}
	defer c.busy.Release(1)
	a, ok := c.answered(ref)
	if !ok {
		a = c.search(ctx, ref)
		a.at = time.Now()
	}
	if a.lasts() {
		c.answers.Store(ref, a)
	}
	return a.tag, a.err
}

func (a answer) lasts() bool { return a.err == nil || isHidden(a.err) }

func isHidden(err error) bool {
	fault := providers.FaultOf(err)
	return fault == providers.NotFound || fault == providers.PermissionDenied
}

func (c *catalog) search(ctx context.Context, ref string) answer {
	id, err := ref, error(nil)
	if !tagIDPattern.MatchString(ref) {
		id, err = c.idByName(ctx, ref)
	}
	var tag, category definition
	if err == nil {
		tag, err = c.definition(ctx, id, c.readTag)
	}
	if err == nil {
		category, err = c.definition(ctx, tag.category, c.readCategory)
	}
	if providers.FaultOf(err) == providers.NotFound {
		err = noSuchTag(ref)
	}
	if err != nil {
		return answer{err: err}
	}
	return answer{tag: providers.Tag{ID: id, Name: tag.name, Category: category.name, Single: category.single}}
}

// idByName tries each category that fits, since a slash may stand in either name.
func (c *catalog) idByName(ctx context.Context, ref string) (string, error) {
	for id, d := range c.definitions {
		if d.category != "" && c.definitions[d.category].name+"/"+d.name == ref {
			return id, nil
		}
	}
	categories, err := c.list(ctx, "ListCategories", (*tags.Manager).ListCategories)
	if err != nil {
		return "", err
	}
	for _, categoryID := range categories {
		category, err := c.definition(ctx, categoryID, c.readCategory)
		if err != nil && !isHidden(err) {
			return "", err
		}
		if name, fits := strings.CutPrefix(ref, category.name+"/"); fits && err == nil {
			if id, err := c.idInCategory(ctx, categoryID, name); id != "" || err != nil {
				return id, err
			}
		}
	}
	return "", noSuchTag(ref)
}

func (c *catalog) idInCategory(ctx context.Context, categoryID, name string) (string, error) {
	ids, err := c.list(ctx, "ListTagsForCategory", func(m *tags.Manager, ctx context.Context) ([]string, error) {
		return m.ListTagsForCategory(ctx, categoryID)
	})
	for _, id := range ids {
		tag, err := c.definition(ctx, id, c.readTag)
		if err != nil && !isHidden(err) {
			return "", err
		}
		if err == nil && tag.name == name {
			return id, nil
		}
	}
	return "", err
}

func (c *catalog) list(
	ctx context.Context, method string, request func(*tags.Manager, context.Context) ([]string, error),
) ([]string, error) {
	var ids []string
	err := c.call(ctx, method, reads, func(ctx context.Context, m *tags.Manager) (err error) {
		ids, err = request(m, ctx)
		return err
	})
	slices.Sort(ids)
	return ids, err
}

func (c *catalog) definition(ctx context.Context, id string, read func(context.Context, string) error) (definition, error) {
	if d, known := c.definitions[id]; known {
		return d, nil
	}
	err := read(ctx, id)
	return c.definitions[id], err
}

func (c *catalog) readTag(ctx context.Context, id string) error {
	return c.call(ctx, "GetTag", reads, func(ctx context.Context, m *tags.Manager) error {
		tag, err := m.GetTag(ctx, id)
		if err == nil {
			c.definitions[id] = definition{name: tag.Name, category: tag.CategoryID, read: time.Now()}
		}
		return err
	})
}

func (c *catalog) readCategory(ctx context.Context, id string) error {
	return c.call(ctx, "GetCategory", reads, func(ctx context.Context, m *tags.Manager) error {
		category, err := m.GetCategory(ctx, id)
		if err == nil {
			c.definitions[id] = definition{name: category.Name, single: category.Cardinality == "SINGLE", read: time.Now()}
		}
		return err
	})
}

// poll notices tags that came or went, and in time those that were renamed.
func (c *catalog) poll(ctx context.Context) error {
	var asked bool
	for ref, cached := range c.answers.Range {
		if a, _ := cached.(answer); a.err != nil && time.Since(a.at) > missLifetime {
			c.answers.Delete(ref)
		}
		asked = true
	}
	if !asked {
		return nil
	}
	if err := c.busy.Acquire(ctx, 1); err != nil {
		return err
	}
	changed, err := c.refresh(ctx)
	c.busy.Release(1)
	if changed {
		c.session.inventory.onChange(providers.Change{All: true})
	}
	return err
}

func (c *catalog) refresh(ctx context.Context) (changed bool, err error) {
	listed, err := c.list(ctx, "ListTags", (*tags.Manager).ListTags)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(c.definitions, func(id string, d definition) bool {
		_, exists := slices.BinarySearch(listed, id)
		return d.category != "" && !exists
	})
	if renamed := c.reread(ctx); !renamed && c.listed != nil && slices.Equal(listed, c.listed) {
		return false, nil
	}
	c.listed = append([]string{}, listed...)
	for ref := range c.answers.Range {
		ref, _ := ref.(string)
		old, _ := c.answered(ref)
		fresh := c.search(ctx, ref)
		if !fresh.lasts() {
			c.listed = nil // so that the next poll finishes the job
			return changed, fresh.err
		}
		fresh.at = old.at
		c.answers.Store(ref, fresh)
		changed = changed || fresh.tag != old.tag
	}
	return changed, nil
}

// reread says whether one of the stalest definitions has changed.
func (c *catalog) reread(ctx context.Context) (changed bool) {
	ids := slices.SortedFunc(maps.Keys(c.definitions), func(a, b string) int {
		return c.definitions[a].read.Compare(c.definitions[b].read)
	})
	for _, id := range ids[:min(len(ids), rereadsPerPoll)] {
		old, read := c.definitions[id], c.readTag
		if time.Since(old.read) < staleAfterPolls*c.session.options.Poll {
			break
		}
		if old.category == "" {
			read = c.readCategory
		}
		if isHidden(read(ctx, id)) {
			delete(c.definitions, id)
		}
		changed = changed || c.definitions[id].name != old.name || c.definitions[id].single != old.single
	}
	return changed
}
