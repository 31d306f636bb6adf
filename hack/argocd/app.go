package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/poolwright/poolwright/hack/sandbox"
)

// App is the example Application of config/argocd, with a Git repository of its own.
type App struct {
	// Dir is the folder that it syncs. It starts as a copy of config/argocd/example.
	Dir string

	client client.Client
	object *unstructured.Unstructured
}

// NewApp prepares an Application that is named for the namespace it syncs into.
// Nothing is in the cluster until Create.
func NewApp(ctx context.Context, s *sandbox.Sandbox, namespace string, syncOptions ...string) (*App, error) {
	repo := filepath.Join(s.Dir, "git", namespace)
	a := &App{Dir: filepath.Join(repo, "shop"), client: s.Client, object: &unstructured.Unstructured{}}
	manifest, err := os.ReadFile(filepath.Join(s.Root, "config/argocd/application.yaml"))
	if err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(manifest, a.object); err != nil {
		return nil, err
	}
	a.object.SetName(namespace)
	fields := a.object.Object
	options, _, err := unstructured.NestedStringSlice(fields, "spec", "syncPolicy", "syncOptions")
	if err := errors.Join(err,
		unstructured.SetNestedStringSlice(fields, append(options, syncOptions...), "spec", "syncPolicy", "syncOptions"),
		unstructured.SetNestedField(fields, "file://"+repo, "spec", "source", "repoURL"),
		unstructured.SetNestedField(fields, namespace, "spec", "destination", "namespace"),
		os.CopyFS(a.Dir, os.DirFS(filepath.Join(s.Root, "config/argocd/example"))),
	); err != nil {
		return nil, err
	}
	_, err = a.git(ctx, "init", "--initial-branch=main", repo)
	return a, err
}

// Create commits Dir and creates the Application.
func (a *App) Create(ctx context.Context) error {
	if err := a.commit(ctx, "Add the pools"); err != nil {
		return err
	}
	return a.client.Create(ctx, a.object.DeepCopy())
}

// Push commits Dir and tells Argo CD, as a Git host's webhook would.
func (a *App) Push(ctx context.Context, message string) error {
	if err := a.commit(ctx, message); err != nil {
		return err
	}
	return a.Refresh(ctx)
}

// Refresh returns once Argo CD has compared Git and the cluster anew. It must
// wait: a request made while the last one is being served would be lost.
func (a *App) Refresh(ctx context.Context) error {
	const request = "argocd.argoproj.io/refresh"
	if err := a.Patch(ctx, `{"metadata": {"annotations": {"`+request+`": "normal"}}}`); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := a.get(ctx)
		return live.GetAnnotations()[request] == "", err
	})
}

// Patch applies a JSON merge patch to the Application.
func (a *App) Patch(ctx context.Context, patch string) error {
	return a.client.Patch(ctx, a.object.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)))
}

// Delete starts a cascading delete.
func (a *App) Delete(ctx context.Context) error { return a.client.Delete(ctx, a.object.DeepCopy()) }

// Head is the last commit.
func (a *App) Head(ctx context.Context) (string, error) { return a.git(ctx, "rev-parse", "HEAD") }

// Status reads the Application afresh.
func (a *App) Status(ctx context.Context) (Status, error) {
	live, err := a.get(ctx)
	if err != nil {
		return Status{}, err
	}
	return StatusOf(live)
}

func (a *App) get(ctx context.Context) (*unstructured.Unstructured, error) {
	live := a.object.DeepCopy()
	return live, a.client.Get(ctx, client.ObjectKeyFromObject(live), live)
}

// StatusOf reads the status of an Application.
func StatusOf(application *unstructured.Unstructured) (status Status, err error) {
	raw, err := json.Marshal(application.Object["status"])
	if err != nil {
		return status, err
	}
	err = json.Unmarshal(raw, &status)
	return status, err
}

func (a *App) commit(ctx context.Context, message string) error {
	if _, err := a.git(ctx, "add", "--all"); err != nil {
		return err
	}
	_, err := a.git(ctx, "-c", "user.name=Sandbox", "-c", "user.email=sandbox@example.com", "commit", "--message", message)
	return err
}

// git inherits only PATH: neither the user's settings nor a calling hook's GIT_DIR apply.
func (a *App) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = a.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := sandbox.Run(cmd, "")
	return strings.TrimSpace(out.Stdout), err
}
