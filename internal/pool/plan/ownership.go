package plan

import (
	"cmp"
	"fmt"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/providers"
)

// owns says that the pool is the one that this Pool is bound to, and that nobody has taken it since.
func (p *planner) owns(pool *Found) bool {
	b := p.Record.Binding
	switch {
	case b == nil || p.Record.ID != string(pool.ID) || pool.Kind != providers.KindPool:
		return false
	case pool.Owner == p.owner:
		return true
	case b.Owner != p.owner || b.Marked:
		return false
	}
	claimant := p.claimant(pool)
	return claimant == "" || claimant == b.Replaces
}

// claimant is the other owner of a pool, by its mark or, where it has none, by a record.
func (p *planner) claimant(pool *Found) string {
	claimant := cmp.Or(pool.Owner, pool.Rival)
	// A status that was restored from another cluster still names the owner there.
	boundByID := p.Record.Binding != nil && !p.Record.Binding.Marked && p.Record.ID == string(pool.ID)
	if claimant == "" && boundByID {
		claimant = p.Record.Binding.Owner
	}
	if claimant == p.owner {
		return ""
	}
	return claimant
}

// ownWork finds the pool that an unbound Pool made itself, and so may bind without a takeover.
func (p *planner) ownWork() *Found {
	intended := p.Seen.Intended
	if p.Record.Intent == nil {
		intended = nil
	}
	for _, pool := range []*Found{intended, p.Seen.Namesake} {
		if pool == nil || pool.Kind != providers.KindPool {
			continue
		}
		named := p.spec.Resource.ID
		namesAnother := pool != intended && named != "" && named != string(pool.ID)
		if pool.Owner == p.owner && !namesAnother {
			return pool
		}
	}
	// A create carries no mark. So after a crash ours is the unclaimed pool that is exactly what the intent asked for.
	if intended == nil || intended.Kind != providers.KindPool || p.claimant(intended) != "" {
		return nil
	}
	asCreated := intended.Empty() && len(settingsDiffs(intended.Settings, SettingsOf(&p.Record.Intent.Resource))) == 0
	if !asCreated {
		return nil
	}
	return intended
}

// claim finds, takes over or creates the pool of an unbound Pool.
func (p *planner) claim() {
	p.Record.ID = ""
	if created := p.Seen.Recorded; created != nil && created.ID == p.Pass.Created {
		p.bind(created)
		p.update(created)
		return
	}
	if pool := p.ownWork(); pool != nil {
		p.lock(Lock{Place: Place{pool.Parent, pool.Name}})
		// Without the mark, only the intent shows that the pool is ours. A cached Pool may show one that was since dropped.
		if pool.Owner == p.owner || p.fresh(Place{ID: pool.ID}) {
			p.bind(pool)
			p.addFinalizer()
			p.do(Step{Action: Save})
			p.update(pool)
		}
		return
	}
	// While the intent's name is taken, its create cannot land, and the pool in the way is what matters.
	inTheWay := p.Seen.Intended != nil && p.Seen.Intended == p.Seen.Namesake &&
		(p.spec.Resource.ID == "" || p.Seen.Intended == p.Seen.Named)
	settled := p.intentSettled()
	mustReadFirst := len(p.Steps) > 0
	if !settled && (!inTheWay || mustReadFirst) {
		return
	}
	if inTheWay {
		// Drop CreatePending, to report on that pool below.
		p.Refusal = nil
	}

	switch pool := p.pointedAt(); {
	case pool != nil && (p.Record.Intent == nil || pool == p.Seen.Intended):
		p.takeOver(pool)
	case p.spec.Resource.ID != "" && pool == nil:
		p.namedNotFound()
	case p.Seen.Namesake != nil:
		p.meetNamesake(p.Seen.Namesake)
	default:
		p.create()
	}
}

// pointedAt is the pool that an id or our mark singles out.
func (p *planner) pointedAt() *Found {
	if p.spec.Resource.ID == "" && len(p.Seen.Marked) > 0 {
		return p.Seen.Marked[0]
	}
	return p.Seen.Named
}

func (p *planner) namedNotFound() {
	if id := p.spec.Resource.ID; id == p.spec.Resource.PoolName() {
		p.refuse(api.ReasonNotFound, "spec.resource.id is %s, which is a name, not an id such as resgroup-42. "+
			"To take over the pool of that name, remove the line and set spec.takeoverPolicy to ByName.", id)
		return
	}
	p.refuse(api.ReasonNotFound,
		"vCenter has no pool %s. Correct spec.resource.id, or remove it (and spec.state) to have the pool created.", p.spec.Resource.ID)
}

