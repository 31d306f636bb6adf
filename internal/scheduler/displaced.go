package scheduler

import (
	"path"

	"github.com/poolwright/poolwright/providers"
)

// awaitsVMs says that the Pool has lost its pool on this vCenter, and that VMs wait for it to return. They cannot follow
// it to another cluster, so it keeps its parent.
func (c *Cycle) awaitsVMs(r *Request) bool {
	placed := placementOf(r.Pool)
	return r.Pool.AwaitsVMs() && r.Pool.Status.VMRecord.VCenterUUID == c.uuid && placed.ParentID != "" && placed.Refusal == ""
}

// parentMadeAgain finds, for a Pool that awaitsVMs, the pool that has taken the place of a parent which was lost with it.
func (c *Cycle) parentMadeAgain(r *Request) providers.ID {
	if _, exists := c.inventory.Pool(providers.ID(placementOf(r.Pool).ParentID)); exists {
		return ""
	}
	record := r.Pool.Status.VMRecord
	parent, exists := c.inventory.Resolve(path.Dir(record.Path))
	if !exists || string(parent.Cluster) != record.ClusterID || !r.allows(parent.ID) {
		return ""
	}
	return parent.ID
}
