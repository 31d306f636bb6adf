package vsphere

import (
	"context"
	"errors"
	"slices"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// readAttempts bounds the repeats of a read that an edit of the same pool keeps crossing.
const readAttempts = 3

func (s *session) Read(ctx context.Context, id providers.ID) (providers.Pool, error) {
	if id == "" {
		return providers.Pool{}, notFound(id)
	}
	ref := s.referenceTo(id)
	pool, _, err := s.readPool(func() (*types.ObjectContent, error) {
		objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
			if !isPool(ref) {
				return query(ref.Type, []string{"name"}, ref)
			}
			return poolQuery(l, ref)
		})
		if err != nil {
			return nil, err
		}
		return objectIn(objects, id)
	})
	s.forgetIfGone(err, id)
	return pool, err
}

func (s *session) Find(ctx context.Context, parent providers.ID, name string) (providers.Pool, bool, error) {
	ref := s.referenceTo(parent)
	if !isPool(ref) {
		return providers.Pool{}, false, notManageable(parent, providers.KindOther)
	}
	pool, found, err := s.readPool(func() (*types.ObjectContent, error) {
		objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
			spec := poolQuery(l, ref)
			spec.ObjectSet[0].SelectSet = []types.BaseSelectionSpec{follow(poolType, "resourcePool")}
			return spec
		})
		if err != nil {
			return nil, err
		}
		if _, err := objectIn(objects, parent); err != nil {
			return nil, err
		}
		for _, object := range objects {
			if idOf(object.Obj) != parent && providers.StoredAs(name, providers.UnescapeName(valueOf[string](object, "name"))) {
				return &object, incompleteRead(object)
			}
		}
		return nil, nil
	})
	s.forgetIfGone(err, parent)
	return pool, found, err
}

func poolQuery(l *login, ref reference) types.PropertyFilterSpec {
	return query(poolType, append(poolProperties(l), "resourcePool"), ref)
}

func objectIn(objects []types.ObjectContent, id providers.ID) (*types.ObjectContent, error) {
	for _, object := range objects {
		if idOf(object.Obj) == id {
			return &object, incompleteRead(object)
		}
	}
	return nil, notFound(id)
}

// incompleteRead says why a read cannot be relied on, and is nil if it gave every property.
func incompleteRead(object types.ObjectContent) error {
	err := unreadable(object.MissingSet)
	if err != nil && providers.FaultOf(err) != providers.PermissionDenied {
		return setAside(idOf(object.Obj), gaps{}.after(entering(object)).describe(idOf(object.Obj)))
	}
	return err
}

// readPool brings the inventory up to date with the object that ask gives, if any.
func (s *session) readPool(ask func() (*types.ObjectContent, error)) (providers.Pool, bool, error) {
	for attempt := 1; ; attempt++ {
		started, end := s.inventory.begin()
		defer end()
		object, err := ask()
		if err != nil || object == nil {
			return providers.Pool{}, false, err
		}
		if !isPool(object.Obj) {
			return providers.Pool{ID: idOf(object.Obj), Kind: providers.KindOther}, true, nil
		}
		pool, shown := s.inventory.read(idOf(object.Obj), started, stateOf(*object))
		if shown || attempt == readAttempts {
			// vCenter's own list may hold children that the watch has yet to report.
			pool.Children = idsOf(valueOf[types.ArrayOfManagedObjectReference](*object, "resourcePool").ManagedObjectReference)
			return pool, true, nil
		}
	}
}

func (s *session) Names(ctx context.Context, ids []providers.ID) (map[providers.ID]string, error) {
	names := map[providers.ID]string{}
	err := s.retrieveEach(ctx, ids,
		func(refs ...reference) types.PropertyFilterSpec {
			return query("ManagedEntity", []string{"name"}, refs...)
		},
		func(o types.ObjectContent) { names[idOf(o.Obj)] = providers.UnescapeName(valueOf[string](o, "name")) })
	return names, err
}

