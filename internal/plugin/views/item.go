// Package views is what list and describe share: Pools, sets and policies as the cluster alone shows them, and their rows.
package views

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kmapi "kmodules.xyz/client-go/api/v1"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Kind is one of the kinds that have views.
type Kind string

// The kinds.
const (
	Pool   Kind = "Pool"
	Set    Kind = "PoolSet"
	Policy Kind = "PlacementPolicy"
)

// Kinds are all of them, in the order of a list.
var Kinds = []Kind{Pool, Set, Policy}

// ParseKind reads a kind as people type it.
func ParseKind(word string) (Kind, error) {
	switch strings.ToLower(word) {
	case "pool", "pools":
		return Pool, nil
	case "set", "sets", "poolset", "poolsets":
		return Set, nil
	case "policy", "policies", "placementpolicy", "placementpolicies":
		return Policy, nil
	}
	return "", fmt.Errorf("there is no view of %q; choose pools, sets or policies", word)
}

// Item is one object in a list. Of Pool, Set and Policy, the one of its kind is set.
type Item struct {
	Kind              Kind              `json:"kind"`
	Namespace         string            `json:"namespace"`
	Name              string            `json:"name"`
	Labels            map[string]string `json:"labels,omitempty"`
	CreationTimestamp metav1.Time       `json:"creationTimestamp"`
	Phase             status.Status     `json:"phase"`
	Reason            string            `json:"reason,omitempty"`
	Message           string            `json:"message,omitempty"`
	// PolicyRef names the policy that places a Pool or schedules a set.
	PolicyRef string `json:"policyRef,omitempty"`

	Pool   *PoolView   `json:"pool,omitempty"`
	Set    *SetView    `json:"set,omitempty"`
	Policy *PolicyView `json:"policy,omitempty"`

	meta       metav1.ObjectMeta
	conditions []kmapi.Condition
}

// PoolView is what an Item says of a Pool.
type PoolView struct {
	ID   string `json:"id,omitempty"`
	Path string `json:"path,omitempty"`
	// SetRef names the set that the Pool is a member of.
	SetRef   string                `json:"setRef,omitempty"`
	VMs      *int32                `json:"vms,omitempty"`
	Spec     api.PoolSpec          `json:"spec"`
	Observed *api.PoolSpecResource `json:"observed,omitempty"`
	// Names are those of the tags and attributes that Spec or Observed have by id or key.
	Names []api.NamedID `json:"names,omitempty"`
	Loan  *api.Loan     `json:"loan,omitempty"`
}

// SetView is what an Item says of a PoolSet.
type SetView struct {
	ClusterAffinity api.ClusterAffinity `json:"clusterAffinity"`
	Best            *int32              `json:"best,omitempty"`
	Division        string              `json:"division"`
	Weights         []api.ClusterWeight `json:"weights,omitempty"`
	MinMember       int32               `json:"minMember,omitempty"`
	// Template is the reservations and limits that are duplicated or divided.
	Template       api.Share    `json:"template"`
	Clusters       int32        `json:"clusters"`
	ReadyMembers   int32        `json:"readyMembers"`
	UpdatedMembers int32        `json:"updatedMembers"`
	Members        []api.Member `json:"members"`
	ConfigMap      string       `json:"configMap"`
}

// PolicyView is what an Item says of a PlacementPolicy. Pools and Sets are nil if they could not be read.
type PolicyView struct {
	Spec  api.PlacementPolicySpec `json:"spec"`
	Pools []string                `json:"pools"`
	Sets  []string                `json:"sets"`
}

func newItem(kind Kind, meta metav1.ObjectMeta, s api.Summary) Item {
	item := Item{
		Kind: kind, Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, CreationTimestamp: meta.CreationTimestamp,
		Phase: s.Phase, meta: meta, conditions: s.Conditions,
	}
	if ready := api.FindCondition(s.Conditions, api.ConditionReady); ready != nil {
		item.Reason, item.Message = ready.Reason, ready.Message
	}
	// The status may speak of an earlier manifest.
	switch {
	case meta.DeletionTimestamp != nil:
		item.Phase = status.TerminatingStatus
	case s.ObservedGeneration < meta.Generation:
		item.Phase, item.Reason, item.Message = status.InProgressStatus, "", "The operator has not yet seen this version."
	}
	return item
}

func poolItem(pool *api.Pool) Item {
	s := pool.Status
	item := newItem(Pool, pool.ObjectMeta, api.Summary{ObservedGeneration: s.ObservedGeneration, Phase: s.Phase, Conditions: s.Conditions})
	item.Pool = &PoolView{ID: s.ID, Path: s.Path, VMs: s.VMs, Spec: pool.Spec, Observed: s.Observed, Names: s.Names, Loan: s.Loan}
	owner := metav1.GetControllerOf(pool)
	if owner != nil && owner.Kind == string(Set) {
		item.Pool.SetRef = owner.Name
	}
	if placement := pool.Spec.Placement; placement != nil {
		item.PolicyRef = ptr.Deref(placement.PolicyRef, api.Reference{}).Name
	}
	return item
}

func setItem(set *api.PoolSet) Item {
	spec, s := set.Spec, set.Status
	item := newItem(Set, set.ObjectMeta, s.Summary)
	item.PolicyRef = ptr.Deref(spec.PolicyRef, api.Reference{}).Name
	item.Set = &SetView{
		ClusterAffinity: ptr.Deref(spec.ClusterAffinity, api.ClusterAffinity{}), Best: spec.Clusters,
		Division: string(api.DivisionDuplicated), Weights: spec.Weights, MinMember: spec.MinMember,
		Template: spec.Template.Spec.Resource.Share(),
		Clusters: s.Clusters, ReadyMembers: s.ReadyMembers, UpdatedMembers: s.UpdatedMembers,
		Members: append([]api.Member{}, s.Members...), ConfigMap: set.ConfigMapName(),
	}
	if spec.Division == api.DivisionDivided {
		item.Set.Division = string(api.DivisionDivided) + "/" + string(cmp.Or(spec.DivideBy, api.DivideByWeights))
	}
	return item
}

func policyItem(policy *api.PlacementPolicy) Item {
	item := newItem(Policy, policy.ObjectMeta, policy.Status)
	item.Policy = &PolicyView{Spec: policy.Spec}
	return item
}
