package v1alpha1

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
)

// MaxPluginWeight bounds the weight of a plugin or an extender, so that no total overflows.
const MaxPluginWeight = 1_000_000

const (
	defaultExtenderTimeout = 5 * time.Second
	maxExtenderTimeout     = time.Minute
)

// +kubebuilder:webhook:name=placementpolicies.resource.vsphere.kubeform.com,path=/validate-resource-vsphere-kubeform-com-v1alpha1-placementpolicy,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups=resource.vsphere.kubeform.com,resources=placementpolicies,verbs=create;update,versions=v1alpha1,admissionReviewVersions=v1,serviceName=poolwright-webhook,serviceNamespace=poolwright-system

// SetupWebhookWithManager registers the validating webhook for PlacementPolicies.
func (p *PlacementPolicy) SetupWebhookWithManager(mgr ctrl.Manager) error {
	return setupWebhook(mgr, p)
}

// ValidateCreate refuses a policy that has any fault.
func (p *PlacementPolicy) ValidateCreate() error {
	return invalid("PlacementPolicy", p.Name, p.Validate())
}

// ValidateUpdate refuses the faults that the old policy did not have.
func (p *PlacementPolicy) ValidateUpdate(old runtime.Object) error {
	return validateUpdate("PlacementPolicy", p, old)
}

// ValidateDelete accepts: a placed Pool no longer needs its policy.
func (p *PlacementPolicy) ValidateDelete() error { return nil }

// Warnings lists what is valid but probably not meant.
func (p *PlacementPolicy) Warnings() []string {
	var warnings []string
	for i, e := range p.Spec.Extenders {
		if e.TLSConfig.Insecure {
			warnings = append(warnings,
				fmt.Sprintf("spec.extenders[%d].tlsConfig.insecure lets anyone on the network answer for the extender", i))
		}
		if e.FilterVerb+e.PrioritizeVerb+e.BindVerb+e.PreemptVerb == "" {
			warnings = append(warnings, fmt.Sprintf("spec.extenders[%d] has no verb, so it is never called", i))
		}
	}
	return warnings
}

// Validate lists every fault of the policy.
func (p *PlacementPolicy) Validate() field.ErrorList {
	path, spec := field.NewPath("spec"), &p.Spec
	faults := slices.Concat(
		spec.ClusterAffinity.validate(path.Child("clusterAffinity")),
		validateLabelSelector(path.Child("parentSelector"), spec.ParentSelector),
		validatePlugins(path.Child("plugins"), spec.Plugins),
		validateExtenders(path.Child("extenders"), spec.Extenders),
	)
	if spec.Preemption != "" {
		faults = append(faults, validateOneOf(path.Child("preemption"), spec.Preemption, PreemptionNever, PreemptionLowerPriority)...)
	}
	if spec.ServiceLabel != "" {
		faults = append(faults, validateLabelKey(path.Child("serviceLabel"), spec.ServiceLabel)...)
	}
	return withTextFaults(faults, spec)
}

func (a *ClusterAffinity) validate(path *field.Path) field.ErrorList {
	names := func(path *field.Path, names []string) (faults field.ErrorList) {
		for i, name := range names {
			if strings.Trim(name, "/ ") == "" {
				faults = append(faults, field.Invalid(path.Index(i), name, "give a cluster's name, or its path"))
			}
		}
		return faults
	}
	faults := slices.Concat(names(path.Child("clusterNames"), a.ClusterNames), names(path.Child("exclude"), a.Exclude),
		validateLabelSelector(path.Child("labelSelector"), a.LabelSelector))
	for i, e := range ptr.Deref(a.FieldSelector, FieldSelector{}).MatchExpressions {
		at := path.Child("fieldSelector", "matchExpressions").Index(i)
		faults = slices.Concat(faults,
			validateOneOf(at.Child("key"), e.Key, "provider", "region", "zone"),
			validateOneOf(at.Child("operator"), e.Operator, core.NodeSelectorOpIn, core.NodeSelectorOpNotIn))
		if len(e.Values) == 0 {
			faults = append(faults, field.Required(at.Child("values"), "give one value or more"))
		}
	}
	return faults
}

func validatePlugins(path *field.Path, plugins []Plugin) field.ErrorList {
	var faults field.ErrorList
	for i, plugin := range plugins {
		at := path.Index(i)
		_, inArgs := plugin.DecodeArgs(at)
		faults = slices.Concat(faults, validateRange(at.Child("weight"), ptr.Deref(plugin.Weight, 1), 0, MaxPluginWeight), inArgs)
		if slices.ContainsFunc(plugins[:i], func(q Plugin) bool { return q.Name == plugin.Name }) {
			faults = append(faults, field.Duplicate(at.Child("name"), plugin.Name))
		}
	}
	return faults
}

