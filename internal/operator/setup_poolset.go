package operator

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/poolwright/poolwright/controllers/poolset"
	"github.com/poolwright/poolwright/internal/extender"
	"github.com/poolwright/poolwright/internal/kube"
)

func init() {
	registerWithOptions(func(mgr ctrl.Manager, env kube.Env, o *Options) error {
		extenders, err := extender.NewConfig(o.AllowedExtenders, env.Dial, mgr.GetAPIReader())
		if err != nil {
			return err
		}
		return poolset.Setup(mgr, env, extenders)
	})
}
