package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// user is numeric, so that a kubelet can verify runAsNonRoot.
const user = "65532:65532"

func buildIndex(ctx context.Context, architectures []string, version string, progress io.Writer) (v1.ImageIndex, error) {
	base, err := baseLayer()
	if err != nil {
		return nil, err
	}
	var index v1.ImageIndex = empty.Index
	for _, architecture := range architectures {
		platform := v1.Platform{OS: "linux", Architecture: architecture}
		_, _ = fmt.Fprintf(progress, "==> Building for %s (the first build takes a few minutes)\n", platform)
		binary, err := compile(ctx, platform, version)
		if err != nil {
			return nil, err
		}
		image, err := assemble(platform, version, base, binary)
		if err != nil {
			return nil, fmt.Errorf("assemble the image for %s: %w", platform, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return index, nil
}

// compile passes only linker flags, so that it shares the build cache with `make build`.
func compile(ctx context.Context, platform v1.Platform, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "poolwright-image")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	binary := filepath.Join(dir, "binary")
	build := exec.CommandContext(ctx, "go", "build", "-ldflags", fmt.Sprintf("-s -w -X 'main.version=%s'", version), "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build for %s: %w\n%s", platform, err, out)
	}
	return os.ReadFile(binary)
}

func assemble(platform v1.Platform, version string, base v1.Layer, binary []byte) (v1.Image, error) {
	program, err := layerOf(entry{name: "poolwright", mode: 0o555, content: binary})
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{"/poolwright"},
			Labels: map[string]string{
				"org.opencontainers.image.title":   "poolwright",
				"org.opencontainers.image.version": version,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, base, program)
}
