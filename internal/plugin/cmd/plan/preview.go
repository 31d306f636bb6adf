// Package plan says what the operator would do, by running its loop on a rehearsal of vCenter.
package plan

import (
	"context"
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/providers"
)

// Options are a preview's flags.
type Options struct {
	// Instance, if set, stands for the one that the operator publishes.
	Instance string
	// Prune, if set, also previews deleting what the files lack.
	Prune *Prune
}

type preview struct {
	env      *cli.Env
	options  Options
	report   Report
	subjects []*subject
	// planned has the keys of the Pools in the report.
	planned map[client.ObjectKey]bool
	sets    []plannedSet
	// edited are the new and changed objects that Pools may depend on.
	edited   []client.Object
	sessions map[providers.Session]*rehearsal.Session
	changes  map[string]*rehearsal.Changes
	vms      vmRehearsal
}

func newPreview(env *cli.Env, options Options) *preview {
	return &preview{
		env: env, options: options, report: Report{Items: []*Item{}}, planned: map[client.ObjectKey]bool{},
		sessions: map[providers.Session]*rehearsal.Session{}, changes: map[string]*rehearsal.Changes{},
	}
}

// Live previews what the operator will do with these Pools as they are stored.
func Live(ctx context.Context, env *cli.Env, pools []api.Pool, options Options) (*Report, error) {
	p := newPreview(env, options)
	for i := range pools {
		p.add(&pools[i], newItem("Pool", client.ObjectKeyFromObject(&pools[i])))
	}
	return p.run(ctx)
}

// Files previews applying these documents.
func Files(ctx context.Context, env *cli.Env, documents []objects.Document, options Options) (*Report, error) {
	outcomes, err := dryrun.Apply(ctx, env, documents)
	if err != nil {
		return nil, err
	}
	p := newPreview(env, options)
	for _, o := range outcomes {
		item := newItem(o.GetKind(), client.ObjectKeyFromObject(o))
		item.Source, item.New, item.Edits, item.Warnings = o.Source, o.New, o.Edits, withoutForeseen(o.Warnings)
		if o.Refusal != nil {
			item.Refusal = &Refusal{rejected, cli.Reword(o.Refusal).Error()}
			if o.GetKind() == "Pool" {
				p.planned[client.ObjectKeyFromObject(o)] = true
			}
		} else if o.New || len(o.Edits) > 0 {
			item.Action = Store
		}
		if o.New && o.Refusal == nil {
			item.Edits = dryrun.Fields(o.Unstructured)
		}
		if pool, ok := o.Applied.(*api.Pool); ok {
			p.add(pool, item)
			continue
		}
		p.report.Items = append(p.report.Items, item)
		if set, ok := o.Applied.(*api.PoolSet); ok {
			p.sets = append(p.sets, plannedSet{set, item})
		} else if item.Action == Store {
			p.edited = append(p.edited, o.Applied)
		}
	}
	if options.Prune != nil {
		if err := p.addPruned(ctx, options.Prune); err != nil {
			return nil, err
		}
	}
	return p.run(ctx)
}

// add plans for a Pool, whose status the rehearsal then keeps as the controller would.
func (p *preview) add(pool *api.Pool, item *Item) {
	p.env.Objects.Put(pool)
	p.planned[client.ObjectKeyFromObject(pool)] = true
	p.report.Items = append(p.report.Items, item)
	p.subjects = append(p.subjects, &subject{pool: pool, before: pool.DeepCopy(), item: item})
}

// addDependents adds the stored Pools that a changed Secret, account or namespace could stop.
func (p *preview) addDependents(ctx context.Context) error {
	if len(p.edited) == 0 {
		return nil
	}
	pools, err := p.visiblePools(ctx)
	if err != nil {
		return err
	}
	for _, obj := range p.edited {
		p.warnOfHiddenDependents(ctx, obj)
	}
	for i := range pools {
		pool := &pools[i]
		key := client.ObjectKeyFromObject(pool)
		if !p.planned[key] && slices.ContainsFunc(p.edited, func(obj client.Object) bool { return p.dependsOn(ctx, pool, obj) }) {
			p.add(pool, newItem("Pool", key))
		}
	}
	return nil
}

