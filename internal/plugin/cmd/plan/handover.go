package plan

import (
	"context"
	"fmt"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/pool/publish"
	"github.com/poolwright/poolwright/providers"
)

// inFolder is observe.Observer.InFolder. The Pools that are being rehearsed stand in for the stored ones.
func (p *preview) inFolder(ctx context.Context, id providers.ID) ([]api.Pool, error) {
	pools, err := p.visiblePools(ctx)
	var found []api.Pool
	for _, pool := range pools {
		if pool.Status.HasFolderEntries() && pool.Status.Folder.ID == string(id) {
			found = append(found, pool)
		}
	}
	return found, err
}

// noteFolder says what is done to the folder where no Diff shows it: for a pool that is new, or goes.
func (s *subject) noteFolder() {
	if s.did(plan.CreateFolder) {
		addOnce(&s.item.Notes, fmt.Sprintf("It makes the VM folder %s, which is never removed.", providers.CleanPath(s.pool.Spec.Folder)))
	}
	if record := s.pool.Status.Folder; record != nil && s.did(plan.Create) && s.did(plan.SetFolderPermission) {
		addOnce(&s.item.Notes, fmt.Sprintf("It gives the permissions on the folder %s too.", record.Path))
	}
	if record := s.before.Status.Folder; record != nil && s.released && s.did(plan.RemoveFolderPermission) {
		addOnce(&s.item.Notes, fmt.Sprintf("It takes its permissions off the folder %s, which stays.", record.Path))
	}
}

// foreseeConfigMaps refuses the Pools whose ConfigMap is someone else's, or is wanted by an earlier Pool of the plan.
func (p *preview) foreseeConfigMaps(ctx context.Context) error {
	for _, s := range p.subjects {
		if s.pool.Spec.ConfigMap == nil || s.pool.DeletionTimestamp != nil || s.item.Refusal != nil {
			continue
		}
		key, stored := client.ObjectKey{Namespace: s.pool.Namespace, Name: s.pool.Spec.ConfigMap.Name}, &core.ConfigMap{}
		switch err := p.env.Objects.Get(ctx, key, stored); {
		case apierrors.IsForbidden(err):
		case apierrors.IsNotFound(err):
			stored.Namespace, stored.Name = key.Namespace, key.Name
			publish.Own(stored, s.pool)
			p.env.Objects.Put(stored)
			s.item.Notes = append(s.item.Notes, fmt.Sprintf("It publishes the ConfigMap %s.", key.Name))
		case err != nil:
			return fmt.Errorf("read the ConfigMap %s: %w", key, err)
		default:
			s.refuse(publish.Foreign(stored, s.pool))
		}
	}
	return nil
}
