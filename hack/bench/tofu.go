package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/poolwright/poolwright/hack/conda"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// tofuModule is the cheapest way to ask for the pools: one counted resource, and no data source.
const tofuModule = `
terraform {
  required_providers {
    vsphere = { source = "vmware/vsphere" }
  }
}
variable "pools" { type = number }
variable "limit" { type = number }
variable "parents" { type = list(string) }
provider "vsphere" {}
resource "vsphere_resource_pool" "pool" {
  count                    = var.pools
  name                     = "pool-${count.index}"
  parent_resource_pool_id  = element(var.parents, count.index)
  cpu_limit                = var.limit
  scale_descendants_shares = "disabled"
}
`

// tofuSettings points at the provider's binary, so that no registry is asked and no init is needed.
const tofuSettings = `
provider_installation {
  dev_overrides { "vmware/vsphere" = %q }
}
`

var tofuPackage = conda.Set{Name: "opentofu", Packages: []string{"opentofu=1.11.5"}}

// tofu is OpenTofu with local state.
type tofu struct {
	*scene
	binary, dir string
	parentIDs   []byte
}

func startTofu(ctx context.Context, s *scene) (*tofu, error) {
	binary, err := exec.LookPath("tofu")
	if err != nil {
		bin, err := tofuPackage.Install(ctx, s.config.Progress)
		if err != nil {
			return nil, fmt.Errorf("tofu is not on PATH, and installing it failed: %w", err)
		}
		binary = filepath.Join(bin, "tofu")
	}
	var parents []string
	for i := range s.parents() {
		parents = append(parents, s.vcenter.MustFind(s.parent(i)).Value)
	}
	t := &tofu{scene: s, binary: binary}
	if t.parentIDs, err = json.Marshal(parents); err != nil {
		return nil, err
	}
	if t.dir, err = os.MkdirTemp("", "poolwright-bench-"); err != nil {
		return nil, err
	}
	err = errors.Join(
		os.Symlink(s.config.Provider, filepath.Join(t.dir, "terraform-provider-vsphere")),
		os.WriteFile(filepath.Join(t.dir, "main.tf"), []byte(tofuModule), 0o600),
		os.WriteFile(filepath.Join(t.dir, "settings.tfrc"), fmt.Appendf(nil, tofuSettings, t.dir), 0o600))
	if err != nil {
		return nil, errors.Join(err, t.stop())
	}
	return t, nil
}

func (t *tofu) stop() error { return os.RemoveAll(t.dir) }

func (t *tofu) begin(context.Context, Phase) (func(*Result) error, error) {
	return func(*Result) error { return nil }, nil
}

// steps has a plan that finds nothing for rest, as that is how OpenTofu learns that nothing has drifted.
func (t *tofu) steps() map[Phase]step {
	apply := t.command("apply", "-auto-approve")
	return map[Phase]step{
		Create: apply,
		Rest:   t.command("plan", "-detailed-exitcode"),
		Update: apply,
		Drift: func(ctx context.Context, r *Result) error {
			return errors.Join(t.editByHand(t.refs()...), apply(ctx, r))
		},
		Delete: t.command("destroy", "-auto-approve"),
	}
}

func (t *tofu) command(args ...string) step {
	args = append(args, "-no-color", "-input=false")
	if t.Tool == Tofu {
		args = append(args, fmt.Sprint("-parallelism=", t.config.Concurrency))
	}
	return func(ctx context.Context, r *Result) error {
		cmd := exec.CommandContext(ctx, t.binary, args...)
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its provider
		cmd.Dir = t.dir
		cmd.Env = []string{
			"HOME=" + t.dir, "TF_CLI_CONFIG_FILE=" + filepath.Join(t.dir, "settings.tfrc"), "CHECKPOINT_DISABLE=1",
			"VSPHERE_SERVER=" + t.vcenter.URL().Host, "VSPHERE_ALLOW_UNVERIFIED_SSL=true",
			"VSPHERE_USER=" + sim.DefaultUser, "VSPHERE_PASSWORD=" + sim.DefaultPassword,
			fmt.Sprint("TF_VAR_pools=", t.Pools), fmt.Sprint("TF_VAR_limit=", t.limit), "TF_VAR_parents=" + string(t.parentIDs),
		}
		return runMetered(cmd, r)
	}
}
