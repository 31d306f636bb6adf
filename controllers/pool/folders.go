package pool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// folderIndex finds the Pools that have entries on a VM folder, by its id.
const folderIndex = "folderID"

func folderID(obj client.Object) []string {
	if status := &asPool(obj).Status; status.HasFolderEntries() {
		return []string{status.Folder.ID}
	}
	return nil
}

// inFolder is observe.Observer.InFolder.
func (r *reconciler) inFolder(ctx context.Context, id providers.ID) ([]api.Pool, error) {
	var pools api.PoolList
	err := r.client.List(ctx, &pools, client.MatchingFields{folderIndex: string(id)}, client.UnsafeDisableDeepCopy)
	return pools.Items, err
}

// folderDependencies gives the subjects of topicFolder that the last observation depended on.
func (p *pass) folderDependencies() []providers.ID {
	seen := &p.loop.Input.Folders
	var ids []providers.ID
	if record := p.pool.Status.Folder; record != nil {
		ids = append(ids, providers.ID(record.ID))
	}
	if seen.Named != nil {
		return append(ids, seen.Named.ID)
	}
	if p.pool.Spec.Folder != "" && seen.Recorded == nil {
		return append(ids, anyFolder)
	}
	return ids
}

// anyFolder is the subject of topicFolder for a Pool that has yet to find its folder.
const anyFolder providers.ID = ""
