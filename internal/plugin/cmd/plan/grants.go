package plan

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/poolgrant"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// tenancy is one PoolGrant, and the Pools of its namespace as they will be.
type tenancy struct {
	grant    *api.PoolGrant
	pools    map[string]*api.Pool
	spending *poolgrant.Spending
	// unlisted says that the user may not list the namespace's Pools, so that pools is empty whatever exists.
	unlisted bool
}

// fromGrants foresees, from their PoolGrants, the refusals of new and edited Pools whose vCenter the user may not ask.
func (p *preview) fromGrants(ctx context.Context, pools []api.Pool, vacated map[client.ObjectKey]bool) error {
	changed := slices.DeleteFunc(slices.Clone(p.subjects), func(s *subject) bool {
		return !s.offline || s.item.Action == None || s.item.Refusal != nil || s.pool.DeletionTimestamp != nil
	})
	// The operator retries until all that can fit has fitted, which comes to the same as giving room back first.
	slices.SortStableFunc(changed, func(a, b *subject) int { return cmp.Compare(growth(a.pool), growth(b.pool)) })

	tenancies := map[client.ObjectKey]*tenancy{}
	for _, s := range changed {
		grant, err := p.grantOf(ctx, s.pool.Namespace, &s.pool.Spec)
		refusal := problem.From(err)
		if err != nil && refusal == nil {
			return err
		}
		if grant != nil {
			key := client.ObjectKeyFromObject(grant)
			if tenancies[key] == nil {
				tenancies[key] = newTenancy(grant, pools, vacated)
				tenancies[key].unlisted = !p.mayListPools(ctx, grant.Namespace)
			}
			refusal = tenancies[key].foresee(s)
		}
		if refusal != nil {
			s.item.Refusal = &Refusal{refusal.Reason, refusal.Message}
		}
	}
	return nil
}

// growth is 1 for a Pool that asks for more than it has, and otherwise 0.
func growth(pool *api.Pool) int {
	has := compute.Reservation(plan.SettingsOf(cmp.Or(pool.Status.Observed, &api.PoolSpecResource{})))
	if compute.Reservation(plan.SettingsOf(&pool.Spec.Resource)).FitsIn(has) {
		return 0
	}
	return 1
}

// grantOf is lookup.GrantOf, but gives nil if the files change what the PoolGrant is made from.
func (p *preview) grantOf(ctx context.Context, namespace string, spec *api.PoolSpec) (*api.PoolGrant, error) {
	outdates := func(obj client.Object) bool {
		_, isAccount := obj.(*api.VSphereAccount)
		// A Namespace without a UID is not a stored one that the files edit, so no PoolGrant was made from its old labels.
		stored, isNamespace := obj.(*core.Namespace)
		return isAccount || isNamespace && stored.Name == namespace && stored.UID != ""
	}
	if slices.ContainsFunc(p.edited, outdates) {
		return nil, nil
	}
	return lookup.GrantOf(ctx, p.env, namespace, spec)
}

// setRefusal is what the PoolGrant says of a set's template.
func (p *preview) setRefusal(ctx context.Context, set *api.PoolSet) (*Refusal, error) {
	grant, err := p.grantOf(ctx, set.Namespace, &set.Spec.Template.Spec)
	refusal := problem.From(err)
	if grant != nil {
		refusal = poolgrant.Refusal(grant, &set.Spec.Template.Spec, "")
	}
	if refusal != nil {
		return &Refusal{refusal.Reason, refusal.Message}, nil
	}
	return nil, err
}

// withoutForeseen drops the webhook's warnings of NotGranted. The plan says the same as a refusal, and knows the other files.
func withoutForeseen(warnings []string) []string {
	return slices.DeleteFunc(warnings, func(warning string) bool { return strings.HasPrefix(warning, poolgrant.WarningPrefix) })
}

