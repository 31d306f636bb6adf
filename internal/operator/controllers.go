package operator

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/poolwright/poolwright/controllers/account"
	"github.com/poolwright/poolwright/controllers/inuse"
	"github.com/poolwright/poolwright/controllers/placement"
	"github.com/poolwright/poolwright/controllers/policy"
	"github.com/poolwright/poolwright/controllers/pool"
	"github.com/poolwright/poolwright/controllers/poolset"
	"github.com/poolwright/poolwright/controllers/state"
	"github.com/poolwright/poolwright/controllers/usage"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

// setupControllers adds every controller of the operator to mgr.
func setupControllers(mgr ctrl.Manager, env controllerenv.Env) error {
	for _, setup := range []func(ctrl.Manager, controllerenv.Env) error{
		account.Setup,
		inuse.Setup,
		placement.Setup,
		policy.Setup,
		pool.Setup,
		usage.Setup,
		setupPoolSet,
		state.Setup,
	} {
		if err := setup(mgr, env); err != nil {
			return err
		}
	}
	return nil
}

func setupPoolSet(mgr ctrl.Manager, env controllerenv.Env) error {
	extenders, err := extender.NewConfig(env.AllowedExtenders, env.Dial, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	return poolset.Setup(mgr, env, extenders)
}
