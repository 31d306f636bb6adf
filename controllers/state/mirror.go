package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/internal/tfstate/backend"
)

// mirror reconciles one back end's Secret: its state, and every Pool that names it.
type mirror struct {
	writer
	env     controllerenv.Env
	retries workqueue.TypedRateLimiter[types.NamespacedName]
	// unlocked has the Secrets whose state is known to have no lock of ours. It starts
	// empty, as the last process may have been killed while it held one.
	unlocked sync.Map
}

func (m *mirror) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret := request.NamespacedName
	tasks, err := m.tasks(ctx, secret)
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(tasks) == 0 {
		m.retries.Forget(secret)
		m.unlocked.Delete(secret)
		return reconcile.Result{}, nil
	}
	err = m.sync(ctx, secret, open(tasks))
	failure := problem.From(err)
	if err != nil && failure == nil {
		return reconcile.Result{}, err
	}
	var errs []error
	unsettled := failure != nil
	for _, t := range tasks {
		if t.outcome == nil {
			t.outcome = failure
		}
		errs = append(errs, ignoreOvertaken(m.finish(ctx, t)))
		settled := inStep(t.outcome) || t.outcome == notBound
		unsettled = unsettled || !settled
	}
	if err := errors.Join(errs...); err != nil {
		return reconcile.Result{}, err
	}
	if unsettled {
		return reconcile.Result{RequeueAfter: min(m.retries.When(secret), m.env.Resync)}, nil
	}
	m.retries.Forget(secret)
	return reconcile.Result{RequeueAfter: m.env.Resync}, nil
}

func (m *mirror) tasks(ctx context.Context, secret types.NamespacedName) ([]*task, error) {
	// The operator watches the Secrets of its own namespace even where it serves no Pools there.
	if !m.env.Serves(secret.Namespace) {
		return nil, nil
	}
	var pools api.PoolList
	if err := m.client.List(ctx, &pools, client.InNamespace(secret.Namespace),
		client.MatchingFields{backendIndex: secret.Name}); err != nil {
		return nil, fmt.Errorf("list Pools: %w", err)
	}
	var tasks []*task
	for i := range pools.Items {
		t, err := taskFor(&pools.Items[i], m.env.Instance)
		if err != nil {
			return nil, err
		}
		if t != nil && m.env.Mine(t.pool) {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

func open(tasks []*task) []*task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.outcome != nil })
}

// sync gives each task its outcome, or fails. It looks without the lock first, so
// that people's own runs are not in the way of a pass that has nothing to write.
func (m *mirror) sync(ctx context.Context, secret types.NamespacedName, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	if m.env.ReadOnly {
		return readOnly
	}
	b, err := m.openBackend(ctx, secret)
	if err != nil {
		return err
	}
	defer b.Close()
	doc, err := b.Read(ctx)
	if err != nil {
		m.unlocked.Delete(secret) // a read takes the lock when it meets a write in progress
		return err
	}
	if !applyAll(doc, tasks) {
		return m.sweep(ctx, secret, b, tasks)
	}
	return m.write(ctx, secret, b, open(tasks))
}

func applyAll(doc *tfstate.Document, tasks []*task) (changed bool) {
	for _, t := range tasks {
		changed = t.apply(doc) || changed
	}
	return changed
}

func (m *mirror) write(ctx context.Context, secret types.NamespacedName, b *backend.Backend, tasks []*task) error {
	// The finalizer comes only now, so that a back end that never answered cannot hold up a deletion.
	for _, t := range tasks {
		if err := m.addFinalizer(ctx, t.pool); errors.Is(err, errOvertaken) {
			t.outcome = overtaken
		} else if err != nil {
			t.outcome = finalizerRefused("add", err)
		}
	}
	if tasks = open(tasks); len(tasks) == 0 {
		return nil
	}
	m.unlocked.Delete(secret)
	if err := b.Update(ctx, func(doc *tfstate.Document) bool { return applyAll(doc, tasks) }); err != nil {
		return err
	}
	m.unlocked.Store(secret, true)
	for _, t := range open(tasks) {
		t.outcome = t.onceWritten
		log.FromContext(ctx).Info("Wrote state", "pool", t.pool.Name, "removed", t.remove)
	}
	return nil
}

// sweep sees to a lock that an earlier write may have left.
func (m *mirror) sweep(ctx context.Context, secret types.NamespacedName, b *backend.Backend, tasks []*task) error {
	if _, known := m.unlocked.Load(secret); known {
		return nil
	}
	err := b.Sweep(ctx)
	if err == nil {
		m.unlocked.Store(secret, true)
		return nil
	}
	for _, t := range tasks {
		if t.remove {
			t.outcome = nil // with its last Pool gone, nothing would come back for the lock
		}
	}
	return err
}

func (m *mirror) openBackend(ctx context.Context, name types.NamespacedName) (*backend.Backend, error) {
	var secret core.Secret
	if err := m.fresh.Get(ctx, name, &secret); apierrors.IsNotFound(err) {
		return nil, problem.New(api.ReasonSecretNotFound,
			"The Secret %q does not exist. Create it in this namespace, or correct spec.backendRef.", name.Name)
	} else if err != nil {
		return nil, fmt.Errorf("read the Secret: %w", err)
	}
	return backend.Open(secret.Data, m.env.DialState, m.env.Instance)
}

// finish makes a task's outcome known on its Pool.
func (m *mirror) finish(ctx context.Context, t *task) error {
	switch {
	case t.outcome == overtaken:
		return nil
	case t.remove && inStep(t.outcome):
		err := m.removeFinalizer(ctx, t.pool)
		if ignoreOvertaken(err) == nil {
			return nil
		}
		t.outcome = finalizerRefused("remove", err)
	case t.remove:
		return m.report(ctx, t.pool, problem.New(t.outcome.Reason,
			"%s The deletion waits for this Pool's entry to be removed; remove spec.backendRef to leave the entry.", t.outcome.Message))
	case inStep(t.outcome) && t.pool.DeletionTimestamp == nil:
		// The entry may be there from before: backendRef was taken off and put back, or the cluster was rebuilt.
		if err := m.addFinalizer(ctx, t.pool); errors.Is(err, errOvertaken) {
			return nil
		} else if err != nil {
			t.outcome = finalizerRefused("add", err)
		}
	}
	return m.report(ctx, t.pool, t.outcome)
}

// finalizerRefused is an outcome of one Pool, so that an admission policy which objects to it holds up no other.
func finalizerRefused(verb string, err error) *problem.Problem {
	return problem.New(api.ReasonFinalizerRefused,
		"The operator cannot %s this Pool's finalizer %s, which guards its entry in the state: %.500v. "+
			"Let the operator do so; this is retried.", verb, api.StateFinalizer, err)
}
