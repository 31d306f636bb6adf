package poolset

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

const maxSlug = 40

var (
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
	nameSuffix = regexp.MustCompile(`^-[a-z0-9-]+-[0-9a-f]{8}$`)
)

// memberName depends on nothing that a rebuild from Git changes. The digest keeps
// apart clusters, and sets, whose names read the same once they are made valid.
func memberName(set string, cluster providers.Cluster) string {
	slug := notInName.ReplaceAllString(strings.ToLower(cluster.Name), "-")
	slug = cmp.Or(strings.Trim(slug[:min(len(slug), maxSlug)], "-"), "cluster")
	digest := sha256.Sum256([]byte(set + "\x00" + cluster.Path))
	return fmt.Sprintf("%s-%s-%x", set, slug, digest[:4])
}

func looksLikeMember(set, name string) bool {
	suffix, ok := strings.CutPrefix(name, set)
	return ok && nameSuffix.MatchString(suffix)
}

// Spec is the template with a member's cluster and share. What the template leaves out stays out.
func Spec(set *api.PoolSet, m api.Member) api.PoolSpec {
	spec := *set.Spec.Template.Spec.DeepCopy()
	spec.ParentPath = m.Cluster
	r := &spec.Resource
	for field, amount := range map[*int64]int64{
		r.CpuReservation: m.Share.CpuReservation, r.CpuLimit: m.Share.CpuLimit,
		r.MemoryReservation: m.Share.MemoryReservation, r.MemoryLimit: m.Share.MemoryLimit,
	} {
		if field != nil {
			*field = amount
		}
	}
	return spec
}

// New is a member as the set creates it.
func New(set *api.PoolSet, m api.Member) *api.Pool {
	pool := &api.Pool{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: m.Name, OwnerReferences: []metav1.OwnerReference{ControllerRef(set)}},
		Spec:       Spec(set, m),
	}
	Inherit(set, pool)
	return pool
}

// inherited is the content of api.InheritedAnnotation.
type inherited struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// Inherit gives a member what does not wait for a rollout: it throttles nothing, and
// is how people stop a set or get a deletion unstuck.
func Inherit(set *api.PoolSet, pool *api.Pool) {
	InheritPolicy(set, pool)
	wanted := set.Spec.Template.Metadata.DeepCopy()
	if api.Paused(set) {
		wanted.Annotations = overlay(wanted.Annotations, nil, map[string]string{api.PausedAnnotation: "true"})
	}
	var old inherited
	_ = json.Unmarshal([]byte(pool.Annotations[api.InheritedAnnotation]), &old) // without it, nothing is taken off
	// A pause that a person put on the member must outlast the set's.
	if api.Paused(pool) && !slices.Contains(old.Annotations, api.PausedAnnotation) {
		delete(wanted.Annotations, api.PausedAnnotation)
	}
	pool.Labels = overlay(pool.Labels, old.Labels, wanted.Labels)
	pool.Annotations = overlay(pool.Annotations, old.Annotations, wanted.Annotations)
	// lists of strings
	keys, _ := json.Marshal(inherited{slices.Sorted(maps.Keys(wanted.Labels)), slices.Sorted(maps.Keys(wanted.Annotations))})
	pool.Annotations[api.InheritedAnnotation] = string(keys)
}

// InheritPolicy is the part of Inherit that a set owes its members even while it is deleted.
func InheritPolicy(set *api.PoolSet, pool *api.Pool) {
	pool.Spec.TerminationPolicy = set.Spec.Template.Spec.TerminationPolicy
}

func overlay(base map[string]string, drop []string, add map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.DeleteFunc(merged, func(key, _ string) bool { return slices.Contains(drop, key) })
	maps.Copy(merged, add)
	return merged
}
