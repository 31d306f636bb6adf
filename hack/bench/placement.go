package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const (
	setClusters  = 100
	setLatencyMS = 20
)

var benchmarkLine = regexp.MustCompile(`(?m)^BenchmarkDecision/(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

func (c Config) measurePlacement(ctx context.Context) ([]Timing, error) {
	c.say("==> placement")
	root, err := sandbox.Root()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "go", "test", "-p=1", "-run=^$", "-bench=^BenchmarkDecision$",
		"./internal/scheduler/framework", "./internal/scheduler")
	cmd.Dir = root
	output, err := sandbox.Run(cmd, "")
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output.Stdout)
	}
	timings := parseBenchmarks(output.Stdout)
	if len(timings) == 0 {
		return nil, fmt.Errorf("BenchmarkDecision gave no figure:\n%s", output.Stdout)
	}
	set, err := c.measureSet(ctx)
	if err != nil {
		return timings, fmt.Errorf("a PoolSet: %w", err)
	}
	return append(timings, set), nil
}

func parseBenchmarks(output string) (timings []Timing) {
	for _, line := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		nanoseconds, _ := strconv.ParseFloat(line[2], 64)
		timings = append(timings,
			Timing{What: "decision: " + line[1], Milliseconds: nanoseconds / 1e6})
	}
	return timings
}

// measureSet times a PoolSet from its creation until it says that each cluster has a Ready member.
func (c Config) measureSet(ctx context.Context) (timing Timing, err error) {
	vcenter, err := sim.Start(sim.Options{Clusters: setClusters})
	if err != nil {
		return timing, err
	}
	defer vcenter.Close()
	vcenter.SetLatency(setLatencyMS * time.Millisecond)
	o, err := startOperator(ctx, &scene{config: c, vcenter: vcenter})
	if err != nil {
		return timing, err
	}
	defer func() { err = errors.Join(err, o.stop()) }()

	labels := map[string]string{"app": "shop"}
	set := &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
	set.Spec.Selector.MatchLabels, set.Spec.ClusterAffinity = labels, &api.ClusterAffinity{}
	set.Spec.Template.Metadata.Labels, set.Spec.Template.Spec = labels, newPool("shop", "", firstLimit).Spec
	start := time.Now()
	if err := o.sandbox.Client.Create(ctx, set); err != nil {
		return timing, err
	}
	if err := o.awaitReady(ctx, setClusters, firstLimit); err != nil {
		return timing, err
	}
	err = o.await(ctx, setClusters, func() int {
		_ = o.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(set), set) // A failure shows as no progress.
		return int(set.Status.ReadyMembers)
	})
	if pools := len(vcenter.Pools()); err == nil && pools != setClusters {
		err = fmt.Errorf("vCenter holds %d pools, and should hold %d", pools, setClusters)
	}
	return Timing{What: "PoolSet", Milliseconds: float64(time.Since(start).Milliseconds())}, err
}
