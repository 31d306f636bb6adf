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

// knowsVMsOf says that the record of VMs has the members of a pool, so that they need no bare count.
func (p *planner) knowsVMsOf(id providers.ID) bool {
	record := p.Record.VMRecord
	return record != nil && record.Owner == p.owner && record.VCenterUUID == p.Server.UUID && record.Account == p.account() &&
		(record.PoolID == string(id) || record.LostPoolID == string(id))
}
