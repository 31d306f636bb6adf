package v1alpha1

import (
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// maxAmount bounds every quantity that placement multiplies or sums.
const maxAmount = 1_000_000_000

func (p *Placement) validate(path *field.Path) field.ErrorList {
	faults := slices.Concat(
		validateRange(path.Child("floor", "cpuReservation"), p.Floor.CpuReservation, 0, maxAmount),
		validateRange(path.Child("floor", "memoryReservation"), p.Floor.MemoryReservation, 0, maxAmount),
		metavalidation.ValidateLabels(p.NodeSelector, path.Child("nodeSelector")),
		validateNodeAffinity(path.Child("affinity", "nodeAffinity"), p.Affinity.NodeAffinity),
		p.Affinity.PodAffinity.validate(path.Child("affinity", "podAffinity")),
		p.Affinity.PodAntiAffinity.validate(path.Child("affinity", "podAntiAffinity")),
		validateSpread(path.Child("topologySpreadConstraints"), p.TopologySpreadConstraints, true),
	)
	if p.PolicyRef != nil {
		faults = append(faults, validateObjectName(path.Child("policyRef", "name"), p.PolicyRef.Name, "PlacementPolicy")...)
	}
	for _, name := range slices.Sorted(maps.Keys(p.ExtendedResources)) {
		at := path.Child("extendedResources").Key(name)
		if name == ResourceCPU || name == ResourceMemory {
			faults = append(faults, field.Forbidden(at, "ask for it with spec.resource."+name+"Reservation"))
		}
		faults = slices.Concat(faults, validateLabelKey(at, name), validateRange(at, p.ExtendedResources[name], 0, maxAmount))
	}
	for _, class := range slices.Sorted(maps.Keys(p.StorageGB)) {
		at := path.Child("storageGB").Key(class)
		faults = slices.Concat(faults, validateStorageClass(at, class), validateRange(at, p.StorageGB[class], 0, maxAmount))
	}
	return faults
}

// validateTenant keeps one tenant's terms from finding, or fencing off, another's Pools.
func (p *Placement) validateTenant(path *field.Path, namespace string) field.ErrorList {
	var faults field.ErrorList
	confine := func(at *field.Path, term AffinityTerm) {
		if slices.ContainsFunc(term.Namespaces, func(n string) bool { return n != namespace }) {
			faults = append(faults,
				field.Forbidden(at.Child("namespaces"), "a Pool with an accountRef sees only its own namespace; remove the list"))
		}
	}
	for _, kind := range []struct {
		name string
		PoolAffinity
	}{{"podAffinity", p.Affinity.PodAffinity}, {"podAntiAffinity", p.Affinity.PodAntiAffinity}} {
		for i, term := range kind.Required {
			confine(path.Child("affinity", kind.name, requiredTerms).Index(i), term)
		}
		for i, weighted := range kind.Preferred {
			confine(path.Child("affinity", kind.name, preferredTerms).Index(i).Child("podAffinityTerm"), weighted.Term)
		}
	}
	return faults
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func validateNodeAffinity(path *field.Path, affinity *core.NodeAffinity) field.ErrorList {
	if affinity == nil {
		return nil
	}
	var faults field.ErrorList
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := path.Child(requiredTerms, "nodeSelectorTerms")
		_, err := nodeaffinity.NewNodeSelector(required, field.WithPath(path.Child(requiredTerms)))
		faults = fieldErrors(at, err)
		if len(required.NodeSelectorTerms) == 0 {
			faults = append(faults, field.Required(at, "give one term or more"))
		}
		for i, term := range required.NodeSelectorTerms {
			faults = append(faults, validateNodeTerm(at.Index(i), term)...)
		}
	}
	preferred, at := affinity.PreferredDuringSchedulingIgnoredDuringExecution, path.Child(preferredTerms)
	_, err := nodeaffinity.NewPreferredSchedulingTerms(preferred, field.WithPath(at))
	faults = append(faults, fieldErrors(at, err)...)
	for i, term := range preferred {
		faults = slices.Concat(faults, validateWeight(at.Index(i).Child("weight"), int64(term.Weight)),
			validateNodeTerm(at.Index(i).Child("preference"), term.Preference))
	}
	return faults
}

func validateNodeTerm(path *field.Path, term core.NodeSelectorTerm) field.ErrorList {
	switch {
	case len(term.MatchFields) > 0:
		return field.ErrorList{
			field.Forbidden(path.Child("matchFields"), "targets have no fields; match the label "+ClusterLabel+" in matchExpressions"),
		}
	case len(term.MatchExpressions) == 0:
		return field.ErrorList{field.Required(path.Child("matchExpressions"), "an empty term matches no target")}
	}
	return nil
}

// fieldErrors unpacks the error of a library that gathers field errors.
func fieldErrors(path *field.Path, err error) field.ErrorList {
	switch err := err.(type) { //nolint:errorlint // an Aggregate is not unwrapped by errors.As
	case nil:
		return nil
	case *field.Error:
		return field.ErrorList{err}
	case utilerrors.Aggregate:
		var faults field.ErrorList
		for _, each := range err.Errors() {
			faults = append(faults, fieldErrors(path, each)...)
		}
		return faults
	default:
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
	}
}

func (a *PoolAffinity) validate(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	for i, term := range a.Required {
		faults = append(faults, term.validate(path.Child(requiredTerms).Index(i))...)
	}
	for i, weighted := range a.Preferred {
		at := path.Child(preferredTerms).Index(i)
		faults = slices.Concat(faults, validateWeight(at.Child("weight"), int64(weighted.Weight)),
			weighted.Term.validate(at.Child("podAffinityTerm")))
	}
	return faults
}

func (t *AffinityTerm) validate(path *field.Path) field.ErrorList {
	faults := slices.Concat(validatePoolSelector(path.Child("labelSelector"), t.LabelSelector),
		validateLabelKey(path.Child("topologyKey"), t.TopologyKey))
	for i, namespace := range t.Namespaces {
		faults = append(faults, validateObjectName(path.Child("namespaces").Index(i), namespace, "Namespace")...)
	}
	return faults
}

func validateSpread(path *field.Path, constraints []TopologySpreadConstraint, withSelector bool) field.ErrorList {
	var faults field.ErrorList
	for i, c := range constraints {
		at := path.Index(i)
		faults = append(faults, validateLabelKey(at.Child("topologyKey"), c.TopologyKey)...)
		if c.MaxSkew < 1 {
			faults = append(faults, field.Invalid(at.Child("maxSkew"), c.MaxSkew, "must be 1 or more"))
		}
		faults = append(faults,
			validateOneOf(at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, core.DoNotSchedule, core.ScheduleAnyway)...)
		if slices.ContainsFunc(constraints[:i], func(d TopologySpreadConstraint) bool {
			return d.TopologyKey == c.TopologyKey && d.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			faults = append(faults, field.Duplicate(at, c.TopologyKey+", "+string(c.WhenUnsatisfiable)))
		}
		if withSelector {
			faults = append(faults, validatePoolSelector(at.Child("labelSelector"), c.LabelSelector)...)
		} else if c.LabelSelector != nil {
			faults = append(faults,
				field.Forbidden(at.Child("labelSelector"),
					"a default constraint counts the Pools of the same service; remove the selector"))
		}
	}
	return faults
}

func validatePoolSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	if selector == nil {
		return field.ErrorList{field.Required(path, "say which Pools are meant; {} means all of them")}
	}
	return validateLabelSelector(path, selector)
}

func validateLabelSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

func validateLabelKey(path *field.Path, key string) field.ErrorList {
	if len(validation.IsQualifiedName(key)) > 0 {
		return field.ErrorList{field.Invalid(path, key, "give a label key, such as "+core.LabelTopologyZone)}
	}
	return nil
}

func validateStorageClass(path *field.Path, class string) field.ErrorList {
	if class == "" || class != strings.TrimSpace(class) {
		return field.ErrorList{field.Invalid(path, class, "give a datastore type, such as vsan, or a datastore's tag")}
	}
	return nil
}
