package vsphere

import (
	"context"
	"fmt"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// taskPatience is how long Destroy trusts the watch to report the pool gone before it asks after the task.
const taskPatience = time.Second

func (s *session) Destroy(ctx context.Context, id providers.ID) error {
	ctx, cancel := context.WithTimeout(ctx, s.creds.Timeout)
	defer cancel()
	_, err := s.writable(ctx, id)
	if err == nil {
		err = s.destroy(ctx, id)
	}
	if isGone(err, id) {
		s.forget(id)
		return nil
	}
	return err
}

// destroy costs one request when the task succeeds: the watch sees the pool leave. Only a task that
// is slow or has failed is read, which spares us a watch on every task of the vCenter.
func (s *session) destroy(ctx context.Context, id providers.ID) error {
	gone, stop := s.inventory.departure(id)
	defer stop()
	var task reference
	err := s.call(ctx, "Destroy_Task", writes, func(ctx context.Context, l *login) error {
		res, err := methods.Destroy_Task(ctx, l.soap, &types.Destroy_Task{This: poolReference(id)})
		if err == nil {
			task = res.Returnval
		}
		return err
	})
	if err != nil {
		return err
	}
	for patience := taskPatience; ; patience *= 2 {
		select {
		case <-gone:
			return nil
		case <-ctx.Done():
			return classify(ctx.Err(), true)
		case <-time.After(patience):
		}
		switch info := s.taskInfo(ctx, task); {
		case info.State == types.TaskInfoStateSuccess:
			s.forget(id)
			return nil
		case info.Error != nil:
			return fromFault(info.Error.Fault, info.Error.LocalizedMessage, true)
		case info.State == "":
			// If the watch cannot tell either, waiting on would only hold a worker, and hold up a shutdown.
			if down := s.Health(); down != nil {
				cause := fmt.Errorf("lost sight of the task that destroys the pool: %w", down)
				return &providers.Error{Fault: providers.Unreachable, OutcomeUnknown: true, Err: cause}
			}
		}
	}
}

// taskInfo is empty if the task cannot be read now. That says nothing of its outcome.
func (s *session) taskInfo(ctx context.Context, task reference) types.TaskInfo {
	objects, _ := s.retrieve(ctx, func(*login) types.PropertyFilterSpec { return query(task.Type, []string{"info"}, task) })
	if len(objects) == 0 {
		return types.TaskInfo{}
	}
	return valueOf[types.TaskInfo](objects[0], "info")
}
