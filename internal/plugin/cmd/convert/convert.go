// Package convert turns a legacy kube-scheduler Policy into a PlacementPolicy.
package convert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

var (
	// alwaysOn are the predicates whose work is done under every PlacementPolicy.
	alwaysOn = []string{"PodFitsResources", "GeneralPredicates", "MatchNodeSelector", "MatchInterPodAffinity", "EvenPodsSpread"}

	scorers = map[string]api.PluginName{
		"LeastRequestedPriority": api.PluginLeastAllocated, "MostRequestedPriority": api.PluginMostAllocated,
		"BalancedResourceAllocation": api.PluginBalancedAllocated, "NodeAffinityPriority": api.PluginNodeAffinity,
		"InterPodAffinityPriority": api.PluginInterPodAffinity, "EvenPodsSpreadPriority": api.PluginPodTopologySpread,
	}

	// defaultPriorities are those of kube-scheduler's defaults that mean something for pools.
	defaultPriorities = []Priority{
		{Name: "LeastRequestedPriority", Weight: 1}, {Name: "BalancedResourceAllocation", Weight: 1},
		{Name: "NodeAffinityPriority", Weight: 1}, {Name: "InterPodAffinityPriority", Weight: 1},
		{Name: "EvenPodsSpreadPriority", Weight: 2}, {Name: "SelectorSpreadPriority", Weight: 1},
	}

	// meaningless gives, for each reason, the predicates and priorities that it holds for.
	meaningless = map[string][]string{
		"a pool mounts no volumes; to ask for datastore room, use a Pool's placement.storageGB": {
			"NoDiskConflict", "NoVolumeZoneConflict", "CheckVolumeBinding", "MaxEBSVolumeCount", "MaxGCEPDVolumeCount",
			"MaxAzureDiskVolumeCount", "MaxCinderVolumeCount", "MaxCSIVolumeCountPred", "NoVolumeNodeConflict",
		},
		"a pool has no ports":                         {"PodFitsPorts", "PodFitsHostPorts"},
		"a Pool names its place with spec.parentPath": {"HostName"},
		"clusters have no taints; use tags and NodeLabel": {
			"PodToleratesNodeTaints", "PodToleratesNodeNoExecuteTaints", "TaintTolerationPriority", "NodePreferAvoidPodsPriority",
		},
		"a pool has no images":                 {"ImageLocalityPriority"},
		"limits play no part in placement":     {"ResourceLimitsPriority"},
		"it gives every target the same score": {"EqualPriority"},
		"clusters have no such state; see LoadAware": {
			"CheckNodeCondition", "CheckNodeMemoryPressure", "CheckNodeDiskPressure", "CheckNodePIDPressure",
		},
		"clusters are not cordoned; see clusterAffinity": {"CheckNodeUnschedulable"},
		"it does nothing without its argument": {
			"CheckNodeLabelPresence", "CheckServiceAffinity", "RequestedToCapacityRatioPriority",
		},
	}
)

// converter gathers one entry for each plugin, in the order in which they are first met.
type converter struct {
	name    string
	order   []api.PluginName
	weights map[api.PluginName]float64
	args    map[api.PluginName]api.PluginArgs
	notes   []string
	faults  field.ErrorList
}

// Convert gives the PlacementPolicy of that name, and a note on each thing that it leaves out or does otherwise.
func Convert(legacy *Policy, name string) (*api.PlacementPolicy, []string, error) {
	c := &converter{name: name, weights: map[api.PluginName]float64{}, args: map[api.PluginName]api.PluginArgs{}, faults: legacy.Validate()}
	for i, predicate := range legacy.Predicates {
		predicate.Name = strings.TrimSpace(predicate.Name)
		c.predicate(field.NewPath("predicates").Index(i), predicate)
	}
	priorities := legacy.Priorities
	if priorities == nil {
		priorities = defaultPriorities
	}
	for i, priority := range priorities {
		priority.Name = strings.TrimSpace(priority.Name)
		c.priority(field.NewPath("priorities").Index(i), priority)
	}
	switch weight := legacy.HardPodAffinitySymmetricWeight; {
	case weight == nil:
	case c.weights[api.PluginInterPodAffinity] > 0:
		argsOf[api.InterPodAffinityArgs](c, api.PluginInterPodAffinity).HardPodAffinityWeight = *weight
	default:
		c.note("hardPodAffinitySymmetricWeight is left out: it counts only with InterPodAffinityPriority")
	}
	if legacy.AlwaysCheckAllPredicates {
		c.note("alwaysCheckAllPredicates is left out: a target's first fault is the one reported")
	}

	policy := &api.PlacementPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.SchemeGroupVersion.String(), Kind: "PlacementPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	for i, extender := range legacy.Extenders {
		policy.Spec.Extenders = append(policy.Spec.Extenders, c.extender(i, extender))
	}
	if err := c.finish(&policy.Spec); err != nil {
		return nil, nil, err
	}
	var lines []string
	for _, fault := range c.faults {
		lines = append(lines, fault.Error())
	}
	for _, fault := range policy.Validate() {
		lines = append(lines, "once converted, "+fault.Error())
	}
	if len(lines) > 0 {
		return nil, nil, fmt.Errorf("the Policy has faults:\n  %s", strings.Join(lines, "\n  "))
	}
	return policy, c.notes, nil
}

