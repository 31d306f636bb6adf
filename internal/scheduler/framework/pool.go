package framework

import (
	"cmp"
	"slices"
	"unique"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

// maxRequest is more than any vCenter has, and small enough to sum and multiply.
const maxRequest = 1 << 40

// Pool is a Pool as placement sees it.
type Pool struct {
	// Object is shared with the cache: never change it.
	Object *api.Pool
	// Request is the reservation that it should have, which leaves out what it has lent.
	Request  compute.Amount
	Priority int32
	Extended map[string]int64

	// Parent is the pool that a placed Pool is, or will be, directly in.
	Parent providers.ID
	// Lendable is what a placed Pool could do without.
	Lendable compute.Amount

	namespace word
	labels    poolLabels
	deleting  bool
	spec      *api.Placement
	terms     []term
}

var noPlacement api.Placement

// NewPool prepares a Pool, which need not have a placement.
func NewPool(obj *api.Pool) *Pool {
	spec := cmp.Or(obj.Spec.Placement, &noPlacement)
	return &Pool{
		Object: obj, Request: Reservation(obj).Over(Lent(obj)), Priority: spec.Priority, Extended: spec.ExtendedResources,
		namespace: unique.Make(obj.Namespace), labels: internLabels(obj.Labels), deleting: obj.DeletionTimestamp != nil,
		spec: spec, terms: compileTerms(obj, &spec.Affinity),
	}
}

// Reservation is what a Pool's manifest reserves.
func Reservation(obj *api.Pool) compute.Amount {
	r := &obj.Spec.Resource
	asked := compute.Amount{
		CPU: ptr.Deref(r.CpuReservation, api.DefaultReservation), Memory: ptr.Deref(r.MemoryReservation, api.DefaultReservation),
	}
	return asked.AtLeast(compute.Amount{}).AtMost(compute.Amount{CPU: maxRequest, Memory: maxRequest})
}

// Lent is what a Pool goes without.
func Lent(obj *api.Pool) compute.Amount {
	if loan := obj.Status.Loan; loan != nil {
		return compute.Amount{CPU: loan.CpuReservation, Memory: loan.MemoryReservation}
	}
	return compute.Amount{}
}

// HasAffinityTerms says that the Pool draws or repels others, which takes the targets' labels to work out.
func (p *Pool) HasAffinityTerms() bool { return len(p.terms) > 0 }

// ByImportance orders Pools by priority, highest first, then oldest first.
func ByImportance(a, b *Pool) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), byAge(a, b))
}

func byAge(a, b *Pool) int {
	return cmp.Or(a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time),
		cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Object.Name, b.Object.Name))
}

// standIn is what counts, in scores only, for a resource that the Pool does not reserve. Without it such Pools would
// change no score, and all go to one target.
func (p *Pool) standIn() compute.Amount {
	var extra compute.Amount
	if p.Request.CPU == 0 {
		extra.CPU = 100
	}
	if p.Request.Memory == 0 {
		extra.Memory = 200
	}
	return extra
}

// term is an affinity term, ready to match.
type term struct {
	anti, required bool
	weight         int64
	key            string
	namespaces     []word
	selector       poolSelector
}

func (t *term) matches(p *Pool) bool {
	return slices.Contains(t.namespaces, p.namespace) && t.selector.matches(p)
}

func compileTerms(obj *api.Pool, affinity *api.Affinity) []term {
	var terms []term
	add := func(from api.AffinityTerm, t term) {
		t.key, t.selector = from.TopologyKey, newPoolSelector(from.LabelSelector)
		// Validation refuses a tenant's other namespaces, but a stored Pool may have dodged it.
		if len(from.Namespaces) == 0 || obj.Spec.AccountRef != nil {
			from.Namespaces = []string{obj.Namespace}
		}
		for _, namespace := range from.Namespaces {
			t.namespaces = append(t.namespaces, unique.Make(namespace))
		}
		terms = append(terms, t)
	}
	for _, side := range []struct {
		api.PoolAffinity
		anti bool
	}{{affinity.PodAffinity, false}, {affinity.PodAntiAffinity, true}} {
		for _, required := range side.Required {
			add(required, term{anti: side.anti, required: true})
		}
		for _, preferred := range side.Preferred {
			add(preferred.Term, term{anti: side.anti, weight: int64(preferred.Weight)})
		}
	}
	return terms
}
