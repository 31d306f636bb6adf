package state

import (
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/tfstate"
)

var (
	synced = problem.New(api.ReasonSynced, "The state has the pool as vCenter holds it.")
	// outputTaken leaves StateSynced true: the entry, which is what that condition has always promised, is in step.
	outputTaken = problem.New(api.ReasonStateOutputTaken,
		"The state has the pool as vCenter holds it. Its output %q is someone else's, so it is left as it is and does not list the pool. "+
			"Rename that output, or give these Pools a state of their own.", tfstate.OutputName)
	notBound = problem.New(api.ReasonNotBound,
		"Nothing is mirrored until this Pool owns a resource pool. See the condition Ready, and spec.managementPolicy.")
	readOnly = problem.New(api.ReasonPaused, "The operator runs with --read-only, and so writes no state.")
	// overtaken is never reported: the edit that overtook the task brings another pass.
	overtaken = &problem.Problem{}
)

// task is what one Pool needs of the state in this pass.
type task struct {
	pool   *api.Pool
	entry  tfstate.Entry
	remove bool
	// outcome is nil while the state is not known to be as the Pool needs it.
	outcome *problem.Problem
	// onceWritten is the outcome if the document that apply edited last is stored.
	onceWritten *problem.Problem
}

// inStep says that an outcome leaves nothing to write.
func inStep(outcome *problem.Problem) bool { return outcome == synced || outcome == outputTaken }

// taskFor gives nil for a Pool that needs nothing, not even a condition.
func taskFor(pool *api.Pool, instance string) (*task, error) {
	t := &task{pool: pool, entry: tfstate.Entry{Name: pool.Name, Owner: owner.Of(instance, pool)}}
	// A copy that was restored into another cluster has the first cluster's binding.
	bound := boundTo(pool) == t.entry.Owner && pool.Status.ID != "" && pool.Status.Observed != nil
	if bound {
		t.entry.VCenter, t.entry.ID, t.entry.Path = pool.Status.VCenterUUID, pool.Status.ID, pool.Status.Path
	}
	has := func(finalizer string) bool { return controllerutil.ContainsFinalizer(pool, finalizer) }
	switch deleting := pool.DeletionTimestamp != nil; {
	case leavesEntry(pool), deleting && !has(api.StateFinalizer):
		return nil, nil
	case deleting && !has(api.Finalizer) && !has(api.KubeformFinalizer):
		t.remove = true
		return t, nil
	case !bound || pool.Spec.ManagementPolicy == api.ManagementPolicyObserve:
		t.outcome = notBound
		return t, nil
	}
	observed := *pool.Status.Observed
	observed.ID = pool.Status.ID
	var err error
	if t.entry.Attributes, err = observed.MarshalAttributes(); err != nil {
		return nil, fmt.Errorf("encode the attributes of %s: %w", pool.Name, err)
	}
	return t, nil
}

// apply edits the document. If that changes nothing, the task has its outcome.
func (t *task) apply(doc *tfstate.Document) (changed bool) {
	changed, err := t.edit(doc)
	t.onceWritten = synced
	if errors.Is(err, tfstate.ErrOutputTaken) {
		t.onceWritten, err = outputTaken, nil
	}
	switch _, clash := errors.AsType[*tfstate.ClashError](err); {
	case clash:
		t.outcome = problem.New(api.ReasonStateNameClash,
			"Nothing is written, because %v. "+
				"Give this Pool another state or another metadata.name, or drop that entry with `tofu state rm`.", err)
	case err != nil:
		t.outcome = problem.New(api.ReasonStateUnreadable,
			"The stored state is left as it is, because %v. Drop that entry with `tofu state rm`.", err)
	case !changed:
		t.outcome = t.onceWritten
	}
	return changed
}

func (t *task) edit(doc *tfstate.Document) (changed bool, err error) {
	if t.remove {
		return doc.Remove(t.entry), nil
	}
	if changed, err = doc.Put(t.entry); err != nil {
		return false, err
	}
	listed, err := doc.List(t.entry)
	return changed || listed, err
}
