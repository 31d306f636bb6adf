package connect

import (
	"sync"

	"github.com/go-logr/logr"

	"github.com/poolwright/poolwright/providers"
)

// taskLog counts each failure of a session's own tasks, and logs one unless it repeats the last.
type taskLog struct {
	log    logr.Logger
	server string

	mu      sync.Mutex
	failing map[providers.Task]string
}

func newTaskLog(log logr.Logger, server string) *taskLog {
	return &taskLog{log: log.WithValues("server", server), server: server, failing: map[providers.Task]string{}}
}

func (t *taskLog) note(task providers.Task, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, wasFailing := t.failing[task]
	if err == nil {
		delete(t.failing, task)
		if wasFailing {
			t.log.Info("A background task works again", "task", task)
		}
		return
	}
	taskFailures.WithLabelValues(t.server, string(task)).Inc()
	t.failing[task] = err.Error()
	if last != err.Error() {
		t.log.Error(err, "A background task failed, and is retried", "task", task)
	}
}
