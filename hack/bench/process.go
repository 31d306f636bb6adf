package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// process is the id of one that runs.
type process int

func (p process) meters() (cpu time.Duration, peakMiB int, err error) {
	proc, err := procfs.NewProc(int(p))
	if err != nil {
		return 0, 0, err
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), int(status.VmHWM >> 20), errors.Join(statErr, statusErr)
}

// resetMeters lowers the peak to the memory that is resident now, and gives the CPU time so far.
func (p process) resetMeters() (time.Duration, error) {
	cpu, _, err := p.meters()
	return cpu, errors.Join(err, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p), []byte("5"), 0))
}

// awaitIdle returns once the process has all but stopped using CPU, and says when it last did.
func (p process) awaitIdle(ctx context.Context, quiet time.Duration) (time.Time, error) {
	const clockTick = 10 * time.Millisecond
	var counted time.Duration
	for busy := time.Now(); ; {
		cpu, _, err := p.meters()
		if cpu-counted > 2*clockTick {
			counted, busy = cpu, time.Now()
		}
		if err = errors.Join(err, sleep(ctx, 2*clockTick)); err != nil || time.Since(busy) > quiet {
			return busy, err
		}
	}
}

// ownCPU covers the simulator, the user and the floor, which all run in this process.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// runMetered runs a command, and notes its CPU time, with that of its children, and its own peak memory.
// The peak is sampled, because the one that Linux reports at the end includes all that this process held at the start.
func runMetered(cmd *exec.Cmd, r *Result) error {
	const interval = 10 * time.Millisecond
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(interval):
			_, peakMiB, _ := process(cmd.Process.Pid).meters() // It fails once the process has ended.
			r.PeakRSSMiB = max(r.PeakRSSMiB, peakMiB)
		case err := <-ended:
			r.CPUSeconds = seconds(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime())
			if err != nil {
				return fmt.Errorf("%s: %w\n%.2000s", cmd, err, &stderr)
			}
			return nil
		}
	}
}
