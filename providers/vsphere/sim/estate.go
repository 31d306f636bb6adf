package sim

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"path"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

const gb = 1024

// estateCluster is one cluster of the estate. Each of its hosts gives estateHostMHz and hostGB.
type estateCluster struct {
	path      string
	hosts     int
	hostGB    int64
	haPercent int32
	pools     []estatePool
}

const estateHostMHz = 56_000

// estatePool is a pool and the VMs directly in it. An empty path is the root.
type estatePool struct {
	path string
	// A limit of 0 is none. Memory is in GB.
	level                  types.SharesLevel
	reserveMHz, reserveGB  int64
	limitMHz, limitGB      int64
	fixed, scales, stopped bool
	// Each of the vms has the cpus and memoryGB, and together they ask for demandMHz.
	vms, cpus, memoryGB, demandMHz int64
	rhythm                         rhythm
	// ageDays is 0 for a pool that is older than the history.
	ageDays int
}

const (
	high = types.SharesLevelHigh
	low  = types.SharesLevelLow
)

// estate has a comment on each mistake that is planted in it.
var estate = []estateCluster{
	{path: "/DC0/host/DC0_C0", hosts: 6, hostGB: 320, haPercent: 16, pools: []estatePool{
		{path: "Shop", level: high, reserveMHz: 70_000, reserveGB: 300, scales: true},
		{path: "Shop/web", reserveMHz: 30_000, reserveGB: 96, vms: 12, cpus: 2, memoryGB: 12, demandMHz: 38_000, rhythm: shoppers},
		{path: "Shop/checkout", level: high, reserveMHz: 20_000, reserveGB: 96, vms: 6, cpus: 4, memoryGB: 24, demandMHz: 21_000,
			rhythm: shoppers},
		{path: "Shop/search", reserveMHz: 10_000, reserveGB: 64, vms: 3, cpus: 4, memoryGB: 48, demandMHz: 14_000, rhythm: shoppers},
		// A budget that is nearly used up.
		{path: "Payments", level: high, reserveMHz: 50_000, reserveGB: 280, fixed: true},
		{path: "Payments/api", reserveMHz: 20_000, reserveGB: 64, vms: 6, cpus: 2, memoryGB: 16, demandMHz: 17_000, rhythm: office},
		{path: "Payments/ledger", reserveMHz: 28_000, reserveGB: 160, vms: 3, cpus: 8, memoryGB: 64, demandMHz: 11_000},
		{path: "Analytics", reserveMHz: 24_000, reserveGB: 160},
		// A memory limit that VMs have outgrown.
		{path: "Analytics/warehouse", reserveMHz: 16_000, reserveGB: 128, limitGB: 256, vms: 4, cpus: 8, memoryGB: 96, demandMHz: 31_000,
			rhythm: nightly},
		{path: "Analytics/dashboards", reserveMHz: 4000, vms: 6, cpus: 4, memoryGB: 16, demandMHz: 9000, rhythm: office, ageDays: 9},
		{path: "Platform", reserveMHz: 24_000, reserveGB: 128, vms: 9, cpus: 4, memoryGB: 24, demandMHz: 33_000},
		// A reservation that outlived its VMs.
		{path: "Old CRM", reserveMHz: 32_000, reserveGB: 192, vms: 4, cpus: 4, memoryGB: 32, stopped: true},
	}},
	{path: "/DC0/host/DC0_C1", hosts: 4, hostGB: 256, haPercent: 25, pools: []estatePool{
		// VMs that were left in the root.
		{vms: 4, cpus: 2, memoryGB: 8, demandMHz: 5000},
		// High shares, spread over so many VMs that each gets less than one of Science.
		{path: "Shop", level: high, reserveMHz: 16_000, reserveGB: 64, vms: 28, cpus: 4, memoryGB: 12, demandMHz: 52_000, rhythm: office},
		{path: "Science", level: low, vms: 2, cpus: 4, memoryGB: 48, demandMHz: 13_000, rhythm: nightly},
		{path: "Platform", level: low, reserveMHz: 12_000, reserveGB: 48, scales: true},
		// A CPU limit that holds builds back.
		{path: "Platform/builds", limitMHz: 24_000, vms: 8, cpus: 4, memoryGB: 16, demandMHz: 37_000, rhythm: office},
		{path: "Platform/registry", reserveMHz: 4000, reserveGB: 16, vms: 2, cpus: 2, memoryGB: 16, demandMHz: 3000},
	}},
	// A cluster that has grown too full to lose a host.
	{path: "/DC0/host/DC0_C2", hosts: 3, hostGB: 192, pools: []estatePool{
		{path: "Logistics", level: high, reserveMHz: 36_000, reserveGB: 160, vms: 8, cpus: 4, memoryGB: 40,
			demandMHz: 48_000, rhythm: growing},
		{path: "Platform", reserveMHz: 10_000, reserveGB: 64, vms: 6, cpus: 4, memoryGB: 32, demandMHz: 19_000},
	}},
}

