// Package history shows who changed a Pool's pool, from vCenter's events.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/vmhost"
	"github.com/poolwright/poolwright/internal/pool/history"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/providers"
)

// Report is the history of one Pool, oldest first.
type Report struct {
	Items []Item `json:"items"`
}

// Item is one event.
type Item struct {
	Time time.Time `json:"time"`
	User string    `json:"user"`
	// Own says that the user is the account which the Pool works through.
	Own  bool                `json:"own"`
	Kind providers.EventKind `json:"kind"`
	// ID is that of the pool, the VM or the cluster.
	ID      providers.ID `json:"id"`
	Message string       `json:"message"`
}

// Command is kubectl pool history.
func Command(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "Show who changed a Pool's pool, moved its VMs or switched DRS off",
		Long: `Show, from vCenter's events, who created, changed, renamed, moved or destroyed a Pool's pool, moved VMs
in or out of it, or switched DRS off in its cluster. What was done under the Pool's own account is marked
(Poolwright). vCenter keeps events for 30 days, unless it is set otherwise.`,
		Example: `  kubectl pool history web
  kubectl pool history web --since 12h -o json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cli.CompletePools(env),
	}
	output := cli.AddOutput(cmd, "table", "json", "yaml")
	since := cli.Period(7 * 24 * time.Hour)
	cmd.Flags().Var(&since, "since", "How far back to look, such as 30d or 12h")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		pools, err := (&cli.Selection{Scope: &cli.Scope{}}).Pools(ctx, env, names)
		if err != nil {
			return err
		}
		vcenters, offline, err := lookup.Connect(ctx, env, pools, nil)
		if err != nil {
			return err
		}
		if len(offline) > 0 {
			return fmt.Errorf("vCenter's events cannot be read: %s", offline[0].Cause())
		}
		report, err := read(ctx, env, vcenters[0].Conn, &pools[0], time.Now().Add(-time.Duration(since)))
		if err != nil {
			return err
		}
		return output.Print(env.Out, report, func() { printTable(env.Out, report, since.String()) })
	}
	return cmd
}

func read(ctx context.Context, env *cli.Env, session providers.Session, pool *api.Pool, since time.Time) (*Report, error) {
	log, offered := providers.As[providers.Events](session)
	if !offered {
		return nil, errors.New("this server's events cannot be read")
	}
	if uuid := pool.Status.VCenterUUID; uuid != "" && uuid != session.Server().UUID {
		return nil, fmt.Errorf("the Pool's pool is on vCenter %s, and its credentials reach %s", uuid, session.Server().UUID)
	}
	inventory := session.Inventory()
	// They serve only to follow parentRefs while the pool is gone, so it does not matter if they cannot be listed.
	var neighbours api.PoolList
	_ = env.Objects.List(ctx, &neighbours, client.InNamespace(pool.Namespace))
	cluster, parentName := locate(session, pool, vmhost.Pointers(neighbours))
	if cluster == "" {
		return nil, fmt.Errorf("the Pool %s has no pool, and its cluster is not known; kubectl pool describe %[1]s says why", pool.Name)
	}
	events, complete, err := log.ClusterEvents(ctx, cluster, since)
	if err != nil {
		return nil, fmt.Errorf("read vCenter's events: %w", err)
	}
	if !complete {
		env.Warnf("the cluster has too many events to fetch, so some are missing; give a shorter --since")
	}
	record := cmp.Or(pool.Status.VMRecord, &api.VMRecord{})
	report := &Report{Items: []Item{}}
	for _, e := range history.Of(events, history.Subject{
		IDs:  []providers.ID{providers.ID(pool.Status.ID), providers.ID(record.LostPoolID)},
		Name: pool.Spec.Resource.PoolName(), ParentName: parentName,
		Alive: func(id providers.ID) bool { _, exists := inventory.Pool(id); return exists },
	}) {
		report.Items = append(report.Items, Item{Time: e.Time, User: e.User, Own: e.Own, Kind: e.Kind, ID: e.Subject.ID, Message: word(e)})
	}
	return report, nil
}

// locate finds the cluster and the parent's name, also while the pool and its parents are gone, as they are with DRS off.
func locate(session providers.Session, pool *api.Pool, pools []*api.Pool) (cluster providers.ID, parentName string) {
	at := vmsync.PathOf(session, pool, pools)
	parentName = providers.UnescapeName(path.Base(path.Dir(at)))
	for ; len(at) > 1; at = path.Dir(at) {
		if found, exists := session.Inventory().Resolve(at); exists {
			return found.Cluster, parentName
		}
	}
	return "", ""
}

func word(e providers.Event) string {
	switch e.Kind {
	case providers.PoolCreated:
		return fmt.Sprintf("created %q in %q", e.Subject.Name, e.To.Name)
	case providers.PoolChanged:
		if e.Detail != "" {
			return "changed the settings: " + e.Detail
		}
		return "changed the settings"
	case providers.PoolRenamed:
		return fmt.Sprintf("renamed %q to %q", e.From.Name, e.To.Name)
	case providers.PoolMoved:
		return fmt.Sprintf("moved the pool from %q to %q", e.From.Name, e.To.Name)
	case providers.PoolDestroyed:
		return fmt.Sprintf("destroyed %q", e.Subject.Name)
	case providers.VMMoved:
		return fmt.Sprintf("moved the VM %q from %q to %q", e.Subject.Name, e.From.Name, e.To.Name)
	case providers.DRSDisabled:
		return fmt.Sprintf("switched DRS off in %q, which removed its pools", e.Subject.Name)
	}
	return string(e.Kind)
}

func printTable(out *term.Printer, r *Report, since string) {
	if len(r.Items) == 0 {
		out.Linef(term.Plain, "vCenter has no event about this pool in the last %s that the account can see.", since)
		return
	}
	table := term.NewTable("TIME", "USER", "ID", "WHAT")
	for _, item := range r.Items {
		color, user := term.Plain, cmp.Or(item.User, "(vCenter)")
		if item.Own {
			color, user = term.Faint, user+" (Poolwright)"
		}
		table.Row(color, item.Time.UTC().Format(time.RFC3339), user, string(item.ID), item.Message)
	}
	out.Table(table)
}
