package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// needs is what some Pools use.
type needs struct {
	features map[providers.Feature]bool
	roles    map[string]bool
	tags     map[string]bool
	// chosenByRules says that placement or a set chooses a Pool's cluster, perhaps by its tags.
	chosenByRules bool
	// folders has the roles that are handed out on each VM folder, by its path.
	folders map[string][]string
}

func needsOf(pools []api.Pool) needs {
	n := needs{
		features: map[providers.Feature]bool{providers.FeatureBase: true}, roles: map[string]bool{}, tags: map[string]bool{},
		folders: foldersOf(pools),
	}
	for _, pool := range pools {
		for feature, used := range map[providers.Feature]int{
			providers.FeatureMarks:       len(pool.Spec.Resource.Attributes()),
			providers.FeatureTags:        len(pool.Spec.Resource.Tags),
			providers.FeaturePermissions: len(pool.Spec.Permissions),
		} {
			n.features[feature] = n.features[feature] || used > 0
		}
		n.features[providers.FeatureVMs] = n.features[providers.FeatureVMs] || pool.Spec.RestoresVMs() || pool.Spec.AssignsVMs()
		n.chosenByRules = n.chosenByRules || pool.Spec.Placement != nil || metav1.GetControllerOf(&pool) != nil
		for _, ref := range pool.Spec.Resource.Tags {
			n.tags[ref] = true
		}
		for _, permission := range pool.Spec.Permissions {
			n.roles[permission.Role] = true
		}
	}
	return n
}

// places tests DRS, privileges and roles in each cluster or pool.
func (r *Report) places(ctx context.Context, session providers.Session, paths []string, n needs) error {
	inventory := session.Inventory()
	roots, err := lookup.Roots(inventory, paths...)
	if err != nil {
		r.add("inventory", Failed, "%v", err)
		return nil
	}
	roles, err := r.roles(ctx, session, n)
	if err != nil {
		return err
	}
	for _, root := range roots {
		where := lookup.ShortPath(inventory, root)
		if cluster, _ := inventory.Cluster(root.Cluster); !cluster.DRS {
			r.add("DRS", Failed, "%s: off, so it can have no pools; switch it on, or check only the paths that you use", cluster.Path)
		} else if !cluster.Standalone {
			r.add("DRS", OK, "%s: on", cluster.Path)
		}
		if err := r.privileges(ctx, session, providers.OnCluster, root.ID, where, n); err != nil {
			return err
		}
		for _, role := range slices.Sorted(maps.Keys(roles)) {
			missing, err := session.MissingPrivileges(ctx, root.ID, roles[role])
			if err != nil {
				return fmt.Errorf("read the privileges on %s: %w", where, err)
			}
			if len(missing) > 0 {
				r.add("role", Failed, "%s: lacks %s, needed to hand out the role %q", where, strings.Join(missing, ", "), role)
			}
		}
	}
	if err := r.folders(ctx, session, n.folders, roles); err != nil {
		return err
	}
	r.tags(ctx, session, n)
	if n.features[providers.FeatureTags] {
		r.add("privileges", Warning, "%s is granted on tags or globally, where it cannot be tested", providers.PrivilegeAttachTag)
	}
	_, owner := inventory.Attribute(providers.OwnerAttribute)
	if _, paused := inventory.Attribute(providers.PausedAttribute); owner && paused || session.Server().ESXi {
		return nil
	}
	return r.privileges(ctx, session, providers.OnRootFolder, "", "the root folder", needs{})
}

// roles gives the privileges of each role that exists.
func (r *Report) roles(ctx context.Context, session providers.Session, n needs) (map[string][]string, error) {
	roles := map[string][]string{}
	for _, role := range slices.Sorted(maps.Keys(n.roles)) {
		privileges, err := session.RolePrivileges(ctx, role)
		switch {
		case providers.FaultOf(err) == providers.NotFound:
			r.add("role", Failed, "%v; make it, or correct spec.permissions", err)
		case err != nil:
			return nil, fmt.Errorf("read the role %q: %w", role, err)
		default:
			r.add("role", OK, "%q exists", role)
			roles[role] = privileges
		}
	}
	return roles, nil
}

func (r *Report) privileges(
	ctx context.Context, session providers.Session, scope providers.Scope, id providers.ID, where string, n needs,
) error {
	wanted := map[string]providers.Privilege{}
	for _, p := range providers.LeastRole() {
		lackedByHosts := p.Feature == providers.FeatureMarks || p.Feature == providers.FeatureTags
		// An account is safer without the privilege to move VMs, so its lack is worth no warning.
		betterLacked := p.Feature == providers.FeatureVMs && !n.features[p.Feature]
		if p.Scope == scope && !betterLacked && (!session.Server().ESXi || !lackedByHosts) {
			wanted[p.ID] = p
		}
	}
	missing, err := session.MissingPrivileges(ctx, id, slices.Sorted(maps.Keys(wanted)))
	switch {
	case providers.FaultOf(err) == providers.PermissionDenied:
		missing = slices.Sorted(maps.Keys(wanted))
	case err != nil:
		return fmt.Errorf("read the privileges on %s: %w", where, err)
	case len(missing) == 0:
		r.add("privileges", OK, "%s: all held", where)
	}
	for _, privilege := range missing {
		verdict := Warning
		if n.features[wanted[privilege].Feature] {
			verdict = Failed
		}
		r.add("privileges", verdict, "%s: lacks %s, needed to %s", where, privilege, wanted[privilege].Purpose)
	}
	return nil
}
