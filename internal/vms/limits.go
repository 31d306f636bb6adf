package vms

import (
	"fmt"

	"github.com/poolwright/poolwright/providers"
)

// memoryLimits keeps running VMs out of a pool in which they would make every VM swap. vCenter admits them.
type memoryLimits struct {
	World
	claimant Claimant
	// used is the configured memory of the running VMs in and below a pool, in MB.
	used map[providers.ID]int64
}

// Limited lists a pool and those of its ancestors that have a memory limit, nearest first.
// A root's limit is only its cluster's capacity.
func Limited(tree Tree, id providers.ID) (pools []providers.Pool) {
	for _, pool := range lineage(tree, id) {
		if pool.Kind != providers.KindRoot && pool.Settings.Memory.Limit != providers.Unlimited {
			pools = append(pools, pool)
		}
	}
	return pools
}

// admit counts a running VM in, or gives the obstacle.
func (l memoryLimits) admit(vm providers.VM) string {
	var entered []providers.ID
	for _, pool := range Limited(l.Tree, l.claimant.Pool) {
		if within(l.Tree, vm.Pool, pool.ID) {
			break // It counts there already.
		}
		whose := "a pool above this one"
		if pool.ID == l.claimant.Pool {
			whose = "this pool"
		}
		if !l.count(pool.ID) {
			return "the size of a VM under the memoryLimit of " + whose + " is not known"
		}
		if limit := pool.Settings.Memory.Limit; l.used[pool.ID]+vm.MemoryMB > limit {
			return fmt.Sprintf("running VMs would then pass the memoryLimit of %s, %d MB", whose, limit)
		}
		entered = append(entered, pool.ID)
	}
	for _, id := range entered {
		l.used[id] += vm.MemoryMB
	}
	return ""
}

// count works out used for a pool, and says false if it cannot.
func (l memoryLimits) count(top providers.ID) bool {
	if _, counted := l.used[top]; counted {
		return true
	}
	var sum int64
	for pool := range subtree(l.Tree, top, "") {
		for _, id := range pool.VMs {
			vm, known := l.VM(id)
			if !known || vm.Unreadable {
				return false
			}
			if vm.Running {
				sum += vm.MemoryMB
			}
		}
	}
	l.used[top] = sum
	return true
}
