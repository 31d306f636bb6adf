// Package poolset decides which Pools a PoolSet should have, for its controller and for a
// preview alike. It reads Kubernetes and vCenter, and writes to neither.
package poolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/providers"
)

// Request is what a choice is made from.
type Request struct {
	// Set is valid. Its status has the last choice.
	Set *api.PoolSet
	Claim
	Reader   client.Reader
	Session  providers.Session
	Scope    access.Scope
	Instance string
	// Extenders is nil to rank clusters without them.
	Extenders *extender.Config
}

// Choice is which members the set should have.
type Choice struct {
	Chosen []api.Member
	// Hidden are members whose cluster cannot be seen. They keep their place and share, and are not rolled.
	Hidden []api.Member
	// Record is Chosen, Hidden, and the members that are leaving, as status lists them.
	Record []api.Member
	// Adoptable has the orphans that could stand in for a member.
	Adoptable map[string]bool
	// Shortfall says why there are fewer members than the set asks for.
	Shortfall *problem.Problem

	withoutDRS []string
}

// Note is a sentence, to follow another, on the selected clusters that were left out. It is "" if none was.
func (c Choice) Note() string {
	if len(c.withoutDRS) == 0 {
		return ""
	}
	return " Left out, as DRS is off: " + some(c.withoutDRS) + "."
}

type chooser struct{ Request }

// Choose picks the clusters, shares the amounts out, and applies minMember. It fails, so
// that nothing is removed on old news, unless the inventory is current and the tags can be read.
func Choose(ctx context.Context, r Request) (Choice, error) {
	if err := r.Session.Health(); err != nil {
		return Choice{}, err
	}
	p, v := &chooser{r}, view{r.Session, r.Scope}
	for _, pool := range r.Sorted() {
		if v.elsewhere(pool) {
			return Choice{}, problem.New(api.ReasonVCenterChanged,
				"The template's credentials reach another vCenter than that of the member %s, so nothing is changed. "+
					"Put them back, or delete the members first.", pool.Name)
		}
	}
	c, err := p.choose(ctx, v)
	if err != nil {
		return Choice{}, err
	}
	c.Record = slices.Concat(c.Chosen, c.Hidden)
	for _, pool := range r.Sorted() {
		if !slices.ContainsFunc(c.Record, func(m api.Member) bool { return m.Name == pool.Name }) {
			leaving := p.lastKnown(pool)
			leaving.Leaving = true
			c.Record = append(c.Record, leaving)
		}
	}
	slices.SortFunc(c.Record, func(a, b api.Member) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	return c, nil
}

func (p *chooser) choose(ctx context.Context, v view) (Choice, error) {
	c := Choice{Adoptable: map[string]bool{}}
	sites, err := p.survey(ctx, v, &c)
	if err != nil {
		return Choice{}, err
	}
	if len(sites)+len(c.Hidden) == 0 {
		c.Shortfall = noClusters(v, c.withoutDRS)
		return c, nil
	}
	// An orphan is no sign that minMember was ever met, as a pool with a member's mark is.
	started := len(c.Hidden) > 0 ||
		slices.ContainsFunc(sites, func(s *site) bool { return s.standing > found || s.standing == found && s.pool == nil })
	if p.Set.Spec.Clusters != nil {
		if sites, err = p.best(ctx, v, sites, &c); err != nil {
			return Choice{}, err
		}
	}
	gang := !started && p.Set.Spec.MinMember > 0
	shares, err := p.divide(ctx, v, sites, c.Hidden, gang)
	if err != nil {
		return Choice{}, err
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool { _, ok := shares[s.Path]; return !ok })
	if gang {
		if err := p.fitTogether(v, sites, shares, c.Shortfall); err != nil {
			return Choice{}, err
		}
	}
	for _, s := range sites {
		c.Chosen = append(c.Chosen, api.Member{Name: s.name, Cluster: s.Path, Share: shares[s.Path]})
	}
	return c, nil
}

func noClusters(v view, withoutDRS []string) *problem.Problem {
	switch {
	case len(withoutDRS) > 0:
		return problem.New(api.ReasonNotEnoughClusters, "Every selected cluster has DRS off: %s. Turn it on, or select others.",
			some(withoutDRS))
	case v.scope.Confined():
		return problem.New(api.ReasonNotEnoughClusters,
			"spec.clusterAffinity selects no cluster that the account grants to this namespace. "+
				"A member lies directly in its cluster, so the grant must name the cluster itself.")
	}
	return problem.New(api.ReasonNotEnoughClusters, "spec.clusterAffinity selects no cluster. Check its names and tags against vCenter.")
}

// best keeps the clusters that the set has, and asks the policy only for those that it lacks.
func (p *chooser) best(ctx context.Context, v view, sites []*site, c *Choice) ([]*site, error) {
	wanted := max(int(*p.Set.Spec.Clusters)-len(c.Hidden), 0)
	inUse := func(s *site) bool { pool, ok := v.Inventory().Pool(s.poolID); return ok && !pool.Empty() }
	slices.SortFunc(sites, func(a, b *site) int {
		return cmp.Or(cmp.Compare(b.standing, a.standing), firstIf(inUse(a), inUse(b)), cmp.Compare(a.Path, b.Path))
	})
	kept := slices.IndexFunc(sites, func(s *site) bool { return s.standing == newcomer })
	if kept < 0 {
		kept = len(sites)
	}
	if kept >= wanted {
		return sites[:wanted], nil
	}
	picked, why, err := p.pick(ctx, v, sites[kept:], wanted-kept)
	if err != nil {
		return nil, err
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool { return s.standing == newcomer && !slices.Contains(picked, s.ID) })
	if len(sites) < wanted {
		c.Shortfall = problem.New(api.ReasonNotEnoughClusters, "The set asks for %d clusters and can have %d. %s",
			*p.Set.Spec.Clusters, len(sites)+len(c.Hidden), why)
	}
	return sites, nil
}

func (p *chooser) pick(ctx context.Context, v view, sites []*site, n int) (picked []providers.ID, why string, err error) {
	const widen = "Widen spec.clusterAffinity, or lower spec.clusters."
	if len(sites) == 0 {
		return nil, widen, nil
	}
	policy, err := scheduler.Policy(ctx, p.Reader, p.Set.Namespace, p.Set.Spec.PolicyRef)
	if err != nil {
		return nil, "", err
	}
	pool := New(p.Set, api.Member{Name: p.Set.Name, Share: p.expectedShare()})
	request := scheduler.Request{Pool: pool, Policy: policy, Allows: v.scope.AllowsParent, Extenders: p.Extenders}
	candidates := make([]providers.ID, len(sites))
	for i, s := range sites {
		candidates[i] = s.ID
	}
	picked, why, err = scheduler.Pick(ctx, p.Reader, v.Session, request, candidates, n)
	if len(picked) == len(sites) {
		why = widen
	}
	return picked, why, err
}

// expectedShare is what a cluster must have room for to be picked, before the real shares can be known.
func (p *chooser) expectedShare() api.Share {
	spec := &p.Set.Spec
	share := spec.Template.Spec.Resource.Share()
	switch {
	case spec.Division != api.DivisionDivided:
	case cmp.Or(spec.DivideBy, api.DivideByWeights) == api.DivideByWeights:
		share.CpuReservation /= int64(*spec.Clusters)
		share.MemoryReservation /= int64(*spec.Clusters)
	default:
		share.CpuReservation, share.MemoryReservation = 0, 0
	}
	return share
}

func some(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:shown], "; "), len(items)-shown)
	}
	return strings.Join(items, "; ")
}