func newTenancy(grant *api.PoolGrant, pools []api.Pool, vacated map[client.ObjectKey]bool) *tenancy {
	t, existing := &tenancy{grant: grant, pools: map[string]*api.Pool{}}, map[string]poolgrant.OwnPool{}
	var destroyed []string
	for i := range pools {
		pool := &pools[i]
		if pool.Namespace != grant.Namespace {
			continue
		}
		t.pools[pool.Name] = pool
		if status := &pool.Status; status.Observed != nil && status.Account == grant.Name {
			existing[status.Path] = poolgrant.OwnPool{ParentPath: path.Dir(status.Path), Settings: plan.SettingsOf(status.Observed)}
			if vacated[client.ObjectKeyFromObject(pool)] {
				destroyed = append(destroyed, status.Path)
			}
		}
	}
	t.spending = poolgrant.NewSpending(grant, existing)
	for _, path := range destroyed {
		t.spending.Remove(path)
	}
	return t
}

func (t *tenancy) foresee(s *subject) *problem.Problem {
	spec := &s.pool.Spec
	if ref := spec.ParentRef; ref != nil && t.pools[ref.Name] == nil && !t.unlisted {
		return problem.New(api.ReasonParentNotFound, "There is no Pool %q in this namespace. Apply it, or correct spec.parentRef.",
			ref.Name)
	}
	parent := t.parentPath(s.pool, 0)
	if budgets := t.grant.Status.Budgets; spec.OmitsParent() && parent == "" && len(budgets) > 1 && poolgrant.Current(t.grant) {
		var paths []string
		for _, budget := range budgets {
			paths = append(paths, budget.Path)
		}
		return access.ParentRequired(t.grant.Name, paths)
	}
	if refusal := poolgrant.Refusal(t.grant, spec, parent); refusal != nil {
		return refusal
	}
	if parent == "" || !poolgrant.Current(t.grant) {
		return nil
	}
	s.item.Path = parent + "/" + providers.EscapeName(spec.Resource.PoolName())
	// A pool that is taken over is already in the PoolGrant's figures.
	mayTakeOver := s.pool.Status.Path == "" && (spec.TakeoverPolicy == api.TakeoverPolicyByName || plan.NamedID(spec) != "")
	// Without the namespace's Pools, what an edited pool already holds would be counted as new.
	if mayTakeOver || t.unlisted || spec.ManagementPolicy == api.ManagementPolicyObserve {
		return nil
	}
	return t.spending.Change(t.path(s.pool, 0), poolgrant.OwnPool{ParentPath: parent, Settings: plan.SettingsOf(&spec.Resource)})
}

// path is the one that a Pool's pool has now or, if it has none, will get. It is empty if that cannot be told.
func (t *tenancy) path(pool *api.Pool, depth int) string {
	if pool.Status.Path != "" {
		return pool.Status.Path
	}
	if parent := t.parentPath(pool, depth); parent != "" {
		return parent + "/" + providers.EscapeName(pool.Spec.Resource.PoolName())
	}
	return ""
}

// parentPath is the path of the parent that a manifest gives. It is empty if that cannot be told.
func (t *tenancy) parentPath(pool *api.Pool, depth int) string {
	switch spec := &pool.Spec; {
	case spec.ParentRef != nil:
		// A chain that is longer than the Pools are many is a cycle.
		if parent := t.pools[spec.ParentRef.Name]; parent != nil && depth < len(t.pools) {
			return t.path(parent, depth+1)
		}
	case spec.ParentPath != "":
		return poolgrant.PoolPath(t.grant, spec.ParentPath)
	case spec.OmitsParent() && len(t.grant.Status.Budgets) == 1:
		return t.grant.Status.Budgets[0].Path
	case (spec.OmitsParent() || spec.Placement != nil) && pool.Status.Path != "":
		return path.Dir(pool.Status.Path)
	case spec.Resource.ParentResourcePoolID != nil:
		return t.pathOfID(*spec.Resource.ParentResourcePoolID)
	}
	return ""
}

func (t *tenancy) pathOfID(id string) string {
	for _, budget := range t.grant.Status.Budgets {
		if budget.ID == id {
			return budget.Path
		}
	}
	for _, pool := range t.pools {
		if pool.Status.ID == id && pool.Status.Account == t.grant.Name {
			return pool.Status.Path
		}
	}
	return ""
}
