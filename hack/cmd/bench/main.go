// Command bench runs the benchmark, or with -publish puts its figures into the docs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/poolwright/poolwright/hack/bench"
)

const (
	results   = "dist/bench/results"
	published = "docs/performance"
)

// part is a part of the benchmark that can run by itself.
type part string

const (
	compare   part = "compare"
	restore   part = "restore"
	estate    part = "estate"
	placement part = "placement"
)

func main() {
	log.SetFlags(0)
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	c := bench.Config{
		Sizes: []int{1000}, Latencies: []time.Duration{20 * time.Millisecond, 200 * time.Millisecond},
		Estates: []int{1000, 10_000}, Phases: bench.Phases,
		Tools:       []bench.Tool{bench.Poolwright, bench.Floor, bench.WatchedFloor, bench.TofuDefault},
		Concurrency: 16, Progress: os.Stderr,
	}
	parts := []part{compare, restore, estate, placement}
	listFlag(&parts, "parts", "parts to run", oneOf(slices.Clone(parts)))
	listFlag(&c.Sizes, "sizes", "numbers of Pools", parseSize)
	listFlag(&c.Latencies, "latencies", "vCenter's latencies, such as 20ms", time.ParseDuration)
	listFlag(&c.Phases, "phases", "phases to run after create", oneOf(bench.Phases))
	listFlag(&c.Tools, "tools", "tools to measure", oneOf(bench.Tools))
	listFlag(&c.Estates, "estates", "numbers of Pools in the estates", parseSize)
	flag.IntVar(&c.Repeats, "repeats", 3, "runs that each median is taken from")
	flag.DurationVar(&c.QuickLatency, "quick-latency", 20*time.Millisecond, "highest latency that OpenTofu and the watched floor are given")
	flag.DurationVar(&c.Rest, "rest", 5*time.Second, "length of the rest phase")
	flag.IntVar(&c.TofuLimit, "tofu-limit", 1000, "largest size that OpenTofu is given")
	flag.BoolVar(&c.Placement, "placement", true, "time placement and a PoolSet too")
	flag.StringVar(&c.Profiles, "profiles", "", "folder for profiles of the operator and the API server")
	from := flag.String("publish", "", "measure nothing, and put the figures of this JSON file into the docs")
	flag.Parse()
	if *from != "" {
		return publish(*from)
	}
	if !slices.Contains(parts, compare) {
		c.Sizes = nil
	}
	if !slices.Contains(parts, estate) {
		c.Estates = nil
	}
	c.Restore, c.Placement = slices.Contains(parts, restore), c.Placement && slices.Contains(parts, placement)
	if provider := os.Getenv("VSPHERE_PROVIDER"); provider != "" {
		var err error
		if c.Provider, err = filepath.Abs(provider); err != nil {
			return err
		}
		if info, err := os.Stat(c.Provider); err != nil || info.IsDir() {
			return fmt.Errorf("VSPHERE_PROVIDER must name the provider's binary, and %s is none", c.Provider)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	report, err := bench.Run(ctx, c)
	if report == nil || len(report.Results)+len(report.Estate)+len(report.Placement) == 0 {
		return err
	}
	fmt.Printf("\n%s\nEvery figure is in %s.json, and the chart in %[2]s.svg.\n", report.Markdown(), results)
	return errors.Join(err, report.Save(results))
}

func publish(from string) error {
	report, err := bench.ReadReport(from)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(published + ".md")
	if err != nil {
		return err
	}
	page, err := report.Page(string(old))
	if err != nil {
		return err
	}
	return errors.Join(report.Save(published), os.WriteFile(published+".md", []byte(page), 0o600))
}

// listFlag takes values set apart by commas or spaces. None leaves the default.
func listFlag[T any](list *[]T, name, usage string, parse func(string) (T, error)) {
	flag.Func(name, fmt.Sprintf("%s (default %v)", usage, *list), func(text string) error {
		for i, word := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
			value, err := parse(word)
			if err != nil {
				return err
			}
			*list = append((*list)[:i:i], value)
		}
		return nil
	})
}

func parseSize(word string) (int, error) {
	const most = 100_000
	size, err := strconv.Atoi(word)
	if err != nil || size < 1 || size > most {
		return 0, fmt.Errorf("%q is not a whole number from 1 to %d", word, most)
	}
	return size, nil
}

func oneOf[T ~string](known []T) func(string) (T, error) {
	return func(word string) (T, error) {
		if !slices.Contains(known, T(word)) {
			return "", fmt.Errorf("%q is not one of %v", word, known)
		}
		return T(word), nil
	}
}
