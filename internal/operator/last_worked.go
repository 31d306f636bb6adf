package operator

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/controllerenv"
)

// secretsOfReadyPools lists the Secrets whose Pools were Ready when their status was last written.
func secretsOfReadyPools(ctx context.Context, cache client.Reader, env controllerenv.Env) (map[types.NamespacedName]bool, error) {
	var pools api.PoolList
	if err := cache.List(ctx, &pools, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	secrets := map[types.NamespacedName]bool{}
	for i := range pools.Items {
		pool := &pools.Items[i]
		if !env.Mine(pool) || pool.Status.Phase != status.CurrentStatus {
			continue
		}
		// A Pool whose account is gone will not ask for a connection either.
		if granted, err := access.ForPool(ctx, cache, env.Namespace, pool); err == nil {
			secrets[granted.Secret] = true
		}
	}
	return secrets, nil
}
