package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/prometheus/procfs"
)

// Report is one run, as results.json holds it.
type Report struct {
	Machine     string   `json:"machine"`
	Concurrency int      `json:"concurrency"`
	Results     []Result `json:"results"`
	// Estate has the results of the cases with VMs.
	Estate    []Result `json:"estate,omitempty"`
	Placement []Timing `json:"placement,omitempty"`
}

// Case is one tool at one size and latency.
type Case struct {
	Tool      Tool `json:"tool"`
	Pools     int  `json:"pools"`
	LatencyMS int  `json:"latencyMs"`
	VMs       int  `json:"vms,omitempty"`
}

// Result is one phase of one case.
type Result struct {
	Case
	Phase   Phase   `json:"phase"`
	Seconds float64 `json:"seconds"`
	// SecondsOfEachRun are those that Seconds is the median of.
	SecondsOfEachRun []float64 `json:"secondsOfEachRun,omitempty"`
	// IdleSeconds is how long after the phase began the operator fell idle, with its last event sent.
	IdleSeconds float64 `json:"idleSeconds,omitempty"`
	// Requests are those to vCenter, by method, without the WatchReplies.
	Requests     map[string]int `json:"requests,omitempty"`
	WatchReplies int            `json:"watchReplies,omitempty"`
	// Writes are the tool's own to Kubernetes, by resource, refused ones included.
	Writes map[string]int `json:"kubernetesWrites,omitempty"`
	// CPUSeconds and PeakRSSMiB are the tool's. The floor's CPU is in BenchCPUSeconds, with the simulator's and the user's.
	CPUSeconds          float64 `json:"cpuSeconds,omitempty"`
	PeakRSSMiB          int     `json:"peakRssMiB,omitempty"`
	APIServerCPUSeconds float64 `json:"apiServerCpuSeconds,omitempty"`
	BenchCPUSeconds     float64 `json:"benchCpuSeconds,omitempty"`
	// MedianSeconds and P99Seconds are those of single repairs.
	MedianSeconds float64 `json:"medianSeconds,omitempty"`
	P99Seconds    float64 `json:"p99Seconds,omitempty"`
	// BacklogSeconds is how long after the newcomer was applied the operator fell idle.
	BacklogSeconds float64 `json:"backlogSeconds,omitempty"`
	// MostWritesToOnePool is counted while VMs are being moved.
	MostWritesToOnePool int `json:"mostWritesToOnePool,omitempty"`
}

// Timing is a figure that stands by itself.
type Timing struct {
	What         string  `json:"what"`
	Milliseconds float64 `json:"milliseconds"`
}

func newReport(c Config) (*Report, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	model := runtime.GOARCH
	if cpus, _ := proc.CPUInfo(); len(cpus) > 0 && cpus[0].ModelName != "" {
		model = cpus[0].ModelName
	}
	return &Report{Machine: fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), model, runtime.Version()), Concurrency: c.Concurrency}, nil
}

// ReadReport reads what Save wrote.
func ReadReport(file string) (*Report, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(content, &report); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &report, nil
}

// Save writes name.json and name.svg.
func (r *Report) Save(name string) error {
	content, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(filepath.Dir(name), 0o750),
		os.WriteFile(name+".json", append(content, '\n'), 0o600),
		os.WriteFile(name+".svg", []byte(r.Chart()), 0o600))
}

func (r *Report) find(of Case, phase Phase) (Result, bool) {
	results := r.Results
	if of.VMs > 0 {
		results = r.Estate
	}
	at := slices.IndexFunc(results, func(result Result) bool { return result.Case == of && result.Phase == phase })
	if at < 0 {
		return Result{}, false
	}
	return results[at], true
}

// settingsOf lists the sizes and latencies that were run, as cases with no tool.
func settingsOf(results []Result) (settings []Case) {
	for _, result := range results {
		if setting := result.with(""); !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	return settings
}

// headline is the setting that the targets are stated for, or else the last that was run.
func (r *Report) headline() (headline Case) {
	for _, headline = range settingsOf(r.Results) {
		if headline == targetCase.with("") {
			break
		}
	}
	return headline
}

func (c Case) with(tool Tool) Case {
	c.Tool = tool
	return c
}

func total(counts map[string]int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}
