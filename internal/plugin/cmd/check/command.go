package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/problem"
)

// Command is kubectl pool check.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Test a Secret: reach, certificate, login, privileges and DRS. Test the webhook",
		Long: `Test a Secret from this machine: reach, certificate, login, privileges and DRS, in
every cluster or at the given paths.

A privilege for tags, attributes or permissions counts as a failure if a Pool that uses
the Secret needs it, and as a warning otherwise. The exit code is 1 if a test failed.

Without -f or --govc it also tests, by a dry run, that the API server reaches the webhook.
Pools work without it, so that is a warning, and a failure only under --webhook.`,
		Example: `  kubectl pool check --secret vcenter
  kubectl pool check --govc
  kubectl pool check --webhook
  kubectl pool check -f secret.yaml -f pools/ /DC0/host/DC0_C0`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	secret := cli.AddSecret(cmd, env, "The Secret to test (default: those in the files, or those that the Pools use)")
	files := cli.AddFiles(cmd)
	scope := cli.AddScope(cmd)
	cli.AddGovc(cmd, env, "secret", "all-namespaces")
	output := cli.AddOutput(cmd, "text", "json", "yaml")
	webhookOnly := cmd.Flags().Bool("webhook", false, "Test only that the API server reaches the webhook")
	for _, other := range []string{"secret", "filename", "govc"} {
		cmd.MarkFlagsMutuallyExclusive("webhook", other)
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		found := result{Items: []Report{}}
		var err error
		switch {
		case *webhookOnly && len(paths) > 0:
			return errors.New("--webhook tests nothing in vCenter, so it takes no path")
		case *webhookOnly:
			found.Webhook = testWebhook(ctx, env, Failed)
		case env.Govc:
			found.Items, err = checkGovc(ctx, env, files, paths)
		default:
			found.Items, err = checkSecrets(ctx, env, secret, files, scope, paths)
			if err == nil && len(files.Paths) == 0 {
				found.Webhook = testWebhook(ctx, env, Warning)
			}
		}
		if err != nil {
			return err
		}
		err = output.Print(env.Out, found, func() {
			for _, report := range found.Items {
				Print(env.Out, report)
			}
			printWebhook(env.Out, found.Webhook)
		})
		if err == nil && found.failed() {
			return cli.ExitCode(1)
		}
		return err
	}
	return cmd
}

// result is all that one run found.
type result struct {
	Items   []Report `json:"items"`
	Webhook *Finding `json:"webhook,omitempty"`
}

func (r result) failed() bool {
	return slices.ContainsFunc(r.Items, Report.Failed) || (r.Webhook != nil && r.Webhook.Verdict == Failed)
}

func checkSecrets(ctx context.Context, env *cli.Env, secret *cli.Secret, files *cli.Files, scope *cli.Scope, paths []string,
) ([]Report, error) {
	only, err := secret.Key(env)
	if err != nil {
		return nil, err
	}
	found, err := objectsToCheck(ctx, env, files, scope, only != nil)
	if err != nil {
		return nil, err
	}
	secrets, users, err := secretsOf(ctx, env, found, only)
	if err != nil {
		return nil, err
	}
	var reports []Report
	for _, key := range secrets {
		report, err := Secret(ctx, env, key, paths, users[key])
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// checkGovc tests govc's login, for what the Pools in the files need, whichever Secret they name.
func checkGovc(ctx context.Context, env *cli.Env, files *cli.Files, paths []string) ([]Report, error) {
	credentials, err := cli.GovcCredentials(os.Getenv)
	if err != nil {
		return nil, err
	}
	var found []client.Object
	if len(files.Paths) > 0 {
		if found, err = files.Load(env); err != nil {
			return nil, err
		}
	}
	var pools []api.Pool
	for _, obj := range found {
		if pool, ok := obj.(*api.Pool); ok {
			pools = append(pools, *pool)
		}
	}
	report := Report{}
	err = report.test(ctx, env, credentials, paths, pools)
	return []Report{report}, err
}

// objectsToCheck gives what is in the files or, without any, the stored Pools. A named Secret can do without those.
func objectsToCheck(ctx context.Context, env *cli.Env, files *cli.Files, scope *cli.Scope, optional bool) ([]client.Object, error) {
	if len(files.Paths) > 0 {
		return files.Load(env)
	}
	pools, err := (&cli.Selection{Scope: scope}).Pools(ctx, env, nil)
	if err != nil && (!optional || !lookup.CannotList(err)) {
		return nil, err
	}
	var found []client.Object
	for i := range pools {
		found = append(found, &pools[i])
	}
	return found, nil
}

// secretsOf gives the Secrets to test, and the Pools that use each.
func secretsOf(
	ctx context.Context, env *cli.Env, found []client.Object, only *client.ObjectKey,
) ([]client.ObjectKey, map[client.ObjectKey][]api.Pool, error) {
	var used, given []client.ObjectKey
	users := map[client.ObjectKey][]api.Pool{}
	for _, obj := range found {
		switch obj := obj.(type) {
		case *core.Secret:
			given = append(given, client.ObjectKeyFromObject(obj))
		case *api.Pool:
			secret, err := access.SecretOf(ctx, env.Objects, env.OperatorNamespace, obj)
			switch {
			case err != nil && only != nil:
				continue
			case apierrors.IsForbidden(err):
				return nil, nil,
					fmt.Errorf("%s, so only its owner can test them; kubectl pool list shows how your Pools fare", lookup.WhyForbidden(obj))
			case err != nil:
				return nil, nil, fmt.Errorf("find the Secret of Pool %s: %w", obj.Name, err)
			case users[secret] == nil:
				used = append(used, secret)
			}
			users[secret] = append(users[secret], *obj)
		}
	}
	if only != nil {
		return []client.ObjectKey{*only}, users, nil
	}
	// Beside vCenter's, the files may hold Secrets for other things.
	for _, key := range given {
		if _, err := connect.ReadSecret(ctx, env.Objects, key); users[key] == nil &&
			(problem.From(err) == nil || len(found) == len(given) && len(given) == 1) {
			used = append(used, key)
		}
	}
	if len(used) == 0 {
		return nil, nil, errors.New("nothing here names a vCenter; give its credentials with --secret NAME or -f FILE")
	}
	return used, users, nil
}
