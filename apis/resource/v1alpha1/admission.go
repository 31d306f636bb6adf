package v1alpha1

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// checked is a kind with rules of its own.
type checked interface {
	client.Object
	Validate() field.ErrorList
}

// admitted is a kind that the webhook serves.
type admitted interface {
	client.Object
	ValidateCreate() error
	ValidateUpdate(old runtime.Object) error
	ValidateDelete() error
	Warnings() []string
}

func setupWebhook[T admitted](mgr ctrl.Manager, kind T) error {
	return ctrl.NewWebhookManagedBy(mgr, kind).WithValidator(validator[T]{}).Complete()
}

// validator fits Kubeform's Validate methods to controller-runtime's interface.
type validator[T admitted] struct{}

func (validator[T]) ValidateCreate(_ context.Context, obj T) (admission.Warnings, error) {
	return obj.Warnings(), obj.ValidateCreate()
}

func (validator[T]) ValidateUpdate(_ context.Context, old, obj T) (admission.Warnings, error) {
	// An edit that leaves spec alone, such as adding a finalizer, gets no warnings: they were given when spec was written.
	if old.GetGeneration() == obj.GetGeneration() {
		return nil, obj.ValidateUpdate(old)
	}
	return obj.Warnings(), obj.ValidateUpdate(old)
}

func (validator[T]) ValidateDelete(_ context.Context, obj T) (admission.Warnings, error) {
	return nil, obj.ValidateDelete()
}

func invalid(kind, name string, faults field.ErrorList) error {
	if len(faults) == 0 {
		return nil
	}
	return apierrors.NewInvalid(Kind(kind), name, faults)
}

// validateUpdate refuses only the faults that an update brings, so that an object stored
// under other rules can still have its finalizers and policies edited.
func validateUpdate[T checked](kind string, obj T, old runtime.Object) error {
	stored, ok := old.(T)
	if !ok {
		return fmt.Errorf("the old object is a %T, not a %s", old, kind)
	}
	known := stored.Validate()
	return invalid(kind, obj.GetName(), slices.DeleteFunc(obj.Validate(), func(fault *field.Error) bool {
		return slices.ContainsFunc(known, func(k *field.Error) bool { return k.Error() == fault.Error() })
	}))
}
