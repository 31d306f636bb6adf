package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
)

// warnOfBrokenPaths names the stored Pools and grants whose path goes through a pool that is renamed or moved.
// A Pool in the files needs no warning: it has a plan of its own.
func (p *preview) warnOfBrokenPaths(ctx context.Context) error {
	if !slices.ContainsFunc(p.subjects, func(s *subject) bool { return s.oldPath != "" }) {
		return nil
	}
	pools, err := p.visiblePools(ctx)
	if err != nil {
		return err
	}
	var accounts api.VSphereAccountList
	if err := p.env.Objects.List(ctx, &accounts); err != nil && !lookup.CannotList(err) {
		return err
	}
	for _, s := range p.subjects {
		if s.oldPath == "" {
			continue
		}
		through := func(path string) bool { return strings.HasPrefix(providers.CleanPath(path)+"/", s.oldPath+"/") }
		sameVCenter := func(pool *api.Pool) bool { return pool.Status.VCenterUUID == s.pool.Status.VCenterUUID }
		for i := range pools {
			pool, key := &pools[i], client.ObjectKeyFromObject(&pools[i])
			if !p.planned[key] && sameVCenter(pool) && through(pool.Spec.ParentPath) {
				addOnce(&s.item.Warnings, fmt.Sprintf(
					"This breaks the parentPath %s of the Pool %s. Update that too.", pool.Spec.ParentPath, key))
			}
		}
		for _, account := range accounts.Items {
			for _, grant := range account.Spec.Grants {
				for _, under := range grant.Under {
					if through(under.Path) {
						addOnce(&s.item.Warnings, fmt.Sprintf(
							"The VSphereAccount %s grants the path %s. If it is on this vCenter, update it too.", account.Name, under.Path))
					}
				}
			}
		}
	}
	return nil
}
