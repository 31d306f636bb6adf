package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// startTimeout allows for a machine that is busy compiling.
const startTimeout = 4 * time.Minute

// processGroup is led by a shell that waits on a pipe from us. However we end,
// SIGKILL included, the pipe closes, and the shell removes our folder and kills the group.
type processGroup struct {
	leader *exec.Cmd
	pipe   io.Closer
}

func newProcessGroup(dir string) (*processGroup, error) {
	leader := exec.Command("sh", "-c", `read -r _; rm -rf "$1"; kill -s KILL 0`, "sandbox-reaper", dir)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &processGroup{leader: leader, pipe: pipe}, leader.Start()
}

func (g *processGroup) close() {
	_ = g.pipe.Close()
	_ = g.leader.Wait()
}

// Process is a program that cannot outlive the sandbox.
type Process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
	err       error
}

// Spawn starts cmd, appending its output to <Dir>/<name>.log. It is killed when the sandbox stops.
func (s *Sandbox) Spawn(name string, cmd *exec.Cmd) (*Process, error) {
	p := &Process{name: name, log: filepath.Join(s.Dir, name+".log"), cmd: cmd, exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: s.group.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	s.onStop(p.Kill)
	return p, nil
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// LogPath is the file that holds the output.
func (p *Process) LogPath() string { return p.log }

// Log is the output so far, that of earlier processes of the same name included.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Kill sends SIGKILL and waits for the end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Stop sends SIGTERM, and fails unless the process exits with 0 in a Pod's grace period.
// A process that has already ended is left at that.
func (p *Process) Stop() error {
	const grace = time.Minute
	if !p.Running() {
		return nil
	}
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
		return p.explain(p.err)
	case <-time.After(grace):
		p.Kill()
		return p.explain(fmt.Errorf("still running %s after SIGTERM", grace))
	}
}

// WaitFor polls check until it passes. It fails, quoting the log, if the process ends first.
func (p *Process) WaitFor(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.explain(fmt.Errorf("ended before it was ready (%s)", p.cmd.ProcessState))
		case <-ctx.Done():
			return p.explain(errors.Join(ctx.Err(), err))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (p *Process) explain(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return fmt.Errorf("%s: %w\nIts log ends:\n%s", p.name, err, strings.Join(lines[max(0, len(lines)-30):], "\n"))
}

// get returns the body of a 200 answer.
func get(ctx context.Context, c *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return body, err
}

func answers(c *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := get(ctx, c, url)
		return err
	}
}
