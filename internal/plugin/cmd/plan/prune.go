package plan

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/poolset"
)

// Prune says which stored objects are deleted if the files lack them.
type Prune struct {
	Selector labels.Selector
	// Namespaces are those to prune. "" stands for all.
	Namespaces []string
}

// newPrune reads the flags as kubectl apply --prune does. So it also gives the documents less those that -l does not select.
func newPrune(env *cli.Env, selection *cli.Selection, documents []objects.Document) (*Prune, []objects.Document, error) {
	selector, err := selection.Labels()
	if err != nil {
		return nil, nil, err
	}
	current, explicit, err := env.Namespace()
	if err != nil {
		return nil, nil, err
	}
	prune := &Prune{Selector: selector}
	var selected []objects.Document
	skipped := 0
	for _, d := range documents {
		switch {
		case !objects.Concerns(d):
		case !selector.Matches(labels.Set(d.GetLabels())):
			skipped++
		default:
			objects.SetNamespace(d, current)
			selected = append(selected, d)
			if d.GetNamespace() != "" {
				prune.Namespaces = append(prune.Namespaces, d.GetNamespace())
			}
		}
	}
	if skipped > 0 {
		env.Warnf("-l does not select %s in the files; as with kubectl apply, what it does not select counts as absent",
			term.Count(skipped, "object"))
	}
	if explicit || len(prune.Namespaces) == 0 {
		prune.Namespaces = append(prune.Namespaces, current)
	}
	prune.Namespaces = slices.Compact(slices.Sorted(slices.Values(prune.Namespaces)))
	if selection.All {
		prune.Namespaces = []string{""}
	}
	return prune, selected, nil
}

// addPruned plans the deletion of each stored Pool, set and policy that is selected and is not in the files.
func (p *preview) addPruned(ctx context.Context, prune *Prune) error {
	type identity struct{ kind, namespace, name string }
	inFiles := map[identity]bool{}
	for _, item := range p.report.Items {
		inFiles[identity{item.Kind, item.Namespace, item.Name}] = true
	}
	for _, namespace := range prune.Namespaces {
		for kind, list := range map[string]client.ObjectList{
			"Pool": &api.PoolList{}, "PoolSet": &api.PoolSetList{}, "PlacementPolicy": &api.PlacementPolicyList{},
		} {
			err := p.env.Objects.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: prune.Selector})
			if err != nil {
				return fmt.Errorf("find what --prune would delete: %w", err)
			}
			err = meta.EachListItem(list, func(listed runtime.Object) error {
				obj := listed.(client.Object)
				// What a controller made, such as a set's member, was never in the files, and pruning passes over it.
				if inFiles[identity{kind, obj.GetNamespace(), obj.GetName()}] || metav1.GetControllerOf(obj) != nil {
					return nil
				}
				return p.addDeletion(ctx, obj, newItem(kind, client.ObjectKeyFromObject(obj)))
			})
			if err != nil {
				return err
			}
		}
	}
	return p.warnOfUsers(ctx)
}

func (p *preview) addDeletion(ctx context.Context, obj client.Object, item *Item) error {
	item.Pruned = true
	if item.Set == "" {
		item.Notes = append(item.Notes, "It is not in the files, so pruning asks for its deletion.")
	}
	pool, isPool := obj.(*api.Pool)
	// The operator has made nothing for a Pool without a finalizer, and the API server removes such an object at once.
	needsOperator := isPool && len(pool.Finalizers) > 0
	if guarded, ok := obj.(interface{ ValidateDelete() error }); ok {
		if err := guarded.ValidateDelete(); err != nil {
			item.Refusal, needsOperator = &Refusal{Reason: rejected, Message: err.Error()}, false
		}
	}
	if needsOperator {
		pool.DeletionTimestamp = new(metav1.Now())
		p.add(pool, item)
		return nil
	}
	p.report.Items = append(p.report.Items, item)
	if item.Refusal != nil {
		return nil
	}
	item.Action = Delete
	set, isSet := obj.(*api.PoolSet)
	if !isSet {
		return nil
	}
	claim, err := poolset.Find(ctx, p.env.Objects, set)
	if err != nil {
		return err
	}
	for _, member := range claim.Sorted() {
		key := client.ObjectKeyFromObject(member)
		if p.planned[key] {
			continue
		}
		poolset.InheritPolicy(set, member)
		if member.Spec.TerminationPolicy == api.TerminationPolicyDoNotTerminate {
			item.Notes = append(item.Notes, "Its member "+member.Name+" is DoNotTerminate, so it is released and stays.")
			continue
		}
		memberItem := newItem("Pool", key)
		memberItem.Set = set.Name
		if err := p.addDeletion(ctx, member, memberItem); err != nil {
			return err
		}
	}
	return nil
}

// deleteFromStatus says what the deletion of a Pool comes to, from what the operator last reported.
func (s *subject) deleteFromStatus() {
	status := s.before.Status
	switch vms := int(ptr.Deref(status.VMs, 0)); {
	case plan.OrphansOnDelete(s.pool) || status.Binding == nil:
		s.item.Action = Release
	case vms > 0:
		s.item.Refusal = &Refusal{Reason: api.ReasonNotEmpty, Message: fmt.Sprintf(
			"%s holds %s. Deletion goes on once it is empty.", status.Path, term.Count(vms, "VM"))}
	case api.Paused(s.pool):
		s.item.Refusal = &Refusal{Reason: api.ReasonPaused, Message: fmt.Sprintf(
			"Paused, so this waits: destroying %s. The annotation %s is set. Remove it to go on.", status.Path, api.PausedAnnotation)}
	default:
		s.item.Action = Destroy
		if children := int(ptr.Deref(status.ChildPools, 0)); children > 0 {
			s.item.Notes = append(s.item.Notes, "It first waits for "+term.Count(children, "pool")+" inside it to go.")
		}
	}
}

// warnOfUsers names each Pool that stays, on the pruned parent or policy that it refers to.
func (p *preview) warnOfUsers(ctx context.Context) error {
	going := map[string]*Item{}
	for _, item := range p.report.Items {
		if item.Pruned && item.Refusal == nil {
			going[item.Kind+" "+item.Namespace+"/"+item.Name] = item
		}
	}
	pools, err := p.visiblePools(ctx)
	for _, pool := range pools {
		warn := func(kind, field string, ref *api.Reference) {
			if ref == nil || going["Pool "+pool.Namespace+"/"+pool.Name] != nil {
				return
			}
			if used := going[kind+" "+pool.Namespace+"/"+ref.Name]; used != nil {
				used.Warnings = append(used.Warnings, fmt.Sprintf("Pool %s stays, and names it in %s.", pool.Name, field))
			}
		}
		warn("Pool", "spec.parentRef", pool.Spec.ParentRef)
		if placement := pool.Spec.Placement; placement != nil {
			warn("PlacementPolicy", "spec.placement.policyRef", placement.PolicyRef)
		}
	}
	return err
}
