package lookup

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/problem"
)

// Grants lists the PoolGrants of a namespace, or with "" of all. It gives none if the user may not read them,
// or the operator is too old to keep them.
func Grants(ctx context.Context, env *cli.Env, namespace string) ([]api.PoolGrant, error) {
	var grants api.PoolGrantList
	if err := env.Objects.List(ctx, &grants, client.InNamespace(namespace)); !cannotReadGrants(err) {
		return grants.Items, err
	}
	return nil, nil
}

// GrantOf gives the PoolGrant of a manifest's account. It gives nil if the manifest names no account, or if Grants would
// give none. It fails with a *problem.Problem if the namespace has no such PoolGrant.
func GrantOf(ctx context.Context, env *cli.Env, namespace string, spec *api.PoolSpec) (*api.PoolGrant, error) {
	if spec.AccountRef == nil {
		return nil, nil
	}
	grant := &api.PoolGrant{}
	switch err := env.Objects.Get(ctx, client.ObjectKey{Namespace: namespace, Name: spec.AccountRef.Name}, grant); {
	case cannotReadGrants(err):
		return nil, nil
	case apierrors.IsNotFound(err):
		return nil, problem.New(api.ReasonNotGranted,
			"The namespace %q has no PoolGrant %q, so that VSphereAccount does not exist or grants it nothing. Correct accountRef; "+
				access.HowToListAccounts, namespace, spec.AccountRef.Name)
	case err != nil:
		return nil, err
	}
	return grant, nil
}

func cannotReadGrants(err error) bool { return apierrors.IsForbidden(err) || meta.IsNoMatchError(err) }