func (s *session) Create(ctx context.Context, parent providers.ID, name string, settings providers.Settings) (providers.ID, error) {
	above, err := s.writable(ctx, parent, providers.KindRoot)
	if err != nil {
		return "", err
	}
	began, end := s.inventory.begin()
	defer end()
	var id providers.ID
	err = s.call(ctx, "CreateResourcePool", writes, func(ctx context.Context, l *login) error {
		res, err := methods.CreateResourcePool(ctx, l.soap,
			&types.CreateResourcePool{This: poolReference(parent), Name: providers.EscapeName(name), Spec: specOf(settings, "")})
		if err == nil {
			id = idOf(res.Returnval)
		}
		return err
	})
	if err != nil {
		s.forgetIfGone(err, parent)
		return "", err
	}
	pool := state{exists: true, parent: parent, cluster: above.Cluster}
	pool.configure(name, settings)
	s.inventory.created(began, id, pool)
	return id, nil
}

func (s *session) Configure(ctx context.Context, id providers.ID, name string, settings providers.Settings, version string) error {
	pool, err := s.writable(ctx, id)
	if err != nil {
		return err
	}
	request := types.UpdateConfig{This: poolReference(id), Config: new(specOf(settings, version))}
	// Sending the name only to change it keeps a resize from needing the privilege to rename.
	if name != pool.Name {
		request.Name = providers.EscapeName(name)
	}
	err = s.write(ctx, "UpdateConfig", id, func(ctx context.Context, l *login) error {
		_, err := methods.UpdateConfig(ctx, l.soap, &request)
		return err
	}, func(pool *state) { pool.configure(name, settings) })
	if providers.FaultOf(err) == providers.Conflict {
		_, _ = s.Read(ctx, id) // If this fails, the watch brings the edit.
	}
	return err
}

func (s *session) Move(ctx context.Context, id, parent providers.ID) error {
	if _, err := s.writable(ctx, id); err != nil {
		return err
	}
	if _, err := s.writable(ctx, parent, providers.KindRoot); err != nil {
		return err
	}
	err := s.write(ctx, "MoveIntoResourcePool", id, func(ctx context.Context, l *login) error {
		_, err := methods.MoveIntoResourcePool(ctx, l.soap,
			&types.MoveIntoResourcePool{This: poolReference(parent), List: []reference{poolReference(id)}})
		return err
	}, func(pool *state) { pool.parent = parent })
	s.forgetIfGone(err, parent)
	return err
}

// writable checks that an id names a plain pool, or one of the other kinds given. A vApp answers
// to the same calls, and destroying one destroys its VMs.
func (s *session) writable(ctx context.Context, id providers.ID, also ...providers.Kind) (providers.Pool, error) {
	if s.options.ReadOnly {
		return providers.Pool{}, errReadOnly()
	}
	pool, known := s.inventory.Pool(id)
	if !known {
		if !isPool(s.referenceTo(id)) {
			return pool, notManageable(id, providers.KindOther)
		}
		var err error
		pool, err = s.Read(ctx, id)
		if err != nil {
			return pool, err
		}
	}
	if pool.Unreadable != "" {
		return pool, setAside(id, pool.Unreadable)
	}
	if pool.Kind != providers.KindPool && !slices.Contains(also, pool.Kind) {
		return pool, notManageable(id, pool.Kind)
	}
	return pool, nil
}

// write sends one write to a pool, and shows its effect at once.
func (s *session) write(ctx context.Context, method string, id providers.ID,
	request func(context.Context, *login) error, effect func(*state),
) error {
	began, end := s.inventory.begin()
	defer end()
	if err := s.call(ctx, method, writes, request); err != nil {
		s.forgetIfGone(err, id)
		return err
	}
	s.inventory.wroteSince(began, id, effect)
	return nil
}

func (s *session) forgetIfGone(err error, id providers.ID) {
	if isGone(err, id) {
		s.forget(id)
	}
}

func (s *session) forget(id providers.ID) {
	s.inventory.wrote(id, func(pool *state) { *pool = state{} })
}

func isGone(err error, id providers.ID) bool {
	typed, ok := errors.AsType[*providers.Error](err)
	return ok && typed.Fault == providers.NotFound && typed.Object == id
}

func notManageable(id providers.ID, kind providers.Kind) error {
	err := failure(providers.NotManageable, "%s cannot be managed (%s)", id, kind)
	err.Object = id
	return err
}
