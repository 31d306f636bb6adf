package pool

import (
	"testing"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

func TestOnlyAChangeOfMembersMayWait(t *testing.T) {
	holding := func(members ...string) *api.PoolStatus {
		status := &api.PoolStatus{VMs: new(int32(len(members)))}
		if len(members) > 0 {
			status.VMRecord = &api.VMRecord{Members: members}
		}
		return status
	}
	renamed, emptied, bereft := holding("a", "b"), holding("a"), holding("a", "b")
	renamed.Path, emptied.VMs, bereft.VMRecord.Displaced = "/new", new(int32(0)), []api.DisplacedVM{{ID: "c"}}
	for name, test := range map[string]struct {
		was, is *api.PoolStatus
		mayWait bool
	}{
		"one more member":         {holding("a"), holding("a", "b"), true},
		"no change":               {holding("a"), holding("a"), false},
		"the first member":        {holding(), holding("a"), false},
		"the last VM has left":    {holding("a"), emptied, false},
		"another field too":       {holding("a"), renamed, false},
		"a VM has been displaced": {holding("a"), bereft, false},
	} {
		if _, mayWait := membersChanged(test.was, test.is); mayWait != test.mayWait {
			t.Errorf("%s: may wait is %t", name, mayWait)
		}
	}
}
