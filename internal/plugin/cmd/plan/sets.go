package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/poolset"
	"github.com/poolwright/poolwright/internal/problem"
)

// plannedSet is a PoolSet in the files.
type plannedSet struct {
	set  *api.PoolSet
	item *Item
}

// addMembers plans for a set's Pools as the end of its rollout would leave them.
func (p *preview) addMembers(ctx context.Context, s plannedSet, instance string) error {
	outlook, err := p.outlook(ctx, s.set, instance)
	switch failure := problem.From(err); {
	case failure != nil:
		s.item.Refusal = &Refusal{failure.Reason, failure.Message}
		return nil
	case apierrors.IsForbidden(err):
		s.item.FromStatus = true
		s.item.Notes = append(s.item.Notes, "Its members are not previewed, as you may not read its credentials.")
		s.item.Refusal, err = p.setRefusal(ctx, s.set)
		return err
	case err != nil:
		return fmt.Errorf("plan PoolSet %s/%s: %w", s.set.Namespace, s.set.Name, err)
	}
	s.item.Warnings = append(s.item.Warnings, outlook.Warnings...)
	for _, pool := range outlook.Leaving {
		pool.DeletionTimestamp = new(metav1.Now())
	}
	for _, pool := range slices.Concat(outlook.Leaving, outlook.Wanted) {
		key := client.ObjectKeyFromObject(pool)
		if p.planned[key] {
			continue
		}
		item, stored := newItem("Pool", key), &api.Pool{}
		item.Set = s.set.Name
		item.New = pool.UID == ""
		if item.New {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pool)
			if err != nil {
				return err
			}
			pool.UID, item.Edits = uuid.NewUUID(), dryrun.Fields(&unstructured.Unstructured{Object: fields})
		} else if err := p.env.Objects.Get(ctx, key, stored); err != nil {
			return err
		}
		// The planner tells a new manifest from drift by the generation.
		if !equality.Semantic.DeepEqual(stored.Spec, pool.Spec) {
			pool.Generation++
		}
		p.add(pool, item)
	}
	return nil
}

func (p *preview) outlook(ctx context.Context, set *api.PoolSet, instance string) (poolset.Outlook, error) {
	if faults := set.Validate(); len(faults) > 0 {
		return poolset.Outlook{}, problem.New(api.ReasonInvalidSpec, "%v", faults.ToAggregate())
	}
	if api.Paused(set) {
		return poolset.Outlook{}, problem.New(api.ReasonPaused, "The annotation %s is set. Remove it to go on.", api.PausedAnnotation)
	}
	granted, err := access.Resolve(ctx, p.env.Objects, p.env.OperatorNamespace, set.Namespace, &set.Spec.Template.Spec)
	if err != nil {
		return poolset.Outlook{}, err
	}
	session, err := p.connect(ctx, granted)
	if err != nil {
		return poolset.Outlook{}, err
	}
	scope, err := granted.Scope(ctx, p.env.Objects, session)
	if err != nil {
		return poolset.Outlook{}, err
	}
	return poolset.Preview(ctx, poolset.Request{
		Set: set, Reader: p.env.Objects, Policies: p.env.Objects, Session: session, Scope: scope, Instance: instance, Now: time.Now(),
	})
}
