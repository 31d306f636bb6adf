package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// profile saves a program's CPU profile of every second, and at the end one of its heap, if profiles were asked for.
func (s *scene) profile(ctx context.Context, client *http.Client, server string, phase Phase, program string) (finish func() error) {
	if s.config.Profiles == "" {
		return func() error { return nil }
	}
	dir := filepath.Join(s.config.Profiles, fmt.Sprintf("%s-%d-%dms-%s", s.Tool, s.Pools, s.LatencyMS, phase), program)
	save := func(name, path string) error {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := errors.Join(download(ctx, client, server+"/debug/pprof/"+path, file), file.Close()); err != nil {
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
