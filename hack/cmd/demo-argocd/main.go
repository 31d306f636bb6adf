// Command demo-argocd has the real Argo CD sync the example Pools from a Git repository.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/poolwright/poolwright/hack/argocd"
	"github.com/poolwright/poolwright/hack/sandbox"
)

const (
	namespace = "shop"
	webPath   = "/DC0/host/DC0_C0/Resources/shop/web"
)

func main() {
	sandbox.Main("demo-argocd", run)
	fmt.Println("\nDone, and everything is stopped. To set this up yourself: docs/gitops.md")
}

type demo struct {
	*sandbox.Sandbox
	app *argocd.App
}

func run(ctx context.Context) (err error) {
	s, err := sandbox.Start(ctx, sandbox.Options{Progress: os.Stdout})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	if !s.HasControllerManager {
		return errors.New("a cascading delete needs kube-controller-manager: unset KUBEBUILDER_ASSETS to have it installed")
	}

	fmt.Println("==> Starting Argo CD")
	if err := argocd.Start(ctx, s); err != nil {
		return err
	}
	d := demo{Sandbox: s}
	if d.app, err = argocd.NewApp(ctx, s, namespace); err != nil {
		return err
	}
	for i, step := range []func(context.Context) error{d.create, d.addSecret, d.drift, d.overreach, d.revert, d.cascade} {
		fmt.Printf("\n==> %d. ", i+1)
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) create(ctx context.Context) error {
	fmt.Println("Commit config/argocd/example. With no Secret yet, the first wave waits and holds the second")
	if err := d.app.Create(ctx); err != nil {
		return err
	}
	return d.showOnce(ctx, func(s argocd.Status) bool {
		return strings.HasPrefix(s.Resource("Pool", "shop").Health.Message, "SecretNotFound")
	})
}

func (d demo) addSecret(ctx context.Context) error {
	fmt.Println("Create the Secret")
	if err := d.Client.Create(ctx, sandbox.Secret(namespace, "vcenter", d.VCenter)); err != nil {
		return err
	}
	return d.showSettled(ctx)
}

func (d demo) drift(ctx context.Context) error {
	fmt.Println("Lower web's memory limit by hand in vCenter")
	web := d.VCenter.MustFind(webPath)
	edit := types.ResourceConfigSpec{MemoryAllocation: types.ResourceAllocationInfo{Limit: new(int64(512))}}
	if err := d.VCenter.UpdatePool(web, "", &edit); err != nil {
		return err
	}
	err := await(ctx, "the limit to be put back", func(context.Context) (bool, error) {
		pool, found := d.VCenter.Pool(web)
		return found && *pool.Config.MemoryAllocation.Limit == 4096, nil
	})
	if err != nil {
		return err
	}
	fmt.Println("It went to 512 MB and is 4096 MB again, with no sync.")
	return d.showSettled(ctx)
}

func (d demo) overreach(ctx context.Context) error {
	fmt.Println("Commit a reservation for web that its parent cannot give")
	if err := d.push(ctx, "cpuReservation: 2000", "cpuReservation: 9000"); err != nil {
		return err
	}
	return d.showOnce(ctx, func(s argocd.Status) bool { return s.Health.Status == "Degraded" })
}

func (d demo) revert(ctx context.Context) error {
	fmt.Println("Commit one that fits")
	if err := d.push(ctx, "cpuReservation: 9000", "cpuReservation: 3000"); err != nil {
		return err
	}
	return d.showSettled(ctx)
}

func (d demo) cascade(ctx context.Context) error {
	fmt.Println("Delete the Application")
	if err := d.app.Delete(ctx); err != nil {
		return err
	}
	err := await(ctx, "the Application to go", func(ctx context.Context) (bool, error) {
		_, err := d.app.Status(ctx)
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
	if err != nil {
		return err
	}
	if left := d.VCenter.Pools(); len(left) > 0 {
		return fmt.Errorf("vCenter still has %v", left)
	}
	fmt.Println("It is gone, and vCenter has no pool left.")
	return nil
}

func (d demo) push(ctx context.Context, old, with string) error {
	file := filepath.Join(d.app.Dir, "pools.yaml")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, []byte(strings.Replace(string(text), old, with, 1)), 0o600); err != nil {
		return err
	}
	fmt.Printf("- %s\n+ %s\n", old, with)
	return d.app.Push(ctx, "Set "+with)
}
