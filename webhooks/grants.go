package webhooks

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/poolgrant"
	"github.com/poolwright/poolwright/internal/problem"
)

// lookupTimeout bounds the wait for a cache that is still filling. The request then goes on without the warning.
const lookupTimeout = time.Second

// tenantKind is a kind that can name a VSphereAccount.
type tenantKind interface {
	client.Object
	ValidateCreate() error
	ValidateUpdate(old runtime.Object) error
	ValidateDelete() error
	Warnings() []string
}

// grantWarner applies a kind's own rules, and also warns of what its namespace is not granted.
// It only warns, since the grant may arrive a moment later, in the same commit.
type grantWarner[T tenantKind] struct {
	cache  client.Reader
	specOf func(T) *api.PoolSpec
}

func setupWithGrants[T tenantKind](mgr ctrl.Manager, kind T, specOf func(T) *api.PoolSpec) error {
	return ctrl.NewWebhookManagedBy(mgr, kind).WithValidator(grantWarner[T]{mgr.GetCache(), specOf}).Complete()
}

func (w grantWarner[T]) ValidateCreate(ctx context.Context, obj T) (admission.Warnings, error) {
	return w.warnings(ctx, obj), obj.ValidateCreate()
}

func (w grantWarner[T]) ValidateUpdate(ctx context.Context, old, obj T) (admission.Warnings, error) {
	if old.GetGeneration() == obj.GetGeneration() {
		return nil, obj.ValidateUpdate(old)
	}
	return w.warnings(ctx, obj), obj.ValidateUpdate(old)
}

func (grantWarner[T]) ValidateDelete(_ context.Context, obj T) (admission.Warnings, error) {
	return nil, obj.ValidateDelete()
}

func (w grantWarner[T]) warnings(ctx context.Context, obj T) admission.Warnings {
	warnings, spec := obj.Warnings(), w.specOf(obj)
	if spec.AccountRef == nil || obj.GetDeletionTimestamp() != nil {
		return warnings
	}
	refusal := w.foresee(ctx, obj.GetNamespace(), spec)
	if refusal != nil && refusal.Reason == api.ReasonNotGranted {
		warnings = append(warnings, poolgrant.WarningPrefix+refusal.Message)
	}
	return warnings
}

func (w grantWarner[T]) foresee(ctx context.Context, namespace string, spec *api.PoolSpec) *problem.Problem {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	// The operator's namespace would only name the Secret, which is not read here.
	if _, err := access.Resolve(ctx, w.cache, "", namespace, spec); err != nil {
		return problem.From(err)
	}
	grant := &api.PoolGrant{}
	if w.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: spec.AccountRef.Name}, grant) != nil {
		return nil
	}
	return poolgrant.Refusal(grant, spec, spec.ParentPath)
}
