// Package estate reads all that the audit, usage and the report count with: clusters, pools, VMs, history, and who owns what.
package estate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/usage"
)

// Estate is the pools at and below some paths, on every vCenter that the user can log in to.
type Estate struct {
	Servers []Server
	// Trees are the pools that the paths name, none inside another. Their clusters were read whole, as all pools in one compete.
	Trees   []*capacity.Pool
	History usage.History
	// Kubernetes is nil unless the Pools of all namespaces could be listed, and WhyNoKubernetes then says why not.
	Kubernetes      *audit.Kubernetes
	WhyNoKubernetes string
	// LeftOut has a sentence for each thing that could not be read.
	LeftOut []string
	// Failed says that a vCenter is left out for a cause that needs mending, and not for want of the user's rights.
	Failed bool

	// whyNoInstance is set if all Pools were listed, but this instance's marks cannot be told from those of another.
	whyNoInstance string
}

// Server is a vCenter or an ESXi host.
type Server struct{ Address, Product string }

// Needs is what a command counts with, beside pools and the sizes of VMs.
type Needs struct {
	// Now is hosts, and present use and demand.
	Now bool
	// History is how far back to read use, if at all.
	History time.Duration
}

// Flags are those that say how to reach vCenter.
type Flags struct {
	secret *cli.Secret
	scope  *cli.Scope
}

// AddFlags adds --secret, -A and --govc, and takes the command's arguments to be paths.
func AddFlags(cmd *cobra.Command, env *cli.Env) *Flags {
	f := &Flags{
		secret: cli.AddSecret(cmd, env, "The Secret with vCenter's credentials (default: those that the Pools use)"),
		scope:  cli.AddScope(cmd),
	}
	cli.AddGovc(cmd, env, "secret", "all-namespaces")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return f
}

// Read logs in and reads. No path means everything.
func (f *Flags) Read(ctx context.Context, env *cli.Env, paths []string, needs Needs) (*Estate, error) {
	defer env.Err.Done()
	e := &Estate{}
	// With thousands of Pools, listing them takes as long as loading vCenter's inventory, so the two go side by side.
	listing, stopListing := context.WithCancel(ctx)
	defer stopListing()
	awaitOwners := sync.OnceValues(func() (*lookup.Owners, error) { return e.readOwners(listing, env) })
	go func() { _, _ = awaitOwners() }()

	vcenters, err := f.connect(ctx, env, e)
	if err != nil {
		return nil, err
	}
	views, err := e.viewsOf(vcenters, paths)
	if err != nil {
		return nil, err
	}
	owners, err := awaitOwners()
	if err != nil {
		return nil, err
	}
	for _, v := range views {
		if err := e.read(ctx, env, v, owners, needs, len(paths) > 0); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(e.Trees, func(a, b *capacity.Pool) int {
		return cmp.Or(cmp.Compare(a.Cluster.Server, b.Cluster.Server), cmp.Compare(a.Path, b.Path))
	})
	e.noteHidden()
	return e, nil
}

func (f *Flags) connect(ctx context.Context, env *cli.Env, e *Estate) ([]lookup.VCenter, error) {
	const otherWays = "give vCenter's credentials with --secret NAME, or in govc's variables with --govc"
	key, err := f.secret.Key(env)
	if err != nil {
		return nil, err
	}
	var pools []api.Pool
	if key == nil && !env.Govc {
		if pools, err = (&cli.Selection{Scope: f.scope}).Pools(ctx, env, nil); err != nil {
			return nil, fmt.Errorf("%w\nWithout Pools to go by, %s", err, otherWays)
		}
	}
	vcenters, offline, err := lookup.Connect(ctx, env, pools, key)
	switch {
	case err != nil:
		return nil, err
	case len(vcenters)+len(offline) == 0:
		return nil, errors.New("no Pool here names a vCenter; try -n or -A, or " + otherWays)
	case len(vcenters) == 0:
		return nil, fmt.Errorf("%s\nThis command must read vCenter: %s", offline[0].Cause(), otherWays)
	}
	for _, group := range offline {
		e.leaveOut("The credentials of %s could not be used, so their vCenter may be missing: %s",
			term.Count(len(group.Pools), "Pool"), group.Cause())
		e.Failed = e.Failed || !group.Forbidden()
	}
	return vcenters, nil
}

func (e *Estate) read(ctx context.Context, env *cli.Env, v view, owners *lookup.Owners, needs Needs, narrowed bool) error {
	server := Server{Address: v.Address, Product: v.Server().Product}
	if !slices.Contains(e.Servers, server) {
		e.Servers = append(e.Servers, server)
	}
	env.Err.Progress("Reading the hosts and VMs of %s", v.Address)
	inventory := v.Inventory()
	wanted := Wanted{VMs: ClustersOf(v.roots)}
	if needs.Now {
		wanted.Hosts, wanted.Statistics = wanted.VMs, wanted.VMs
	}
	facts, err := ReadFacts(ctx, v.Session, inventory, wanted)
	if err != nil {
		return fmt.Errorf("%s: %w", v.Address, err)
	}
	pools := Pools(inventory, facts, wanted.VMs)
	for _, pool := range pools {
		pool.Cluster.Server = v.Address
		if held, ok := inventory.Pool(pool.ID); ok {
			owner, err := owners.Confirmed(ctx, env, v.Server(), held)
			if err != nil {
				return err
			}
			e.own(env, pool, owners, owner)
		}
	}
	var trees []*capacity.Pool
	for _, root := range v.roots {
		if tree := pools[root.ID]; tree != nil {
			trees = append(trees, tree)
		} else {
			e.leaveOut("%s, as vCenter cannot now show it or a pool above it.", lookup.ShortPath(inventory, root))
		}
	}
	e.Trees = append(e.Trees, trees...)
	e.addDisplaced(v, owners, trees, narrowed)
	if needs.History == 0 {
		return nil
	}
	return e.readHistory(ctx, env, v, trees, needs.History)
}

// Pools gives every pool of the trees, each parent before its children.
func (e *Estate) Pools() (pools []*capacity.Pool) {
	for _, tree := range e.Trees {
		pools = slices.AppendSeq(pools, tree.All())
	}
	return pools
}

// Clusters gives those that the trees are in.
func (e *Estate) Clusters() (clusters []*capacity.Cluster) {
	seen := map[*capacity.Cluster]bool{}
	for _, tree := range e.Trees {
		if !seen[tree.Cluster] {
			seen[tree.Cluster], clusters = true, append(clusters, tree.Cluster)
		}
	}
	return clusters
}

func (e *Estate) leaveOut(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(e.LeftOut, sentence) {
		e.LeftOut = append(e.LeftOut, sentence)
	}
}

func (e *Estate) noteHidden() {
	var hidden int
	var where []string
	for _, cluster := range e.Clusters() {
		for pool := range cluster.RootPool.All() {
			if pool.Hidden > 0 {
				hidden, where = hidden+pool.Hidden, append(where, pool.Path)
			}
		}
	}
	if hidden > 0 {
		e.leaveOut("The account may not read %d of the VMs and pools in %s. Sizes there are too low, and findings may be missing.",
			hidden, some(where))
	}
}

// Tell writes what was left out to standard error.
func (e *Estate) Tell(env *cli.Env) {
	for _, sentence := range e.LeftOut {
		env.Err.Linef(term.Faint, "Left out: %s", sentence)
	}
}

// some names the first of a list, and counts the others.
func some(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}
