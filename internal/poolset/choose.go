// Package poolset decides which Pools a PoolSet should have, for its controller and for a
// preview alike. It reads Kubernetes and vCenter, and writes to neither.
package poolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	Reader client.Reader
	// Policies is where the policy that ranks new clusters is read: past any cache, as that choice is not revisited.
	Policies client.Reader
	Session  providers.Session
	Scope    access.Scope
	Instance string
	Now      time.Time
	// ReadOnly is the operator's --read-only, which pauses every Pool.
	ReadOnly bool
	// Extenders is nil to rank clusters without them.
	Extenders *extender.Config
}

// Choice is which members the set should have.
type Choice struct {
	Chosen []api.Member
	// Hidden are members whose cluster cannot be seen. They keep their place and share, and get no change of the template.
	Hidden []api.Member
	// Record is Chosen, Hidden, and the members that are leaving, as status lists them.
	Record []api.Member
	// Selection is the one for status. It stays the last one for as long as a member is kept in spite of the new one.
	Selection *api.ClusterSelection
	// Stays says, by name, why a leaving member's Pool may not be deleted yet.
	Stays map[string]*problem.Problem
	// LookAgain is when the first wait for spec.leaveAfter ends. It is zero if no member waits for that.
	LookAgain time.Time

	// Missing describes what the selection lists and vCenter lacks. KeptByMissing says that a member, or its share, stays only for that.
	Missing       []string
	KeptByMissing bool
	// Adoptable has the orphans that could stand in for a member. NotAdopted says why others in those clusters could not.
	Adoptable  map[string]bool
	NotAdopted []string
	// Shortfall says why there are fewer members than the set asks for.
	Shortfall *problem.Problem

	withoutDRS []string
}

// SelectionNotFound is the problem of a Choice that has something Missing.
func (c Choice) SelectionNotFound() *problem.Problem {
	return problem.New(api.ReasonSelectionNotFound,
		"No member leaves while the set lists something that matches nothing in vCenter: %s. "+
			"If it was renamed or removed, correct the set.", some(c.Missing))
}

// AdoptionNote is a sentence on the Pools that were NotAdopted, or "".
func (c Choice) AdoptionNote() string {
	if len(c.NotAdopted) == 0 {
		return ""
	}
	return "Not all that matches the selector is adopted: " + some(c.NotAdopted) + "."
}

// Notes are sentences on what holds nothing up, but may not be what the set's writer meant.
func (c Choice) Notes() []string {
	var notes []string
	if len(c.withoutDRS) > 0 {
		notes = append(notes, "Left out, as DRS is off: "+some(c.withoutDRS)+".")
	}
	if len(c.Missing) > 0 {
		notes = append(notes, c.SelectionNotFound().Message)
	}
	if len(c.NotAdopted) > 0 {
		notes = append(notes, c.AdoptionNote())
	}
	return notes
}

// chooser makes one Choice.
type chooser struct {
	Request
	view   view
	choice Choice
	// clusters are all that the set may use, selected or not.
	clusters []cluster
	// kept and waiting are members that are not selected, and still have their place and their share. See leaving.go.
	kept, waiting []api.Member
}

// Choose picks the clusters, shares the amounts out, and applies minMember. It fails, so
// that nothing is removed on old news, unless the inventory is current and the tags can be read.
func Choose(ctx context.Context, r Request) (Choice, error) {
	if err := r.Session.Health(); err != nil {
		return Choice{}, err
	}
	v := view{r.Session, r.Scope}
	for _, pool := range r.Sorted() {
		if v.elsewhere(pool) {
			return Choice{}, problem.New(api.ReasonVCenterChanged,
				"The template's credentials reach another vCenter than that of the member %s, so nothing is changed. "+
					"Put them back, or delete the members first.", pool.Name)
		}
	}
	choice, err := chooseOnce(ctx, r, v)
	if err != nil || !usesTags(SelectionOf(r.Set)) || !choice.changesMembers(r) {
		return choice, err
	}
	// The tags were those of the last poll. That will do to leave things as they are, but not to add or remove a member.
	if err := scheduler.RefreshClusterTags(ctx, r.Session); err != nil {
		return Choice{}, err
	}
	return chooseOnce(ctx, r, v)
}

