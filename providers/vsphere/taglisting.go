package vsphere

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/poolwright/poolwright/providers"
)

// maxHalvings bounds one listing's search for the objects that fail a batch. One object among 1,000 takes 10.
const maxHalvings = 32

// tagListing is one reading of the tags on many objects. vCenter may refuse a whole batch because of one
// object in it, without saying which. So a refused batch is halved until that object stands alone.
type tagListing struct {
	*tagging
	fetched[string]
	// serviceWorks says that some request has been answered, so a refusal is about the objects in it.
	serviceWorks bool
	halvings     int
}

func (t *tagging) list(ctx context.Context, ids []providers.ID) (fetched[string], error) {
	// Those that were refused last time go in batches of their own, so that they need not be searched for again.
	var usual, suspects []providers.ID
	for _, id := range ids {
		if last, _ := t.attached.cached(id); last.refusal != nil {
			suspects = append(suspects, id)
		} else {
			usual = append(usual, id)
		}
	}
	l := &tagListing{tagging: t, fetched: fetched[string]{items: map[providers.ID][]string{}, refusals: map[providers.ID]error{}}}
	for _, group := range [][]providers.ID{usual, suspects} {
		for batch := range slices.Chunk(group, batchSize) {
			if err := l.read(ctx, batch); err != nil {
				return fetched[string]{}, err
			}
		}
	}
	return l.fetched, nil
}

func (l *tagListing) read(ctx context.Context, batch []providers.ID) error {
	err := l.request(ctx, batch)
	if !mayBeAboutOneObject(err) || !l.serviceAnswers(ctx, batch) {
		return err
	}
	if len(batch) == 1 || l.halvings == maxHalvings {
		// Any other fault would be taken for a statement about a tag or a manifest.
		fault := providers.Unreachable
		if isDenied(err) {
			fault = providers.PermissionDenied
		}
		for _, id := range batch {
			l.refusals[id] = failure(fault, "vCenter does not list the tags of %s: %v", id, err)
		}
		return nil
	}
	l.halvings++
	half := len(batch) / 2
	if err := l.read(ctx, batch[:half]); err != nil {
		return err
	}
	return l.read(ctx, batch[half:])
}

// serviceAnswers tries two objects of a refused batch alone, so that a service which refuses everything is spared the search.
func (l *tagListing) serviceAnswers(ctx context.Context, batch []providers.ID) bool {
	if l.serviceWorks || len(batch) == 1 {
		return l.serviceWorks
	}
	return l.request(ctx, batch[:1]) == nil || l.request(ctx, batch[len(batch)-1:]) == nil
}

// mayBeAboutOneObject says that the tagging service itself has refused, and neither a proxy nor the network.
func mayBeAboutOneObject(err error) bool {
	status, answered := errors.AsType[*statusError](err)
	refusals := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError}
	return answered && status.rest && slices.Contains(refusals, status.code)
}

func (l *tagListing) request(ctx context.Context, batch []providers.ID) error {
	refs := make([]mo.Reference, len(batch))
	for i, id := range batch {
		refs[i] = l.session.referenceTo(id)
	}
	return l.call(ctx, "ListAttachedTagsOnObjects", reads, func(ctx context.Context, m *tags.Manager) error {
		objects, err := m.ListAttachedTagsOnObjects(ctx, refs)
		for _, object := range objects {
			slices.Sort(object.TagIDs)
			l.items[idOf(object.ObjectID.Reference())] = object.TagIDs
		}
		l.serviceWorks = l.serviceWorks || err == nil
		return err
	})
}
