package observe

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

// Scope is an Access with its grants looked up in one inventory.
type Scope struct {
	access    Access
	inventory providers.Inventory
	roots     []root
	// pending says that a granted pool is still to be made.
	pending bool
}

type root struct {
	id    providers.ID
	grant *api.Grant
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
				s.pending = s.pending || err == nil && pool.Status.ID == "" && pool.Status.ObservedGeneration < pool.Generation
				if pool.Status.VCenterUUID == session.Server().UUID {
					id = providers.ID(pool.Status.ID)
				}
			} else if pool, ok := s.inventory.Resolve(under.Path); ok {
				id = pool.ID
			}
			if _, ok := s.inventory.Pool(id); ok {
				s.roots = append(s.roots, root{id, &a.grants[i]})
			}
		}
	}
	s.pending = s.pending || len(a.grants) > 0 && len(s.roots) == 0
	return s, nil
}

// Confined says that a grant limits the namespace.
func (s Scope) Confined() bool { return s.access.account != "" }

// AllowsParent says that the namespace may have pools directly under this one.
func (s Scope) AllowsParent(id providers.ID) bool { return !s.Confined() || len(s.grantsUnder(id)) > 0 }

// AllowsPool says that a pool lies strictly below a granted one.
func (s Scope) AllowsPool(id providers.ID) bool {
	pool, _ := s.inventory.Pool(id)
	return s.AllowsParent(pool.Parent)
}

// allowsPath says that a path, which need not exist, is spelled as lying at or below a granted pool.
func (s Scope) allowsPath(path string) bool {
	return !s.Confined() || slices.ContainsFunc(s.roots, func(r root) bool {
		return strings.HasPrefix(providers.CleanPath(path)+"/", s.inventory.Path(r.id)+"/")
	})
}

func (s Scope) grantsUnder(parent providers.ID) []*api.Grant {
	var grants []*api.Grant
	above, _ := lineage(s.inventory, parent)
	for _, r := range s.roots {
		if slices.Contains(above, r.id) {
			grants = append(grants, r.grant)
		}
	}
	return grants
}

// allowance is the tag categories, attributes and roles that are open to one pool.
type allowance struct {
	all                           bool
	categories, attributes, roles []string
}

// allowanceUnder gives what the grants that cover a parent open. With no parent yet, it is what any grant opens.
func (s Scope) allowanceUnder(parent providers.ID) allowance {
	a := allowance{all: !s.Confined()}
	grants := s.grantsUnder(parent)
	if parent == "" {
		for i := range s.access.grants {
			grants = append(grants, &s.access.grants[i])
		}
	}
	for _, g := range grants {
		a.categories, a.attributes, a.roles = append(a.categories, g.TagCategories...), append(a.attributes,
			g.Attributes...), append(a.roles, g.Roles...)
	}
	return a
}

// notGranted reads the same whether or not what the field names exists.
func (s Scope) notGranted(field string) *problem.Problem {
	if denied := s.access.Denied(); denied != nil {
		return denied
	}
	return problem.New(api.ReasonNotGranted,
		"%s is outside what the VSphereAccount %q grants to the namespace %q. "+
			"Keep within the grant, or ask the account's owner to widen it.",
		field, s.access.account, s.access.namespace)
}

// outside is notGranted for a place in the inventory, which a pool that is still to be made might come to cover.
func (s Scope) outside(field string) *problem.Problem {
	if s.pending {
		return problem.New(api.ReasonParentNotReady,
			"A pool that the VSphereAccount %q grants to the namespace %q does not exist yet. This goes on once it does.",
			s.access.account, s.access.namespace)
	}
	return s.notGranted(field)
}
