// Package importer writes manifests for pools that exist, such that applying them changes nothing.
package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// Importer turns pools of one vCenter into Pools of one namespace.
type Importer struct {
	Session   providers.Session
	Owners    *lookup.Owners
	Namespace string
	// The manifests name Account if it is set, and otherwise Secret, with which Session logged in.
	Secret, Account string
	// Scope is what Account grants to the namespace. It is nil without an account, or if the user may not read it.
	Scope *access.Scope
	// RestoreVMs makes Pools that move their displaced VMs back.
	RestoreVMs bool
	// Observe makes Pools that only report.
	Observe     bool
	Termination api.TerminationPolicy
	// Without lists the extras to leave out of the manifests.
	Without []string
	// Warnf and Progress tell the user.
	Warnf, Progress func(format string, args ...any)
}

// Subtrees imports the pools at the paths and, if recursive, all below them.
func (im *Importer) Subtrees(ctx context.Context, paths []string, recursive bool) ([]Imported, error) {
	inventory := im.Session.Inventory()
	pools, err := lookup.Roots(inventory, paths...)
	if err != nil {
		return nil, err
	}
	if recursive {
		pools = lookup.Subtree(inventory, pools...)
	}
	var found []candidatePool
	for _, pool := range pools {
		if pool.Kind != providers.KindRoot {
			found = append(found, candidatePool{Pool: pool, path: inventory.Path(pool.ID)})
		}
	}
	manifests, _, err := im.manifests(ctx, found)
	return manifests, err
}

// candidatePool is a pool to write a manifest for.
type candidatePool struct {
	providers.Pool
	path string
	// recorded stands in for vCenter when only a state has the pool.
	recorded *api.PoolSpecResource
}

// manifests takes parents before their children. It also gives the pools that have a Pool, new or old.
func (im *Importer) manifests(ctx context.Context, pools []candidatePool) ([]Imported, map[providers.ID]bool, error) {
	names, err := im.names(pools)
	if err != nil {
		return nil, nil, err
	}
	var manifests []Imported
	written, covered := map[providers.ID]string{}, map[providers.ID]bool{}
	for i, pool := range pools {
		im.Progress("Reading pool %d of %d", i+1, len(pools))
		owner := im.Owners.Of(im.Session.Server(), pool.Pool)
		if why := im.obstacle(pool, owner); why != "" {
			covered[pool.ID] = owner.Ownership == lookup.Managed
			im.Warnf("%s is left out: %s", pool.path, why)
			continue
		}
		manifest, err := im.manifest(ctx, pool, names[pool.path])
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", pool.path, err)
		}
		im.setParent(&manifest.Spec, pool, written)
		if faults := manifest.Validate(); len(faults) > 0 {
			im.Warnf("%s is left out until it is corrected in vCenter: %v", pool.path, faults.ToAggregate())
			continue
		}
		if pool.Owner != "" && !im.resumes(owner) && !im.Observe {
			im.Warnf("%s carries the mark %s, so Pool %s will stop at OwnedElsewhere until you confirm",
				pool.path, pool.Owner, manifest.Name)
		}
		manifests = append(manifests, Imported{manifest, pool.path})
		written[pool.ID], covered[pool.ID] = manifest.Name, true
	}
	im.tellOfAttributes(manifests)
	return manifests, covered, nil
}

// names gives an object name to every path in vCenter, and to those of the candidates.
func (im *Importer) names(pools []candidatePool) (map[string]string, error) {
	inventory := im.Session.Inventory()
	roots, err := lookup.Roots(inventory)
	if err != nil {
		return nil, err
	}
	taken, resumed := im.Owners.Names(im.Namespace), map[string]string{}
	var paths []string
	for _, pool := range lookup.Subtree(inventory, roots...) {
		owner := im.Owners.Of(im.Session.Server(), pool)
		if im.resumes(owner) && !taken[owner.Name] {
			resumed[inventory.Path(pool.ID)], taken[owner.Name] = owner.Name, true
		} else if pool.Kind == providers.KindPool {
			paths = append(paths, inventory.Path(pool.ID))
		}
	}
	for _, pool := range pools {
		if pool.recorded != nil {
			paths = append(paths, pool.path)
		}
	}
	slices.Sort(paths)
	names := objectNames(slices.Compact(paths), taken)
	for path, name := range resumed {
		names[path] = name
	}
	return names, nil
}

