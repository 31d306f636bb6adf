package poolset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Claim is the Pools that concern a set.
type Claim struct {
	// Members are those that it controls, by name, whether or not they still match its selector.
	Members map[string]*api.Pool
	// Orphans match the selector, are not being deleted, and have no controller that could still act on them.
	Orphans []*api.Pool
}

// Find gives copies, which are the caller's to change.
func Find(ctx context.Context, reader client.Reader, set *api.PoolSet) (Claim, error) {
	var pools api.PoolList
	if err := reader.List(ctx, &pools, client.InNamespace(set.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return Claim{}, fmt.Errorf("list Pools: %w", err)
	}
	c := Claim{Members: map[string]*api.Pool{}}
	for i := range pools.Items {
		switch pool := &pools.Items[i]; {
		case metav1.IsControlledBy(pool, set):
			c.Members[pool.Name] = pool.DeepCopy()
		case pool.DeletionTimestamp == nil && Selects(set, pool) && isOrphan(set, pool):
			c.Orphans = append(c.Orphans, pool.DeepCopy())
		}
	}
	return c, nil
}

// isOrphan also covers a DoNotTerminate member of an earlier set of this name. The garbage collector deletes that set's
// other members, but the webhook refuses it this one for ever.
func isOrphan(set *api.PoolSet, pool *api.Pool) bool {
	controller := metav1.GetControllerOfNoCopy(pool)
	return controller == nil || (namesSet(controller, set) && pool.Spec.TerminationPolicy == api.TerminationPolicyDoNotTerminate)
}

// namesSet says that a reference is to this set, or to an earlier one of its name.
func namesSet(ref *metav1.OwnerReference, set *api.PoolSet) bool {
	own := ControllerRef(set)
	return ref.APIVersion == own.APIVersion && ref.Kind == own.Kind && ref.Name == own.Name
}

// Sorted gives the members by name.
func (c Claim) Sorted() []*api.Pool {
	return slices.SortedFunc(maps.Values(c.Members), func(a, b *api.Pool) int { return cmp.Compare(a.Name, b.Name) })
}

// Selects says that a Pool has the labels of a member.
func Selects(set *api.PoolSet, pool client.Object) bool {
	selector, err := metav1.LabelSelectorAsSelector(&set.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pool.GetLabels()))
}

// ControllerRef is the reference that a set's objects carry.
func ControllerRef(set *api.PoolSet) metav1.OwnerReference {
	return *metav1.NewControllerRef(set, api.SchemeGroupVersion.WithKind("PoolSet"))
}
