package poolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/text"
)

// record stores the choice before anything is done about it, so that a crash or a
// stale cache cannot lead to another one.
func (p *pass) record(ctx context.Context) error {
	same := slices.EqualFunc(p.Record, p.set.Status.Members, func(a, b api.Member) bool {
		return a.Name == b.Name && a.Cluster == b.Cluster && a.ClusterID == b.ClusterID && a.Share == b.Share &&
			a.Leaving == b.Leaving && a.DeselectedAt.Equal(b.DeselectedAt)
	})
	if same && equality.Semantic.DeepEqual(p.Selection, p.set.Status.Selection) {
		return nil
	}
	p.set.Status.Members, p.set.Status.Selection = slices.Clone(p.Record), p.Selection
	return p.report(ctx, nil)
}

// report writes the status, if it has changed. A failure that is new is also an event.
func (p *pass) report(ctx context.Context, obstacle *problem.Problem) error {
	s := &p.set.Status
	old := api.FindCondition(p.stored.Status.Conditions, api.ConditionReady)
	connecting := obstacle != nil && obstacle.Reason == api.ReasonConnecting
	if connecting && old != nil && s.ObservedGeneration == p.set.Generation {
		return nil // The last report stands, or every set would leave Ready at each restart of the operator.
	}
	p.countMembers()
	ready := obstacle
	if ready == nil {
		ready = p.summarize()
	}
	s.SetReady(p.set, ready.Reason, ready.Message)
	if equality.Semantic.DeepEqual(s, &p.stored.Status) {
		return nil
	}
	if err := p.client.Status().Patch(ctx, p.set, lockedFrom(p.stored)); err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	// The write went through under the optimistic lock, so our copy of the set was current.
	p.stored, p.verified = p.set.DeepCopy(), true
	var oldMessage string
	if old != nil {
		oldMessage = old.Message
	}
	if ready.Reason.Phase() == status.FailedStatus && ready.Message != oldMessage {
		p.env.Events.Warning(p.set, ready.Reason, ready.Message)
	}
	note := p.AdoptionNote()
	if note != "" && strings.Contains(ready.Message, note) && !strings.Contains(oldMessage, note) {
		p.env.Events.Warning(p.set, api.ReasonPoolNotAdopted, note)
	}
	return nil
}

func (p *pass) countMembers() {
	s := &p.set.Status
	s.Members = slices.DeleteFunc(s.Members, func(m api.Member) bool { return m.Leaving && p.Members[m.Name] == nil })
	s.Clusters, s.UpdatedMembers, s.ReadyMembers = 0, 0, 0
	for i := range s.Members {
		m := &s.Members[i]
		m.Updated, m.Phase, m.Reason = false, "", ""
		if pool := p.Members[m.Name]; pool != nil {
			m.Updated, m.Phase = !m.Leaving && updated(p.set, *m, pool), phaseOf(pool)
			m.Reason, _ = readiness(pool)
		}
		if m.Leaving {
			continue
		}
		s.Clusters++
		if m.Updated {
			s.UpdatedMembers++
		}
		if m.Phase == status.CurrentStatus {
			s.ReadyMembers++
		}
	}
}

// readiness is empty until the Pool's status speaks of its present spec.
func readiness(pool *api.Pool) (api.Reason, string) {
	c := api.FindCondition(pool.Status.Conditions, api.ConditionReady)
	if c != nil && pool.Status.ObservedGeneration == pool.Generation {
		return api.Reason(c.Reason), c.Message
	}
	return "", ""
}

// summarize gives the most pressing thing that can be said of the members.
func (p *pass) summarize() *problem.Problem {
	s := &p.set.Status
	first := func(is func(api.Member) bool) *api.Member {
		if i := slices.IndexFunc(s.Members, is); i >= 0 {
			return &s.Members[i]
		}
		return nil
	}
	visible := func(m api.Member) bool { return !m.Leaving && !p.isHidden(m) }
	failed := first(func(m api.Member) bool { return visible(m) && m.Updated && m.Phase == status.FailedStatus })
	outdated := first(func(m api.Member) bool {
		return visible(m) && !m.Updated && m.Phase != "" && m.Phase != status.TerminatingStatus
	})
	awaited := cmp.Or(
		first(func(m api.Member) bool { return m.Updated && m.Phase != status.CurrentStatus }),
		first(func(m api.Member) bool { return m.Leaving || m.Phase != status.CurrentStatus }))
	switch {
	case len(p.failures) > 0:
		return p.firstFailures()
	case p.set.DeletionTimestamp != nil:
		return problem.New(api.ReasonMembersNotReady, "The set is being deleted, and has %s left.%s", text.Count(len(s.Members), "member"),
			p.about(awaited))
	case failed != nil && outdated != nil:
		return problem.New(api.ReasonRolloutHalted,
			"The change has reached %d of %d members and goes no further. Correct or revert it, or exclude that cluster.%s",
			s.UpdatedMembers, s.Clusters, p.about(failed))
	case failed != nil:
		return problem.New(api.ReasonMemberFailed, "%s", strings.TrimSpace("A member has failed."+p.about(failed)+" "+p.AdoptionNote()))
	case outdated != nil:
		return problem.New(api.ReasonRollingOut, "The change has reached %d of %d members.%s", s.UpdatedMembers, s.Clusters,
			p.about(awaited))
	case len(p.Hidden) > 0:
		return problem.New(api.ReasonClusterNotVisible,
			"%s cannot be seen, or is no longer granted. "+
				"Its member %s stays as it is: restore access, or delete that Pool.", p.Hidden[0].Cluster, p.Hidden[0].Name)
	case p.KeptByMissing:
		return p.SelectionNotFound()
	case p.Shortfall != nil:
		return p.Shortfall
	case awaited != nil:
		return problem.New(api.ReasonMembersNotReady, "%d of %d members are Ready.%s", s.ReadyMembers, s.Clusters, p.about(awaited))
	}
	return problem.New(api.ReasonSynced, "%s", strings.Join(append([]string{"Every member is Ready."}, p.Notes()...), " "))
}

func (p *pass) firstFailures() *problem.Problem {
	first := p.failures[0]
	if len(p.failures) == 1 {
		return first
	}
	return problem.New(first.Reason, "%s (The first of %d failures.)", first.Message, len(p.failures))
}

// about is a sentence on one member, to follow another.
func (p *pass) about(m *api.Member) string {
	if m == nil {
		return ""
	}
	who := fmt.Sprintf(" The Pool %s in %s", m.Name, m.Cluster)
	if m.Leaving {
		who += ", which is leaving,"
	}
	if why := p.Stays[m.Name]; why != nil {
		return fmt.Sprintf("%s stays for now (%s): %s", who, why.Reason, why.Message)
	}
	if m.Reason == "" || m.Reason == api.ReasonSynced {
		return who + " is awaited."
	}
	_, message := readiness(p.Members[m.Name])
	return fmt.Sprintf("%s says %s: %s", who, m.Reason, message)
}
