package division

import (
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// amount is one resource's half of a Share. A limit is divided as its headroom over the
// reservation, which is what keeps each part's limit at or above its reservation.
type amount struct{ reservation, limit int64 }

func (a amount) limited() bool { return a.limit >= 0 }

func (a amount) headroom() int64 { return max(a.limit-a.reservation, 0) }

// part is unlimited if a is.
func (a amount) part(reservation, headroom int64) amount {
	if !a.limited() {
		return amount{reservation, a.limit}
	}
	return amount{reservation, reservation + headroom}
}

func (a amount) parts(reservations, headrooms []int64) []amount {
	parts := make([]amount, len(reservations))
	for i := range parts {
		parts[i] = a.part(reservations[i], headrooms[i])
	}
	return parts
}

// resource is CPU or memory. They are divided separately.
type resource struct {
	unit string
	of   func(api.Share) amount
	set  func(*api.Share, amount)
	room func(Cluster) int64
}

var resources = []resource{{
	unit: "MHz",
	of:   func(s api.Share) amount { return amount{s.CpuReservation, s.CpuLimit} },
	set:  func(s *api.Share, a amount) { s.CpuReservation, s.CpuLimit = a.reservation, a.limit },
	room: func(c Cluster) int64 { return c.Room.CPU },
}, {
	unit: "MB",
	of:   func(s api.Share) amount { return amount{s.MemoryReservation, s.MemoryLimit} },
	set:  func(s *api.Share, a amount) { s.MemoryReservation, s.MemoryLimit = a.reservation, a.limit },
	room: func(c Cluster) int64 { return c.Room.Memory },
}}

func (resource) inFull(whole amount, clusters []Cluster) ([]amount, error) {
	return slices.Repeat([]amount{whole}, len(clusters)), nil
}

func (resource) byWeight(whole amount, clusters []Cluster) ([]amount, error) {
	weights := each(clusters, func(c Cluster) int64 { return c.Weight })
	return whole.parts(webster(whole.reservation, weights), webster(whole.headroom(), weights)), nil
}

// byRoom keeps the current parts, and shares only the difference.
func (r resource) byRoom(whole amount, clusters []Cluster) ([]amount, error) {
	reservations, headrooms := r.current(clusters)
	spare := each(clusters, r.spare)
	if possible := sum(reservations) + sum(spare); possible < whole.reservation {
		return nil, &ShortError{Unit: r.unit, Asked: whole.reservation, Possible: possible}
	}
	reservations = resize(reservations, whole.reservation, spare)
	weights := reservations
	if whole.reservation == 0 {
		weights = spare
	}
	return whole.parts(reservations, resize(headrooms, whole.headroom(), weights)), nil
}

// current is bounded, as it may come from a pool that was edited by hand, and sums must not overflow.
func (r resource) current(clusters []Cluster) (reservations, headrooms []int64) {
	return each(clusters, r.reserved), each(clusters, func(c Cluster) int64 { return min(r.held(c).headroom(), api.MaxDivided) })
}

func (r resource) held(c Cluster) amount {
	if c.Current == nil {
		return amount{}
	}
	return r.of(*c.Current)
}

func (r resource) reserved(c Cluster) int64 { return min(r.held(c).reservation, api.MaxDivided) }

func (r resource) spare(c Cluster) int64 { return max(min(r.room(c), api.MaxDivided)-r.reserved(c), 0) }

func (r resource) missing(whole api.Share, clusters []Cluster) int64 {
	return max(r.of(whole).reservation-sum(each(clusters, r.reserved))-sum(each(clusters, r.spare)), 0)
}
