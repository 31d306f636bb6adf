package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

var errInterrupted = errors.New("interrupted")

// run is one verification.
type run struct {
	options
	console io.Writer
	// ctx is for calls, and no interrupt ends it: a write that is cut off may still land, after the clean-up.
	ctx context.Context
	// interrupted is closed by Ctrl-C.
	interrupted <-chan struct{}

	address string
	login   func(context.Context, providers.Options) (providers.Session, error)
	writer  providers.Session
	// witness neither reads nor writes, so its inventory shows only what the server announces.
	// The writer's shows its own writes at once, whatever the server says.
	witness providers.Session
	news    chan struct{}

	under       providers.Pool
	scratchName string
	scratch     providers.ID
	made        []providers.ID
	// unsure are the creates whose reply never came.
	unsure []place

	results map[string]result
	// hung says that a call ran into its deadline, as each further one probably would.
	hung bool
	// slowest is the longest that the server took to announce a write.
	slowest time.Duration
}

// place is where a pool was to be made.
type place struct {
	parent providers.ID
	name   string
}

func newRun(ctx context.Context, open providers.Opener, credentials providers.Credentials, o options, console io.Writer) (*run, error) {
	guard, err := netguard.New(nil)
	if err != nil {
		return nil, err
	}
	r := &run{
		options: o, console: console, ctx: context.WithoutCancel(ctx), interrupted: ctx.Done(),
		address: credentials.Server, news: make(chan struct{}, 1), results: map[string]result{},
		scratchName: "poolwright-verify-" + strings.ToLower(rand.Text()[:10]),
	}
	r.login = func(ctx context.Context, options providers.Options) (providers.Session, error) {
		options.Dial = connect.Dialer(guard)
		return open(ctx, credentials, options)
	}
	if r.writer, err = r.login(ctx, providers.Options{}); err != nil {
		return nil, cannotConnect(credentials.Server, err)
	}
	if err = r.findParent(); err == nil {
		r.witness, err = r.login(ctx, providers.Options{ReadOnly: true, OnChange: r.notify})
	}
	if err != nil {
		r.logOut(r.writer)
		return nil, err
	}
	return r, nil
}

// cannotConnect gives the operator's advice where it is about the Secret. The rest of it speaks of retries and the operator's flags.
func cannotConnect(server string, err error) error {
	err = fmt.Errorf("Cannot connect to %s: %w", server, err)
	if fault := providers.FaultOf(err); fault == providers.LoginFailed || fault == providers.UntrustedCertificate {
		return problem.From(err)
	}
	return err
}

func (r *run) notify(providers.Change) {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *run) findParent() error {
	inventory := r.writer.Inventory()
	var found bool
	if r.under, found = inventory.Resolve(r.parent); !found {
		var paths []string
		for _, cluster := range inventory.Clusters() {
			paths = append(paths, cluster.Path)
		}
		return fmt.Errorf("--parent: the account sees no cluster, host or pool at %q. It sees %d clusters and hosts, such as %q.",
			r.parent, len(paths), paths[:min(len(paths), 5)])
	}
	if r.under.Kind != providers.KindPool && r.under.Kind != providers.KindRoot {
		return fmt.Errorf("--parent: %q is a %s. Name a cluster, a host or an ordinary pool.", r.parent, r.under.Kind)
	}
	if cluster, _ := inventory.Cluster(r.under.Cluster); !cluster.DRS {
		return fmt.Errorf("--parent: DRS is off in %q, so it can hold no pools.", cluster.Path)
	}
	return nil
}

func (r *run) close() {
	r.logOut(r.witness)
	r.logOut(r.writer)
}

// logOut gives up quietly, as the server ends an idle login by itself.
func (r *run) logOut(session providers.Session) {
	ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
	defer cancel()
	_ = session.Close(ctx)
}

func (r *run) isInterrupted() bool {
	select {
	case <-r.interrupted:
		return true
	default:
		return false
	}
}

func (r *run) scratchPath() string {
	return printable(r.writer.Inventory().Path(r.under.ID)) + "/" + r.scratchName
}

