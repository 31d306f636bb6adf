package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// maxTagAge is how long tags that were read afresh count as fresh. Only slow extenders make a cycle last that long.
const maxTagAge = 10 * time.Second

// RefreshClusterTags reads the tags on all clusters afresh, for a choice that will not be made again.
func RefreshClusterTags(ctx context.Context, session providers.Session) error {
	var ids []providers.ID
	for _, cluster := range session.Inventory().Clusters() {
		if !cluster.Standalone {
			ids = append(ids, cluster.ID)
		}
	}
	return refreshTags(ctx, session, ids)
}

// refreshTags does nothing on a session that cannot refresh. That is the plugin's rehearsal, which has only just logged in.
func refreshTags(ctx context.Context, session providers.Session, ids []providers.ID) error {
	refresher, ok := providers.As[providers.TagRefresher](session)
	if !ok || len(ids) == 0 {
		return nil
	}
	if err := refresher.RefreshTags(ctx, ids); err != nil {
		return fmt.Errorf("read tags afresh: %w", err)
	}
	return nil
}

// freshenTags reads afresh, in one request, the tags that a decision needs and that this cycle has not read lately.
// A choice is permanent, so it must not rest on the last poll. The loads must have been read.
func (c *Cycle) freshenTags(ctx context.Context, outlines []outline, needs framework.Needs) error {
	var ids []providers.ID
	for _, o := range outlines {
		if needs.Tags && !o.cluster.Standalone {
			ids = append(ids, o.Cluster)
		}
		load := c.loads[o.Cluster].load
		if needs.Datastores && load != nil {
			for _, store := range load.Datastores {
				ids = append(ids, store.ID)
			}
		}
	}
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id providers.ID) bool { return time.Since(c.tagsRead[id]) < maxTagAge })
	if len(ids) == 0 {
		return nil
	}
	if c.tagFailure == nil {
		c.tagFailure = refreshTags(ctx, c.session, ids)
	}
	if c.tagFailure != nil {
		return c.tagFailure
	}
	for _, id := range ids {
		c.tagsRead[id] = time.Now()
	}
	return nil
}

// LabelsOf gives a cluster's labels. If its tags are wanted and cannot be read, it fails.
func LabelsOf(ctx context.Context, session providers.Session, cluster providers.Cluster, withTags bool) (framework.TargetLabels, error) {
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
