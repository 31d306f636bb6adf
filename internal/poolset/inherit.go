package poolset

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// inherited is the content of api.InheritedAnnotation. It tells what the set gave a member from what people did.
type inherited struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	// TerminationPolicy is the template's as the member last got it, unless that was Delete.
	TerminationPolicy api.TerminationPolicy `json:"terminationPolicy,omitempty"`
	// OwnPolicy says that the member's terminationPolicy is its own, even while the template has the same.
	OwnPolicy bool `json:"ownPolicy,omitempty"`
}

// inheritedBy is empty if the annotation is missing or spoiled. Nothing is then taken off the member.
func inheritedBy(pool *api.Pool) (record inherited) {
	_ = json.Unmarshal([]byte(pool.Annotations[api.InheritedAnnotation]), &record)
	return record
}

func (record inherited) storeOn(pool *api.Pool) {
	text, _ := json.Marshal(record) // It holds only strings and a bool.
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, api.InheritedAnnotation, string(text))
}

// Inherit gives a member what does not wait for a rollout: labels, annotations, a pause and the terminationPolicy.
// None of these can throttle a VM, and they are how people stop a set or get a deletion unstuck.
func Inherit(set *api.PoolSet, pool *api.Pool) {
	InheritPolicy(set, pool)
	record := inheritedBy(pool)
	wanted := set.Spec.Template.Metadata.DeepCopy()
	delete(wanted.Annotations, api.LeavingAnnotation) // Follow decides on that one.
	if api.Paused(set) {
		wanted.Annotations = overlay(wanted.Annotations, nil, map[string]string{api.PausedAnnotation: "true"})
	}
	// A pause that a person put on the member must outlast the set's.
	if api.Paused(pool) && !slices.Contains(record.Annotations, api.PausedAnnotation) {
		delete(wanted.Annotations, api.PausedAnnotation)
	}
	pool.Labels = overlay(pool.Labels, record.Labels, wanted.Labels)
	pool.Annotations = overlay(pool.Annotations, record.Annotations, wanted.Annotations)
	record.Labels, record.Annotations = slices.Sorted(maps.Keys(wanted.Labels)), slices.Sorted(maps.Keys(wanted.Annotations))
	record.storeOn(pool)
}

// InheritPolicy is the part of Inherit that a set owes its members even while it is deleted. A member gets the
// template's terminationPolicy, unless it has an Orphan or a DoNotTerminate of its own.
func InheritPolicy(set *api.PoolSet, pool *api.Pool) {
	record := inheritedBy(pool)
	record.OwnPolicy, record.TerminationPolicy = hasOwnPolicy(set, pool), ""
	pool.Spec.TerminationPolicy = PolicyFor(set, pool)
	if !record.OwnPolicy && SparesPool(pool) {
		record.TerminationPolicy = pool.Spec.TerminationPolicy
	}
	record.storeOn(pool)
}

// PolicyFor is the terminationPolicy that a member should have.
func PolicyFor(set *api.PoolSet, pool *api.Pool) api.TerminationPolicy {
	if hasOwnPolicy(set, pool) {
		return pool.Spec.TerminationPolicy
	}
	return set.Spec.Template.Spec.TerminationPolicy
}

func hasOwnPolicy(set *api.PoolSet, pool *api.Pool) bool {
	record, policy := inheritedBy(pool), pool.Spec.TerminationPolicy
	fromElsewhere := policy != record.TerminationPolicy && policy != set.Spec.Template.Spec.TerminationPolicy
	return SparesPool(pool) && (record.OwnPolicy || fromElsewhere)
}

// SparesPool says that the Pool's terminationPolicy keeps its pool from being destroyed.
func SparesPool(pool *api.Pool) bool {
	policy := pool.Spec.TerminationPolicy
	return policy == api.TerminationPolicyOrphan || policy == api.TerminationPolicyDoNotTerminate
}

// Adopt makes an orphan a member. A terminationPolicy that it had from an earlier set now counts as its own,
// if this set's differs.
func Adopt(set *api.PoolSet, pool *api.Pool) {
	others := slices.DeleteFunc(pool.OwnerReferences, func(ref metav1.OwnerReference) bool { return namesSet(&ref, set) })
	pool.OwnerReferences = append(others, ControllerRef(set))
	record := inheritedBy(pool)
	record.TerminationPolicy = ""
	record.storeOn(pool)
	Inherit(set, pool)
}

// Follow gives a member what the choice says of it, and cannot wait for a rollout: whether it is leaving, and the present
// path of its cluster, without which its pool is not kept as written. A leaving member is in no rollout, so it also
// gets the template's credentials here.
func Follow(set *api.PoolSet, m api.Member, pool *api.Pool) {
	pool.Spec.ParentPath = m.Cluster
	if !m.Leaving {
		delete(pool.Annotations, api.LeavingAnnotation)
		return
	}
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, api.LeavingAnnotation, "true")
	template := &set.Spec.Template.Spec
	pool.Spec.ProviderRef, pool.Spec.AccountRef = template.ProviderRef, template.AccountRef.DeepCopy()
}

func overlay(base map[string]string, drop []string, add map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.DeleteFunc(merged, func(key, _ string) bool { return slices.Contains(drop, key) })
	maps.Copy(merged, add)
	return merged
}
