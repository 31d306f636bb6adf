package v1alpha1

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
)

// MaxDivided bounds each amount of a Divided set, in MHz or MB.
const MaxDivided = 1 << 40

// +kubebuilder:webhook:name=poolsets.resource.vsphere.kubeform.com,path=/validate-resource-vsphere-kubeform-com-v1alpha1-poolset,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups=resource.vsphere.kubeform.com,resources=poolsets,verbs=create;update;delete,versions=v1alpha1,admissionReviewVersions=v1,serviceName=poolwright-webhook,serviceNamespace=poolwright-system

// SetupWebhookWithManager registers the validating webhook for PoolSets.
func (s *PoolSet) SetupWebhookWithManager(mgr ctrl.Manager) error { return setupWebhook(mgr, s) }

// ValidateCreate refuses a set that has any fault.
func (s *PoolSet) ValidateCreate() error { return invalid("PoolSet", s.Name, s.Validate()) }

// ValidateUpdate refuses the faults that the old set did not have.
func (s *PoolSet) ValidateUpdate(old runtime.Object) error { return validateUpdate("PoolSet", s, old) }

// ValidateDelete refuses while the members would refuse.
func (s *PoolSet) ValidateDelete() error {
	if s.Spec.Template.Spec.TerminationPolicy != TerminationPolicyDoNotTerminate {
		return nil
	}
	return apierrors.NewForbidden(Resource("poolsets"), s.Name, errors.New(
		"spec.template.spec.terminationPolicy is DoNotTerminate; set it to Delete to destroy the pools, or to Orphan to leave them "+
			"in vCenter"))
}

// Warnings lists what is valid but probably not meant.
func (s *PoolSet) Warnings() []string {
	warnings := s.Spec.Template.Spec.Resource.warnings("spec.template.spec.resource")
	if s.Spec.Division == DivisionDivided && s.Spec.Template.Spec.Resource.Share() == (&PoolSpecResource{}).Share() {
		warnings = append(warnings, "spec.division is Divided, but the template has no reservation or limit to divide")
	}
	return warnings
}

// Validate lists the faults that the CRD's schema cannot find, and those in the template.
func (s *PoolSet) Validate() field.ErrorList {
	path, spec := field.NewPath("spec"), &s.Spec
	faults := slices.Concat(spec.validateSelector(path), spec.Template.validate(path.Child("template")))
	if spec.ClusterAffinity == nil {
		faults = append(faults, field.Required(path.Child("clusterAffinity"), "select some clusters, or write {} for every cluster"))
	} else {
		faults = append(faults, spec.ClusterAffinity.validate(path.Child("clusterAffinity"))...)
	}
	for i, w := range spec.Weights {
		faults = append(faults, w.ClusterAffinity.validate(path.Child("weights").Index(i).Child("clusterAffinity"))...)
	}
	if spec.PolicyRef != nil {
		faults = append(faults, validateObjectName(path.Child("policyRef", "name"), spec.PolicyRef.Name, "PlacementPolicy")...)
	}
	whole := spec.Template.Spec.Resource.Share()
	most := max(whole.CpuReservation, whole.CpuLimit, whole.MemoryReservation, whole.MemoryLimit)
	if spec.Division == DivisionDivided && most > MaxDivided {
		faults = append(faults,
			field.Invalid(path.Child("template", "spec", "resource"), most,
				"a Divided amount may be at most 2^40; amounts are in MHz and MB"))
	}
	return withTextFaults(faults, spec)
}

func (s *PoolSetSpec) validateSelector(spec *field.Path) field.ErrorList {
	path := spec.Child("selector")
	selector, err := metav1.LabelSelectorAsSelector(&s.Selector)
	switch have := labels.Set(s.Template.Metadata.Labels); {
	case err != nil:
		return field.ErrorList{field.Invalid(path, metav1.FormatLabelSelector(&s.Selector), err.Error())}
	case selector.Matches(labels.Set{}):
		return field.ErrorList{
			field.Invalid(path, selector.String(),
				"would claim even a Pool with no labels; give matchLabels, and the same labels in the template"),
		}
	case !selector.Matches(have):
		return field.ErrorList{field.Invalid(spec.Child("template", "metadata", "labels"), have.String(),
			"do not match spec.selector ("+selector.String()+"), so the set would lose each Pool that it makes; add those labels")}
	}
	return nil
}

func (t *PoolTemplate) validate(path *field.Path) field.ErrorList {
	spec := path.Child("spec")
	faults := slices.Concat(
		metavalidation.ValidateLabels(t.Metadata.Labels, path.Child("metadata", "labels")),
		apivalidation.ValidateAnnotations(t.Metadata.Annotations, path.Child("metadata", "annotations")),
		t.Spec.validateSettings(spec))
	if t.Spec.ParentPath != "" || t.Spec.ParentRef != nil || t.Spec.Placement != nil || t.Spec.Resource.ParentResourcePoolID != nil {
		faults = append(faults, field.Forbidden(spec,
			"a template has no parent, as each member's is its cluster; remove parentPath, parentRef, placement and "+
				"resource.parentResourcePoolID"))
	}
	if t.Spec.Folder != "" || t.Spec.ConfigMap != nil {
		faults = append(faults,
			field.Forbidden(spec, "a folder or a ConfigMap belongs to one Pool, and a template is for many; remove folder and configMap"))
	}
	if t.Spec.Resource.ID != "" || t.Spec.State != nil {
		faults = append(faults, field.Forbidden(spec,
			"an id names one pool, and a template is for many; remove resource.id and state, and take over with takeoverPolicy: ByName"))
	}
	return faults
}
