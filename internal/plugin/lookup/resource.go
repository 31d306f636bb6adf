package lookup

import (
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// Resource writes a name and settings as a manifest would, leaving out each default.
func Resource(name string, s providers.Settings) api.PoolSpecResource {
	r := api.PoolSpecResource{Name: &name}
	r.CpuReservation, r.CpuLimit, r.CpuExpandable, r.CpuShareLevel, r.CpuShares = allocation(s.CPU)
	r.MemoryReservation, r.MemoryLimit, r.MemoryExpandable, r.MemoryShareLevel, r.MemoryShares = allocation(s.Memory)
	if s.Scaling == providers.ScalingEnabled {
		r.ScaleDescendantsShares = ptr.To(string(s.Scaling))
	}
	return r
}

func allocation(a providers.Allocation) (reservation, limit *int64, expandable *bool, level *string, shares *int64) {
	if a.Level == providers.SharesCustom {
		shares = ptr.To(int64(a.Shares))
	}
	return unless(a.Reservation, api.DefaultReservation), unless(a.Limit, api.DefaultLimit),
		unless(a.Expandable, api.DefaultExpandable), unless(string(a.Level), api.DefaultShareLevel), shares
}

func unless[T comparable](value, usual T) *T {
	if value == usual {
		return nil
	}
	return &value
}
