package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"
)

const host = "linux/" + runtime.GOARCH

var login = &authn.Basic{Username: "ann", Password: "secret"}

// startRegistry serves a registry on loopback that wants a login, and leaves
// the password where `docker login` would, in place of the user's own logins.
func startRegistry(t *testing.T, password string) name.Tag {
	g := NewWithT(t)
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != login.Username || password != login.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	dir, address := t.TempDir(), server.Listener.Addr().String()
	t.Setenv("DOCKER_CONFIG", dir)
	config := fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q}}}`, address, login.Username, password)
	g.Expect(os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600)).To(Succeed())
	tag, err := name.NewTag(address + "/team/poolwright:v1")
	g.Expect(err).NotTo(HaveOccurred())
	return tag
}

// enterTinyProgram stands in for the operator, whose cross build takes minutes.
func enterTinyProgram(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.WriteFile("go.mod", []byte("module tiny\n"), 0o600)).To(Succeed())
	g.Expect(os.WriteFile("main.go", []byte("package main\nvar version string\nfunc main() { println(version) }\n"), 0o600)).To(Succeed())
}

func pull(g Gomega, tag name.Tag, architecture string) v1.Image {
	image, err := remote.Image(tag, remote.WithAuth(login), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
	g.Expect(err).NotTo(HaveOccurred())
	return image
}

func extract(g Gomega, image v1.Image, path string) (*tar.Header, []byte) {
	files := mutate.Extract(image)
	defer func() { _ = files.Close() }()
	archive := tar.NewReader(files)
	for {
		header, err := archive.Next()
		g.Expect(errors.Is(err, io.EOF)).To(BeFalse(), "the image has no %s", path)
		g.Expect(err).NotTo(HaveOccurred())
		if header.Name == strings.TrimPrefix(path, "/") {
			content, err := io.ReadAll(archive)
			g.Expect(err).NotTo(HaveOccurred())
			return header, content
		}
	}
}

func TestTheOperatorRunsOutOfThePushedImage(t *testing.T) {
	g := NewWithT(t)
	tag := startRegistry(t, login.Password)
	t.Chdir("../..")
	g.Expect(run(t.Context(), options{version: "v1.2.3-test", platforms: host, push: tag.Name()}, io.Discard)).To(Succeed())

	image := pull(g, tag, runtime.GOARCH)
	config, err := image.ConfigFile()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Config.User).To(Equal("65532:65532"))

	_, roots := extract(g, image, "/etc/ssl/certs/ca-certificates.crt")
	g.Expect(x509.NewCertPool().AppendCertsFromPEM(roots)).To(BeTrue())
	g.Expect(bytes.Count(roots, []byte("BEGIN CERTIFICATE"))).To(BeNumerically(">", 50))

	header, binary := extract(g, image, config.Config.Entrypoint[0])
	g.Expect(header.Mode&0o005).To(BeEquivalentTo(0o005), "a user who does not own the binary must be able to run it")
	program, err := elf.NewFile(bytes.NewReader(binary))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(program.Section(".interp")).To(BeNil(), "the image has no dynamic loader")

	if runtime.GOOS != "linux" {
		return // the binary is for Linux
	}
	path := filepath.Join(t.TempDir(), "poolwright")
	g.Expect(os.WriteFile(path, binary, header.FileInfo().Mode())).To(Succeed())
	g.Expect(exec.CommandContext(t.Context(), path, "--version").Output()).To(ContainSubstring("v1.2.3-test"))
}

func TestEachPlatformPullsItsOwnBinary(t *testing.T) {
	g := NewWithT(t)
	tag := startRegistry(t, login.Password)
	enterTinyProgram(t)
	var out strings.Builder
	g.Expect(run(t.Context(), options{version: "v1", platforms: "linux/amd64, linux/arm64", push: tag.Name()}, &out)).To(Succeed())

	index, err := remote.Index(tag, remote.WithAuth(login))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Index(index)).To(Succeed())
	g.Expect(index.MediaType()).To(Equal(types.OCIImageIndex))
	digest, err := index.Digest()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(out.String()).To(HaveSuffix("%s@%s\n", tag, digest))

	for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		image := pull(g, tag, architecture)
		g.Expect(image.ConfigFile()).To(HaveField("Architecture", architecture))
		_, binary := extract(g, image, "/poolwright")
		g.Expect(elf.NewFile(bytes.NewReader(binary))).To(HaveField("Machine", machine))
	}
}

func TestASecondBuildReplacesTheLayoutWithTheSameImage(t *testing.T) {
	g := NewWithT(t)
	enterTinyProgram(t)
	build := func() v1.Hash {
		g.Expect(run(t.Context(), options{version: "v1", platforms: host}, io.Discard)).To(Succeed())
		index, err := layout.ImageIndexFromPath(layoutDir)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(validate.Index(index)).To(Succeed())
		manifest, err := index.IndexManifest()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(manifest.Manifests).To(HaveLen(1))
		return manifest.Manifests[0].Digest
	}
	g.Expect(build()).To(Equal(build()))
}

func TestRefusals(t *testing.T) {
	tag := startRegistry(t, "wrong")
	enterTinyProgram(t)
	for message, o := range map[string]options{
		`PLATFORMS has "amd64"`:  {platforms: "amd64"},
		`PLATFORMS has ""`:       {platforms: host + ","},
		"build for linux/x86_64": {platforms: "linux/x86_64"},
		"401 Unauthorized":       {platforms: host, push: tag.Name()},
	} {
		NewWithT(t).Expect(run(t.Context(), o, io.Discard)).To(MatchError(ContainSubstring(message)))
	}
}

func TestANameNeedsItsRegistryAndTag(t *testing.T) {
	for _, img := range []string{
		"poolwright:v1", "team/poolwright:v1", "registry.example.com/poolwright", "registry.example.com/Poolwright:v1",
	} {
		_, err := parseTag(img)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("IMG=%q is not registry/name:tag", img)))
	}
}
