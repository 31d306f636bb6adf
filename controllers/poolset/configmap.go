package poolset

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/poolset"
)

const listKey = "pools.json"

// listing is one element of listKey.
type listing struct {
	Cluster string `json:"cluster"`
	Pool    string `json:"pool"`
	ID      string `json:"id"`
	Path    string `json:"path"`
}

// directory lists the pools that VMs can be put in, so it leaves out any that is leaving.
// A cluster whose name is unique, and fit for a key, also has <name>.id and <name>.path.
func (p *pass) directory() map[string]string {
	listings, namesakes := []listing{}, map[string]int{}
	for _, m := range p.set.Status.Members {
		namesakes[path.Base(m.Cluster)]++
		pool := p.Members[m.Name]
		staying := pool != nil && !m.Leaving && pool.DeletionTimestamp == nil
		if staying && pool.Status.ID != "" && pool.Status.Path != "" {
			listings = append(listings, listing{Cluster: m.Cluster, Pool: m.Name, ID: pool.Status.ID, Path: pool.Status.Path})
		}
	}
	list, _ := json.MarshalIndent(listings, "", "  ") // only strings
	data := map[string]string{listKey: string(list) + "\n"}
	for _, l := range listings {
		name := path.Base(l.Cluster)
		if namesakes[name] == 1 && len(validation.IsConfigMapKey(name+".path")) == 0 {
			data[name+".id"], data[name+".path"] = l.ID, l.Path
		}
	}
	return data
}

// publish keeps the set's ConfigMap. It adopts one that an earlier set left, and touches no other.
func (p *pass) publish(ctx context.Context) error {
	key, data := client.ObjectKey{Namespace: p.set.Namespace, Name: p.set.ConfigMapName()}, p.directory()
	stored := &core.ConfigMap{}
	if p.cache.Get(ctx, key, stored) == nil && metav1.IsControlledBy(stored, p.set) && maps.Equal(stored.Data, data) {
		return nil
	}
	if err := p.verify(ctx); err != nil {
		return err
	}
	switch err := p.writeConfigMap(ctx, key, data); {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return errStale
	case err != nil:
		p.fail(api.ReasonFailedConfigMap, "Cannot write the ConfigMap %s, which is retried: %v", key.Name, err)
	}
	return nil
}

func (p *pass) writeConfigMap(ctx context.Context, key client.ObjectKey, data map[string]string) error {
	stored := &core.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	err := p.fresh.Get(ctx, key, stored) // the cache has only those with our label
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	wanted := stored.DeepCopy()
	wanted.Data, wanted.OwnerReferences = data, append(p.otherOwners(stored), poolset.ControllerRef(p.set))
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, api.PoolSetLabel, "true")
	orphan := metav1.GetControllerOf(stored) == nil && stored.Labels[api.PoolSetLabel] == "true"
	switch {
	case err != nil:
		return p.client.Create(ctx, wanted)
	case orphan, metav1.IsControlledBy(stored, p.set):
		return p.client.Patch(ctx, wanted, lockedFrom(stored))
	}
	return errors.New("it exists and is not this set's; delete it, or rename the set")
}
