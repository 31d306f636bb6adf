// Package report_test opens what kubectl pool report writes in Chromium.
package report_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/internal/plugin"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func TestReport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Report")
}

const hostileName = `<script>window.ran=1<%2fscript><img src=x>"'&`

var (
	tab *browser
	// reports has the file for each estate.
	reports = map[string]string{}
)

var _ = BeforeSuite(func() {
	reports["estate"] = report(sim.Options{NoStandaloneHost: true}, func(v *sim.VCenter) {
		Expect(v.AddEstate()).To(Succeed())
		for i, name := range []string{"Production", "Development", "Edge"} {
			Expect(v.Rename(v.MustFind(fmt.Sprint("/DC0/host/DC0_C", i)), name)).To(Succeed())
		}
	}, "--cpu-price", "0.02", "--memory-price", "0.005")
	reports["5-pools"] = report(sim.Options{Clusters: 1}, fivePools)
	reports["2000-pools"] = report(sim.Options{Clusters: 16, NoStandaloneHost: true, CPUMHz: 900_000, MemoryMB: 6 << 20}, manyPools)
	reports["esxi"] = report(sim.Options{ESXi: true}, func(*sim.VCenter) {})
	tab = startBrowser()
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func report(options sim.Options, fill func(*sim.VCenter), flags ...string) string {
	GinkgoHelper()
	v := must(sim.Start(options))
	defer v.Close()
	fill(v)
	GinkgoT().Setenv("GOVC_URL", v.URL().String())
	GinkgoT().Setenv("GOVC_USERNAME", sim.DefaultUser)
	GinkgoT().Setenv("GOVC_PASSWORD", sim.DefaultPassword)
	GinkgoT().Setenv("GOVC_INSECURE", "true")
	file := filepath.Join(GinkgoT().TempDir(), "report.html")
	args := append([]string{"report", "--govc", "-o", file}, flags...)
	Expect(plugin.Run(context.Background(), args, "dev", strings.NewReader(""), GinkgoWriter, GinkgoWriter, vsphere.Open)).To(BeZero())
	return file
}

func reserving(mhz, mb int64) types.ResourceConfigSpec {
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Reservation, spec.MemoryAllocation.Reservation = &mhz, &mb
	return spec
}

func waves(mhz, mb int64, phase float64) sim.Profile {
	return func(t time.Time) (int64, int64) {
		return int64(float64(mhz) * (0.8 + 0.25*math.Sin(phase+float64(t.Unix())/86400*2*math.Pi))), mb
	}
}

func fivePools(v *sim.VCenter) {
	cluster := v.MustFind("/DC0/host/DC0_C0")
	for i, name := range []string{"web", "database", "batch", hostileName, "Ünïcode 日本語 \u202e" + strings.Repeat("long", 14)} {
		mhz := []int64{9000, 10_000, 800, 4000, 2000}[i]
		pool := must(v.CreatePool(cluster, name, reserving(mhz, 2*mhz)))
		v.SetDemand(must(v.AddVMWith(pool, sim.VMSpec{Name: fmt.Sprint(name, i), CPUs: 4, MemoryMB: 32 << 10})), mhz*3/4, 3*mhz)
		if name != "batch" {
			v.SetHistory(pool, time.Now().AddDate(0, 0, -20), waves(mhz*3/4, 3*mhz, float64(i)))
		}
	}
}

// manyPools has 500 side by side in the first cluster, and 100 in three levels in each of the others.
func manyPools(v *sim.VCenter) {
	random := rand.New(rand.NewPCG(7, 8))
	var fill func(parent sim.Ref, prefix string, widths []int, scale int64) types.ResourcePoolQuickStats
	fill = func(parent sim.Ref, prefix string, widths []int, scale int64) (sum types.ResourcePoolQuickStats) {
		if len(widths) == 0 {
			sum.OverallCpuUsage, sum.HostMemoryUsage = scale*(1+random.Int64N(100)), 7*scale*(1+random.Int64N(100))
			v.SetHistory(parent, time.Now().AddDate(0, 0, -40), waves(sum.OverallCpuUsage, sum.HostMemoryUsage, random.Float64()))
		}
		for i := 0; len(widths) > 0 && i < widths[0]; i++ {
			spec := reserving(random.Int64N(3)*scale*20, random.Int64N(2)*scale*250)
			below := fill(must(v.CreatePool(parent, fmt.Sprintf("%s-%d", prefix, i+1), spec)), []string{"", "", "env", "app"}[len(widths)],
				widths[1:], scale)
			sum.OverallCpuUsage, sum.HostMemoryUsage = sum.OverallCpuUsage+below.OverallCpuUsage, sum.HostMemoryUsage+below.HostMemoryUsage
		}
		v.SetUsage(parent, sum)
		return sum
	}
	fill(v.MustFind("/DC0/host/DC0_C0"), "tenant", []int{500}, 25)
	for i := range 15 {
		fill(v.MustFind(fmt.Sprint("/DC0/host/DC0_C", i+1)), "team", []int{10, 3, 2}, 60+10*int64(i))
	}
}
