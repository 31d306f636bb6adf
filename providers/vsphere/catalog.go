package vsphere

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vapi/tags"
	"golang.org/x/sync/semaphore"

	"github.com/poolwright/poolwright/providers"
)

// tagIDPattern keeps an id one segment of a URL. Given anything else, govmomi searches by name.
var tagIDPattern = regexp.MustCompile(`^urn:[\w:-]+$`)

func noSuchTag(ref string) error { return failure(providers.NotFound, "there is no tag %q", ref) }

func tagUnreadable(ref string) error {
	return failure(providers.PermissionDenied, "the account may not read the tag %q or its category, which takes a global permission", ref)
}

// catalog caches the definitions of the tags and categories that were asked for.
type catalog struct {
	*tagging
	// answers holds what find said for each reference, misses included. The poll keeps them true.
	answers sync.Map
	health  pollHealth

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
	// lastID is the tag that the reference last led to, even if it now leads to none.
	lastID string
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
		if a.err != nil {
			// While the polls fail, the tag may have been made without our knowing.
			return a.tag, cmp.Or(c.health.doubt(time.Time{}), a.err)
		}
		return a.tag, nil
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

func isDenied(err error) bool { return providers.FaultOf(err) == providers.PermissionDenied }

// isHidden says that vCenter has answered, and has nothing to show.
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
	_, searchedByName := errors.AsType[*providers.SimilarTags](err)
	switch {
	case searchedByName:
		return answer{err: err}
	case providers.FaultOf(err) == providers.NotFound:
		return answer{err: noSuchTag(ref)}
	case isDenied(err):
		return answer{err: tagUnreadable(ref)}
	case err != nil:
		return answer{err: err}
	}
	return answer{lastID: id, tag: providers.Tag{ID: id, Name: tag.name, Category: category.name, Single: category.single}}
}

// idByName tries each category that fits, since a slash may stand in either name.
// A tag counts as missing only if each category and tag that it could have been was read.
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
	miss := noSuchTag(ref)
	for _, categoryID := range categories {
		var id string
		category, err := c.definition(ctx, categoryID, c.readCategory)
		if name, fits := strings.CutPrefix(ref, category.name+"/"); fits && err == nil {
			id, err = c.idInCategory(ctx, categoryID, name)
		}
		switch {
		case id != "", err != nil && !isHidden(err):
			return id, err
		case isDenied(err):
			miss = err
		}
	}
	if isDenied(miss) {
		return "", miss
	}
	return "", c.similarTags(ctx, ref, categories)
}

// similarTags is the miss of a search by name, with what may have been meant. What cannot be read is left out.
func (c *catalog) similarTags(ctx context.Context, ref string, categoryIDs []string) error {
	similar := &providers.SimilarTags{Ref: ref}
	for _, categoryID := range categoryIDs {
		category, known := c.definitions[categoryID]
		if !known {
			continue
		}
		similar.Categories = append(similar.Categories, category.name)
		if !strings.HasPrefix(strings.ToLower(ref), strings.ToLower(category.name)+"/") {
			continue
		}
		if !strings.HasPrefix(ref, category.name+"/") {
			_, _ = c.idInCategory(ctx, categoryID, "") // The search passed over this category, so its tags are yet to be read.
		}
		for id, d := range c.definitions {
			if d.category == categoryID {
				similar.Tags = append(similar.Tags, providers.Tag{ID: id, Name: d.name, Category: category.name, Single: category.single})
			}
		}
	}
	slices.SortFunc(similar.Tags, func(a, b providers.Tag) int { return cmp.Compare(a.String(), b.String()) })
	return &providers.Error{Fault: providers.NotFound, Err: similar}
}

func (c *catalog) idInCategory(ctx context.Context, categoryID, name string) (string, error) {
	ids, miss := c.list(ctx, "ListTagsForCategory", func(m *tags.Manager, ctx context.Context) ([]string, error) {
		return m.ListTagsForCategory(ctx, categoryID)
	})
	for _, id := range ids {
		tag, err := c.definition(ctx, id, c.readTag)
		switch {
		case err == nil && tag.name == name:
			return id, nil
		case isDenied(err):
			miss = err
		case err != nil && !isHidden(err):
			return "", err
		}
	}
	return "", miss
}

var _ providers.TagCatalog = (*session)(nil)

func (s *session) TagCategories(ctx context.Context) ([]string, error) {
	c := s.tagging.catalog
	if err := c.busy.Acquire(ctx, 1); err != nil {
		return nil, classify(err, false)
	}
	defer c.busy.Release(1)
	ids, err := c.list(ctx, "ListCategories", (*tags.Manager).ListCategories)
	var names []string
	for _, id := range ids {
		if category, err := c.definition(ctx, id, c.readCategory); err == nil {
			names = append(names, category.name)
		} else if !isHidden(err) {
			return nil, err
		}
	}
	slices.Sort(names)
	return names, err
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
	sent := time.Now()
	tag, err := c.getTag(ctx, id)
	if err == nil {
		c.definitions[id] = definition{name: tag.Name, category: tag.CategoryID, read: sent}
	}
	return err
}

func (c *catalog) readCategory(ctx context.Context, id string) error {
	return c.call(ctx, "GetCategory", reads, func(ctx context.Context, m *tags.Manager) error {
		sent := time.Now()
		category, err := m.GetCategory(ctx, id)
		if err == nil {
			c.definitions[id] = definition{name: category.Name, single: category.Cardinality == "SINGLE", read: sent}
		}
		return err
	})
}
