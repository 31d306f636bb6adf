package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// The operator's phases on an estate.
const (
	// Takeover applies the manifests that Import wrote.
	Takeover Phase = "takeover"
	// Resume starts the operator after pools were edited by hand, and lasts until the last edit is undone.
	Resume Phase = "resume"
	// Select gives every Pool a selector for its own VMs, and ResumeSelecting is Resume after that.
	Select          Phase = "select"
	ResumeSelecting Phase = "resume-selecting"
)

// estatePhases are in the order that they run, which is that in which a team would meet them.
var estatePhases = []Phase{Import, Plan, Takeover, Audit, WriteReport, Resume, Churn, Select, ResumeSelecting}

// editsWhileDown are enough that one of them is among the last Pools that a restarted operator would come to.
const editsWhileDown = 100

// estateOf has as many VMs to a Pool as a vCenter at its maximum of 45,000 has to 10,000 Pools.
func estateOf(pools int) Case {
	return Case{Tool: Poolwright, Pools: pools, LatencyMS: 20, VMs: pools * 9 / 2}
}

// estate is the operator and the plugin on a vCenter that was full of pools and VMs before they came.
type estate struct{ *operator }

func (c Config) measureEstate(ctx context.Context, of Case) (results []Result, err error) {
	s, err := newScene(c, of)
	if err != nil {
		return nil, err
	}
	defer s.vcenter.Close()
	s.addHosts()
	if err := s.addPools(); err != nil {
		return nil, err
	}
	if err := s.addVMs(); err != nil {
		return nil, err
	}
	s.addUse()
	o, err := startOperator(ctx, s)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, o.stop()) }()
	return s.measureEach(ctx, estate{o}, estatePhases...)
}

func (e estate) steps() map[Phase]step {
	steps := e.operator.steps()
	maps.Copy(steps, map[Phase]step{
		Import:          e.command(Import, "--secret="+secretName, "/"),
		Plan:            e.command(Plan, "--filename="+e.outputOf(Import)),
		Takeover:        e.takeover,
		Audit:           e.command(Audit, "--secret="+auditor),
		WriteReport:     e.command(WriteReport, "--secret="+auditor, "--output=report.html"),
		Resume:          e.resume,
		Select:          e.selectVMs,
		ResumeSelecting: e.resume,
		Churn:           e.churn,
	})
	return steps
}

// begin undoes Churn before Select, as each selector is for the VMs that its pool began with.
func (e estate) begin(ctx context.Context, phase Phase) (func(*Result) error, error) {
	if phase == Select {
		if err := e.putVMsBack(); err != nil {
			return nil, err
		}
		if _, err := process(e.process.PID()).awaitIdle(ctx, briefQuiet); err != nil {
			return nil, err
		}
	}
	return e.operator.begin(ctx, phase)
}

func (e estate) takeover(ctx context.Context, _ *Result) error {
	imported, err := os.ReadFile(e.outputOf(Import))
	if err != nil {
		return err
	}
	manifests := strings.Split(strings.TrimPrefix(string(imported), "---\n"), "\n---\n")
	err = each(ctx, len(manifests), e.config.Concurrency, func(ctx context.Context, i int) error {
		var pool api.Pool
		if err := yaml.UnmarshalStrict([]byte(manifests[i]), &pool); err != nil {
			return err
		}
		pool.Namespace = namespace
		return e.sandbox.Client.Create(ctx, &pool)
	})
	if err != nil {
		return err
	}
	if err := e.awaitReady(ctx, e.Pools, e.limit); err != nil {
		return err
	}
	return e.awaitRecorded(ctx)
}

func (e estate) resume(ctx context.Context, r *Result) error {
	var edited []sim.Ref
	for i, pool := range e.refs() {
		if i%max(e.Pools/editsWhileDown, 1) == 0 {
			edited = append(edited, pool)
		}
	}
	took, err := e.timeRepairs(ctx, edited, func() error { return e.process.Launch(ctx) })
	r.Seconds = seconds(took)
	return err
}

// selectVMs changes the limit too, by which the user's watch tells a Pool that has taken the edit.
func (e estate) selectVMs(ctx context.Context, _ *Result) error {
	const patch = `{"spec":{"resource":{"cpuLimit":%d},"vms":{"selectors":[{"folder":"/DC0/vm/%s","name":"%s*"}]}}}`
	err := each(ctx, e.Pools, e.config.Concurrency, func(ctx context.Context, i int) error {
		return e.sandbox.Client.Patch(ctx, newPool(poolName(i), "", 0),
			client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, e.limit, folderName(i), vmPrefix(i))))
	})
	if err != nil {
		return err
	}
	return e.awaitReady(ctx, e.Pools, e.limit)
}
