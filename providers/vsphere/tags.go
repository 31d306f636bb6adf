package vsphere

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"

	"github.com/poolwright/poolwright/providers"
)

// tagging speaks to the REST API, which has a login of its own.
type tagging struct {
	session  *session
	logins   *renewable[tags.Manager]
	catalog  *catalog
	attached *polled[string]
}

func newTagging(s *session) *tagging {
	t := &tagging{session: s}
	t.logins = newRenewable(t.logIn)
	t.catalog = newCatalog(t)
	t.attached = newPolled(s, func(a, b string) bool { return a == b }, t.fetch)
	return t
}

func (t *tagging) logIn(ctx context.Context) (*tags.Manager, error) {
	s := t.session
	client := rest.NewClient(&vim25.Client{Client: s.newSOAP()})
	client.Client.Client = s.transport.client(nil)
	err := guarded(ctx, s.options.GuardTagLogin, func(ctx context.Context) error {
		return s.send(ctx, "RESTLogin", reads, func(ctx context.Context) error {
			err := client.Login(ctx, url.UserPassword(s.creds.User, s.creds.Password))
			if err != nil && errors.Is(classify(err, false), errExpired) {
				return errRejected()
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return tags.NewManager(client), nil
}

func (t *tagging) logOut(ctx context.Context, m *tags.Manager) error {
	return t.session.send(ctx, "RESTLogout", reads, m.Logout)
}

func (t *tagging) call(ctx context.Context, method string, e effect, request func(context.Context, *tags.Manager) error) error {
	if err := t.session.needVCenter("tags"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, t.session.creds.Timeout)
	defer cancel()
	return t.logins.use(ctx, func(m *tags.Manager) error {
		return t.session.send(ctx, method, e, func(ctx context.Context) error { return request(ctx, m) })
	})
}

func (t *tagging) poll(ctx context.Context) error {
	var err error
	if t.attached.used.Load() {
		err = t.attached.poll(ctx)
		t.attached.health.note(t.session.inventory, err)
	}
	return cmp.Or(err, t.catalog.poll(ctx))
}

// fetch lists the tags on objects. vCenter leaves out a tag that the account may no longer read, just as if it
// had been taken off. So each tag that has vanished is asked for, and stays in its lists if vCenter refuses.
func (t *tagging) fetch(ctx context.Context, ids []providers.ID) (fetched[string], error) {
	attached, err := t.list(ctx, ids)
	if err != nil {
		return attached, err
	}
	vanishedFrom := map[string][]providers.ID{}
	for _, id := range ids {
		if attached.refusals[id] != nil {
			continue
		}
		before, _ := t.attached.cached(id)
		for _, tagID := range except(before.items, attached.items[id]) {
			vanishedFrom[tagID] = append(vanishedFrom[tagID], id)
		}
	}
	if len(vanishedFrom) == 0 {
		return attached, nil
	}
	var hidden []string
	for tagID := range vanishedFrom {
		_, err := t.getTag(ctx, tagID)
		if providers.FaultOf(err) == providers.PermissionDenied {
			hidden = append(hidden, tagID)
		} else if err != nil && !isHidden(err) {
			return attached, err
		}
	}
	// A tag that can be read now may have been hidden a moment ago, when the lists were made.
	if len(hidden) < len(vanishedFrom) {
		attached, err = t.list(ctx, ids)
		if err != nil {
			return attached, err
		}
	}
	for _, tagID := range hidden {
		for _, id := range vanishedFrom[tagID] {
			attached.items[id] = withTag(attached.items[id], tagID)
		}
	}
	return attached, nil
}

func withTag(tagIDs []string, tagID string) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(tagIDs, tagID))))
}

func (t *tagging) getTag(ctx context.Context, id string) (tag *tags.Tag, err error) {
	err = t.call(ctx, "GetTag", reads, func(ctx context.Context, m *tags.Manager) (err error) {
		tag, err = m.GetTag(ctx, id)
		return err
	})
	return tag, err
}

func (s *session) Tag(ctx context.Context, ref string) (providers.Tag, error) {
	if err := s.needVCenter("tags"); err != nil {
		return providers.Tag{}, err
	}
	return s.tagging.catalog.find(ctx, ref)
}

func (s *session) AttachedTags(ctx context.Context, id providers.ID) ([]providers.Tag, error) {
	if err := s.needVCenter("tags"); err != nil {
		return nil, err
	}
	ids, err := s.tagging.attached.get(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.tagging.catalog.health.doubt(time.Time{}); err != nil && len(ids) > 0 {
		return nil, err
	}
	var attached []providers.Tag
	var denied error
	for _, tagID := range ids {
		switch tag, err := s.Tag(ctx, tagID); providers.FaultOf(err) {
		case "":
			attached = append(attached, tag)
		case providers.NotFound: // It was deleted since the poll.
		case providers.PermissionDenied:
			attached, denied = append(attached, providers.Tag{ID: tagID}), cmp.Or(denied, err)
		default:
			return nil, err
		}
	}
	return attached, denied
}

var _ providers.TagRefresher = (*session)(nil)

func (s *session) RefreshTags(ctx context.Context, ids []providers.ID) error {
	if err := s.needVCenter("tags"); err != nil {
		return err
	}
	called := time.Now()
	if err := s.tagging.attached.refresh(ctx, ids, called); err != nil {
		return err
	}
	var tagIDs []string
	for _, id := range ids {
		attached, _ := s.tagging.attached.cached(id)
		tagIDs = append(tagIDs, attached.items...)
	}
	return s.tagging.catalog.update(ctx, func() []string { return s.tagging.catalog.readBefore(called, tagIDs) })
}

func (s *session) AttachTag(ctx context.Context, id providers.ID, tagID string) error {
	return s.tagging.write(ctx, "AttachTag", (*tags.Manager).AttachTag, id, tagID,
		func(ids []string) []string { return withTag(ids, tagID) })
}

func (s *session) DetachTag(ctx context.Context, id providers.ID, tagID string) error {
	return s.tagging.write(ctx, "DetachTag", (*tags.Manager).DetachTag, id, tagID, func(ids []string) []string {
		return slices.DeleteFunc(ids, func(each string) bool { return each == tagID })
	})
}

func (t *tagging) write(ctx context.Context, method string, request func(*tags.Manager, context.Context, string, mo.Reference) error,
	id providers.ID, tagID string, effect func([]string) []string,
) error {
	if err := t.session.needVCenter("tags"); err != nil {
		return err
	}
	if !tagIDPattern.MatchString(tagID) {
		return noSuchTag(tagID)
	}
	if _, err := t.session.writable(ctx, id); err != nil {
		return err
	}
	if _, err := t.attached.lastRead(ctx, id); err != nil {
		return err
	}
	err := t.call(ctx, method, writes, func(ctx context.Context, m *tags.Manager) error {
		return request(m, ctx, tagID, poolReference(id))
	})
	if err == nil {
		t.attached.wrote(id, effect)
	}
	if status, ok := errors.AsType[*statusError](err); ok && providers.FaultOf(err) == providers.PermissionDenied {
		// The REST API never says which of the two it missed.
		denied := failure(providers.PermissionDenied, "the account lacks %s on the tag or %s on %s: %w",
			providers.PrivilegeAttachTag, providers.PrivilegeObjectAttachable, id, status)
		denied.Object = id
		return denied
	}
	return err
}
