package v1alpha1

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
)

// The webhook may be skipped when it is down: the schema has most rules, and the controller has all of them.
// It is not called for what it could not refuse: an edit that leaves spec alone, or an unprotected delete.
// +kubebuilder:webhookconfiguration:mutating=false,name=poolwright
// +kubebuilder:webhook:name=pools.resource.vsphere.kubeform.com,path=/validate-resource-vsphere-kubeform-com-v1alpha1-pool,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups=resource.vsphere.kubeform.com,resources=pools,verbs=create;update;delete,versions=v1alpha1,admissionReviewVersions=v1,serviceName=poolwright-webhook,serviceNamespace=poolwright-system,patch=`{"matchConditions":[{"name":"could-be-refused","expression":"request.operation == 'CREATE' || (request.operation == 'UPDATE' ? object.metadata.generation != oldObject.metadata.generation : has(oldObject.spec.terminationPolicy) && oldObject.spec.terminationPolicy == 'DoNotTerminate')"}]}`

// SetupWebhookWithManager registers the validating webhook for Pools.
func (p *Pool) SetupWebhookWithManager(mgr ctrl.Manager) error { return setupWebhook(mgr, p) }

// ValidateCreate refuses a Pool that has any fault.
func (p *Pool) ValidateCreate() error { return invalid("Pool", p.Name, p.Validate()) }

// ValidateUpdate refuses the faults that the old Pool did not have.
func (p *Pool) ValidateUpdate(old runtime.Object) error { return validateUpdate("Pool", p, old) }

// ValidateDelete refuses under DoNotTerminate.
func (p *Pool) ValidateDelete() error {
	if p.Spec.TerminationPolicy != TerminationPolicyDoNotTerminate {
		return nil
	}
	return apierrors.NewForbidden(Resource("pools"), p.Name, errors.New(
		"spec.terminationPolicy is DoNotTerminate; set it to Delete to destroy the pool, or to Orphan to leave the pool in vCenter"))
}

// Warnings lists what is valid but probably not meant.
func (p *Pool) Warnings() []string {
	floor := ptr.Deref(p.Spec.Placement, Placement{}).Floor
	return slices.Concat(
		p.Spec.Resource.warnings("spec.resource"),
		megahertz.warnings("spec.placement.floor.cpu", floor.CpuReservation, -1),
		megabytes.warnings("spec.placement.floor.memory", floor.MemoryReservation, -1),
		p.Spec.VMs.warnings("spec.vms"),
	)
}

func (r *PoolSpecResource) warnings(path string) []string {
	var warnings []string
	for _, a := range r.allocations() {
		reservation, limit := ptr.Deref(a.reservation, DefaultReservation), ptr.Deref(a.limit, DefaultLimit)
		warnings = append(warnings, a.unit.warnings(path+"."+a.resource, reservation, limit)...)
	}
	name := r.PoolName()
	escapes := strings.Count(name, "%") + strings.Count(name, "/") + strings.Count(name, `\`)
	if escapes > 0 && utf8.RuneCountInString(name)+2*escapes >= 80 {
		warnings = append(warnings, path+`.name may be cut by vCenter, which stores each %, / and \ as three of its 79 characters`)
	}
	return warnings
}
