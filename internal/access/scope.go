package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// maxDepth is far above vCenter's 8 levels. It ends a walk up the tree while a half-seen move makes a loop.
const maxDepth = 64

// Scope is an Access with its grants looked up in one inventory.
type Scope struct {
	access    Access
	inventory providers.Inventory
	granted   []grantedPool
	// pending says that a granted pool is still to be made.
	pending bool
}

// grantedPool is a pool that exists, and the grant that lists it.
type grantedPool struct {
	id    providers.ID
	grant *api.Grant
	under api.GrantRoot
}

// Scope finds the pools that the grants name.
func (a Access) Scope(ctx context.Context, reader client.Reader, session providers.Session) (Scope, error) {
	s := Scope{access: a, inventory: session.Inventory()}
	for i := range a.grants {
		for _, under := range a.grants[i].Under {
			id := providers.ID("")
			if ref := under.PoolRef; ref != nil {
				var pool api.Pool
				err := reader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &pool)
				if client.IgnoreNotFound(err) != nil {
					return Scope{}, fmt.Errorf("read a granted Pool: %w", err)
				}
				justApplied := err == nil && pool.Status.ID == "" && pool.Status.ObservedGeneration < pool.Generation
				s.pending = s.pending || justApplied
				if pool.Status.VCenterUUID == session.Server().UUID {
					id = providers.ID(pool.Status.ID)
				}
			} else if pool, ok := s.inventory.Resolve(under.Path); ok {
				id = pool.ID
			}
			if _, ok := s.inventory.Pool(id); ok {
				s.granted = append(s.granted, grantedPool{id, &a.grants[i], under})
			}
		}
	}
	noneExists := len(a.grants) > 0 && len(s.granted) == 0
	s.pending = s.pending || noneExists
	return s, nil
}

// Confined says that a grant limits the namespace.
func (s Scope) Confined() bool { return !s.access.unconfined }

// AllowsParent says that the namespace may have pools directly under this one.
func (s Scope) AllowsParent(id providers.ID) bool { return !s.Confined() || len(s.GrantsUnder(id)) > 0 }

// AllowsPool says that a pool lies strictly below a granted one.
func (s Scope) AllowsPool(id providers.ID) bool {
	if len(s.granted) == 0 {
		return !s.Confined()
	}
	pool, _ := s.inventory.Pool(id)
	return s.AllowsParent(pool.Parent)
}

// AllowsPath says that a path, which need not exist, is spelled as lying at or below a granted pool.
func (s Scope) AllowsPath(path string) bool {
	return !s.Confined() || slices.ContainsFunc(s.granted, func(g grantedPool) bool {
		return strings.HasPrefix(providers.CleanPath(path)+"/", s.inventory.Path(g.id)+"/")
	})
}

// GrantsUnder gives the grants that list this pool or one of its ancestors.
func (s Scope) GrantsUnder(parent providers.ID) []*api.Grant {
	if len(s.granted) == 0 {
		return nil
	}
	above := Lineage(s.inventory, parent)
	var grants []*api.Grant
	for _, g := range s.granted {
		if slices.ContainsFunc(above, func(pool providers.Pool) bool { return pool.ID == g.id }) {
			grants = append(grants, g.grant)
		}
	}
	return grants
}

// Lineage gives a pool and its ancestors, nearest first.
func Lineage(inventory providers.Inventory, id providers.ID) []providers.Pool {
	var pools []providers.Pool
	for pool, ok := inventory.Pool(id); ok && len(pools) < maxDepth; pool, ok = inventory.Pool(pool.Parent) {
		pools = append(pools, pool)
	}
	return pools
}

// Allowance is the tag categories, attributes, roles and VM folders that are open to one pool.
type Allowance struct {
	// All says that nothing confines the namespace. The lists are then empty.
	All                                         bool
	TagCategories, Attributes, Roles, VMFolders []string
}

// AllowanceUnder gives what the grants that cover a parent open. With no parent yet, it is what any grant opens.
func (s Scope) AllowanceUnder(parent providers.ID) Allowance {
	a := Allowance{All: !s.Confined()}
	grants := s.GrantsUnder(parent)
	if parent == "" {
		for i := range s.access.grants {
			grants = append(grants, &s.access.grants[i])
		}
	}
	for _, g := range grants {
		a.TagCategories = append(a.TagCategories, g.TagCategories...)
		a.Attributes = append(a.Attributes, g.Attributes...)
		a.Roles = append(a.Roles, g.Roles...)
		a.VMFolders = append(a.VMFolders, g.VMFolders...)
	}
	// Only the webhook refuses a path such as "/", and it may have been off. The account's own status says what is wrong.
	a.VMFolders = slices.DeleteFunc(a.VMFolders, func(folder string) bool { return !api.IsVMFolderPath(folder) })
	return a
}

// NotGranted refuses a field of the manifest. It reads the same whether or not what the field names exists.
func (s Scope) NotGranted(field string) *problem.Problem {
	if denied := s.access.Denied(); denied != nil {
		return denied
	}
	return FieldNotGranted(field, s.access.account, s.access.namespace)
}

// FieldNotGranted words the refusal of a field.
func FieldNotGranted(field, account, namespace string) *problem.Problem {
	return problem.New(api.ReasonNotGranted,
		"%s is outside what the VSphereAccount %q grants to the namespace %q. "+
			"Keep within the grant, which kubectl describe poolgrant %[2]s shows, or ask the account's owner to widen it.",
		field, account, namespace)
}

// Outside is NotGranted for a place in the inventory. While a granted pool is still to be made, that pool might come to
// cover the place, so the answer is to wait.
func (s Scope) Outside(field string) *problem.Problem {
	if s.pending {
		return problem.New(api.ReasonParentNotReady,
			"A pool that the VSphereAccount %q grants to the namespace %q does not exist yet. This goes on once it does.",
			s.access.account, s.access.namespace)
	}
	return s.NotGranted(field)
}
