package vsphere

import (
	"context"
	"errors"
	"net/url"
	"slices"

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
	err := s.guarded(ctx, func(ctx context.Context) error {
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
	}
	return errors.Join(err, t.catalog.poll(ctx))
}

func (t *tagging) fetch(ctx context.Context, ids []providers.ID) (map[providers.ID][]string, error) {
	attached := map[providers.ID][]string{}
	for batch := range slices.Chunk(ids, batchSize) {
		refs := make([]mo.Reference, len(batch))
		for i, id := range batch {
			refs[i] = t.session.referenceTo(id)
		}
		err := t.call(ctx, "ListAttachedTagsOnObjects", reads, func(ctx context.Context, m *tags.Manager) error {
			objects, err := m.ListAttachedTagsOnObjects(ctx, refs)
			for _, object := range objects {
				slices.Sort(object.TagIDs)
				attached[idOf(object.ObjectID.Reference())] = object.TagIDs
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return attached, nil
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
	var attached []providers.Tag
	for _, tagID := range ids {
		// Someone else's tag may be hidden from this account, or deleted since the poll.
		switch tag, err := s.Tag(ctx, tagID); providers.FaultOf(err) {
		case "":
			attached = append(attached, tag)
		case providers.NotFound, providers.PermissionDenied:
		default:
			return nil, err
		}
	}
	return attached, nil
}

func (s *session) AttachTag(ctx context.Context, id providers.ID, tagID string) error {
	return s.tagging.write(ctx, "AttachTag", (*tags.Manager).AttachTag, id, tagID, func(ids []string) []string {
		ids = append(ids, tagID)
		slices.Sort(ids)
		return slices.Compact(ids)
	})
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
	err := t.attached.write(ctx, id, func() error {
		return t.call(ctx, method, writes, func(ctx context.Context, m *tags.Manager) error {
			return request(m, ctx, tagID, poolReference(id))
		})
	}, effect)
	if status, ok := errors.AsType[*statusError](err); ok && providers.FaultOf(err) == providers.PermissionDenied {
		// The REST API never says which of the two it missed.
		denied := failure(providers.PermissionDenied, "the account lacks %s on the tag or %s on %s: %w",
			providers.PrivilegeAttachTag, providers.PrivilegeObjectAttachable, id, status)
		denied.Object = id
		return denied
	}
	return err
}
