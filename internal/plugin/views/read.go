package views

import (
	"cmp"
	"context"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
)

// List is a page of items. Errors says what the user may not read.
type List struct {
	ListMeta struct {
		TotalItems int `json:"totalItems"`
	} `json:"listMeta"`
	Items  []Item   `json:"items"`
	Errors []string `json:"errors"`
}

// Detail is an item and what surrounds it.
type Detail struct {
	Item
	Conditions []kmapi.Condition `json:"conditions,omitempty"`
	// Related are a Pool's children, set and policy; a set's members and policy; a policy's Pools and sets.
	Related []Item   `json:"related"`
	Events  []Event  `json:"events"`
	Errors  []string `json:"errors"`
}

// Event is something that happened to an object.
type Event struct {
	Time    metav1.Time `json:"time"`
	Type    string      `json:"type"`
	Reason  string      `json:"reason"`
	Message string      `json:"message"`
}

// reader lists what the user may, and keeps each refusal once.
type reader struct {
	env *cli.Env
	// namespace is empty for all.
	namespace string
	errors    []string
}

// ReadList lists the kinds in a namespace, or in all for "".
func ReadList(ctx context.Context, env *cli.Env, kinds []Kind, namespace string, selector labels.Selector, query Query) (*List, error) {
	r := &reader{env: env, namespace: namespace, errors: []string{}}
	var items []Item
	for _, kind := range kinds {
		found, err := r.items(ctx, kind)
		// A cluster that still runs Kubeform has no sets or policies. That is an error only if they were asked for by name.
		onlyKubeform := meta.IsNoMatchError(err) && kind != Pool && len(kinds) > 1
		if err != nil && !onlyKubeform {
			return nil, err
		}
		items = append(items, slices.DeleteFunc(found, func(i Item) bool { return !selector.Matches(labels.Set(i.Labels)) })...)
	}
	list := &List{}
	list.Items, list.ListMeta.TotalItems = query.Apply(items, env.Warnf)
	if err := r.addUsers(ctx, list.Items); err != nil {
		return nil, err
	}
	list.Errors = r.errors
	return list, nil
}

// ReadDetail describes one object. It fails if that cannot be read.
func ReadDetail(ctx context.Context, env *cli.Env, kind Kind, key client.ObjectKey) (*Detail, error) {
	obj := map[Kind]client.Object{Pool: &api.Pool{}, Set: &api.PoolSet{}, Policy: &api.PlacementPolicy{}}[kind]
	if err := env.Objects.Get(ctx, key, obj); err != nil {
		return nil, err
	}
	r := &reader{env: env, namespace: key.Namespace, errors: []string{}}
	d := &Detail{Item: itemOf(obj), Related: []Item{}}
	d.Conditions = d.conditions
	if err := r.addUsers(ctx, []Item{d.Item}); err != nil {
		return nil, err
	}
	for _, other := range d.relatedKinds() {
		items, err := r.items(ctx, other)
		if err != nil {
			return nil, err
		}
		d.Related = append(d.Related, slices.DeleteFunc(items, func(i Item) bool { return !uses(i, d.Item) && !uses(d.Item, i) })...)
	}
	var err error
	d.Events, err = r.events(ctx, obj)
	d.Errors = r.errors
	return d, err
}

func (i Item) relatedKinds() []Kind {
	kinds := []Kind{Pool}
	isMember := i.Pool != nil && i.Pool.SetRef != ""
	if i.Kind == Policy || isMember {
		kinds = append(kinds, Set)
	}
	if i.PolicyRef != "" {
		kinds = append(kinds, Policy)
	}
	return kinds
}

// uses says that one object names another, as its policy, set or parent.
func uses(user, used Item) bool {
	switch {
	case user.Namespace != used.Namespace:
		return false
	case used.Kind == Policy:
		return user.PolicyRef == used.Name
	case user.Pool == nil:
		return false
	case used.Kind == Set:
		return metav1.IsControlledBy(&user.meta, &used.meta)
	}
	return user.Pool.Spec.ParentRef != nil && user.Pool.Spec.ParentRef.Name == used.Name
}

// addUsers names the Pools and sets of each policy among the items.
func (r *reader) addUsers(ctx context.Context, items []Item) error {
	if !slices.ContainsFunc(items, func(i Item) bool { return i.Kind == Policy }) {
		return nil
	}
	pools, err := r.items(ctx, Pool)
	if err != nil {
		return err
	}
	sets, err := r.items(ctx, Set)
	for _, item := range items {
		if item.Kind == Policy {
			item.Policy.Pools, item.Policy.Sets = usersOf(item, pools), usersOf(item, sets)
		}
	}
	return err
}

func usersOf(used Item, items []Item) []string {
	if items == nil {
		return nil
	}
	names := []string{}
	for _, item := range items {
		if uses(item, used) {
			names = append(names, item.Name)
		}
	}
	return names
}

// items gives nil, and no error, for a kind that the user may not list.
func (r *reader) items(ctx context.Context, kind Kind) ([]Item, error) {
	list := map[Kind]client.ObjectList{Pool: &api.PoolList{}, Set: &api.PoolSetList{}, Policy: &api.PlacementPolicyList{}}[kind]
	err := r.env.Objects.List(ctx, list, client.InNamespace(r.namespace))
	if r.forbidden(err) && r.namespace == "" {
		var own string
		if own, _, err = r.env.Namespace(); err == nil {
			err = r.env.Objects.List(ctx, list, client.InNamespace(own))
		}
	}
	if r.forbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	objects, err := meta.ExtractList(list)
	items := []Item{}
	for _, obj := range objects {
		items = append(items, itemOf(obj.(client.Object)))
	}
	return items, err
}

func itemOf(obj client.Object) Item {
	switch obj := obj.(type) {
	case *api.PoolSet:
		return setItem(obj)
	case *api.PlacementPolicy:
		return policyItem(obj)
	}
	return poolItem(obj.(*api.Pool))
}

// forbidden says that err is a refusal, and notes it for the end of the output.
func (r *reader) forbidden(err error) bool {
	if apierrors.IsForbidden(err) && !slices.Contains(r.errors, err.Error()) {
		r.errors = append(r.errors, err.Error())
	}
	return apierrors.IsForbidden(err)
}

func (r *reader) events(ctx context.Context, obj client.Object) ([]Event, error) {
	c, err := r.env.Client()
	if err != nil {
		return nil, err
	}
	var list core.EventList
	err = c.List(ctx, &list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(obj.GetUID())})
	if err != nil && !r.forbidden(err) {
		return nil, err
	}
	events := []Event{}
	for _, e := range list.Items {
		var repeated time.Time
		if e.Series != nil {
			repeated = e.Series.LastObservedTime.Time
		}
		events = append(events,
			Event{metav1.NewTime(cmp.Or(repeated, e.LastTimestamp.Time, e.EventTime.Time)), e.Type, e.Reason, e.Message})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time.Time) })
	return events, nil
}
