package v1alpha1

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"
)

// PluginName names a plugin.
type PluginName string

// The plugins.
const (
	PluginLeastAllocated           PluginName = "LeastAllocated"
	PluginMostAllocated            PluginName = "MostAllocated"
	PluginBalancedAllocated        PluginName = "BalancedAllocated"
	PluginRequestedToCapacityRatio PluginName = "RequestedToCapacityRatio"
	PluginLoadAware                PluginName = "LoadAware"
	PluginLocalStoragePoolChecker  PluginName = "LocalStoragePoolChecker"
	PluginNodeLabel                PluginName = "NodeLabel"
	PluginNodeAffinity             PluginName = "NodeAffinity"
	PluginNodeResourcesAffinity    PluginName = "NodeResourcesAffinity"
	PluginPodTopologySpread        PluginName = "PodTopologySpread"
	PluginInterPodAffinity         PluginName = "InterPodAffinity"
	PluginServiceAffinity          PluginName = "ServiceAffinity"
	PluginServiceAntiAffinity      PluginName = "ServiceAntiAffinity"
)

// The resources that vSphere reserves.
const (
	ResourceCPU    = "cpu"
	ResourceMemory = "memory"
)

// The score policies of LocalStoragePoolChecker.
const (
	MostAvailable  = "MostAvailable"
	LeastAvailable = "LeastAvailable"
)

// NodeMetricEstimator is the only estimator of LoadAware.
const NodeMetricEstimator = "nodeMetricEstimator"

const maxArgsBytes = 16 << 10

// PluginArgs is a pointer to the arguments of one plugin, such as *LeastAllocatedArgs.
// +kubebuilder:object:generate=false
type PluginArgs any

// DefaultPlugins is what a policy with no plugins uses.
func DefaultPlugins() []Plugin {
	return []Plugin{
		{Name: PluginLeastAllocated}, {Name: PluginBalancedAllocated}, {Name: PluginNodeAffinity},
		{Name: PluginInterPodAffinity}, {Name: PluginPodTopologySpread, Weight: ptr.To[int64](2)},
	}
}

// NewPlugin makes the entry of a policy that has these arguments.
func NewPlugin(name PluginName, weight int64, args PluginArgs) (Plugin, error) {
	plugin := Plugin{Name: name, Weight: &weight}
	raw, err := json.Marshal(args)
	isEmpty := string(raw) == "null" || string(raw) == "{}"
	if err == nil && !isEmpty {
		plugin.Args = &runtime.RawExtension{Raw: raw}
	}
	return plugin, err
}

// DecodeArgs gives the plugin's arguments with their defaults filled in, and every fault in them.
func (p *Plugin) DecodeArgs(path *field.Path) (PluginArgs, field.ErrorList) {
	decode, ok := argDecoders[p.Name]
	if !ok {
		return nil, field.ErrorList{field.NotSupported(path.Child("name"), p.Name, slices.Sorted(maps.Keys(argDecoders)))}
	}
	raw := []byte("{}")
	if p.Args != nil && len(p.Args.Raw) > 0 {
		raw = p.Args.Raw
	}
	if len(raw) > maxArgsBytes {
		return nil, field.ErrorList{field.TooLong(path.Child("args"), "", maxArgsBytes)}
	}
	return decode(path.Child("args"), raw)
}

type argDecoder func(*field.Path, []byte) (PluginArgs, field.ErrorList)

var argDecoders = map[PluginName]argDecoder{
	PluginLeastAllocated:           decoder(LeastAllocatedArgs{}, ValidateLeastAllocatedArgs),
	PluginMostAllocated:            decoder(MostAllocatedArgs{}, ValidateMostAllocatedArgs),
	PluginBalancedAllocated:        decoder(BalancedAllocatedArgs{}, ValidateBalancedAllocatedArgs),
	PluginRequestedToCapacityRatio: decoder(RequestedToCapacityRatioArgs{}, ValidateRequestedToCapacityRatioArgs),
	PluginLoadAware:                decoder(LoadAwareArgs{Estimator: NodeMetricEstimator}, ValidateLoadAwareArgs),
	PluginLocalStoragePoolChecker:  decoder(LocalStoragePoolCheckerArgs{ScorePolicy: MostAvailable}, ValidateLocalStoragePoolCheckerArgs),
	PluginNodeLabel:                decoder(NodeLabelArgs{}, ValidateNodeLabelArgs),
	PluginNodeAffinity:             decoder(NodeAffinityArgs{}, func(*field.Path, *NodeAffinityArgs) field.ErrorList { return nil }),
	PluginNodeResourcesAffinity:    decoder(NodeResourcesAffinityArgs{}, ValidateNodeResourcesAffinityArgs),
	PluginPodTopologySpread:        decoder(PodTopologySpreadArgs{}, ValidatePodTopologySpreadArgs),
	PluginInterPodAffinity:         decoder(InterPodAffinityArgs{HardPodAffinityWeight: 1}, ValidateInterPodAffinityArgs),
	PluginServiceAffinity:          decoder(ServiceAffinityArgs{}, ValidateServiceAffinityArgs),
	PluginServiceAntiAffinity:      decoder(ServiceAntiAffinityArgs{}, ValidateServiceAntiAffinityArgs),
}

