// Package dryrun asks the API server what applying manifests would store, and stores nothing.
package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/objects"
)

// Outcome is what applying one document would do in the cluster.
type Outcome struct {
	objects.Document
	// New says that the cluster has no such object, and Edits how an existing one would change.
	New   bool
	Edits []Edit
	// Applied is the object as it would be stored, unless the server gives a Refusal.
	Applied  client.Object
	Refusal  error
	Warnings []string
}

const workers = 8

// Apply tries each document that bears on pools, and puts what would be stored into env.Objects.
func Apply(ctx context.Context, env *cli.Env, documents []objects.Document) ([]Outcome, error) {
	c, err := env.Client()
	if err != nil {
		return nil, err
	}
	outcomes, err := distinct(env, documents)
	if err != nil {
		return nil, err
	}
	r := runner{Client: client.WithFieldValidation(client.NewDryRunClient(c), metav1.FieldValidationStrict), namespaces: map[string]bool{}}
	for _, o := range outcomes {
		if o.GetKind() == "Namespace" {
			r.namespaces[o.GetName()] = true
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range outcomes {
		env.Err.Progress("Dry run %d of %d", i+1, len(outcomes))
		group.Go(func() error { return r.try(groupCtx, &outcomes[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, o := range outcomes {
		if o.Applied != nil {
			env.Objects.Put(o.Applied)
		}
	}
	return outcomes, nil
}

// distinct gives an empty Outcome for each object. Of two documents for one, the later counts.
func distinct(env *cli.Env, documents []objects.Document) ([]Outcome, error) {
	namespace, explicit, err := env.Namespace()
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	at := map[string]int{}
	for _, d := range documents {
		if !objects.Concerns(d) {
			continue
		}
		if d.GetName() == "" {
			return nil, fmt.Errorf("%s: a %s has no metadata.name, or one that is not text; give it one, in quotes if it is a number",
				d.Source, d.GetKind())
		}
		objects.SetNamespace(d, namespace)
		if explicit && d.GetNamespace() != "" && d.GetNamespace() != namespace {
			return nil, fmt.Errorf("%s: %s %q is in namespace %s, not %s; leave out -n", d.Source, d.GetKind(), d.GetName(),
				d.GetNamespace(), namespace)
		}
		key := d.GetKind() + " " + client.ObjectKeyFromObject(d).String()
		if i, twice := at[key]; twice {
			env.Warnf("%s is in %s and again in %s; the later counts", key, outcomes[i].Source, d.Source)
			outcomes[i].Document = d
			continue
		}
		at[key], outcomes = len(outcomes), append(outcomes, Outcome{Document: d})
	}
	return outcomes, nil
}

type runner struct {
	client.Client
	// namespaces are those in the files.
	namespaces map[string]bool
}

// try fails only if the server could not say.
func (r runner) try(ctx context.Context, o *Outcome) error {
	if !objects.Scheme.Recognizes(o.GroupVersionKind()) {
		_, o.Refusal = objects.Typed(o.Document)
		return nil
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(o.GroupVersionKind())
	err := r.Get(ctx, client.ObjectKeyFromObject(o), live)
	applied := written(o.Unstructured)
	ctx = cli.CollectWarnings(ctx, &o.Warnings)
	// Whoever plans Pools need not be the one who applies their Secret and namespace.
	leftToOthers := func(err error) bool { return apierrors.IsForbidden(err) && !objects.Ours(o.Document) }
	switch o.New = apierrors.IsNotFound(err); {
	case o.New:
		if err = r.create(ctx, applied); leftToOthers(err) {
			applied, err = written(o.Unstructured), nil
		}
	case leftToOthers(err):
		err = nil
		o.Warnings = append(o.Warnings, fmt.Sprintf(
			"It was not compared with the stored %s, which you may not read. If it differs, Pools outside the files may be affected.",
			o.GetKind()))
	case err == nil:
		if applied, err = r.update(ctx, live, applied); leftToOthers(err) {
			if applied, o.Refusal = mergeLocally(live, o.Document); o.Refusal != nil {
				return nil
			}
			err = nil
		}
		if err == nil {
			o.Edits = edits(live, applied)
			if o.Refusal = keepPasswordHome(o.Unstructured, live, applied); o.Refusal != nil {
				return nil
			}
		}
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && !apierrors.IsUnauthorized(status) {
		o.Refusal = withoutValues(o.Document, status)
		return nil
	} else if err != nil {
		return err
	}
	o.Applied, o.Refusal = objects.Typed(objects.Document{Source: o.Source, Unstructured: applied})
	return nil
}

// written is a manifest without what `kubectl get -o yaml` would have added.
func written(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	return obj
}

func (r runner) create(ctx context.Context, obj *unstructured.Unstructured) error {
	namespace := obj.GetNamespace()
	err := r.Create(ctx, obj)
	if !apierrors.IsNotFound(err) || !r.namespaces[namespace] {
		return err
	}
	// The namespace is only in the files. The one that every cluster has stands in for it.
	obj.SetNamespace(metav1.NamespaceDefault)
	defer obj.SetNamespace(namespace)
	// A clash of names is the last thing that the server checks.
	return client.IgnoreAlreadyExists(r.Create(ctx, obj))
}

// update applies in the way in which the object was last applied, as that decides which removed lines are undone.
func (r runner) update(ctx context.Context, live, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	applied := live.DeepCopy()
	if manager := applier(live); manager != "" {
		wanted, err := json.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		return applied,
			r.Patch(ctx, applied, client.RawPatch(types.ApplyPatchType, wanted), client.FieldOwner(manager), client.ForceOwnership)
	}
	patch, err := mergePatch(live, obj)
	if err != nil || string(patch) == "{}" {
		return applied, err
	}
	return applied, r.Patch(ctx, applied, client.RawPatch(types.MergePatchType, patch))
}

// applier is the manager whose server-side apply holds the object's content, if there is one.
func applier(live *unstructured.Unstructured) string {
	for _, entry := range live.GetManagedFields() {
		var fields map[string]json.RawMessage
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil ||
			json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		if slices.ContainsFunc([]string{"f:spec", "f:data", "f:stringData"}, func(field string) bool { return fields[field] != nil }) {
			return entry.Manager
		}
	}
	return ""
}