func (p *planner) meetNamesake(pool *Found) {
	if pool.Kind != providers.KindPool || p.claimant(pool) != "" || p.spec.TakeoverPolicy == api.TakeoverPolicyByName {
		p.takeOver(pool)
		return
	}
	p.refuse(api.ReasonAlreadyExists,
		"%s (%s) exists, and this Pool did not make it. "+
			"To take it over, add takeoverPolicy: ByName to spec; or choose another name.", pool.Path, pool.ID)
}

// takeOver binds a pool that we did not make, if that changes nothing or a person has agreed.
func (p *planner) takeOver(pool *Found) {
	if !p.manageable(pool) {
		return
	}
	claimant := p.claimant(pool)
	if claimant != "" && !p.mayOverrule(pool, claimant) {
		p.refuse(api.ReasonOwnedElsewhere,
			"%s (%s) belongs to %s. Choose another name, or have that Pool deleted with "+
				"terminationPolicy Orphan.", pool.Path, pool.ID, p.describeOwner(claimant))
		return
	}
	if unknown := cmp.Or(p.Parent.Problem, p.Wanted.Problem, pool.Unread); unknown != nil {
		if claimant != "" {
			p.refuse(api.ReasonOwnedElsewhere, "%s (%s) belongs to %s. Also: %s", pool.Path, pool.ID, p.describeOwner(claimant),
				unknown.Message)
		}
		p.refuseWith(unknown)
		return
	}

	// What an earlier binding set is not ours to take off until we are bound again.
	managed := p.Record.Managed
	if p.Record.ID != string(pool.ID) {
		managed = api.Managed{}
	}
	p.Diffs = p.allDiffs(pool, managed)
	token := p.token("takeover", string(pool.ID), claimant, Summarize(p.Diffs))
	needsConsent := claimant != "" || len(p.Diffs) > 0
	if needsConsent && !p.confirmed(token) {
		p.askToTakeOver(pool, claimant, token)
		return
	}
	if !p.mayWrite("taking over "+pool.Path, pool.PausedAt) {
		return
	}
	if wasOurs := p.Record.ID == string(pool.ID); wasOurs && !needsConsent && p.backingOff(markCleared) {
		return
	}
	p.lock(Lock{Place: Place{pool.Parent, pool.Name}})
	if !p.fresh(Place{ID: pool.ID}) {
		return
	}
	if needsConsent {
		p.Record.Confirmed = token
	}
	p.bind(pool)
	p.Record.Binding.Replaces, p.Record.Managed = claimant, managed
	p.addFinalizer()
	p.do(Step{Action: Save})
	p.tell(api.ReasonTakenOver, "Took over %s (%s).", pool.Path, pool.ID)
	p.update(pool)
}

func (p *planner) askToTakeOver(pool *Found, claimant, token string) {
	if claimant == "" {
		p.refuse(api.ReasonTakeoverWouldChange,
			"Taking over %s (%s) would change it: %s. To keep it as it is, put in the manifest: %s. To accept the change, %s",
			pool.Path, pool.ID, Summarize(p.Diffs), fixes(p.Diffs), howToConfirm(token))
		return
	}
	change := ""
	if len(p.Diffs) > 0 {
		change = fmt.Sprintf(" and change it (%s)", Summarize(p.Diffs))
	}
	p.refuse(api.ReasonOwnedElsewhere,
		"%s (%s) belongs to %s. Choose another name, or delete that Pool with terminationPolicy Orphan. To take the pool from it%s, %s",
		pool.Path, pool.ID, p.describeOwner(claimant), change, howToConfirm(token))
}

func (p *planner) manageable(pool *Found) bool {
	if pool.Kind != providers.KindPool {
		p.refuse(api.ReasonNotManageable, "%s is not an ordinary resource pool (%s). Name one that is, or choose another name.",
			cmp.Or(pool.Path, string(pool.ID)), pool.Kind)
	}
	return pool.Kind == providers.KindPool
}

// mayOverrule keeps a tenant from confirming away the mark of another namespace, and anyone
// from taking an unmarked pool from a Pool that would never learn of it.
func (p *planner) mayOverrule(pool *Found, claimant string) bool {
	mark, _ := owner.Parse(claimant)
	return pool.Rival == "" && (p.spec.AccountRef == nil || mark.Namespace == p.Pool.Namespace)
}

func (p *planner) bind(pool *Found) {
	p.Record.ID, p.Record.VCenterUUID, p.Record.Intent = string(pool.ID), p.Server.UUID, nil
	p.Record.Binding = &api.Binding{Owner: p.owner}
}

func (p *planner) describeOwner(other string) string {
	mark, ok := owner.Parse(other)
	switch {
	case ok && mark.Instance == p.Instance:
		return fmt.Sprintf("the Pool %s/%s (%q)", mark.Namespace, mark.Name, other)
	case ok && mark.Names(p.Pool):
		return fmt.Sprintf("%q, this Pool in another cluster. If this cluster replaces that one, start the operator with --instance=%s",
			other, mark.Instance)
	}
	return fmt.Sprintf("%q", other)
}
