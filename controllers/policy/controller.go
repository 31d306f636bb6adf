// Package policy reports whether a PlacementPolicy can be used.
package policy

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/controllerenv"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

const secretIndex = "policy.secret"

// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=placementpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=resource.vsphere.kubeform.com,resources=placementpolicies/status,verbs=update

type reconciler struct {
	client    client.Client
	env       controllerenv.Env
	extenders *extender.Config
}

// Setup adds the controller.
func Setup(mgr ctrl.Manager, env controllerenv.Env) error {
	extenders, err := extender.NewConfig(env.AllowedExtenders, env.Dial, mgr.GetAPIReader())
	if err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &api.PlacementPolicy{}, secretIndex, secrets); err != nil {
		return err
	}
	r := &reconciler{client: mgr.GetClient(), env: env, extenders: extenders}
	return ctrl.NewControllerManagedBy(mgr).Named("placementpolicy").
		For(&api.PlacementPolicy{}).
		Watches(controllerenv.SecretMetadata(), handler.EnqueueRequestsFromMapFunc(r.using)).
		Complete(env.Finishing(r))
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy := &api.PlacementPolicy{}
	err := r.client.Get(ctx, request.NamespacedName, policy)
	if err != nil || !r.env.Mine(policy) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	outcome := problem.New(api.ReasonSynced, "Pools can be placed by this policy.")
	if faults := policy.Validate(); len(faults) > 0 {
		outcome = scheduler.InvalidPolicy(policy, faults.ToAggregate())
	} else if _, err := r.extenders.Open(ctx, policy, nil); err != nil {
		outcome = problem.From(err)
		if outcome == nil {
			return ctrl.Result{}, err
		}
	}

	before := policy.Status.DeepCopy()
	policy.Status.SetReady(policy, outcome.Reason, outcome.Message)
	if equality.Semantic.DeepEqual(before, &policy.Status) {
		return ctrl.Result{}, nil
	}
	switch err := r.client.Status().Update(ctx, policy); {
	case apierrors.IsConflict(err):
		return ctrl.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if outcome.Reason != api.ReasonSynced {
		r.env.Events.Warning(policy, outcome.Reason, outcome.Message)
	}
	return ctrl.Result{}, nil
}

func secrets(obj client.Object) []string {
	var names []string
	for _, e := range obj.(*api.PlacementPolicy).Spec.Extenders {
		if ref := e.TLSConfig.SecretRef; ref != nil {
			names = append(names, ref.Name)
		}
	}
	return names
}

// using gives the policies whose extenders use the Secret.
func (r *reconciler) using(ctx context.Context, secret client.Object) []ctrl.Request {
	var policies api.PlacementPolicyList
	// Not InNamespace: Secrets are also watched in the operator's own namespace, where policies may not be.
	err := r.client.List(ctx, &policies, client.MatchingFields{secretIndex: secret.GetName()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not list policies")
	}
	var requests []ctrl.Request
	for i := range policies.Items {
		if policy := &policies.Items[i]; policy.Namespace == secret.GetNamespace() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(policy)})
		}
	}
	return requests
}
