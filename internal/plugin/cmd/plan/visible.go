package plan

import (
	"context"
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// visiblePools lists the Pools of all namespaces. If the user may not, it lists those of the current namespace and of each one
// that the plan touches, and passes over any that is forbidden too.
func (p *preview) visiblePools(ctx context.Context) ([]api.Pool, error) {
	var all api.PoolList
	if err := p.env.Objects.List(ctx, &all); !apierrors.IsForbidden(err) {
		return all.Items, err
	}
	current, _, err := p.env.Namespace()
	if err != nil {
		return nil, err
	}
	namespaces := []string{current}
	for _, item := range p.report.Items {
		if item.Kind == "Namespace" {
			namespaces = append(namespaces, item.Name)
		} else if item.Namespace != "" {
			namespaces = append(namespaces, item.Namespace)
		}
	}
	slices.Sort(namespaces)
	var pools []api.Pool
	for _, namespace := range slices.Compact(namespaces) {
		var list api.PoolList
		if err := p.env.Objects.List(ctx, &list, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		pools = append(pools, list.Items...)
	}
	return pools, nil
}

// mayListPools says whether visiblePools has all the Pools of a namespace, or with "" of the cluster. If not, the absence of a Pool
// from it proves nothing. The Reader remembers each answer, so this sends no request that visiblePools has already sent.
func (p *preview) mayListPools(ctx context.Context, namespace string) bool {
	return !apierrors.IsForbidden(p.env.Objects.List(ctx, &api.PoolList{}, client.InNamespace(namespace)))
}

// warnOfHiddenDependents says so if a changed Secret, account or namespace may be used by Pools that the user cannot list.
func (p *preview) warnOfHiddenDependents(ctx context.Context, obj client.Object) {
	// The Pools of any namespace can use an account, and through it a Secret in the operator's namespace.
	var what, namespace string
	switch obj.(type) {
	case *api.VSphereAccount:
		what = "VSphereAccount " + obj.GetName()
	case *core.Namespace:
		what, namespace = "Namespace "+obj.GetName(), obj.GetName()
	case *core.Secret:
		what = "Secret " + client.ObjectKeyFromObject(obj).String()
		if obj.GetNamespace() != p.env.OperatorNamespace {
			namespace = obj.GetNamespace()
		}
	default:
		return
	}
	if !p.mayListPools(ctx, namespace) {
		addOnce(&p.report.Warnings,
			fmt.Sprintf("Stored Pools that depend on the %s may be missing from this plan, as you may not list them all.", what))
	}
}
