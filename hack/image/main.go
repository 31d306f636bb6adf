// Command image builds the operator's OCI image from the Go package in the
// current directory. It needs no daemon and pulls no base image.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// layoutDir gets the image when it is not pushed.
const layoutDir = "dist/image"

type options struct {
	version   string
	platforms string
	push      string
	name      string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.version, "version", "dev", "what --version prints")
	flag.StringVar(&o.platforms, "platforms", "linux/amd64,linux/arm64", "the platforms to build")
	flag.StringVar(&o.push, "push", "", "push to this registry/name:tag in place of writing "+layoutDir)
	flag.StringVar(&o.name, "name", "localhost/poolwright", "the name under which a node imports "+layoutDir)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	architectures, err := parsePlatforms(o.platforms)
	if err != nil {
		return err
	}
	publish := func(index v1.ImageIndex) error { return writeLayout(index, o.name, o.version) }
	target := layoutDir + ":" + o.version
	if o.push != "" {
		tag, err := parseTag(o.push)
		if err != nil {
			return err
		}
		target = tag.Name()
		publish = func(index v1.ImageIndex) error {
			return remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
		}
	}

	index, err := buildIndex(ctx, architectures, o.version, out)
	if err != nil {
		return err
	}
	if err := publish(index); err != nil {
		return fmt.Errorf("write %s: %w", target, err)
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s@%s\n", target, digest)
	return err
}

// parseTag is strict, so that a name without a registry does not land on Docker Hub.
func parseTag(img string) (name.Tag, error) {
	tag, err := name.NewTag(img, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("IMG=%q is not registry/name:tag, such as registry.example.com/poolwright:v1: %w", img, err)
	}
	return tag, nil
}

func parsePlatforms(list string) ([]string, error) {
	var architectures []string
	for platform := range strings.SplitSeq(list, ",") {
		architecture, ok := strings.CutPrefix(strings.TrimSpace(platform), "linux/")
		if !ok || architecture == "" || strings.Contains(architecture, "/") {
			return nil, fmt.Errorf("PLATFORMS has %q: write linux/<GOARCH>, such as linux/amd64,linux/arm64", platform)
		}
		architectures = append(architectures, architecture)
	}
	return architectures, nil
}

func writeLayout(index v1.ImageIndex, repository, version string) error {
	if err := os.RemoveAll(layoutDir); err != nil {
		return err
	}
	dir, err := layout.Write(layoutDir, empty.Index)
	if err != nil {
		return err
	}
	return dir.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": version,
		"io.containerd.image.name":          repository + ":" + version,
	}))
}
