// Package bench measures the real operator against a bare client and OpenTofu, on a real API server
// and a simulated vCenter. It reads CPU and memory from /proc, so it runs on Linux only.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// Phase is one step in the life of all the Pools.
type Phase string

// The phases. Create always runs, as the others need its pools.
const (
	Create Phase = "create"
	Rest   Phase = "rest"
	Update Phase = "update"
	// Drift edits every pool in vCenter at once, and Repair edits them one by one and times each repair.
	Drift   Phase = "drift"
	Repair  Phase = "repair"
	Restart Phase = "restart"
	// Newcomer applies one Pool while a restarted operator works through all the others.
	Newcomer Phase = "newcomer"
	// Usage is kubectl pool usage, over 30 days.
	Usage  Phase = "usage"
	Delete Phase = "delete"
)

// Phases are in the order that they run.
var Phases = []Phase{Create, Rest, Update, Drift, Repair, Restart, Newcomer, Usage, Delete}

// Tool is what keeps the pools.
type Tool string

// The tools.
const (
	Poolwright Tool = "poolwright"
	Floor      Tool = "floor"
	// WatchedFloor is the floor with what no operator that is as safe as ours could leave out. It shows how near one can come.
	WatchedFloor Tool = "floor-watched"
	// Tofu has the operator's concurrency, and TofuDefault its own.
	Tofu        Tool = "opentofu"
	TofuDefault Tool = "opentofu-default"
)

// Tools are in the order that they run.
var Tools = []Tool{Poolwright, Floor, WatchedFloor, Tofu, TofuDefault}

// Config says what to measure.
type Config struct {
	Sizes     []int
	Latencies []time.Duration
	Phases    []Phase
	Tools     []Tool
	// Estates are the numbers of Pools in the estates to measure the operator and the plugin on.
	Estates []int
	// Restore adds the return of VMs to their pools after DRS was off.
	Restore bool
	// Repeats is how many runs each median is taken from. Less than 1 counts as 1.
	Repeats int
	// Concurrency caps each tool's requests to vCenter.
	Concurrency int
	// Rest is how long that phase lasts.
	Rest time.Duration
	// Provider is the binary of OpenTofu's vSphere provider. Without it OpenTofu is left out.
	Provider string
	// TofuLimit is the largest size that OpenTofu is given.
	TofuLimit int
	// QuickLatency, if set, is the highest latency that OpenTofu and the watched floor are given. Above it vCenter is the
	// bound, so their times follow from their counts of requests.
	QuickLatency time.Duration
	// Placement adds the placement benchmark and a PoolSet over 100 clusters.
	Placement bool
	// Profiles, if set, is a folder for CPU profiles of the operator and the API server, and the operator's heap profiles.
	Profiles string
	Progress io.Writer

	// repeating says that the cases have been run once.
	repeating bool
}

// step runs a phase, and returns when the tool says that it is done.
type step func(context.Context, *Result) error

// contender is a tool that is ready to keep the pools of one scene.
type contender interface {
	// steps leaves out the phases that the tool has nothing like.
	steps() map[Phase]step
	// begin starts the meters. Finish waits for the tool to fall idle, and reads them.
	begin(ctx context.Context, phase Phase) (finish func(*Result) error, err error)
	stop() error
}

// Run measures everything. After a failure or an interrupt, the report holds what was finished.
func Run(ctx context.Context, c Config) (*Report, error) {
	report, err := newReport(c)
	if err != nil {
		return nil, err
	}
	for _, size := range c.Sizes {
		for _, latency := range c.Latencies {
			var cases []Case
			for _, tool := range c.toolsFor(size, latency) {
				cases = append(cases, Case{Tool: tool, Pools: size, LatencyMS: int(latency.Milliseconds())})
			}
			if err := c.repeat(ctx, &report.Results, Config.compete, cases...); err != nil {
				return report, err
			}
		}
	}
	if c.Restore {
		cases := []Case{restoreCase, restoreCase.with(Floor), restoreCase.with(WatchedFloor)}
		if err := c.repeat(ctx, &report.Estate, Config.measureRestore, cases...); err != nil {
			return report, err
		}
	}
	for _, size := range c.Estates {
		if err := c.repeat(ctx, &report.Estate, Config.measureEstate, estateOf(size)); err != nil {
			return report, err
		}
	}
	// The newcomer's target needs the long backlog of the largest size, which is too slow for all the other phases.
	if _, measured := report.find(largeCase, Newcomer); !measured && slices.Contains(c.Estates, largeCase.Pools) {
		once := c
		once.Phases, once.Repeats = []Phase{Newcomer}, 1
		if err := once.repeat(ctx, &report.Results, Config.compete, largeCase); err != nil {
			return report, err
		}
	}
	if c.Placement {
		report.Placement, err = c.measurePlacement(ctx)
	}
	return report, err
}

func (c Config) toolsFor(size int, latency time.Duration) []Tool {
	boundByVCenter := c.QuickLatency > 0 && latency > c.QuickLatency
	return slices.DeleteFunc(slices.Clone(c.Tools), func(tool Tool) bool {
		switch tool {
		case Tofu, TofuDefault:
			return c.Provider == "" || size > c.TofuLimit || boundByVCenter
		case WatchedFloor:
			return boundByVCenter
		default:
			return false
		}
	})
}

// compete takes one tool through the phases, on a vCenter and a cluster that nothing has used.
func (c Config) compete(ctx context.Context, of Case) (results []Result, err error) {
	s, err := newScene(c, of)
	if err != nil {
		return nil, err
	}
	defer s.vcenter.Close()
	tool, err := startContender(ctx, s)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tool.stop()) }()

	phases := slices.DeleteFunc(slices.Clone(Phases), func(phase Phase) bool {
		return phase != Create && !slices.Contains(c.Phases, phase)
	})
	return s.measureEach(ctx, tool, phases...)
}

func startContender(ctx context.Context, s *scene) (contender, error) {
	switch s.Tool {
	case Poolwright:
		return startOperator(ctx, s)
	case Floor, WatchedFloor:
		return startFloor(ctx, s)
	default:
		return startTofu(ctx, s)
	}
}

func (c Config) say(format string, args ...any) { _, _ = fmt.Fprintf(c.Progress, format+"\n", args...) }
