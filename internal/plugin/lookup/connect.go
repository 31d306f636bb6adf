// Package lookup joins the Pools of a cluster to what vCenter holds, for the commands that only look.
package lookup

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// VCenter is one login to a vCenter, and the Pools that use that login.
type VCenter struct {
	*connect.Conn
	Pools []*api.Pool
}

// Offline is a group of Pools whose vCenter the user cannot log in to, all for the same cause.
// A command shows them from their status alone.
type Offline struct {
	Why   error
	Pools []*api.Pool
}

// Forbidden says that the user may not read the credentials. That is normal for a tenant, so it is no failure.
func (o Offline) Forbidden() bool { return apierrors.IsForbidden(o.Why) }

// Cause says why in a few words.
func (o Offline) Cause() string {
	if !o.Forbidden() {
		return o.Why.Error()
	}
	return WhyForbidden(o.Pools[0])
}

// WhyForbidden says which credentials of a Pool the user may not read.
func WhyForbidden(pool *api.Pool) string {
	if account := pool.Spec.AccountRef; account != nil {
		return "you may not read the credentials of VSphereAccount " + account.Name
	}
	return fmt.Sprintf("you may not read Secret %s/%s", pool.Namespace, pool.Spec.ProviderRef.Name)
}

// Connect sorts Pools by the login that they use. A secret, if given, is used for all of them.
// Under --govc there are no Pools, and the one login is govc's.
func Connect(ctx context.Context, env *cli.Env, pools []api.Pool, secret *client.ObjectKey) ([]VCenter, []Offline, error) {
	var vcenters []VCenter
	var offline []Offline
	if env.Govc {
		conn, err := env.GovcSession(ctx)
		return []VCenter{{Conn: conn}}, nil, err
	}
	if secret != nil {
		conn, err := env.Session(ctx, *secret)
		if err != nil {
			return nil, nil, err
		}
		vcenters = append(vcenters, VCenter{Conn: conn})
	}
	for i := range pools {
		pool := &pools[i]
		if secret != nil {
			vcenters[0].Pools = append(vcenters[0].Pools, pool)
			continue
		}
		conn, err := connectPool(ctx, env, pool)
		if err == nil {
			at := slices.IndexFunc(vcenters, func(v VCenter) bool { return v.Conn == conn })
			if at < 0 {
				at, vcenters = len(vcenters), append(vcenters, VCenter{Conn: conn})
			}
			vcenters[at].Pools = append(vcenters[at].Pools, pool)
			continue
		}
		alone := Offline{Why: err, Pools: []*api.Pool{pool}}
		if at := slices.IndexFunc(offline, func(o Offline) bool { return o.Cause() == alone.Cause() }); at >= 0 {
			offline[at].Pools = append(offline[at].Pools, pool)
		} else {
			offline = append(offline, alone)
		}
	}
	return vcenters, offline, ctx.Err()
}

// Select is Connect for the Pools and the Secret that a command's flags name.
func Select(ctx context.Context, env *cli.Env, selection *cli.Selection, names []string, secret *cli.Secret) ([]VCenter, []Offline, error) {
	key, err := secret.Key(env)
	if err != nil {
		return nil, nil, err
	}
	pools, err := selection.Pools(ctx, env, names)
	if err != nil {
		return nil, nil, err
	}
	return Connect(ctx, env, pools, key)
}

// OfflinePools gives the Pools of all the groups.
func OfflinePools(offline []Offline) []*api.Pool {
	var pools []*api.Pool
	for _, group := range offline {
		pools = append(pools, group.Pools...)
	}
	return pools
}

func connectPool(ctx context.Context, env *cli.Env, pool *api.Pool) (*connect.Conn, error) {
	secret, err := access.SecretOf(ctx, env.Objects, env.OperatorNamespace, pool)
	if err != nil {
		return nil, err
	}
	return env.Session(ctx, secret)
}

// PoolOf gives the pool that a Pool's status names, if that is on this vCenter.
func (v VCenter) PoolOf(pool *api.Pool) (providers.Pool, bool) {
	if pool.Status.ID == "" || pool.Status.VCenterUUID != v.Server().UUID {
		return providers.Pool{}, false
	}
	return v.Inventory().Pool(providers.ID(pool.Status.ID))
}

// WarnOffline tells the user what the output lacks for each group. It gives exit code 1, unless the only cause
// is that the user may not read the credentials.
func WarnOffline(env *cli.Env, offline []Offline, lacking string) error {
	var failed error
	for _, group := range offline {
		env.Warnf("for %s this is from status, and lacks %s. Cause: %s", term.Count(len(group.Pools), "Pool"), lacking, group.Cause())
		if !group.Forbidden() {
			failed = cli.ExitCode(1)
		}
	}
	return failed
}
