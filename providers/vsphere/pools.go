package vsphere

import (
	"context"
	"errors"
	"slices"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

func (s *session) Read(ctx context.Context, id providers.ID) (providers.Pool, error) {
	if id == "" {
		return providers.Pool{}, notFound(id)
	}
	ref := s.referenceTo(id)
	started, end := s.inventory.begin()
	defer end()
	objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		if !isPool(ref) {
			return query(ref.Type, []string{"name"}, ref)
		}
		return query(poolType, append(poolProperties(l), "resourcePool"), ref)
	})
	if isGone(err, id) || err == nil && len(objects) == 0 {
		s.inventory.read(id, started, state{})
		return providers.Pool{}, notFound(id)
	}
	if err == nil {
		err = unreadable(objects[0].MissingSet)
	}
	if err != nil {
		return providers.Pool{}, err
	}
	if !isPool(objects[0].Obj) {
		return providers.Pool{ID: id, Kind: providers.KindOther}, nil
	}
	return s.take(objects[0], started), nil
}

// take gives vCenter's own list of children, which may hold some that the watch has yet to report.
func (s *session) take(object types.ObjectContent, started tick) providers.Pool {
	pool := s.inventory.read(idOf(object.Obj), started, stateOf(object))
	for _, child := range valueOf[types.ArrayOfManagedObjectReference](object, "resourcePool").ManagedObjectReference {
		pool.Children = append(pool.Children, idOf(child))
	}
	return pool
}

func (s *session) Find(ctx context.Context, parent providers.ID, name string) (providers.Pool, bool, error) {
	ref := s.referenceTo(parent)
	if !isPool(ref) {
		return providers.Pool{}, false, notManageable(parent, providers.KindOther)
	}
	started, end := s.inventory.begin()
	defer end()
	objects, err := s.retrieve(ctx, func(l *login) types.PropertyFilterSpec {
		spec := query(poolType, append(poolProperties(l), "resourcePool"), ref)
		spec.ObjectSet[0].SelectSet = []types.BaseSelectionSpec{follow(poolType, "resourcePool")}
		return spec
	})
	if err != nil {
		return providers.Pool{}, false, err
	}
	at := slices.IndexFunc(objects, func(o types.ObjectContent) bool { return idOf(o.Obj) == parent })
	if at < 0 {
		s.inventory.read(parent, started, state{})
		return providers.Pool{}, false, notFound(parent)
	}
	if err := unreadable(objects[at].MissingSet); err != nil {
		return providers.Pool{}, false, err
	}
	for _, object := range slices.Delete(objects, at, at+1) {
		if providers.UnescapeName(valueOf[string](object, "name")) == name {
			if err := unreadable(object.MissingSet); err != nil {
				return providers.Pool{}, false, err
			}
			return s.take(object, started), true, nil
		}
	}
	return providers.Pool{}, false, nil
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
	_, end := s.inventory.begin()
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
	s.inventory.created(id, pool)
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
		if pool, err = s.Read(ctx, id); err != nil {
			return pool, err
		}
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
	_, end := s.inventory.begin()
	defer end()
	if err := s.call(ctx, method, writes, request); err != nil {
		s.forgetIfGone(err, id)
		return err
	}
	s.inventory.wrote(id, effect)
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