// decoder reads over defaults, which must hold no list or map: the copies would share it.
func decoder[T any](defaults T, validate func(*field.Path, *T) field.ErrorList) argDecoder {
	return func(path *field.Path, raw []byte) (PluginArgs, field.ErrorList) {
		args := defaults
		unknown, err := strictjson.UnmarshalStrict(raw, &args, strictjson.DisallowUnknownFields)
		var faults field.ErrorList
		mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
		if isMismatch && mismatch.Field != "" {
			name := strings.TrimPrefix(mismatch.Field, "ResourceWeights.") // the decoder names an embedded struct too
			faults = append(faults, field.TypeInvalid(path.Child(name), field.OmitValueType{}, "has the wrong type: found "+mismatch.Value))
		} else if err != nil {
			return nil, field.ErrorList{field.TypeInvalid(path, field.OmitValueType{}, "must be an object")}
		}
		for _, err := range unknown {
			if at, ok := errors.AsType[strictjson.FieldError](err); ok {
				faults = append(faults,
					field.Forbidden(path.Child(at.FieldPath()), "this plugin has no such argument; check the spelling, or remove it"))
			}
		}
		if weighted, ok := PluginArgs(&args).(interface{ setDefaults() }); ok {
			weighted.setDefaults()
		}
		return &args, append(faults, validate(path, &args)...)
	}
}

// ResourceWeight weighs a resource, or a storage class, against the others.
type ResourceWeight struct {
	Name   string `json:"name"`
	Weight int64  `json:"weight"`
}

// ResourceWeights is the argument that several plugins share.
type ResourceWeights struct {
	// Resources is cpu and memory at weight 1, unless it is given.
	Resources []ResourceWeight `json:"resources,omitempty"`
}

func (w *ResourceWeights) setDefaults() {
	if len(w.Resources) == 0 {
		w.Resources = []ResourceWeight{{ResourceCPU, 1}, {ResourceMemory, 1}}
	}
}

// LeastAllocatedArgs configures the preference for the emptiest target.
type LeastAllocatedArgs struct {
	ResourceWeights `json:",inline"`
}

// MostAllocatedArgs configures the preference for the fullest target.
type MostAllocatedArgs struct {
	ResourceWeights `json:",inline"`
}

// BalancedAllocatedArgs has weights for upstream's sake: the score does not use them.
type BalancedAllocatedArgs struct {
	ResourceWeights `json:",inline"`
}

// RequestedToCapacityRatioArgs is a curve from how full a target would be to its score.
type RequestedToCapacityRatioArgs struct {
	Shape           []ShapePoint `json:"shape"`
	ResourceWeights `json:",inline"`
}

// ShapePoint gives a score, from 0 to 10, to a utilization in percent.
type ShapePoint struct {
	Utilization int64 `json:"utilization"`
	Score       int64 `json:"score"`
}

// LoadAwareArgs configures the filter and the score on a cluster's measured use.
type LoadAwareArgs struct {
	ResourceWeights `json:",inline"`
	Estimator       string `json:"estimator,omitempty"`
	// UsageThresholds is the percentage of each resource past which a cluster is too busy.
	UsageThresholds map[string]int64 `json:"usageThresholds,omitempty"`
	// EstimatedScalingFactors is the percentage of a reservation that a new pool is expected to use. The default is 100.
	EstimatedScalingFactors  map[string]int64 `json:"estimatedScalingFactors,omitempty"`
	FilterExpiredNodeMetrics bool             `json:"filterExpiredNodeMetrics,omitempty"`
	// NodeMetricExpirationSeconds is 30 when it is 0.
	NodeMetricExpirationSeconds int64 `json:"nodeMetricExpirationSeconds,omitempty"`
}

// LocalStoragePoolCheckerArgs configures the score on datastore room. The underscores are upstream's.
type LocalStoragePoolCheckerArgs struct {
	ScorePolicy string `json:"score_policy"`
	// StorageClassWeights leaves a class that it does not list at weight 1.
	StorageClassWeights []ResourceWeight `json:"storage_class_weights,omitempty"`
}

// NodeLabelArgs lists label keys that a target must have or lack, or is preferred to.
type NodeLabelArgs struct {
	PresentLabels           []string `json:"presentLabels,omitempty"`
	AbsentLabels            []string `json:"absentLabels,omitempty"`
	PresentLabelsPreference []string `json:"presentLabelsPreference,omitempty"`
	AbsentLabelsPreference  []string `json:"absentLabelsPreference,omitempty"`
}

// NodeAffinityArgs is empty: the plugin scores the Pool's own preferred node affinity.
type NodeAffinityArgs struct{}

// NodeResourcesAffinityArgs lists the special hardware to keep for the Pools that ask for it.
type NodeResourcesAffinityArgs struct {
	Resources []ResourceWeight `json:"resources"`
}

// PodTopologySpreadArgs has the constraints for a Pool that has none of its own.
type PodTopologySpreadArgs struct {
	DefaultConstraints []TopologySpreadConstraint `json:"defaultConstraints,omitempty"`
}

// InterPodAffinityArgs configures the score on other Pools.
type InterPodAffinityArgs struct {
	// HardPodAffinityWeight is the pull of a placed Pool that requires the newcomer. The default is 1.
	HardPodAffinityWeight int64 `json:"hardPodAffinityWeight"`
}

// ServiceAffinityArgs lists target labels on which the Pools of a service must agree.
type ServiceAffinityArgs struct {
	AffinityLabels []string `json:"affinityLabels,omitempty"`
}

// ServiceAntiAffinityArgs lists target labels over whose values a service is spread.
type ServiceAntiAffinityArgs struct {
	AntiAffinityLabelsPreference []string `json:"antiAffinityLabelsPreference,omitempty"`
}
