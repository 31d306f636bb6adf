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
	output      cli.Output
	state       string
	subtree     bool
	without     []string
}

// Command is kubectl pool import.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import --secret NAME (PATH... | --from-state FILE)",
		Short: "Write manifests for pools that exist",
		Long: `Write manifests for the pools at and below a path, or for those in Terraform state.
Applying them changes nothing in vCenter but the owner marks.

With --from-state, the removed blocks that let Terraform forget the pools go to standard
error. With -o hcl they are the only output.`,
		Example: `  kubectl pool import --secret vcenter /DC0/host/DC0_C0 > pools.yaml
  terraform state pull | kubectl pool import --secret vcenter --from-state - > pools.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := &importFlags{
		secret: cli.AddSecret(cmd, env, "The Secret with vCenter's credentials, which the manifests will name"),
		termination: cli.AddChoice(cmd, "termination-policy", "", "What deleting a Pool will do",
			string(api.TerminationPolicyOrphan), string(api.TerminationPolicyDelete), string(api.TerminationPolicyDoNotTerminate)),
		output: cli.AddOutput(cmd, "yaml", "json", "hcl"),
	}
	cmd.Flags().StringVar(&f.state, "from-state", "", "A Terraform state file, or - for standard input")
	cmd.Flags().BoolVar(&f.subtree, "subtree", true, "Also import the pools below each path")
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

func (f *importFlags) validate(paths []string) error {
	switch {
	case (len(paths) == 0) == (f.state == ""):
		return errors.New("give either a path, such as /DC0/host/Cluster1 or / for everything, or --from-state FILE")
	case slices.Contains(paths, ""):
		return errors.New("a path is empty; to import everything, give /")
	case f.output.Value == "hcl" && f.state == "":
		return errors.New("-o hcl gives the removed blocks of --from-state; for Terraform configuration, see kubectl pool export")
	case slices.ContainsFunc(f.without, func(extra string) bool { return !slices.Contains(Extras, extra) }):
		return fmt.Errorf("--without takes %s", strings.Join(Extras, ", "))
	}
	return nil
}

func (f *importFlags) collect(ctx context.Context, env *cli.Env, paths []string) (pools []api.Pool, removed []byte, err error) {
	var state *tfstate.Document
	if f.state != "" {
		if state, err = readState(env, f.state); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", objects.SourceName(f.state), err)
		}
	}
	key, err := f.secret.Key(env)
	if err != nil {
		return nil, nil, err
	} else if key == nil {
		return nil, nil, errors.New("give the Secret with vCenter's credentials as --secret NAME")
	}
	im := Importer{
		Namespace: key.Namespace, Secret: key.Name, Termination: api.TerminationPolicy(f.termination.Value),
		Without: f.without, Warnf: env.Warnf, Progress: env.Err.Progress,
	}
	if im.Session, err = env.Session(ctx, *key); err != nil {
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

func readState(env *cli.Env, path string) (*tfstate.Document, error) {
	file, err := objects.Open(path, env.In)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	env.Err.Progress("Reading %s", objects.SourceName(path))
	state, err := tfstate.Read(file)
	if err != nil {
		return nil, err
	}
	if len(state.Pools()) == 0 {
		return nil, fmt.Errorf("the state manages no %s; check the folder and the workspace", tfstate.ResourceType)
	}
	return state, nil
}

func (f *importFlags) write(env *cli.Env, pools []api.Pool, removed []byte) error {
	namespace, explicit, err := env.Namespace()
	if err != nil {
		return err
	} else if !explicit {
		namespace = ""
	}
	switch f.output.Value {
	case "hcl":
		env.Out.Block(term.Plain, "", string(removed))
		return env.Out.Err()
	case "json":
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
