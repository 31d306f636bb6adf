package sim

import (
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

const recentTasks = 200

// runTask does work on a pool or a folder as a task. That has ended when the call returns, unless a Fault holds it.
func (v *VCenter) runTask(r *request, on mo.Entity, work func() types.BaseMethodFault) Ref {
	p := on.Entity()
	task := &mo.Task{}
	v.objects.Put(task)
	now := time.Now().UTC()
	task.Info = types.TaskInfo{
		Key: task.Self.Value, Task: task.Self, Name: r.Name,
		DescriptionId: p.Self.Type + "." + strings.ToLower(strings.TrimSuffix(r.Name, "_Task")),
		Entity:        new(p.Self), EntityName: p.Name, State: types.TaskInfoStateRunning,
		Reason: &types.TaskReasonUser{UserName: r.session.UserName}, QueueTime: now, StartTime: &now,
	}
	manager := managedObject(v.objects.Get(*v.content.TaskManager)).Addr().Interface().(*mo.TaskManager)
	manager.RecentTask = append(manager.RecentTask[max(0, len(manager.RecentTask)+1-recentTasks):], task.Self)
	v.changed(manager.Self, "recentTask")

	injected := r.injection.fault
	finish := func() {
		var fault types.BaseMethodFault
		switch {
		case injected.InTask && injected.Fail != nil:
			fault = injected.Fail
		case v.entity(p.Self) == nil:
			fault = &types.ManagedObjectNotFound{Obj: p.Self}
		default:
			fault = work()
		}
		task.Info.State, task.Info.CompleteTime = types.TaskInfoStateSuccess, new(time.Now().UTC())
		if r.failed = fault != nil; r.failed {
			task.Info.State = types.TaskInfoStateError
			task.Info.Error = &types.LocalizedMethodFault{Fault: fault, LocalizedMessage: asError(fault).Error()}
		}
		v.changed(task.Self, "info")
	}
	if injected.InTask && injected.Hang {
		r.injection.atRelease(func() { v.locked(finish) })
	} else {
		finish()
	}
	return task.Self
}