// AddEstate turns the three default clusters into a company's: more hosts, teams' pools, about a hundred busy VMs,
// five weeks of history with a gap, and a few mistakes to find. It replaces the clusters' own VMs.
func (v *VCenter) AddEstate() error {
	now := time.Now()
	for _, c := range estate {
		cluster, ok := v.Find(c.path)
		if !ok {
			return fmt.Errorf("the estate needs the cluster %s", c.path)
		}
		root, _ := v.Pool(cluster)
		for _, vm := range root.Vm {
			if err := v.Destroy(vm); err != nil {
				return err
			}
		}
		v.SetCapacity(cluster, hostsPerCluster*estateHostMHz, hostsPerCluster*c.hostGB*gb)
		for range c.hosts - hostsPerCluster {
			v.AddHost(cluster, estateHostMHz, c.hostGB*gb)
		}
		ha := FailoverPercent(c.haPercent)
		ha.AdmissionControlEnabled = new(c.haPercent > 0)
		v.SetHA(cluster, ha)
		for _, p := range c.pools {
			if err := v.addEstatePool(c.path+"/Resources", p, now); err != nil {
				return fmt.Errorf("add the pool %q to %s: %w", p.path, c.path, err)
			}
		}
	}
	v.AddHistoryGap(now.AddDate(0, 0, -12), now.AddDate(0, 0, -12).Add(14*time.Hour))
	return nil
}

func (v *VCenter) addEstatePool(root string, p estatePool, now time.Time) (err error) {
	parent, name := path.Split(p.path)
	pool := v.MustFind(root + "/" + parent)
	if name != "" {
		if pool, err = v.CreatePool(pool, name, p.spec()); err != nil {
			return err
		}
	}
	const consumed = 0.85 // of the memory that a VM is given
	for i := range p.vms {
		vm, err := v.AddVMWith(pool, VMSpec{
			Name: fmt.Sprintf("%s-%s-%02d", strings.ToLower(path.Base(path.Dir(root))[len("DC0_"):]), slug(cmp.Or(p.path, "scratch")), i+1),
			CPUs: int32(p.cpus), MemoryMB: p.memoryGB * gb, OverheadMB: RecordedOverheadMB, Stopped: p.stopped,
		})
		if err != nil {
			return err
		}
		v.SetDemand(vm, p.demandMHz/p.vms, int64(consumed*float64(p.memoryGB*gb)))
		v.SetStorage(vm, (40+6*p.memoryGB)<<30)
	}
	if p.stopped {
		p.vms = 0
	}
	rhythm, seed := p.rhythm, root+p.path
	if rhythm == nil {
		rhythm = func(time.Time, float64) float64 { return 1 }
	}
	v.SetHistory(pool, now.AddDate(0, 0, -cmp.Or(p.ageDays, 35)), func(t time.Time) (int64, int64) {
		busy := rhythm(t.UTC(), now.Sub(t).Hours()/24) * jitter(seed, t)
		cpuMHz, memoryMB := int64(busy*float64(p.demandMHz)), int64((0.9+0.1*busy)*consumed*float64(p.vms*p.memoryGB*gb))
		return min(cpuMHz, cmp.Or(p.limitMHz, cpuMHz)), min(memoryMB, cmp.Or(p.limitGB*gb, memoryMB))
	})
	return nil
}

func slug(path string) string {
	return strings.NewReplacer("/", "-", " ", "-").Replace(strings.ToLower(path))
}

func (p estatePool) spec() types.ResourceConfigSpec {
	spec := types.DefaultResourceConfigSpec()
	for r, settings := range [resources][2]int64{{p.reserveMHz, p.limitMHz}, {p.reserveGB * gb, p.limitGB * gb}} {
		a := allocation(&spec, r)
		a.Reservation, a.Limit, a.ExpandableReservation = new(settings[0]), new(cmp.Or(settings[1], -1)), new(!p.fixed)
		a.Shares = &types.SharesInfo{Level: cmp.Or(p.level, types.SharesLevelNormal)}
	}
	if p.scales {
		spec.ScaleDescendantsShares = string(scaleShares)
	}
	return spec
}

// rhythm is how busy a workload is at a moment, where 1 is its present demand.
type rhythm func(t time.Time, daysAgo float64) float64

// daily is 1 at the hour, and 0 twelve hours from it.
func daily(t time.Time, hour float64) float64 {
	return (1 + math.Cos((float64(t.Hour())+float64(t.Minute())/60-hour)*math.Pi/12)) / 2
}

func shoppers(t time.Time, daysAgo float64) float64 {
	sale := 0.7 * math.Exp(-(daysAgo-19)*(daysAgo-19)/2)
	return (0.55 + 0.55*daily(t, 19)) * (1 + sale)
}

func office(t time.Time, _ float64) float64 {
	if day := t.Weekday(); day == time.Saturday || day == time.Sunday {
		return 0.3
	}
	return 0.3 + 0.8*daily(t, 13)
}

func nightly(t time.Time, _ float64) float64 { return 0.6 + 0.5*daily(t, 2) }

func growing(t time.Time, daysAgo float64) float64 {
	return (0.8 + 0.3*daily(t, 11)) * max(1-daysAgo/70, 0)
}

// jitter is within 6% of 1, and the same each time it is asked.
func jitter(seed string, t time.Time) float64 {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, t.Unix(), seed)
	return 0.94 + 0.12*float64(hash.Sum32()%1000)/1000
}
