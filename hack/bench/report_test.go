package bench

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func sample() *Report {
	return &Report{Machine: "a laptop", Concurrency: 16, Results: []Result{
		{Case: targetCase, Phase: Create, Seconds: 14, Requests: map[string]int{
			"CreateResourcePool": 1000, "SetField": 1000,
		}, Writes: map[string]int{"pools": 3001}},
		{Case: targetCase.with(Floor), Phase: Create, Seconds: 10},
		{Case: targetCase.with(TofuDefault), Phase: Create, Seconds: 35},
		{Case: Case{Tool: Poolwright, Pools: 100}, Phase: Create, Seconds: 1},
	}}
}

func TestTargetsAreJudgedOnlyWhenMeasured(t *testing.T) {
	NewWithT(t).Expect(sample().targetRows()[1:]).To(Equal([][]string{
		{"create: times the floor", "at most 1.3", "1.4", "**no**"},
		{"create: times as fast as OpenTofu", "at least 2", "2.5", "yes"},
		{"create: vCenter requests a pool", "at most 2.1", "2", "yes"},
		{"create: writes to each Pool", "at most 3", "3", "**no**"},
	}))
}

func TestRunsMergeIntoTheMedianTimeAndTheWorstMemory(t *testing.T) {
	run := func(of Case, seconds, cpu float64, peak int) Result {
		return Result{Case: of, Phase: Create, Seconds: seconds, IdleSeconds: seconds + 1, CPUSeconds: cpu, PeakRSSMiB: peak}
	}
	floor := targetCase.with(Floor)
	merged := medians([]Result{run(targetCase, 9, 2, 80), run(floor, 1, 0, 0), run(targetCase, 3, 3, 70), run(targetCase, 4, 1, 60)})
	want := []Result{run(targetCase, 4, 2, 80), run(floor, 1, 0, 0)}
	want[0].SecondsOfEachRun, want[1].SecondsOfEachRun = []float64{9, 3, 4}, []float64{1}
	NewWithT(t).Expect(merged).To(Equal(want))
}

func TestNumbers(t *testing.T) {
	for n, want := range map[float64]string{
		0: "0", 0.0414: "0.0414", 2.009: "2.01", 99.96: "100", 1234.5: "1,234", 1_000_000: "1,000,000",
	} {
		NewWithT(t).Expect(number(n)).To(Equal(want))
	}
}

func TestBenchmarkOutputIsRead(t *testing.T) {
	output := "goos: linux\nBenchmarkDecision/clusters-100-2   \t  120\t   2500000 ns/op\t 10 B/op\nPASS\n"
	NewWithT(t).Expect(parseBenchmarks(output)).To(Equal([]Timing{{"decision: clusters-100", 2.5}}))
}

func TestAReportSurvivesSavingAndItsChartScalesToTheLongestBar(t *testing.T) {
	g, name := NewWithT(t), filepath.Join(t.TempDir(), "results")
	g.Expect(sample().Save(name)).To(Succeed())
	g.Expect(ReadReport(name + ".json")).To(Equal(sample()))

	var chart struct {
		Bars []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	g.Expect(xml.Unmarshal([]byte(sample().Chart()), &chart)).To(Succeed())
	g.Expect(chart.Bars).To(ContainElements(HaveField("Width", "340"), HaveField("Width", "136"), HaveField("Width", "97")))
}

func TestTheManualShowsThePublishedFigures(t *testing.T) {
	g := NewWithT(t)
	report, err := ReadReport("../../docs/performance.json")
	g.Expect(err).NotTo(HaveOccurred())
	page, err := os.ReadFile("../../docs/performance.md")
	g.Expect(err).NotTo(HaveOccurred())
	const fix = "run: make bench-docs RESULTS=docs/performance.json"
	g.Expect(report.Page(string(page))).To(Equal(string(page)), fix)
	g.Expect(os.ReadFile("../../docs/performance.svg")).To(BeEquivalentTo(report.Chart()), fix)
}
