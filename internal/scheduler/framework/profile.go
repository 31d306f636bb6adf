// Package framework chooses a Pool's parent, as kube-scheduler chooses a Pod's node: it filters
// targets, scores those that are left, and reserves room on the best. It does no I/O and has no clock.
package framework

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// A filter prepares, once for a decision, the test that gives a target's fault, or "".
type filter interface {
	filter(*pluginContext) func(*Target) string
}

// A scorer gives each feasible target a score from 0 to 100.
type scorer interface {
	score(c *pluginContext, feasible []*Target) []int64
}

type namedFilter struct {
	name string
	filter
}

type weightedScorer struct {
	name   string
	weight int64
	scorer
}

// Profile is a PlacementPolicy, ready to run.
type Profile struct {
	filters      []namedFilter
	scorers      []weightedScorer
	serviceLabel string
	// unchecked are the extended resources that only an extender can judge.
	unchecked            []string
	readsTags, readsLoad bool
}

// NewProfile prepares a policy, or gives its faults.
func NewProfile(policy *api.PlacementPolicy) (*Profile, error) {
	if faults := policy.Validate(); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	spec := &policy.Spec
	p := &Profile{
		serviceLabel: cmp.Or(spec.ServiceLabel, api.DefaultServiceLabel),
		readsTags:    SelectsByLabel(&spec.ClusterAffinity) || len(spec.Extenders) > 0,
		// What a Pool requires holds under every policy.
		filters: []namedFilter{
			{string(api.PluginNodeAffinity), nodeAffinity{}},
			{string(api.PluginInterPodAffinity), interPodAffinity{}},
			{string(api.PluginPodTopologySpread), topologySpread{}},
			{string(api.PluginLocalStoragePoolChecker), storage{}},
		},
	}
	plugins := spec.Plugins
	if len(plugins) == 0 {
		plugins = api.DefaultPlugins()
	}
	for _, entry := range plugins {
		args, _ := entry.DecodeArgs(field.NewPath("plugins"))
		p.add(string(entry.Name), ptr.Deref(entry.Weight, 1), args)
	}
	for _, extender := range spec.Extenders {
		for _, resource := range extender.ManagedResources {
			if resource.IgnoredByScheduler {
				p.unchecked = append(p.unchecked, resource.Name)
			}
		}
	}
	p.filters = append(p.filters, namedFilter{"ExtendedResourcesFit", extendedFit{}})
	return p, nil
}

func (p *Profile) add(name string, weight int64, args api.PluginArgs) {
	var f filter
	var s scorer
	switch args := args.(type) {
	case *api.LeastAllocatedArgs:
		s = leastAllocated{args.Resources}
		p.weighs(args.Resources)
	case *api.MostAllocatedArgs:
		s = mostAllocated{args.Resources}
		p.weighs(args.Resources)
	case *api.BalancedAllocatedArgs:
		s = balancedAllocated{}
	case *api.RequestedToCapacityRatioArgs:
		s = capacityRatio{args}
		p.weighs(args.Resources)
	case *api.LoadAwareArgs:
		f, s, p.readsLoad = loadAware{args}, loadAware{args}, true
	case *api.LocalStoragePoolCheckerArgs:
		s = storage{args}
	case *api.NodeLabelArgs:
		f, s, p.readsTags = nodeLabel{args}, nodeLabel{args}, true
	case *api.NodeAffinityArgs:
		s = nodeAffinity{}
	case *api.NodeResourcesAffinityArgs:
		s, p.readsTags = resourcesAffinity{args.Resources}, true
	case *api.PodTopologySpreadArgs:
		f, s = topologySpread{args.DefaultConstraints}, topologySpread{args.DefaultConstraints}
		p.readsTags = p.readsTags || len(args.DefaultConstraints) > 0
	case *api.InterPodAffinityArgs:
		s = interPodAffinity{args.HardPodAffinityWeight}
	case *api.ServiceAffinityArgs:
		f, p.readsTags = serviceAffinity{args.AffinityLabels}, true
	case *api.ServiceAntiAffinityArgs:
		s, p.readsTags = serviceAntiAffinity{args.AntiAffinityLabelsPreference}, true
	}
	if f != nil {
		p.filters = append(slices.DeleteFunc(p.filters, func(n namedFilter) bool { return n.name == name }), namedFilter{name, f})
	}
	if s != nil && weight > 0 {
		p.scorers = append(p.scorers, weightedScorer{name, weight, s})
	}
}

func (p *Profile) weighs(resources []api.ResourceWeight) {
	for _, r := range resources {
		p.readsTags = p.readsTags || (r.Name != api.ResourceCPU && r.Name != api.ResourceMemory)
	}
}

// Needs lists the readings that cost requests, and that a decision cannot do without.
type Needs struct{ Tags, Load, Datastores bool }

// Needs says what a decision on the Pool reads. It also needs Tags if a placed Pool HasAffinityTerms.
func (p *Profile) Needs(pool *Pool) Needs {
	spec := pool.spec
	byLabel := len(spec.NodeSelector)+len(spec.TopologySpreadConstraints)+len(pool.Extended)+len(pool.terms) > 0 ||
		spec.Affinity.NodeAffinity != nil
	datastores := len(spec.StorageGB) > 0
	return Needs{Tags: p.readsTags || byLabel, Load: p.readsLoad || datastores, Datastores: datastores}
}
