package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

const (
	// repairSamples is enough for a 99th percentile that is not simply the slowest.
	repairSamples = 200
	newcomerName  = "newcomer"
	newcomerLimit = 3000
	briefQuiet    = 500 * time.Millisecond
)

// operator is the real binary, with its webhook, events and leader election.
type operator struct {
	*cluster
	process *sandbox.Operator
	pprof   string
	// plugin is the binary of kubectl pool.
	plugin string
}

func startOperator(ctx context.Context, s *scene) (*operator, error) {
	c, err := startCluster(ctx, s)
	if err != nil {
		return nil, err
	}
	o := &operator{cluster: c, pprof: sandbox.FreeAddress()}
	if err := o.start(ctx); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return o, nil
}

func (o *operator) start(ctx context.Context) error {
	// As many unrelated Secrets as Pools, each of 2 KiB, which the operator must not hold in memory.
	err := each(ctx, o.Pools, o.config.Concurrency, func(ctx context.Context, i int) error {
		return o.sandbox.Client.Create(ctx, &core.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("unrelated-", i)},
			StringData: map[string]string{"data": strings.Repeat("x", 2048)},
		})
	})
	if err := errors.Join(err, o.addAuditor(ctx)); err != nil {
		return err
	}
	o.process, err = o.sandbox.StartOperator(ctx, sandbox.OperatorOptions{
		Flags: []string{fmt.Sprint("--vcenter-concurrency=", o.config.Concurrency), "--pprof-address=" + o.pprof, "--settle=2m"},
	})
	if err != nil {
		return err
	}
	if o.plugin, err = o.sandbox.PluginBinary(ctx); err != nil {
		return err
	}
	return o.sandbox.WaitForWebhook(ctx)
}

func (o *operator) steps() map[Phase]step {
	nothing := func(int, *api.Pool) {}
	return map[Phase]step{
		Create:   o.userStep(Create, nothing),
		Rest:     func(ctx context.Context, _ *Result) error { return sleep(ctx, o.config.Rest) },
		Update:   o.userStep(Update, nothing),
		Drift:    o.drift,
		Repair:   o.repair,
		Restart:  o.restart,
		Newcomer: o.newcomer,
		Usage:    o.usage,
		Restore:  o.restore,
		Delete:   o.userStep(Delete, nothing),
	}
}

func (o *operator) begin(ctx context.Context, phase Phase) (func(*Result) error, error) {
	if slices.Contains(commandPhases, phase) {
		return func(*Result) error { return nil }, nil
	}
	var cpu time.Duration
	var err error
	if slices.Contains([]Phase{Restart, Newcomer, Resume, ResumeSelecting}, phase) {
		err = o.process.Stop()
	} else {
		cpu, err = process(o.process.PID()).resetMeters()
	}
	if err != nil {
		return nil, err
	}
	finishAPIServer, err := o.meterAPIServer(ctx, phase)
	if err != nil {
		return nil, err
	}
	finishProfile := o.profile(ctx, http.DefaultClient, "http://"+o.pprof, phase, "operator")
	return func(r *Result) error {
		// Events are still being written when the last Pool turns Ready, and they count.
		p := process(o.process.PID())
		idle, err := p.awaitIdle(ctx, quietFor(phase))
		if err != nil {
			return err
		}
		used, peakMiB, err := p.meters()
		r.CPUSeconds, r.PeakRSSMiB = seconds(used-cpu), peakMiB
		if phase != Restart && phase != Rest {
			r.IdleSeconds = seconds(idle.Sub(o.began))
		}
		return errors.Join(err, finishAPIServer(r), finishProfile())
	}, nil
}

// quietFor is how long the operator must use no CPU to count as idle. After a repair it holds its events back for a
// second, to learn who made the edits, and after a restart it may be waiting for vCenter to list the VMs.
func quietFor(phase Phase) time.Duration {
	if slices.Contains([]Phase{Create, Update, Delete}, phase) {
		return briefQuiet
	}
	return 2 * time.Second
}

func byItself() error { return nil }

func (o *operator) drift(ctx context.Context, r *Result) error {
	took, err := o.timeRepairs(ctx, o.refs(), byItself)
	r.Seconds = seconds(took)
	return err
}

func (o *operator) repair(ctx context.Context, r *Result) error {
	var times []time.Duration
	for _, ref := range o.refs()[:min(o.Pools, repairSamples)] {
		took, err := o.timeRepairs(ctx, []sim.Ref{ref}, byItself)
		if err != nil {
			return err
		}
		times = append(times, took)
	}
	r.noteRepairs(times)
	return nil
}

func (r *Result) noteRepairs(times []time.Duration) {
	slices.Sort(times)
	r.MedianSeconds, r.P99Seconds = seconds(times[len(times)/2]), seconds(times[(len(times)*99+99)/100-1])
}

// launch starts the stopped operator, and returns once it has loaded vCenter's inventory.
func (o *operator) launch(ctx context.Context) error {
	loaded := make(chan struct{})
	once := sync.OnceFunc(func() { close(loaded) })
	defer o.vcenter.Inject(sim.Fault{Method: watchMethod, Before: func(call sim.Call) {
		// The pages of the first load do not wait.
		if poll, ok := call.Body.(*types.WaitForUpdatesEx); ok && *poll.Options.MaxWaitSeconds > 0 {
			once()
		}
	}}).Release()
	if err := o.process.Launch(ctx); err != nil {
		return err
	}
	select {
	case <-loaded:
		return nil
	case <-o.process.Exited():
		return fmt.Errorf("the operator ended:\n%s", o.process.Log())
	case <-time.After(stallLimit):
		return errors.New("the operator has not loaded the inventory")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// restart lasts until the operator has looked at every Pool. As it writes nothing, only its CPU tells.
func (o *operator) restart(ctx context.Context, r *Result) error {
	start := time.Now()
	if err := o.launch(ctx); err != nil {
		return err
	}
	idle, err := process(o.process.PID()).awaitIdle(ctx, briefQuiet)
	r.Seconds = seconds(idle.Sub(start))
	return err
}

// newcomer applies a Pool at the worst moment: when the login has just woken all the others.
func (o *operator) newcomer(ctx context.Context, r *Result) error {
	if err := o.launch(ctx); err != nil {
		return err
	}
	start, pool := time.Now(), newPool(newcomerName, o.clusterPath(0), newcomerLimit)
	if err := o.sandbox.Client.Create(ctx, pool); err != nil {
		return err
	}
	if err := o.awaitReady(ctx, 1, newcomerLimit); err != nil {
		return err
	}
	r.Seconds = seconds(time.Since(start))
	idle, err := process(o.process.PID()).awaitIdle(ctx, briefQuiet)
	r.BacklogSeconds = seconds(idle.Sub(start))
	return errors.Join(err, o.sandbox.Client.Delete(ctx, pool), o.awaitPresent(ctx, o.Pools))
}
