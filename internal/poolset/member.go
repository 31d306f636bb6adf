package poolset

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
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

// specOf is the template with a member's cluster and share. What the template leaves out stays out.
func specOf(set *api.PoolSet, m api.Member) api.PoolSpec {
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
		Spec:       specOf(set, m),
	}
	Inherit(set, pool)
	return pool
}

// UpdatedSpec is the spec that a rollout gives a member that exists.
func UpdatedSpec(set *api.PoolSet, m api.Member, pool *api.Pool) api.PoolSpec {
	spec := specOf(set, m)
	spec.TerminationPolicy = PolicyFor(set, pool)
	return spec
}