func (p *preview) dependsOn(ctx context.Context, pool *api.Pool, obj client.Object) bool {
	switch account := pool.Spec.AccountRef; obj.(type) {
	case *api.VSphereAccount:
		return account != nil && account.Name == obj.GetName()
	case *core.Namespace:
		return account != nil && pool.Namespace == obj.GetName()
	case *core.Secret:
		secret, err := access.SecretOf(ctx, p.env.Objects, p.env.OperatorNamespace, pool)
		return err == nil && secret == client.ObjectKeyFromObject(obj)
	}
	return false
}

func (p *preview) run(ctx context.Context) (*Report, error) {
	observer, err := p.observer(ctx)
	if err != nil {
		return nil, err
	}
	for _, set := range p.sets {
		if err := p.addMembers(ctx, set, observer.Instance); err != nil {
			return nil, err
		}
	}
	if err := p.addDependents(ctx); err != nil {
		return nil, err
	}
	if err := p.rehearseWithVMs(ctx, observer); err != nil {
		return nil, err
	}
	for _, s := range p.subjects {
		s.conclude()
		p.explainPlacement(ctx, s)
		if err := s.warn(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.warnOfCapacity(ctx); err != nil {
		return nil, err
	}
	if err := p.fromStatus(ctx); err != nil {
		return nil, err
	}
	if err := p.foreseeConfigMaps(ctx); err != nil {
		return nil, err
	}
	if err := p.warnOfBrokenPaths(ctx); err != nil {
		return nil, err
	}
	if err := p.warnOfKubeform(ctx); err != nil {
		return nil, err
	}
	p.env.Err.Done()
	p.report.sort()
	return &p.report, ctx.Err()
}

// passesEach is how many passes of a Pool can each be the only one that gets further: it makes way, moves, shrinks and grows.
const passesEach = 4

// rehearse goes over the Pools until none gets any further: the operator takes them in no order, and retries.
func (p *preview) rehearse(ctx context.Context, observer observe.Observer) error {
	p.orderSubjects()
	for round, progress := 0, true; progress && round <= passesEach*len(p.subjects); round++ {
		progress = false
		for i, s := range p.subjects {
			p.env.Err.Progress("Planning Pool %d of %d", i+1, len(p.subjects))
			moved, err := p.reconcile(ctx, observer, s)
			if err != nil {
				return fmt.Errorf("plan Pool %s/%s: %w", s.pool.Namespace, s.pool.Name, err)
			}
			progress = progress || moved
		}
	}
	return nil
}

func (p *preview) observer(ctx context.Context) (observe.Observer, error) {
	instance, err := p.instance(ctx)
	if err != nil {
		return observe.Observer{}, err
	}
	stored, err := p.visiblePools(ctx)
	// Those that can hold an unmarked pool: what was stored with a binding, and what is bound in the rehearsal.
	bound := map[providers.ID][]api.Pool{}
	for _, pool := range stored {
		if pool.Status.Binding != nil {
			bound[providers.ID(pool.Status.ID)] = append(bound[providers.ID(pool.Status.ID)], pool)
		}
	}
	return observe.Observer{
		Reader: p.env.Objects, Instance: instance, Settle: settle, InFolder: p.inFolder,
		BoundTo: func(_ context.Context, id providers.ID) ([]api.Pool, error) {
			holders := slices.Clone(bound[id])
			for _, s := range p.subjects {
				if s.pool.Status.ID == string(id) && s.before.Status.Binding == nil {
					holders = append(holders, *s.pool)
				}
			}
			return holders, nil
		},
	}, err
}

func (p *preview) instance(ctx context.Context) (string, error) {
	if p.options.Instance != "" {
		return p.options.Instance, nil
	}
	instance, err := p.env.Instance(ctx)
	if !apierrors.IsNotFound(err) {
		return instance, err
	}
	var system core.Namespace
	if err := p.env.Objects.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("no operator has run in namespace %s; give --operator-namespace or --instance: %w", p.env.OperatorNamespace,
			err)
	}
	p.report.Warnings = append(p.report.Warnings, fmt.Sprintf(
		"Poolwright has not run in namespace %s (see --operator-namespace). "+
			"This is what it will do once installed; if it will have an --instance, give that here too.", p.env.OperatorNamespace))
	return string(system.UID), nil
}