func (c *converter) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// weigh adds to a plugin's weight. Entries that become one plugin add up, which keeps their total as it was.
func (c *converter) weigh(name api.PluginName, weight int64) {
	if !slices.Contains(c.order, name) {
		c.order = append(c.order, name)
	}
	c.weights[name] += float64(max(weight, 0))
}

func argsOf[T any](c *converter, name api.PluginName) *T {
	c.weigh(name, 0)
	args, ok := c.args[name].(*T)
	if !ok {
		args = new(T)
		c.args[name] = args
	}
	return args
}

func (c *converter) predicate(path *field.Path, p Predicate) {
	switch a := p.Argument; {
	case a == nil && !slices.Contains(alwaysOn, p.Name):
		c.leaveOut(path, "predicate", p.Name)
	case a == nil:
	case a.ServiceAffinity != nil:
		args := argsOf[api.ServiceAffinityArgs](c, api.PluginServiceAffinity)
		args.AffinityLabels = append(args.AffinityLabels, a.ServiceAffinity.Labels...)
	case a.LabelsPresence != nil && a.LabelsPresence.Presence:
		args := argsOf[api.NodeLabelArgs](c, api.PluginNodeLabel)
		args.PresentLabels = append(args.PresentLabels, a.LabelsPresence.Labels...)
	case a.LabelsPresence != nil:
		args := argsOf[api.NodeLabelArgs](c, api.PluginNodeLabel)
		args.AbsentLabels = append(args.AbsentLabels, a.LabelsPresence.Labels...)
	}
}

func (c *converter) priority(path *field.Path, p Priority) {
	switch a := p.Argument; {
	case a == nil && scorers[p.Name] != "":
		c.weigh(scorers[p.Name], p.Weight)
	case a == nil && (p.Name == "SelectorSpreadPriority" || p.Name == "ServiceSpreadingPriority"):
		c.weigh(api.PluginPodTopologySpread, p.Weight)
		argsOf[api.PodTopologySpreadArgs](c, api.PluginPodTopologySpread).DefaultConstraints = []api.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: core.LabelHostname, WhenUnsatisfiable: core.ScheduleAnyway},
		}
		c.note("priority %s becomes a default constraint of PodTopologySpread: it spreads Pools that share the label %s, by a formula "+
			"of its own", p.Name, api.DefaultServiceLabel)
	case a == nil:
		c.leaveOut(path, "priority", p.Name)
	case a.ServiceAntiAffinity != nil:
		c.weigh(api.PluginServiceAntiAffinity, p.Weight)
		args := argsOf[api.ServiceAntiAffinityArgs](c, api.PluginServiceAntiAffinity)
		args.AntiAffinityLabelsPreference = append(args.AntiAffinityLabelsPreference, a.ServiceAntiAffinity.Label)
	case a.LabelPreference != nil:
		c.weigh(api.PluginNodeLabel, p.Weight)
		if args := argsOf[api.NodeLabelArgs](c, api.PluginNodeLabel); a.LabelPreference.Presence {
			args.PresentLabelsPreference = append(args.PresentLabelsPreference, a.LabelPreference.Label)
		} else {
			args.AbsentLabelsPreference = append(args.AbsentLabelsPreference, a.LabelPreference.Label)
		}
	case a.RequestedToCapacityRatioArguments != nil:
		c.weigh(api.PluginRequestedToCapacityRatio, p.Weight)
		c.ratio(a.RequestedToCapacityRatioArguments)
	}
}

