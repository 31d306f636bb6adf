package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/term"
)

// testWebhook finds out whether the API server reaches the webhook, and gives the verdict otherwise if that cannot be shown.
//
// The API server skips a webhook that it cannot reach, and tells nobody. So this sends, as a dry run, a Pool
// with a limit of 8 MHz: the schema takes it, and only the webhook warns that GHz were probably meant.
func testWebhook(ctx context.Context, env *cli.Env, otherwise Verdict) *Finding {
	warnings, err := probe(ctx, env)
	switch {
	case slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "spec.resource.cpuLimit") }):
		return &Finding{"webhook", OK, "the API server reaches it"}
	case err != nil:
		return &Finding{"webhook", otherwise, fmt.Sprintf("not tested, as that takes a dry run of a new Pool: %v", cli.Reword(err))}
	}
	return &Finding{"webhook", otherwise, "the API server skips it, so some mistakes show only in status; see that the operator's " +
		"pods are ready, and that the control plane may reach their port (the chart's webhook.port and hostNetwork)"}
}

func probe(ctx context.Context, env *cli.Env) (warnings []string, err error) {
	namespace, _, err := env.Namespace()
	if err != nil {
		return nil, err
	}
	cluster, err := env.Client()
	if err != nil {
		return nil, err
	}
	pool := &api.Pool{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "webhook-check-"},
		Spec: api.PoolSpec{
			ProviderRef: core.LocalObjectReference{Name: "none"},
			ParentPath:  "/none",
			Resource:    api.PoolSpecResource{Name: new("webhook-check"), CpuLimit: new(int64(8))},
		},
	}
	err = cluster.Create(cli.CollectWarnings(ctx, &warnings), pool, client.DryRunAll)
	return warnings, err
}

func printWebhook(out *term.Printer, webhook *Finding) {
	if webhook != nil {
		out.Linef(term.Bold, "Cluster")
		printFindings(out, []Finding{*webhook})
	}
}