// resumes says that a pool still has the mark of a deleted Pool of this namespace. A new Pool of that name owns it at once.
func (im *Importer) resumes(owner lookup.Owner) bool {
	return owner.Ownership == lookup.Abandoned && owner.Namespace == im.Namespace
}

// obstacle says why a pool gets no manifest, and is "" if it gets one.
func (im *Importer) obstacle(pool candidatePool, owner lookup.Owner) string {
	if pool.Unreadable != "" {
		return pool.Unreadable
	}
	inventory := im.Session.Inventory()
	for _, above := range lookup.Ancestors(inventory, pool.Pool) {
		if above.Kind != providers.KindPool && above.Kind != providers.KindRoot {
			return "it is inside a " + string(above.Kind)
		}
	}
	if pool.Kind != providers.KindPool {
		return "it is a " + string(pool.Kind)
	}
	if im.Scope != nil && !im.Scope.AllowsPath(pool.path[:strings.LastIndex(pool.path, "/")]) {
		return fmt.Sprintf("it is not below a pool that VSphereAccount %s grants to the namespace %s", im.Account, im.Namespace)
	}
	switch owner.Ownership {
	case lookup.Managed:
		return fmt.Sprintf("Pool %s/%s already manages it", owner.Namespace, owner.Name)
	case lookup.Watched:
		return fmt.Sprintf("Pool %s/%s already names it", owner.Namespace, owner.Name)
	default:
		return ""
	}
}

func (im *Importer) manifest(ctx context.Context, pool candidatePool, name string) (api.Pool, error) {
	manifest := api.Pool{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.SchemeGroupVersion.String(), Kind: "Pool"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: api.PoolSpec{
			ProviderRef:       core.LocalObjectReference{Name: im.Secret},
			TakeoverPolicy:    api.TakeoverPolicyByName,
			TerminationPolicy: im.Termination,
			Resource:          lookup.Resource(pool.Name, pool.Settings),
		},
	}
	if im.Account != "" {
		manifest.Spec.ProviderRef.Name, manifest.Spec.AccountRef = "", &api.Reference{Name: im.Account}
	}
	if im.RestoreVMs {
		manifest.Spec.VMs = &api.VMPolicy{Restore: api.RestoreAutomatic}
	}
	if im.Observe {
		manifest.Spec.ManagementPolicy = api.ManagementPolicyObserve
	}
	if parent, _ := im.Session.Inventory().Pool(pool.Parent); parent.Settings.Scaling == providers.ScalingEnabled {
		manifest.Spec.Resource.ScaleDescendantsShares = nil // inherited, and vCenter refuses to have it set
	}
	if err := im.addExtras(ctx, pool, &manifest.Spec); err != nil {
		return api.Pool{}, err
	}
	im.dropUngranted(ctx, pool, &manifest.Spec)
	return manifest, nil
}

func (im *Importer) setParent(spec *api.PoolSpec, pool candidatePool, written map[providers.ID]string) {
	inventory := im.Session.Inventory()
	parent, exists := inventory.Pool(pool.Parent)
	owner := im.Owners.Of(im.Session.Server(), parent)
	switch {
	case written[pool.Parent] != "":
		spec.ParentRef = &api.Reference{Name: written[pool.Parent]}
	case owner.Ownership == lookup.Managed && owner.Namespace == im.Namespace:
		spec.ParentRef = &api.Reference{Name: owner.Name}
	case !exists:
		spec.ParentPath = pool.path[:strings.LastIndex(pool.path, "/")]
	default:
		spec.ParentPath = lookup.ShortPath(inventory, parent)
	}
}
