package plan

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// SettingsOf reads a valid manifest's settings, with vSphere's default for each that is left out.
func SettingsOf(r *api.PoolSpecResource) providers.Settings {
	return providers.Settings{
		CPU:     allocation(r.CpuReservation, r.CpuLimit, r.CpuExpandable, r.CpuShareLevel, r.CpuShares),
		Memory:  allocation(r.MemoryReservation, r.MemoryLimit, r.MemoryExpandable, r.MemoryShareLevel, r.MemoryShares),
		Scaling: providers.Scaling(ptr.Deref(r.ScaleDescendantsShares, "")),
	}
}

func allocation(reservation, limit *int64, expandable *bool, level *string, shares *int64) providers.Allocation {
	a := providers.Allocation{
		Reservation: ptr.Deref(reservation, api.DefaultReservation),
		Limit:       ptr.Deref(limit, api.DefaultLimit),
		Expandable:  ptr.Deref(expandable, api.DefaultExpandable),
		Level:       providers.ShareLevel(strings.ToLower(ptr.Deref(level, api.DefaultShareLevel))),
	}
	if a.Level == providers.SharesCustom {
		a.Shares = int32(ptr.Deref(shares, 0)) //nolint:gosec // validation bounds it
	}
	return a
}

// Describe is the inverse of SettingsOf. It spells out every default, and gives shares only where they count.
func Describe(name string, parent providers.ID, s providers.Settings) *api.PoolSpecResource {
	shares := func(a providers.Allocation) *int64 {
		if a.Level != providers.SharesCustom {
			return nil
		}
		return new(int64(a.Shares))
	}
	r := &api.PoolSpecResource{
		Name: &name, ParentResourcePoolID: new(string(parent)),
		CpuReservation: &s.CPU.Reservation, CpuLimit: &s.CPU.Limit, CpuExpandable: &s.CPU.Expandable,
		CpuShareLevel: new(string(s.CPU.Level)), CpuShares: shares(s.CPU),
		MemoryReservation: &s.Memory.Reservation, MemoryLimit: &s.Memory.Limit, MemoryExpandable: &s.Memory.Expandable,
		MemoryShareLevel: new(string(s.Memory.Level)), MemoryShares: shares(s.Memory),
	}
	if s.Scaling != providers.ScalingUnset {
		r.ScaleDescendantsShares = new(string(s.Scaling))
	}
	return r
}

// describe gives status.observed. Of tags and attributes it has the manifest's, so that a backup tool causes no write.
func (p *planner) describe(pool *Found) *api.PoolSpecResource {
	r := Describe(pool.Name, pool.Parent, pool.Settings)
	r.ID = string(pool.ID)
	for _, tag := range p.Wanted.Tags {
		if hasTag(pool.Tags, tag.ID) {
			r.Tags = append(r.Tags, tag.ID)
		}
	}
	slices.Sort(r.Tags)
	// Tags that cannot be read just now are not reported as gone.
	tagsUnknown := pool.Unread != nil || p.Wanted.TagsPartial && len(p.Wanted.Tags) == 0
	if last := p.Pool.Status.Observed; tagsUnknown && last != nil && last.ID == r.ID {
		r.Tags = last.Tags
	}
	attributes := map[string]string{}
	for _, a := range p.Wanted.Attributes {
		if value := pool.Attributes[a.Key]; value != "" {
			attributes[strconv.Itoa(int(a.Key))] = value
		}
	}
	if len(attributes) > 0 {
		r.CustomAttributes = &attributes
	}
	return r
}

// wantedSettings are the manifest's, less what is lent.
func (p *planner) wantedSettings() providers.Settings {
	s := SettingsOf(&p.spec.Resource)
	if s.Scaling == providers.ScalingUnset && p.Record.Managed.Scaling {
		s.Scaling = providers.ScalingDisabled
	}
	if loan := p.Pool.Status.Loan; loan != nil {
		s.CPU.Reservation = max(0, s.CPU.Reservation-loan.CpuReservation)
		s.Memory.Reservation = max(0, s.Memory.Reservation-loan.MemoryReservation)
	}
	return s
}
