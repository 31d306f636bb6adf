package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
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
func (p process) awaitIdle(ctx context.Context) (time.Time, error) {
	const quiet, clockTick = 500 * time.Millisecond, 10 * time.Millisecond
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

// profile saves a CPU profile of every second into a folder, and at the end one of the heap.
func profile(ctx context.Context, address, dir string) (finish func() error) {
	save := func(name, path string) error {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(download(ctx, http.DefaultClient, "http://"+address+"/debug/pprof/"+path, file), file.Close()); err != nil {
			return errors.Join(err, os.Remove(file.Name()))
		}
		return nil
	}
	dirErr := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; running.Err() == nil; i++ {
			// An operator that is starting does not answer yet.
			if save(fmt.Sprintf("cpu-%d.prof", i), "profile?seconds=1") != nil {
				_ = sleep(running, 50*time.Millisecond)
			}
		}
	}()
	return func() error {
		stop()
		<-stopped
		return errors.Join(dirErr, save("heap.prof", "heap?gc=1"))
	}
}

func download(ctx context.Context, client *http.Client, url string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
