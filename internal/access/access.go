// Package access is the tenant boundary. It finds which credentials a manifest may use, and where in vCenter.
//
// A namespace that holds the Secret itself (providerRef) is not confined. One that uses a VSphereAccount (accountRef)
// is a tenant, confined to what the account's grants open to it. Resolve gives no Access to a tenant without a grant,
// and the zero Access and the zero Scope allow nothing, so a caller cannot get past the boundary by forgetting a check.
package access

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

// HowToListAccounts ends a message about an account that a namespace cannot use.
const HowToListAccounts = "kubectl get poolgrants lists the accounts that this namespace can use."

// Access is the credentials that a manifest names, and what its namespace may do with them.
type Access struct {
	Secret types.NamespacedName

	// unconfined says that the namespace holds the Secret itself. The other fields are then empty.
	unconfined         bool
	account, namespace string
	// grants are those of the account that select the namespace.
	grants []api.Grant
}

// OwnSecret is the Access of whoever holds the Secret. Nothing confines it.
func OwnSecret(secret types.NamespacedName) Access { return Access{Secret: secret, unconfined: true} }

// Resolve follows providerRef or accountRef. It fails with a *problem.Problem if the account is missing or grants
// the namespace nothing, so that no login is made on that namespace's behalf.
func Resolve(ctx context.Context, reader client.Reader, operatorNamespace, namespace string, spec *api.PoolSpec) (Access, error) {
	a, err := lookUp(ctx, reader, operatorNamespace, namespace, spec)
	if err != nil {
		return Access{}, err
	}
	if denied := a.Denied(); denied != nil {
		return Access{}, denied
	}
	return a, nil
}

// ForPool is Resolve for the code that acts on a Pool's pool. It makes one exception: a Pool that is being deleted may
// still remove the pool that it owns or began to create, though its grant has been withdrawn. Otherwise offboarding a
// tenant would leak its pools. The Scope of such an Access allows nothing.
func ForPool(ctx context.Context, reader client.Reader, operatorNamespace string, pool *api.Pool) (Access, error) {
	ownsOrIntends := pool.Status.Binding != nil || pool.Status.Intent != nil || pool.Status.HasFolderEntries()
	if pool.DeletionTimestamp != nil && ownsOrIntends {
		return lookUp(ctx, reader, operatorNamespace, pool.Namespace, &pool.Spec)
	}
	return Resolve(ctx, reader, operatorNamespace, pool.Namespace, &pool.Spec)
}

// SecretOf names a Pool's Secret, whatever its namespace is granted. It is for the plugin, which reads the Secret with
// the user's own rights. The operator must not log in on the strength of it.
func SecretOf(ctx context.Context, reader client.Reader, operatorNamespace string, pool *api.Pool) (types.NamespacedName, error) {
	a, err := lookUp(ctx, reader, operatorNamespace, pool.Namespace, &pool.Spec)
	return a.Secret, err
}

func lookUp(ctx context.Context, reader client.Reader, operatorNamespace, namespace string, spec *api.PoolSpec) (Access, error) {
	if spec.AccountRef == nil {
		return OwnSecret(types.NamespacedName{Namespace: namespace, Name: spec.ProviderRef.Name}), nil
	}
	var account api.VSphereAccount
	err := reader.Get(ctx, client.ObjectKey{Name: spec.AccountRef.Name}, &account)
	if apierrors.IsNotFound(err) {
		return Access{}, problem.New(api.ReasonAccountNotFound,
			"There is no VSphereAccount %q. Have it made, or correct spec.accountRef; "+HowToListAccounts, spec.AccountRef.Name)
	}
	if err != nil {
		return Access{}, fmt.Errorf("read the VSphereAccount: %w", err)
	}
	var ns core.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: namespace}, &ns); err != nil {
		return Access{}, fmt.Errorf("read the namespace: %w", err)
	}
	return Of(&account, operatorNamespace, &ns), nil
}

// Of is what an account grants to a namespace, which may be nothing: see Denied.
func Of(account *api.VSphereAccount, operatorNamespace string, namespace *core.Namespace) Access {
	a := Access{
		Secret:  types.NamespacedName{Namespace: operatorNamespace, Name: account.Spec.SecretRef.Name},
		account: account.Name, namespace: namespace.Name,
	}
	for _, grant := range account.Spec.Grants {
		// A selector that does not parse grants nothing; the account's own status says why.
		selector, err := metav1.LabelSelectorAsSelector(&grant.NamespaceSelector)
		if err == nil && selector.Matches(labels.Set(namespace.Labels)) {
			a.grants = append(a.grants, grant)
		}
	}
	return a
}

// Denied is set if the account grants the namespace nothing. It is never set on what Resolve returns.
func (a Access) Denied() *problem.Problem {
	if a.unconfined || len(a.grants) > 0 {
		return nil
	}
	return problem.New(api.ReasonNotGranted,
		"The VSphereAccount %q has no grant for the namespace %q. Ask its owner for one; "+HowToListAccounts, a.account, a.namespace)
}
