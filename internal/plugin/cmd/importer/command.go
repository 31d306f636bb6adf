package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/tfstate"
)

type importFlags struct {
	secret      *cli.Secret
	termination *cli.Choice
	management  *cli.Choice
	account     string
	dir         string
	output      cli.Output
	state       string
	subtree     bool
	restoreVMs  bool
	without     []string
}

// Command is kubectl pool import.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import (--secret NAME | --account NAME | --govc) (PATH... | --from-state FILE)",
		Short: "Write manifests for pools that exist",
		Long: `Write manifests for the pools at and below a path, or for those in Terraform state.
Applying them changes nothing in vCenter but the owner marks.

With --govc the login is govc's, and the manifests name --secret, --account, or else the
Secret vcenter. No cluster is read, so pools that already have a Pool are not left out.

With --from-state, the removed blocks that let Terraform forget the pools go to standard
error. With -o hcl they are the only output.`,
		Example: `  kubectl pool import --secret vcenter /DC0/host/DC0_C0 > pools.yaml
  kubectl pool import --secret vcenter / --management-policy Observe --output-dir pools
  kubectl pool import -n shop --account vcenter /DC0/host/DC0_C0/Resources/shop > shop.yaml
  terraform state pull | kubectl pool import --secret vcenter --from-state - > pools.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := &importFlags{
		secret: cli.AddSecret(cmd, env, "The Secret with vCenter's credentials, which the manifests will name"),
		termination: cli.AddChoice(cmd, "termination-policy", "", "What deleting a Pool will do",
			string(api.TerminationPolicyOrphan), string(api.TerminationPolicyDelete), string(api.TerminationPolicyDoNotTerminate)),
		management: cli.AddChoice(cmd, "management-policy", "", "Whether the Pools will write to vCenter, or only report",
			string(api.ManagementPolicyManage), string(api.ManagementPolicyObserve)),
		output: cli.AddOutput(cmd, "yaml", "json", "hcl"),
	}
	cli.AddGovc(cmd, env)
	cmd.Flags().StringVar(&f.account, "account", "", "The VSphereAccount that the manifests will name, for a tenant's namespace")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("account", cli.CompleteNames(env, api.SchemeGroupVersion.String(), "VSphereAccountList")))
	cmd.Flags().StringVar(&f.dir, "output-dir", "", "Write a file for each pool into this folder, in place of standard output")
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
	cmd.Flags().StringVar(&f.state, "from-state", "", "A Terraform state file, or - for standard input")
	cmd.Flags().BoolVar(&f.subtree, "subtree", true, "Also import the pools below each path")
	cmd.Flags().BoolVar(&f.restoreVMs, "restore-vms", false, "Have each Pool move its VMs back if its pool is ever lost")
	cmd.Flags().StringSliceVar(&f.without, "without", nil, "Leave these to other tools: "+strings.Join(Extras, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("without", cobra.FixedCompletions(Extras, cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := f.validate(paths); err != nil {
			return err
		}
		pools, removed, err := f.collect(cmd.Context(), env, paths)
		if err != nil {
			return err
		}
		return f.write(env, pools, removed)
	}
	return cmd
}

func (f *importFlags) observe() bool {
	return f.management.Value == string(api.ManagementPolicyObserve)
}

func (f *importFlags) validate(paths []string) error {
	switch {
	case (len(paths) == 0) == (f.state == ""):
		return errors.New("give either a path, such as /DC0/host/Cluster1 or / for everything, or --from-state FILE")
	case slices.Contains(paths, ""):
		return errors.New("a path is empty; to import everything, give /")
	case f.output.Value == "hcl" && f.state == "":
		return errors.New("-o hcl gives the removed blocks of --from-state; for Terraform configuration, see kubectl pool export")
	case f.output.Value == "hcl" && (f.dir != "" || f.observe()):
		return errors.New("-o hcl gives only the removed blocks, so it goes with neither --output-dir nor --management-policy Observe")
	case slices.ContainsFunc(f.without, func(extra string) bool { return !slices.Contains(Extras, extra) }):
		return fmt.Errorf("--without takes %s", strings.Join(Extras, ", "))
	}
	return nil
}

func (f *importFlags) collect(ctx context.Context, env *cli.Env, paths []string) (pools []Imported, removed []byte, err error) {
	var state *tfstate.Listing
	if f.state != "" {
		if state, err = readState(env, f.state); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", objects.SourceName(f.state), err)
		}
	}
	im := Importer{
		Account: f.account, Observe: f.observe(), Termination: api.TerminationPolicy(f.termination.Value),
		RestoreVMs: f.restoreVMs, Without: f.without, Warnf: env.Warnf, Progress: env.Err.Progress,
	}
	if im.Namespace, _, err = env.Namespace(); err != nil {
		return nil, nil, err
	}
	if err := f.logIn(ctx, env, &im); err != nil {
		return nil, nil, err
	}
	if im.Owners, err = lookup.ReadOwners(ctx, env); err != nil {
		return nil, nil, err
	}
	defer env.Err.Done()
	if f.state != "" {
		return im.State(ctx, state)
	}
	pools, err = im.Subtrees(ctx, paths, f.subtree)
	return pools, nil, err
}

func (f *importFlags) logIn(ctx context.Context, env *cli.Env, im *Importer) error {
	key, err := f.secret.Key(env)
	switch {
	case err != nil:
		return err
	case env.Govc:
		im.Secret = "vcenter"
		if key != nil {
			im.Secret = key.Name
		}
		im.Session, err = env.GovcSession(ctx)
		return err
	case f.account != "":
		return im.logInForTenant(ctx, env, key)
	case key == nil:
		return errors.New("give the Secret with vCenter's credentials as --secret NAME, a tenant's account as --account NAME, or --govc")
	}
	im.Secret = key.Name
	im.Session, err = env.Session(ctx, *key)
	return err
}

func readState(env *cli.Env, path string) (*tfstate.Listing, error) {
	file, err := objects.Open(path, env.In)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	env.Err.Progress("Reading %s", objects.SourceName(path))
	state, err := tfstate.List(file)
	if err != nil {
		return nil, err
	}
	if len(state.Pools) == 0 {
		return nil, fmt.Errorf("the state manages no %s; check the folder and the workspace", tfstate.ResourceType)
	}
	return state, nil
}

func (f *importFlags) write(env *cli.Env, pools []Imported, removed []byte) error {
	namespace, explicit, err := env.Namespace()
	if err != nil {
		return err
	} else if !explicit {
		namespace = ""
	}
	switch format := f.output.Value; {
	case f.dir != "":
		if err := WriteFiles(f.dir, format, pools, namespace); err != nil {
			return err
		}
		env.Out.Linef(term.Plain, "Wrote %s to %s.", term.Count(len(pools), "file"), f.dir)
	case format == "hcl":
		env.Out.Block(term.Plain, "", string(removed))
		return env.Out.Err()
	case format == "json":
		err = WriteJSON(env.Out, pools, namespace)
	default:
		err = WriteYAML(env.Out, pools, namespace)
	}
	if len(pools) == 0 {
		env.Warnf("there is no pool to import")
	}
	if len(removed) > 0 {
		env.Err.Linef(term.Faint, "# Once the Pools are Ready, put these in place of the resource blocks:")
		env.Err.Block(term.Plain, "", string(removed))
	}
	return err
}
