package v1alpha1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateLeastAllocatedArgs lists every fault in the arguments.
func ValidateLeastAllocatedArgs(path *field.Path, args *LeastAllocatedArgs) field.ErrorList {
	return validateWeights(path.Child("resources"), args.Resources, validateCountedResource, validateWeight)
}

// ValidateMostAllocatedArgs lists every fault in the arguments.
func ValidateMostAllocatedArgs(path *field.Path, args *MostAllocatedArgs) field.ErrorList {
	return validateWeights(path.Child("resources"), args.Resources, validateCountedResource, validateWeight)
}

// ValidateBalancedAllocatedArgs lists every fault in the arguments.
func ValidateBalancedAllocatedArgs(path *field.Path, args *BalancedAllocatedArgs) field.ErrorList {
	return validateWeights(path.Child("resources"), args.Resources, validateReservedResource, validateWeight)
}

// ValidateRequestedToCapacityRatioArgs lists every fault in the arguments.
func ValidateRequestedToCapacityRatioArgs(path *field.Path, args *RequestedToCapacityRatioArgs) field.ErrorList {
	var faults field.ErrorList
	if len(args.Shape) == 0 {
		faults = append(faults, field.Required(path.Child("shape"), "give one point or more"))
	}
	for i, point := range args.Shape {
		at := path.Child("shape").Index(i)
		faults = slices.Concat(faults, validateRange(at.Child("utilization"), point.Utilization, 0, 100),
			validateRange(at.Child("score"), point.Score, 0, 10))
		if i > 0 && point.Utilization <= args.Shape[i-1].Utilization {
			faults = append(faults,
				field.Invalid(at.Child("utilization"), point.Utilization, "must be greater than that of the point before"))
		}
	}
	return append(faults,
		validateWeights(path.Child("resources"), args.Resources, validateCountedResource,
			func(at *field.Path, weight int64) field.ErrorList {
				return validateAtLeast(at, weight, 1)
			})...)
}

// ValidateLoadAwareArgs lists every fault in the arguments.
func ValidateLoadAwareArgs(path *field.Path, args *LoadAwareArgs) field.ErrorList {
	return slices.Concat(
		validateWeights(path.Child("resources"), args.Resources, validateReservedResource, validateWeight),
		validateOneOf(path.Child("estimator"), args.Estimator, NodeMetricEstimator),
		validatePercentages(path.Child("usageThresholds"), args.UsageThresholds),
		validatePercentages(path.Child("estimatedScalingFactors"), args.EstimatedScalingFactors),
		validateAtLeast(path.Child("nodeMetricExpirationSeconds"), args.NodeMetricExpirationSeconds, 0),
	)
}

// ValidateLocalStoragePoolCheckerArgs lists every fault in the arguments.
func ValidateLocalStoragePoolCheckerArgs(path *field.Path, args *LocalStoragePoolCheckerArgs) field.ErrorList {
	return slices.Concat(
		validateOneOf(path.Child("score_policy"), args.ScorePolicy, MostAvailable, LeastAvailable),
		validateWeights(path.Child("storage_class_weights"), args.StorageClassWeights, validateStorageClass, validateWeight),
	)
}

// ValidateNodeLabelArgs lists every fault in the arguments.
func ValidateNodeLabelArgs(path *field.Path, args *NodeLabelArgs) field.ErrorList {
	pair := func(suffix string, present, absent []string) field.ErrorList {
		faults := slices.Concat(validateLabelKeys(path.Child("presentLabels"+suffix), present),
			validateLabelKeys(path.Child("absentLabels"+suffix), absent))
		for i, key := range absent {
			if slices.Contains(present, key) {
				faults = append(faults,
					field.Invalid(path.Child("absentLabels"+suffix).Index(i), key,
						"is also in presentLabels"+suffix+"; remove it from one"))
			}
		}
		return faults
	}
	return slices.Concat(pair("", args.PresentLabels, args.AbsentLabels),
		pair("Preference", args.PresentLabelsPreference, args.AbsentLabelsPreference))
}

