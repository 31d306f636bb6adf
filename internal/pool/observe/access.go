package observe

import (
	"context"
	"fmt"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

// Access is the credentials that a manifest names, and what its namespace may do with them.
type Access struct {
	Secret types.NamespacedName

	// account is empty for a namespace that holds the Secret itself, which nothing confines.
	account, namespace string
	grants             []api.Grant
}

// AccessOf follows providerRef or accountRef. It fails with a *problem.Problem if the account is missing.
func AccessOf(ctx context.Context, reader client.Reader, operatorNamespace, namespace string, spec *api.PoolSpec) (Access, error) {
	if spec.AccountRef == nil {
		return Access{Secret: types.NamespacedName{Namespace: namespace, Name: spec.ProviderRef.Name}}, nil
	}
	var account api.VSphereAccount
	if err := reader.Get(ctx, client.ObjectKey{Name: spec.AccountRef.Name}, &account); apierrors.IsNotFound(err) {
		return Access{},
			problem.New(api.ReasonAccountNotFound, "There is no VSphereAccount %q. Have it made, or correct spec.accountRef.",
				spec.AccountRef.Name)
	} else if err != nil {
		return Access{}, fmt.Errorf("read the VSphereAccount: %w", err)
	}
	var ns core.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: namespace}, &ns); err != nil {
		return Access{}, fmt.Errorf("read the namespace: %w", err)
	}

	access := Access{
		Secret: types.NamespacedName{Namespace: operatorNamespace, Name: account.Spec.SecretRef.Name}, account: account.Name,
		namespace: namespace,
	}
	for _, grant := range account.Spec.Grants {
		// A selector that does not parse grants nothing; the account's own status says why.
		if selector, err := metav1.LabelSelectorAsSelector(&grant.NamespaceSelector); err == nil &&
			selector.Matches(labels.Set(ns.Labels)) {
			access.grants = append(access.grants, grant)
		}
	}
	return access, nil
}

// Denied is set for a namespace that the account grants nothing, so that there is no need to log in.
func (a Access) Denied() *problem.Problem {
	if a.account == "" || len(a.grants) > 0 {
		return nil
	}
	return problem.New(api.ReasonNotGranted, "The VSphereAccount %q has no grant for the namespace %q. Ask its owner for one.", a.account,
		a.namespace)
}
