package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// vCenter accepts a principal in several spellings, and lists it in one. Claims are kept in that one, once it is known.

// PrincipalKey is a principal as status.managed.principals has it: its kind, then its name in lower case with the domain first.
func PrincipalKey(principal string, group bool) string {
	domain, name := providers.SplitPrincipal(strings.ToLower(principal))
	if domain != "" {
		name = domain + `\` + name
	}
	if group {
		return "group:" + name
	}
	return "user:" + name
}

// PrincipalOf is the inverse of PrincipalKey.
func PrincipalOf(key string) (principal string, group bool) {
	kind, principal, _ := strings.Cut(key, ":")
	return principal, kind == "group"
}

// Spelling is what vCenter said of a principal that a pool's entries do not show as it is written.
type Spelling struct {
	// Listed is the key of the name that vCenter lists, and empty if vCenter did not say.
	Listed string
	// NoSuchPrincipal says that vCenter looked and found none.
	NoSuchPrincipal bool
}

// Entries are the permissions on one object, and the means to find a principal among them.
type Entries struct {
	Permissions []providers.Permission
	// Spellings are by PrincipalKey.
	Spellings map[string]Spelling
}

// listedKey gives the key under which a principal is listed, or would be.
func (e Entries) listedKey(principal string, group bool) string {
	key := PrincipalKey(principal, group)
	if listed := e.Spellings[key].Listed; listed != "" {
		return listed
	}
	return key
}

// Find gives a principal's entry, or nil.
func (e Entries) Find(principal string, group bool) *providers.Permission {
	key := e.listedKey(principal, group)
	if i := slices.IndexFunc(e.Permissions,
		func(p providers.Permission) bool { return PrincipalKey(p.Principal, p.Group) == key }); i >= 0 {
		return &e.Permissions[i]
	}
	return nil
}

func (pool *Found) entries() Entries { return Entries{pool.Permissions, pool.Spellings} }

// principalClaims gives the claims for the manifest's principals, and the earlier ones that may still have an entry.
func (p *planner) principalClaims(e Entries, claimed []string, unread bool) []string {
	var claims []string
	for _, want := range p.Wanted.Permissions {
		claims = append(claims, e.listedKey(want.Principal, want.Group))
	}
	for _, claim := range claimed {
		principal, group := PrincipalOf(claim)
		switch {
		case unread:
			claims = append(claims, claim)
		case e.Find(principal, group) != nil, p.mayBeRespelled(e, claimed, claim):
			claims = append(claims, e.listedKey(principal, group))
		}
	}
	slices.Sort(claims)
	return slices.Compact(claims)
}

// mayBeRespelled says that a claim without an entry may yet be one of the entries that nothing else accounts for. If
// one of those has the same name in another domain, the Pool says so: its principal could be keeping a role unnoticed.
func (p *planner) mayBeRespelled(e Entries, claimed []string, claim string) bool {
	principal, group := PrincipalOf(claim)
	spelling := e.Spellings[PrincipalKey(principal, group)]
	if spelling.Listed != "" || p.listsPrincipal(e, principal, group) {
		return false
	}
	strangers := slices.DeleteFunc(slices.Clone(e.Permissions), func(entry providers.Permission) bool {
		key := PrincipalKey(entry.Principal, entry.Group)
		isClaimed := slices.ContainsFunc(claimed, func(other string) bool { return e.listedKey(PrincipalOf(other)) == key })
		return entry.Group != group || isClaimed || p.listsPrincipal(e, entry.Principal, entry.Group)
	})
	for _, entry := range strangers {
		if providers.Namesakes(entry.Principal, principal) {
			p.refuse(api.ReasonPrincipalNotFound, "This Pool gave '%s' a role, and vCenter does not say whether that is '%s', who has %q. "+
				"Remove that entry in vCenter, or list it in spec.permissions to keep it.", principal, entry.Principal, entry.Role.Name)
			return true
		}
	}
	return len(strangers) > 0 && !spelling.NoSuchPrincipal
}

func (p *planner) listsPrincipal(e Entries, principal string, group bool) bool {
	return slices.ContainsFunc(p.spec.Permissions, func(line api.Permission) bool {
		return e.listedKey(line.Principal, line.Group) == e.listedKey(principal, group)
	})
}

// permissionSteps makes an object's entries match the manifest.
func (p *planner) permissionSteps(id providers.ID, e Entries, claimed []string) []Step {
	var steps []Step
	for i, want := range p.Wanted.Permissions {
		is := e.Find(want.Principal, want.Group)
		switch twin := p.earlierTwin(e, i); {
		case twin != nil && !sameGrant(*twin, want):
			p.refuse(api.ReasonInvalidSpec, "spec.permissions has both '%s' and '%s', which vCenter takes for one. Keep one.",
				twin.Principal, want.Principal)
		case twin == nil && (is == nil || !sameGrant(*is, want)):
			steps = append(steps, permissionStep(SetPermission, id, want, is, &want))
		}
	}
	for _, claim := range claimed {
		is := e.Find(PrincipalOf(claim))
		if is == nil || p.listsPrincipal(e, is.Principal, is.Group) {
			continue
		}
		// Setting a namesake may show it to be this very principal, so the removal waits for the next plan.
		waits := slices.ContainsFunc(steps, func(s Step) bool {
			return s.Permission.Group == is.Group && providers.Namesakes(s.Permission.Principal, is.Principal) &&
				e.Spellings[PrincipalKey(s.Permission.Principal, is.Group)].Listed == "" && e.Find(s.Permission.Principal, is.Group) == nil
		})
		planned := slices.ContainsFunc(steps, func(s Step) bool { return s.Permission == *is })
		if !waits && !planned {
			steps = append(steps, permissionStep(RemovePermission, id, *is, is, nil))
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return permissionOrder(a) - permissionOrder(b) })
	return steps
}

// permissionOrder sets users first and removes them last, as an entry for the operator's own account shields it from its groups'.
func permissionOrder(step Step) int {
	switch {
	case step.Permission.Group:
		return 0
	case step.Action == SetPermission:
		return -1
	}
	return 1
}

// earlierTwin gives an earlier line of the manifest that names the same principal as this one, or nil.
func (p *planner) earlierTwin(e Entries, line int) *providers.Permission {
	wanted := p.Wanted.Permissions
	for i := range wanted[:line] {
		if e.listedKey(wanted[i].Principal, wanted[i].Group) == e.listedKey(wanted[line].Principal, wanted[line].Group) {
			return &wanted[i]
		}
	}
	return nil
}

func sameGrant(a, b providers.Permission) bool {
	return a.Role.ID == b.Role.ID && a.Propagate == b.Propagate
}

func permissionStep(action Action, id providers.ID, subject providers.Permission, is, want *providers.Permission) Step {
	d := Diff{
		Field: "permissions['" + subject.Principal + "']", Old: describeRole(is), New: describeRole(want),
		Fix: "no '" + subject.Principal + "' in permissions",
	}
	if is != nil {
		d.Fix = fmt.Sprintf("{principal: %q, group: %t, role: %q, propagate: %t} in permissions", is.Principal, is.Group, is.Role.Name,
			is.Propagate)
	}
	return Step{Action: action, ID: id, Permission: subject, Diffs: []Diff{d}}
}

func describeRole(e *providers.Permission) string {
	switch {
	case e == nil:
		return absent
	case e.Propagate:
		return strconv.Quote(e.Role.Name) + " (propagated)"
	}
	return strconv.Quote(e.Role.Name)
}
