package bench

import (
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const (
	hostsPerCluster = 64
	// What each host lets its cluster's pools reserve.
	hostMHz, hostMB = 100_000, 512 * 1024
	// poolsPerFolder keep their VMs in one folder.
	poolsPerFolder = 10
)

// addHosts brings each cluster up to hostsPerCluster.
func (s *scene) addHosts() {
	for i := range s.parents() {
		cluster := s.vcenter.MustFind(s.clusterPath(i))
		hosts := int64(len(s.vcenter.Hosts(cluster)))
		s.vcenter.SetCapacity(cluster, hosts*hostMHz, hosts*hostMB)
		for range hostsPerCluster - hosts {
			s.vcenter.AddHost(cluster, hostMHz, hostMB)
		}
	}
}

// addPools makes the pools by hand, with shares at three levels so that the audit has something to compare.
func (s *scene) addPools() error {
	levels := []types.SharesLevel{types.SharesLevelLow, types.SharesLevelNormal, types.SharesLevelHigh}
	for i := range s.Pools {
		spec := specWith(s.limit)
		spec.CpuAllocation.Shares = &types.SharesInfo{Level: levels[i%len(levels)]}
		if _, err := s.vcenter.CreatePool(s.vcenter.MustFind(s.parent(i)), poolName(i), spec); err != nil {
			return err
		}
	}
	return nil
}

// addVMs spreads the case's VMs evenly over the pools.
func (s *scene) addVMs() error {
	for i, pool := range s.refs() {
		var names []string
		for n := i; n < s.VMs; n += s.Pools {
			names = append(names, fmt.Sprint(vmPrefix(i), len(names)))
		}
		vms, err := s.vcenter.AddLightVMs(pool, folderName(i), names...)
		if err != nil {
			return err
		}
		s.vms = append(s.vms, vms)
	}
	return nil
}

// addUse gives each pool a present and five weeks of history. One without VMs counts as having one.
func (s *scene) addUse() {
	for i, pool := range s.refs() {
		vms := int64(1)
		if s.vms != nil {
			vms = int64(len(s.vms[i]))
		}
		cpuMHz, memoryMB := vms*sim.LightVMDemandMHz, vms*sim.LightVMMemoryMB
		s.vcenter.SetUsage(pool, types.ResourcePoolQuickStats{OverallCpuDemand: cpuMHz, OverallCpuUsage: cpuMHz, HostMemoryUsage: memoryMB})
		s.vcenter.SetHistory(pool, time.Now().AddDate(0, 0, -35), sim.Steady(cpuMHz, memoryMB))
	}
}

func vmPrefix(pool int) string { return poolName(pool) + "-vm-" }

func folderName(pool int) string { return fmt.Sprint("team-", pool/poolsPerFolder) }