func validateExtenders(path *field.Path, extenders []Extender) field.ErrorList {
	var faults field.ErrorList
	managed := map[string]bool{}
	for i, e := range extenders {
		at := path.Index(i)
		faults = append(faults, e.validate(at)...)
		if e.BindVerb != "" && slices.ContainsFunc(extenders[:i], func(f Extender) bool { return f.BindVerb != "" }) {
			faults = append(faults, field.Forbidden(at.Child("bindVerb"), "only one extender may bind; remove the verb from the others"))
		}
		for j, resource := range e.ManagedResources {
			name := at.Child("managedResources").Index(j).Child("name")
			if !isExtendedResource(resource.Name) {
				faults = append(faults,
					field.Invalid(name, resource.Name,
						"give an extended resource such as example.com/gpu, outside kubernetes.io and not beginning with requests."))
			}
			if managed[resource.Name] {
				faults = append(faults, field.Duplicate(name, resource.Name))
			}
			managed[resource.Name] = true
		}
	}
	return faults
}

func (e *Extender) validate(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	// A URL is never quoted back: it may hold a password.
	badURL := func(advice string) {
		faults = append(faults, field.Invalid(path.Child("urlPrefix"), field.OmitValueType{}, advice))
	}
	tls := &e.TLSConfig
	wantsTLS := e.EnableHTTPS || tls.Insecure || tls.ServerName != "" || len(tls.CAData) > 0 || tls.SecretRef != nil
	switch u, err := url.Parse(e.URLPrefix); {
	case err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https"):
		badURL("give an http or https URL, such as https://extender.example.com/scheduler")
	case u.User != nil || strings.ContainsAny(e.URLPrefix, "?#") || !plainPath(u.Path):
		badURL("must have no user, password, query, fragment or dots for a path segment; for a client certificate use tlsConfig.secretRef")
	case u.Scheme == "http" && wantsTLS:
		badURL("must begin with https://, as enableHTTPS or tlsConfig is set")
	}
	for _, verb := range [][2]string{
		{"filterVerb", e.FilterVerb}, {"prioritizeVerb", e.PrioritizeVerb}, {"bindVerb", e.BindVerb}, {"preemptVerb", e.PreemptVerb},
	} {
		if !plainPath(verb[1]) || strings.ContainsAny(verb[1], "?# ") {
			faults = append(faults, field.Invalid(path.Child(verb[0]), verb[1], "give a plain path below urlPrefix, such as filter"))
		}
	}
	if e.PrioritizeVerb != "" {
		faults = append(faults, validateRange(path.Child("weight"), e.Weight, 1, MaxPluginWeight)...)
	}
	timeout, err := time.ParseDuration(e.HTTPTimeout)
	inRange := err == nil && timeout >= 0 && timeout <= maxExtenderTimeout
	if e.HTTPTimeout != "" && !inRange {
		faults = append(faults,
			field.Invalid(path.Child("httpTimeout"), e.HTTPTimeout, "give a duration with its unit, such as 5s, of at most 1m"))
	}
	return append(faults, tls.validate(path.Child("tlsConfig"))...)
}

// plainPath says that no server will read the path as leading out of its prefix.
func plainPath(path string) bool {
	return !strings.ContainsAny(path, `%\;`) &&
		!slices.ContainsFunc(strings.Split(path, "/"), func(s string) bool { return s == "." || s == ".." })
}

func (t *ExtenderTLS) validate(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	if len(t.CAData) > 0 && !x509.NewCertPool().AppendCertsFromPEM(t.CAData) {
		faults = append(faults, field.Invalid(path.Child("caData"), field.OmitValueType{}, "holds no PEM certificate"))
	}
	if len(t.CAData) > 0 && t.Insecure {
		faults = append(faults, field.Forbidden(path.Child("insecure"), "would ignore caData; remove one of them"))
	}
	if t.SecretRef != nil {
		faults = append(faults, validateObjectName(path.Child("secretRef", "name"), t.SecretRef.Name, "Secret")...)
	}
	return faults
}

// Timeout is httpTimeout, or its default.
func (e *Extender) Timeout() time.Duration {
	if timeout, _ := time.ParseDuration(e.HTTPTimeout); timeout > 0 {
		return timeout
	}
	return defaultExtenderTimeout
}