func (c *converter) ratio(from *api.RequestedToCapacityRatioArgs) {
	args := argsOf[api.RequestedToCapacityRatioArgs](c, api.PluginRequestedToCapacityRatio)
	args.Shape, args.Resources = from.Shape, nil
	for _, r := range from.Resources {
		if r.Name == string(core.ResourceEphemeralStorage) || strings.HasPrefix(r.Name, core.ResourceHugePagesPrefix) {
			c.note("resource %s is left out: a pool reserves none", r.Name)
			continue
		}
		if r.Weight == 0 { // kube-scheduler took a missing weight for 1
			r.Weight = 1
		}
		args.Resources = append(args.Resources, r)
	}
}

func (c *converter) leaveOut(path *field.Path, kind, name string) {
	if name == "" {
		c.faults = append(c.faults, field.Required(path.Child("name"), "name the "+kind))
		return
	}
	why := "it is not one of kube-scheduler's; check the spelling, or write an extender for it"
	for reason, names := range meaningless {
		if slices.Contains(names, name) {
			why = reason
		}
	}
	c.note("%s %s is left out: %s", kind, name, why)
}

func (c *converter) extender(i int, from Extender) api.Extender {
	e, tls := from.Extender, from.TLSConfig
	if from.HTTPTimeout != 0 {
		e.HTTPTimeout = min(from.HTTPTimeout, time.Minute).String()
	}
	if from.HTTPTimeout > time.Minute {
		c.note("extenders[%d].httpTimeout is cut from %s to the most allowed, 1m", i, from.HTTPTimeout)
	} else if from.HTTPTimeout > 0 && from.HTTPTimeout < time.Millisecond {
		c.note("extenders[%d].httpTimeout counts nanoseconds, so it is %s; correct it if seconds were meant", i, from.HTTPTimeout)
	}
	c.note("extenders[%d] must be on the operator's --allowed-extenders, and works only if it decides from the request alone", i)
	if !strings.HasPrefix(strings.ToLower(e.URLPrefix), "https:") {
		if e.EnableHTTPS {
			c.note("extenders[%d].enableHttps is left out: it did nothing for an http URL", i)
		}
		e.EnableHTTPS = false
		return e
	}

	e.TLSConfig = api.ExtenderTLS{Insecure: tls.Insecure, ServerName: tls.ServerName, CAData: tls.CAData}
	var keys []string
	if tls.CAFile != "" && len(tls.CAData) == 0 {
		keys = append(keys, "ca.crt")
	}
	if tls.CertFile+tls.KeyFile != "" || len(tls.CertData)+len(tls.KeyData) > 0 {
		keys = append(keys, core.TLSCertKey, core.TLSPrivateKeyKey)
	}
	if len(keys) > 0 {
		e.TLSConfig.SecretRef = &api.Reference{Name: fmt.Sprintf("%s-extender-%d", c.name, i)}
		c.note("extenders[%d].tlsConfig: files and private keys are left out; put them in the Secret %s as %s", i,
			e.TLSConfig.SecretRef.Name, strings.Join(keys, ", "))
	}
	if e.EnableHTTPS && !tls.Insecure && tls.CAFile == "" && len(tls.CAData) == 0 {
		c.note("extenders[%d] has no CA, so kube-scheduler accepted any certificate; here it is verified, so give its CA or set "+
			"tlsConfig.insecure", i)
	}
	return e
}

// finish lists the plugins, and scales all weights down together if any is past the limit.
func (c *converter) finish(spec *api.PlacementPolicySpec) error {
	if len(c.order) == 0 {
		c.weigh(api.PluginNodeAffinity, 0) // an empty list would bring the defaults
		c.note("no priority is left, so the first target by name that fits is chosen")
	}
	heaviest := float64(api.MaxPluginWeight)
	for _, weight := range c.weights {
		heaviest = max(heaviest, weight)
	}
	for _, e := range spec.Extenders {
		heaviest = max(heaviest, float64(e.Weight))
	}
	if heaviest > api.MaxPluginWeight {
		c.note("weights are scaled down together, as the most allowed is %d", api.MaxPluginWeight)
	}
	// A weight that counted before must not round down to 0, which would switch its plugin off.
	scaled := func(weight float64) int64 {
		return int64(max(weight*api.MaxPluginWeight/heaviest, min(weight, 1)))
	}
	for i := range spec.Extenders {
		spec.Extenders[i].Weight = scaled(float64(spec.Extenders[i].Weight))
	}
	for _, name := range c.order {
		plugin, err := api.NewPlugin(name, scaled(c.weights[name]), c.args[name])
		if err != nil {
			return err
		}
		spec.Plugins = append(spec.Plugins, plugin)
	}
	return nil
}
