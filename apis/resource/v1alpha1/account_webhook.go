package v1alpha1

import (
	"fmt"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
)

// +kubebuilder:webhook:name=vsphereaccounts.resource.vsphere.kubeform.com,path=/validate-resource-vsphere-kubeform-com-v1alpha1-vsphereaccount,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups=resource.vsphere.kubeform.com,resources=vsphereaccounts,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,serviceName=poolwright-webhook,serviceNamespace=poolwright-system

// SetupWebhookWithManager registers the validating webhook for VSphereAccounts.
func (a *VSphereAccount) SetupWebhookWithManager(mgr ctrl.Manager) error { return setupWebhook(mgr, a) }

// ValidateCreate refuses an account that has any fault.
func (a *VSphereAccount) ValidateCreate() error {
	return invalid("VSphereAccount", a.Name, a.Validate())
}

// ValidateUpdate refuses the faults that the old account did not have.
func (a *VSphereAccount) ValidateUpdate(old runtime.Object) error {
	return validateUpdate("VSphereAccount", a, old)
}

// ValidateDelete accepts: a finalizer keeps an account until its Pools are gone.
func (a *VSphereAccount) ValidateDelete() error { return nil }

// Warnings lists what is valid but probably not meant.
func (a *VSphereAccount) Warnings() []string {
	var warnings []string
	for i, grant := range a.Spec.Grants {
		if len(grant.NamespaceSelector.MatchLabels)+len(grant.NamespaceSelector.MatchExpressions) == 0 {
			warnings = append(warnings, fmt.Sprintf("spec.grants[%d].namespaceSelector is empty, so the grant is to every namespace", i))
		}
	}
	return warnings
}

// Validate lists every fault of the account.
func (a *VSphereAccount) Validate() field.ErrorList {
	spec := field.NewPath("spec")
	faults := validateObjectName(spec.Child("secretRef", "name"), a.Spec.SecretRef.Name, "Secret")
	for i, grant := range a.Spec.Grants {
		faults = append(faults, grant.validate(spec.Child("grants").Index(i))...)
	}
	return withTextFaults(faults, &a.Spec)
}

func (g *Grant) validate(path *field.Path) field.ErrorList {
	faults := metavalidation.ValidateLabelSelector(&g.NamespaceSelector, metavalidation.LabelSelectorValidationOptions{},
		path.Child("namespaceSelector"))
	for i, root := range g.Under {
		switch at := path.Child("under").Index(i); {
		case (root.PoolRef != nil) == (root.Path != ""):
			faults = append(faults, field.Invalid(at, root.Path, "set exactly one of poolRef and path"))
		case root.PoolRef != nil:
			faults = append(faults, validateObjectName(at.Child("poolRef", "namespace"), root.PoolRef.Namespace, "Namespace")...)
			faults = append(faults, validateObjectName(at.Child("poolRef", "name"), root.PoolRef.Name, "Pool")...)
		default:
			faults = append(faults, validatePath(at.Child("path"), root.Path)...)
		}
	}
	for i, folder := range g.VMFolders {
		faults = append(faults, validateVMFolder(path.Child("vmFolders").Index(i), folder)...)
	}
	for i, name := range g.Attributes {
		if ReservedAttribute(name) {
			faults = append(faults,
				field.Forbidden(path.Child("attributes").Index(i),
					"attributes named poolwright.* belong to the operator; remove the entry"))
		}
	}
	return faults
}
