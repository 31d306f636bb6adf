package plan

import (
	"github.com/poolwright/poolwright/providers"
)

// fitted cuts a new pool's reservations down to the room that its displaced VMs have left. The pool is expandable
// in return, so that those VMs can bring their reservations back into it. Later plans then grow it as any edit would.
func (p *planner) fitted(settings providers.Settings) providers.Settings {
	if p.RoomBesideVMs == nil {
		return settings
	}
	fit := func(a *providers.Allocation, room int64) {
		if a.Reservation > room {
			a.Reservation, a.Expandable = max(room, 0), true
		}
	}
	fit(&settings.CPU, p.RoomBesideVMs.CPU)
	fit(&settings.Memory, p.RoomBesideVMs.Memory)
	return settings
}

// recordsVMs says that the Pool knows its VMs by id, so that a bare count would tell of them twice. The record may
// still name an earlier pool, if the pool that replaced it was lost in its turn before a pass had ended.
func (p *planner) recordsVMs() bool {
	record := p.Record.VMRecord
	return record != nil && record.Owner == p.owner && record.VCenterUUID == p.Server.UUID && record.Account == p.account()
}
