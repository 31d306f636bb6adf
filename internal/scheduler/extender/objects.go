package extender

import (
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	protocol "k8s.io/kube-scheduler/extender/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

// podOf shows a Pool as a Pod. It leaves out annotations, which may hold the whole manifest.
func podOf(p *framework.Pool) *core.Pod {
	obj := p.Object
	requests, limits := resources(p.Request), core.ResourceList{}
	for name, count := range p.Extended {
		quantity := *resource.NewQuantity(count, resource.DecimalSI)
		requests[core.ResourceName(name)], limits[core.ResourceName(name)] = quantity, quantity
	}
	pod := &core.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: obj.Name, Namespace: obj.Namespace, UID: obj.UID, Labels: obj.Labels, CreationTimestamp: obj.CreationTimestamp,
		},
		Spec: core.PodSpec{
			Priority:   &p.Priority,
			Containers: []core.Container{{Name: "pool", Resources: core.ResourceRequirements{Requests: requests, Limits: limits}}},
		},
	}
	if spec := obj.Spec.Placement; spec != nil {
		pod.Spec.NodeSelector, pod.Spec.Affinity = spec.NodeSelector, podAffinity(&spec.Affinity)
	}
	return pod
}

func resources(a compute.Amount) core.ResourceList {
	return core.ResourceList{
		core.ResourceCPU:    *resource.NewMilliQuantity(a.CPU, resource.DecimalSI),
		core.ResourceMemory: *resource.NewQuantity(a.Memory<<20, resource.BinarySI),
	}
}

// nodeOf shows a target as a Node. Allocatable is what is free, as the extender sees no Pods to subtract.
func nodeOf(d *framework.Decision, v *framework.Verdict) core.Node {
	t := v.Target
	free := t.Room.Free().AtLeast(d.Pool().Request) // more than is free only if loans are to make up the rest
	if v.Feasible() {
		free = t.Room.Free().AtLeast(compute.Amount{})
	}
	status := core.NodeStatus{
		Capacity: resources(t.Room.Capacity()), Allocatable: resources(free),
		Conditions: []core.NodeCondition{{Type: core.NodeReady, Status: core.ConditionTrue}},
	}
	for name := range d.Pool().Extended {
		status.Capacity[core.ResourceName(name)] = *resource.NewQuantity(t.ExtendedCapacity(name), resource.DecimalSI)
		status.Allocatable[core.ResourceName(name)] = *resource.NewQuantity(d.ExtendedFree(t, name), resource.DecimalSI)
	}
	return core.Node{ObjectMeta: metav1.ObjectMeta{Name: t.Name, Labels: t.Labels.Set()}, Status: status}
}

func (e *extender) args(d *framework.Decision, verdicts []*framework.Verdict) protocol.ExtenderArgs {
	names, nodes := []string{}, &core.NodeList{}
	for _, v := range verdicts {
		if e.NodeCacheCapable {
			names = append(names, v.Target.Name)
		} else {
			nodes.Items = append(nodes.Items, nodeOf(d, v))
		}
	}
	if e.NodeCacheCapable {
		return protocol.ExtenderArgs{Pod: podOf(d.Pool()), NodeNames: &names}
	}
	return protocol.ExtenderArgs{Pod: podOf(d.Pool()), Nodes: nodes}
}

func podAffinity(a *api.Affinity) *core.Affinity {
	affinity := core.Affinity{
		NodeAffinity: a.NodeAffinity, PodAffinity: podTerms(a.PodAffinity),
		PodAntiAffinity: (*core.PodAntiAffinity)(podTerms(a.PodAntiAffinity)),
	}
	if affinity == (core.Affinity{}) {
		return nil
	}
	return &affinity
}

func podTerms(a api.PoolAffinity) *core.PodAffinity {
	if len(a.Required)+len(a.Preferred) == 0 {
		return nil
	}
	term := func(t api.AffinityTerm) core.PodAffinityTerm {
		return core.PodAffinityTerm{LabelSelector: t.LabelSelector, Namespaces: t.Namespaces, TopologyKey: t.TopologyKey}
	}
	var required []core.PodAffinityTerm
	var preferred []core.WeightedPodAffinityTerm
	for _, t := range a.Required {
		required = append(required, term(t))
	}
	for _, t := range a.Preferred {
		preferred = append(preferred, core.WeightedPodAffinityTerm{Weight: t.Weight, PodAffinityTerm: term(t.Term)})
	}
	return &core.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred,
	}
}
