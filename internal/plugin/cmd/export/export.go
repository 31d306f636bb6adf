// Package export writes Terraform configuration that takes over the pools of Pools and changes nothing.
package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

// Resource is one pool, as Terraform must be told of it.
type Resource struct {
	Label, Path string
	providers.Pool
	// Tags has the id of every attached tag, as Terraform takes off those that it is not given.
	Tags []string
}

// Collect reads the pools from vCenter or, where the user cannot, from status.
func Collect(ctx context.Context, vcenters []lookup.VCenter, offline []lookup.Offline, warnf func(string, ...any)) ([]Resource, error) {
	c := collector{warnf: warnf, owners: map[providers.ID]*api.Pool{}}
	for _, vcenter := range vcenters {
		for _, object := range vcenter.Pools {
			pool, ok := vcenter.PoolOf(object)
			if !ok {
				c.skip(object)
				continue
			}
			if pool.Unreadable != "" {
				return nil, fmt.Errorf("read the pool of Pool %s: %s", object.Name, pool.Unreadable)
			}
			tags, err := vcenter.AttachedTags(ctx, pool.ID)
			// A tag that the account may not read still comes with its id, which is all that Terraform needs.
			if err != nil && providers.FaultOf(err) != providers.NotSupported && len(tags) == 0 {
				return nil, fmt.Errorf("read the tags of Pool %s: %w", object.Name, err)
			}
			resource := Resource{Path: vcenter.Inventory().Path(pool.ID), Pool: pool}
			for _, tag := range tags {
				resource.Tags = append(resource.Tags, tag.ID)
			}
			c.add(object, resource)
		}
	}
	for _, group := range offline {
		for _, object := range group.Pools {
			seen := object.Status.Observed
			if seen == nil {
				c.skip(object)
				continue
			}
			c.add(object, Resource{Path: object.Status.Path, Tags: seen.Tags, Pool: providers.Pool{
				ID: providers.ID(object.Status.ID), Name: seen.PoolName(), Parent: providers.ID(ptr.Deref(seen.ParentResourcePoolID, "")),
				Settings: plan.SettingsOf(seen),
			}})
		}
	}
	return c.finish()
}

type collector struct {
	warnf      func(string, ...any)
	resources  []Resource
	owners     map[providers.ID]*api.Pool
	vcenters   []string
	namespaces []string
}

func (c *collector) skip(object *api.Pool) {
	c.warnf("Pool %s/%s is left out: it has no pool in vCenter", object.Namespace, object.Name)
}

func (c *collector) add(object *api.Pool, resource Resource) {
	c.vcenters, c.namespaces = append(c.vcenters, object.Status.VCenterUUID), append(c.namespaces, object.Namespace)
	if other := c.owners[resource.ID]; other != nil {
		if other.Status.VCenterUUID == object.Status.VCenterUUID {
			c.warnf("Pool %s/%s is left out: Pool %s/%s has the same pool", object.Namespace, object.Name, other.Namespace, other.Name)
		}
		return
	}
	if resource.Name == "." || resource.Name == ".." {
		c.warnf("Terraform's provider misreads the name %q of Pool %s/%s, and will always show a change; rename the pool first",
			resource.Name, object.Namespace, object.Name)
	}
	c.owners[resource.ID], c.resources = object, append(c.resources, resource)
}

func (c *collector) finish() ([]Resource, error) {
	if len(c.resources) == 0 {
		return nil, fmt.Errorf("there is no Pool with a pool to export; see kubectl pool list, and check -n")
	}
	if len(slices.Compact(c.vcenters)) > 1 {
		return nil, fmt.Errorf("the Pools are on several vCenters, and a Terraform provider has one; export each vCenter's Pools by name " +
			"or with -l")
	}
	qualify := len(slices.Compact(c.namespaces)) > 1
	for i := range c.resources {
		object := c.owners[c.resources[i].ID]
		name := object.Name
		if qualify {
			name = object.Namespace + "." + name // no namespace has a dot, so the labels stay distinct
		}
		c.resources[i].Label = tfstate.ResourceName(name)
	}
	slices.SortFunc(c.resources, func(a, b Resource) int { return cmp.Compare(a.Path, b.Path) })
	return c.resources, nil
}

// importID is the path, unless the provider would read it as a pattern or tidy it. It also takes an id.
func (r Resource) importID() string {
	if strings.ContainsAny(r.Path, `*?[`) || strings.Contains(r.Path+"/", "/./") || strings.Contains(r.Path+"/", "/../") {
		return "ResourcePool:" + string(r.ID)
	}
	return r.Path
}
