// Command chart derives, from the manifests under config, the files that must
// not drift from them: the Helm chart's copies, the list of CRDs, Argo CD's
// health checks and the PrometheusRule. Run it from the repository's root.
package main

import (
	"log"
	"os"
	"path/filepath"
)

const (
	configDir  = "config"
	chartFiles = "chart/files"
)

func main() {
	log.SetFlags(0)
	files, err := derive(os.DirFS(configDir))
	if err == nil {
		err = write(files)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(files map[string][]byte) error {
	// A kind that is gone must leave no copy behind.
	if err := os.RemoveAll(filepath.Join(configDir, chartFiles)); err != nil {
		return err
	}
	for name, content := range files {
		name = filepath.Join(configDir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
