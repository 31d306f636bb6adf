package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// Clusters lists the clusters that an affinity selects, by path. If their tags are needed
// and cannot be read it fails, and never gives a shorter list.
func Clusters(ctx context.Context, session providers.Session, affinity *api.ClusterAffinity) ([]providers.Cluster, error) {
	var selected []providers.Cluster
	for _, cluster := range session.Inventory().Clusters() {
		labels, err := labelsOf(ctx, session, cluster, framework.SelectsByLabel(affinity))
		if err != nil {
			return nil, err
		}
		if framework.Selects(affinity, cluster, labels) {
			selected = append(selected, cluster)
		}
	}
	return selected, nil
}

func labelsOf(ctx context.Context, session providers.Session, cluster providers.Cluster, withTags bool) (framework.TargetLabels, error) {
	if !withTags || cluster.Standalone {
		return framework.ClusterLabels(cluster, nil), nil
	}
	tags, err := session.AttachedTags(ctx, cluster.ID)
	if err != nil {
		return nil, fmt.Errorf("read the clusters' tags: %w", err)
	}
	return framework.ClusterLabels(cluster, tags), nil
}

// sample is a cluster's load, which is nil if vCenter gave none.
type sample struct {
	load  *providers.Load
	taken time.Time
}

// readLoads takes, in one request, the samples that it does not have.
func (c *Cycle) readLoads(ctx context.Context, clusters []providers.ID) error {
	missing := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(clusters))),
		func(id providers.ID) bool { return !c.loads[id].taken.IsZero() })
	if len(missing) == 0 {
		return nil
	}
	if c.loadFailure != nil {
		return c.loadFailure
	}
	asked := time.Now()
	loads, err := c.session.Load(ctx, missing)
	if err != nil {
		c.loadFailure = fmt.Errorf("read the clusters' load: %w", err)
		return c.loadFailure
	}
	for _, id := range missing {
		c.loads[id] = sample{taken: asked}
		if load, ok := loads[id]; ok {
			c.loads[id] = sample{&load, asked}
		}
	}
	return nil
}

func (c *Cycle) loadOf(ctx context.Context, cluster providers.ID, withDatastores bool) (*framework.Load, error) {
	sample := c.loads[cluster]
	if sample.load == nil {
		return nil, nil
	}
	load := &framework.Load{
		Capacity: compute.Amount{CPU: sample.load.CPUCapacityMHz, Memory: sample.load.MemoryCapacityMB},
		Used:     compute.Amount{CPU: sample.load.CPUUsedMHz, Memory: sample.load.MemoryUsedMB},
		Age:      time.Since(sample.taken),
	}
	if !withDatastores {
		return load, nil
	}
	for _, store := range sample.load.Datastores {
		tags, err := c.session.AttachedTags(ctx, store.ID)
		if err != nil {
			return nil, fmt.Errorf("read the datastores' tags: %w", err)
		}
		classes := []string{store.Type}
		for _, tag := range tags {
			classes = append(classes, tag.Name, tag.String())
		}
		load.Datastores = append(load.Datastores,
			framework.Datastore{Classes: classes, CapacityBytes: store.CapacityBytes, FreeBytes: store.FreeBytes})
	}
	return load, nil
}
