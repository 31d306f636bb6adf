// Package lookup joins the Pools of a cluster to what vCenter holds, for the commands that only look.
package lookup

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/providers"
)

// Site is one login, and the Pools that use it.
type Site struct {
	*connect.Conn
	Pools []*api.Pool
}

// Blind is some Pools whose vCenter the user cannot look at, and why. Their status is all there is.
type Blind struct {
	Why   error
	Pools []*api.Pool
}

// Forbidden says that nothing is wrong: the user may not read the credentials.
func (b Blind) Forbidden() bool { return apierrors.IsForbidden(b.Why) }

// Cause says why in a few words.
func (b Blind) Cause() string {
	if !b.Forbidden() {
		return b.Why.Error()
	}
	return Forbidden(b.Pools[0])
}

// Forbidden says which credentials of a Pool the user may not read.
func Forbidden(pool *api.Pool) string {
	if account := pool.Spec.AccountRef; account != nil {
		return "you may not read the credentials of VSphereAccount " + account.Name
	}
	return fmt.Sprintf("you may not read Secret %s/%s", pool.Namespace, pool.Spec.ProviderRef.Name)
}

// Connect sorts Pools by the login that they use. A secret, if given, is used for all of them.
func Connect(ctx context.Context, env *cli.Env, pools []api.Pool, secret *client.ObjectKey) ([]Site, []Blind, error) {
	var sites []Site
	var blind []Blind
	if secret != nil {
		conn, err := env.Session(ctx, *secret)
		if err != nil {
			return nil, nil, err
		}
		sites = append(sites, Site{Conn: conn})
	}
	for i := range pools {
		pool := &pools[i]
		if secret != nil {
			sites[0].Pools = append(sites[0].Pools, pool)
			continue
		}
		conn, err := connectPool(ctx, env, pool)
		if err == nil {
			at := slices.IndexFunc(sites, func(s Site) bool { return s.Conn == conn })
			if at < 0 {
				at, sites = len(sites), append(sites, Site{Conn: conn})
			}
			sites[at].Pools = append(sites[at].Pools, pool)
			continue
		}
		alone := Blind{Why: err, Pools: []*api.Pool{pool}}
		if at := slices.IndexFunc(blind, func(b Blind) bool { return b.Cause() == alone.Cause() }); at >= 0 {
			blind[at].Pools = append(blind[at].Pools, pool)
		} else {
			blind = append(blind, alone)
		}
	}
	return sites, blind, ctx.Err()
}

// Select is Connect for the Pools and the Secret that a command's flags name.
func Select(ctx context.Context, env *cli.Env, selection *cli.Selection, names []string, secret *cli.Secret) ([]Site, []Blind, error) {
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

// Unseen gives the Pools of all the groups.
func Unseen(blind []Blind) []*api.Pool {
	var pools []*api.Pool
	for _, group := range blind {
		pools = append(pools, group.Pools...)
	}
	return pools
}

func connectPool(ctx context.Context, env *cli.Env, pool *api.Pool) (*connect.Conn, error) {
	access, err := observe.AccessOf(ctx, env.Objects, env.OperatorNamespace, pool.Namespace, &pool.Spec)
	if err != nil {
		return nil, err
	}
	return env.Session(ctx, access.Secret)
}

// PoolOf gives the pool that a Pool's status names, if that is on this vCenter.
func (s Site) PoolOf(pool *api.Pool) (providers.Pool, bool) {
	if pool.Status.ID == "" || pool.Status.VCenterUUID != s.Server().UUID {
		return providers.Pool{}, false
	}
	return s.Inventory().Pool(providers.ID(pool.Status.ID))
}

// AdmitBlindness says what the output lacks. It fails unless that is only for want of the user's rights.
func AdmitBlindness(env *cli.Env, blind []Blind, lacking string) error {
	var failed error
	for _, group := range blind {
		env.Warnf("for %s this is from status, and lacks %s. Cause: %s", term.Count(len(group.Pools), "Pool"), lacking, group.Cause())
		if !group.Forbidden() {
			failed = cli.ExitCode(1)
		}
	}
	return failed
}