// undefinedAttributes lists those of Poolwright's attributes that the first mark would define.
func (r *run) undefinedAttributes() []string {
	if r.writer.Server().ESXi {
		return nil
	}
	return slices.DeleteFunc([]string{providers.OwnerAttribute, providers.PausedAttribute}, func(name string) bool {
		_, defined := r.writer.Inventory().Attribute(name)
		return defined
	})
}

// describe says beforehand what the run will make.
func (r *run) describe() {
	item := func(format string, args ...any) { printf(r.console, "  - "+format+"\n", args...) }
	printf(r.console, "On %s (%s) this will:\n", r.address, printable(r.writer.Server().Product))
	item("create the pool %s, and up to %d empty pools below it", r.scratchPath(), maxPools)
	item("change and move those, and reserve up to %d MHz and %d MB for one", smallReservation, smallReservation)
	if r.tag != "" {
		item("attach the tag %q to one, and detach it", r.tag)
	}
	if r.principal != "" && r.role != "" {
		item("give %s the role %q on one, and take it away", printable(r.principal), r.role)
	}
	item("destroy them all, also after a failure or Ctrl-C")
	for _, name := range r.undefinedAttributes() {
		item("define the custom attribute %s, which stays", name)
	}
	printf(r.console, "It touches no VM, and nothing else.\n")
}

// step is a check or a question.
type step struct {
	name string
	// needs is the check that must have passed.
	needs string
	try   func(*run) result
}

func (r *run) perform(version string) *report {
	report := &report{Version: version, Product: r.writer.Server().Product}
	undefined := r.undefinedAttributes()
	// A panic must not leave pools behind either.
	cleaned := false
	defer func() {
		if !cleaned {
			r.cleanUp()
		}
	}()

	printf(r.console, "\nWhat Poolwright relies on:\n")
	report.Checks = r.takeSteps(checks)
	printf(r.console, "\nWhat VMware's reference leaves open:\n")
	report.Questions = r.takeSteps(questions)
	printf(r.console, "\n")
	report.Interrupted = r.isInterrupted()
	report.Checks, cleaned = append(report.Checks, r.record("clean-up", r.cleanUp())), true

	stillUndefined := r.undefinedAttributes()
	report.AddedAttributes = slices.DeleteFunc(undefined, func(name string) bool { return slices.Contains(stillUndefined, name) })
	r.sumUp(report)
	return report
}

func (r *run) takeSteps(steps []step) (results []result) {
	for _, s := range steps {
		var outcome result
		switch {
		case r.isInterrupted():
			outcome = skip("interrupted")
		case r.hung:
			outcome = skip("the server stopped answering")
		case s.needs != "" && r.results[s.needs].Status != passed:
			outcome = skip("it needs the check %s to pass", s.needs)
		default:
			outcome = s.try(r)
			r.hung = errors.Is(outcome.cause, context.DeadlineExceeded)
		}
		results = append(results, r.record(s.name, outcome))
	}
	return results
}

func (r *run) record(name string, outcome result) result {
	outcome.Name = name
	r.results[name] = outcome
	outcome.print(r.console)
	return outcome
}

func (r *run) sumUp(report *report) {
	byStatus := map[status][]string{}
	for _, outcome := range slices.Concat(report.Checks, report.Questions) {
		byStatus[outcome.Status] = append(byStatus[outcome.Status], outcome.Name)
	}
	report.Passed = len(byStatus[failed]) == 0 && !report.Interrupted
	printf(r.console, "\n")
	for _, name := range report.AddedAttributes {
		printf(r.console, "Defined the custom attribute %s. Leave it: removing a definition erases its value from every pool.\n", name)
	}
	printf(r.console, "%d passed, %d skipped, %d failed", len(byStatus[passed]), len(byStatus[skipped]), len(byStatus[failed]))
	if len(byStatus[failed]) > 0 {
		printf(r.console, ": %s", strings.Join(byStatus[failed], ", "))
	}
	if report.Interrupted {
		printf(r.console, ". The run was interrupted")
	}
	printf(r.console, ".\n")
}