// changesMembers says that a member joins, rejoins, begins to leave, or is to be deleted.
func (c Choice) changesMembers(r Request) bool {
	return slices.ContainsFunc(c.Record, func(m api.Member) bool {
		asBefore := slices.ContainsFunc(r.Set.Status.Members, func(old api.Member) bool {
			return old.Name == m.Name && old.Leaving == m.Leaving && old.DeselectedAt.Equal(m.DeselectedAt)
		})
		return !asBefore || c.Deletes(m, r.Members[m.Name])
	})
}

// Deletes says that the Pool of an entry of the Record is to be deleted now.
func (c Choice) Deletes(m api.Member, pool *api.Pool) bool {
	return m.Leaving && pool != nil && pool.DeletionTimestamp == nil && c.Stays[m.Name] == nil
}

func chooseOnce(ctx context.Context, r Request, v view) (Choice, error) {
	p := &chooser{Request: r, view: v, choice: Choice{Adoptable: map[string]bool{}, Stays: map[string]*problem.Problem{}}}
	if err := p.chooseClusters(ctx); err != nil {
		return Choice{}, err
	}
	c := &p.choice
	c.Selection = SelectionOf(r.Set).DeepCopy()
	if len(p.kept) > 0 {
		c.Selection, c.KeptByMissing = r.Set.Status.Selection, true
	}
	for _, m := range p.kept {
		if r.Set.Spec.Division != api.DivisionDivided {
			m.Share = r.Set.Spec.Template.Spec.Resource.Share()
		}
		c.Chosen = append(c.Chosen, m)
	}
	c.Record = slices.Concat(c.Chosen, c.Hidden)
	p.recordLeaving(ctx)
	slices.SortFunc(c.Record, func(a, b api.Member) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	return *c, nil
}

// outsiders counts the members that have a place, though their cluster is no candidate.
func (p *chooser) outsiders() int { return len(p.choice.Hidden) + len(p.kept) + len(p.waiting) }

func (p *chooser) chooseClusters(ctx context.Context) error {
	candidates, err := p.candidates(ctx)
	if err != nil {
		return err
	}
	if len(candidates)+p.outsiders() == 0 {
		p.choice.Shortfall = p.noClusters()
		return nil
	}
	// minMember holds back only a set's first members. A pool with a member's mark shows that the set had them before a
	// rebuild; an orphan shows nothing of the kind.
	started := p.outsiders() > 0 || slices.ContainsFunc(candidates, func(c *candidate) bool {
		hasMarkedPool := c.standing == found && c.pool == nil
		return c.standing > found || hasMarkedPool
	})
	if p.Set.Spec.Clusters != nil {
		if candidates, err = p.best(ctx, candidates); err != nil {
			return err
		}
	}
	if p.weightLost(ctx, candidates) {
		p.keepShares(candidates)
		return nil
	}
	if p.newcomersWait() {
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c.pool == nil && c.standing != recorded })
	}
	mustFitTogether := !started && p.Set.Spec.MinMember > 0
	shares, err := p.divide(ctx, candidates, mustFitTogether)
	if err != nil {
		return err
	}
	candidates = slices.DeleteFunc(candidates, func(c *candidate) bool {
		_, hasShare := shares[c.Path]
		return !hasShare
	})
	if mustFitTogether {
		if err := p.fitTogether(candidates, shares); err != nil {
			return err
		}
	}
	for _, c := range candidates {
		p.choice.Chosen = append(p.choice.Chosen, c.member(shares[c.Path]))
	}
	return nil
}

func (p *chooser) noClusters() *problem.Problem {
	switch {
	case len(p.choice.withoutDRS) > 0:
		return problem.New(api.ReasonNotEnoughClusters, "Every selected cluster has DRS off: %s. Turn it on, or select others.",
			some(p.choice.withoutDRS))
	case p.Scope.Confined():
		return problem.New(api.ReasonNotEnoughClusters,
			"spec.clusterAffinity selects no cluster that the account grants to this namespace. "+
				"A member lies directly in its cluster, so the grant must name the cluster itself.")
	case len(p.choice.Missing) > 0:
		return problem.New(api.ReasonNotEnoughClusters, "spec.clusterAffinity selects no cluster. Nothing in vCenter matches %s.",
			some(p.choice.Missing))
	}
	return problem.New(api.ReasonNotEnoughClusters, "spec.clusterAffinity selects no cluster. Check its names and tags against vCenter.")
}

func some(items []string) string {
	const shown = 5
	if len(items) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:shown], "; "), len(items)-shown)
	}
	return strings.Join(items, "; ")
}
