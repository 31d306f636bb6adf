package sim

import (
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// quirks are the ways in which a real server is less tidy than its inventory, once a test asks for them.
type quirks struct {
	unreadable    map[edge]types.BaseMethodFault
	announceDelay time.Duration
	unannounced   []announcement
	idleLimit     time.Duration
}

type announcement struct {
	due        time.Time
	ref        Ref
	properties []string
}

// SetUnreadable has reads and watches report a fault, in missingSet, in place of one top-level property
// of one object. Watchers are told at once. A nil fault makes the property readable again.
func (v *VCenter) SetUnreadable(ref Ref, property string, fault types.BaseMethodFault) {
	v.locked(func() {
		v.quirks.unreadable[edge{ref, property}] = fault
		v.changed(ref, property)
	})
}

// missing gives the entry of missingSet for a path that SetUnreadable has spoiled.
func (v *VCenter) missing(ref Ref, path string) (types.MissingProperty, bool) {
	fault := v.quirks.unreadable[edge{ref, topOf(path)}]
	return types.MissingProperty{Path: path, Fault: types.LocalizedMethodFault{Fault: fault}}, fault != nil
}

// SetAnnounceDelay has watchers learn of each change that much later. Reads show it at once.
// Zero ends the delay, and announces all that was held back.
func (v *VCenter) SetAnnounceDelay(delay time.Duration) {
	v.locked(func() {
		v.quirks.announceDelay = delay
		v.announceDue()
	})
}

// AnnounceNow tells watchers an object's top-level properties, ahead of whatever SetAnnounceDelay holds back.
func (v *VCenter) AnnounceNow(ref Ref, properties ...string) {
	v.locked(func() { v.announce(ref, properties) })
}

func (v *VCenter) announceLater(ref Ref, properties []string) {
	delay := v.quirks.announceDelay
	v.quirks.unannounced = append(v.quirks.unannounced, announcement{time.Now().Add(delay), ref, properties})
	time.AfterFunc(delay, func() { v.locked(v.announceDue) })
}

func (v *VCenter) announceDue() {
	q := &v.quirks
	for len(q.unannounced) > 0 && (q.announceDelay == 0 || !time.Now().Before(q.unannounced[0].due)) {
		v.announce(q.unannounced[0].ref, q.unannounced[0].properties)
		q.unannounced = q.unannounced[1:]
	}
}

// SetIdleLimit cuts each later SOAP request that has had no answer for so long, as a proxy does. Zero is no limit.
func (v *VCenter) SetIdleLimit(limit time.Duration) {
	v.locked(func() { v.quirks.idleLimit = limit })
}
