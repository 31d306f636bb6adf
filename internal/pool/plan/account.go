package plan

import api "github.com/poolwright/poolwright/apis/resource/v1alpha1"

// AccountOf names the VSphereAccount that the manifest uses. It is empty for a Pool with a Secret of its own.
func AccountOf(spec *api.PoolSpec) string {
	if spec.AccountRef == nil {
		return ""
	}
	return spec.AccountRef.Name
}

func (p *planner) account() string { return AccountOf(p.spec) }

// noteAccount records whose grant covers a pool that was seen to be ours.
func (p *planner) noteAccount() {
	p.dropOthersClaims()
	p.Record.Account = p.account()
}

// dropOthersClaims forgets what was claimed through other credentials: it could name things that this grant does not open.
func (p *planner) dropOthersClaims() {
	if account := p.account(); account != "" && account != p.Record.Account {
		p.Record.Managed = api.Managed{Scaling: p.Record.Managed.Scaling}
		if p.Record.Binding != nil {
			p.Record.Binding.Replaces = ""
		}
	}
}

// recordIsUnchecked says that the stored binding or intent still stands, and was not seen to lead to a pool of ours in the grant.
// Such a record must not pass to a new account. It may come from another vCenter with the same UUID, and someone else's pool
// may yet appear under that id or name. A deletion would then destroy it, as it trusts a record that was made under the grant.
func (p *planner) recordIsUnchecked() bool {
	stored, now := &p.Pool.Status.Record, &p.Record
	if stored.Binding != nil {
		seenAsOurs := p.Seen.Recorded != nil && p.owns(p.Seen.Recorded)
		return now.Binding != nil && now.ID == stored.ID && !seenAsOurs
	}
	return stored.Intent != nil && now.Intent != nil && now.Intent.Time.Equal(&stored.Intent.Time)
}