// ValidateNodeResourcesAffinityArgs lists every fault in the arguments.
func ValidateNodeResourcesAffinityArgs(path *field.Path, args *NodeResourcesAffinityArgs) field.ErrorList {
	if len(args.Resources) == 0 {
		return field.ErrorList{
			field.Required(path.Child("resources"), "list the extended resources to keep for the Pools that ask for them"),
		}
	}
	return validateWeights(path.Child("resources"), args.Resources, validateLabelKey, validateWeight)
}

// ValidatePodTopologySpreadArgs lists every fault in the arguments.
func ValidatePodTopologySpreadArgs(path *field.Path, args *PodTopologySpreadArgs) field.ErrorList {
	return validateSpread(path.Child("defaultConstraints"), args.DefaultConstraints, false)
}

// ValidateInterPodAffinityArgs lists every fault in the arguments.
func ValidateInterPodAffinityArgs(path *field.Path, args *InterPodAffinityArgs) field.ErrorList {
	return validateRange(path.Child("hardPodAffinityWeight"), args.HardPodAffinityWeight, 0, 100)
}

// ValidateServiceAffinityArgs lists every fault in the arguments.
func ValidateServiceAffinityArgs(path *field.Path, args *ServiceAffinityArgs) field.ErrorList {
	return validateLabelKeys(path.Child("affinityLabels"), args.AffinityLabels)
}

// ValidateServiceAntiAffinityArgs lists every fault in the arguments.
func ValidateServiceAntiAffinityArgs(path *field.Path, args *ServiceAntiAffinityArgs) field.ErrorList {
	return validateLabelKeys(path.Child("antiAffinityLabelsPreference"), args.AntiAffinityLabelsPreference)
}

func validateWeights(path *field.Path, weights []ResourceWeight,
	name func(*field.Path, string) field.ErrorList, weight func(*field.Path, int64) field.ErrorList,
) field.ErrorList {
	var faults field.ErrorList
	for i, w := range weights {
		at := path.Index(i)
		faults = slices.Concat(faults, name(at.Child("name"), w.Name), weight(at.Child("weight"), w.Weight))
		if slices.ContainsFunc(weights[:i], func(v ResourceWeight) bool { return v.Name == w.Name }) {
			faults = append(faults, field.Duplicate(at.Child("name"), w.Name))
		}
	}
	return faults
}

func validatePercentages(path *field.Path, percentages map[string]int64) field.ErrorList {
	var faults field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(percentages)) {
		faults = slices.Concat(faults, validateReservedResource(path.Key(name), name),
			validateRange(path.Key(name), percentages[name], 1, 100))
	}
	return faults
}

func validateReservedResource(path *field.Path, name string) field.ErrorList {
	return validateOneOf(path, name, ResourceCPU, ResourceMemory)
}

func validateCountedResource(path *field.Path, name string) field.ErrorList {
	if name != ResourceCPU && name != ResourceMemory && !isExtendedResource(name) {
		return field.ErrorList{field.Invalid(path, name, "must be cpu, memory, or an extended resource such as example.com/gpu")}
	}
	return nil
}

func isExtendedResource(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, core.ResourceDefaultNamespacePrefix) &&
		!strings.HasPrefix(name, core.DefaultResourceRequestsPrefix) && len(validation.IsQualifiedName(name)) == 0
}

func validateLabelKeys(path *field.Path, keys []string) field.ErrorList {
	var faults field.ErrorList
	for i, key := range keys {
		faults = append(faults, validateLabelKey(path.Index(i), key)...)
	}
	return faults
}

func validateWeight(path *field.Path, weight int64) field.ErrorList {
	return validateRange(path, weight, 1, 100)
}

func validateRange(path *field.Path, value, least, most int64) field.ErrorList {
	if value < least || value > most {
		return field.ErrorList{field.Invalid(path, value, fmt.Sprintf("must be from %d to %d", least, most))}
	}
	return nil
}

func validateAtLeast(path *field.Path, value, least int64) field.ErrorList {
	if value < least {
		return field.ErrorList{field.Invalid(path, value, fmt.Sprintf("must be %d or more", least))}
	}
	return nil
}

func validateOneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if !slices.Contains(allowed, value) {
		return field.ErrorList{field.NotSupported(path, value, allowed)}
	}
	return nil
}
