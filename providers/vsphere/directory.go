package vsphere

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// maxNestedGroups bounds the search for the account among the groups within a group.
const maxNestedGroups = 50

// isBuiltIn knows the usual name of vCenter's own single sign-on domain, and the alias that older ones have.
func isBuiltIn(domain string) bool {
	return strings.EqualFold(domain, "vsphere.local") || strings.EqualFold(domain, "system-domain")
}

// cannotHold says that a group cannot have the accounts of a domain: no other identity source has vCenter's own in its groups.
// A group without a domain is in the default one, which may be vCenter's own.
func cannotHold(group, accountDomain string) bool {
	groupDomain, _ := providers.SplitPrincipal(group)
	return isBuiltIn(accountDomain) && groupDomain != "" && !isBuiltIn(groupDomain)
}

var errNoSuchGroup = failure(providers.NotFound, "the directory has no such group")

// catchAllGroups hold their members without listing them.
var catchAllGroups = []string{"everyone", "users", "domain users", "authenticated users"}

var _ providers.Directory = (*session)(nil)

// directory asks vCenter who principals are, and remembers the answers.
type directory struct {
	*session
	spellings   memo[spelling]
	memberships memo[bool]
}

type spelling struct {
	name string
	// listed says that a write of ours was listed under it, which is better evidence than the directory's word.
	listed bool
}

// principalKey is the same for all that SamePrincipal takes for one.
type principalKey struct {
	name  string
	group bool
}

func keyOf(principal string, group bool) principalKey {
	return principalKey{strings.ToLower(domainFirst(principal)), group}
}

// domainFirst is how vCenter lists a principal whose domain has only one name.
func domainFirst(principal string) string {
	if domain, name := providers.SplitPrincipal(principal); domain != "" && !strings.Contains(principal, `\`) {
		return strings.ToUpper(domain) + `\` + name
	}
	return principal
}

// memo remembers answers about principals, failures included.
type memo[T any] struct {
	mu      sync.Mutex
	answers map[principalKey]remembered[T]
}

type remembered[T any] struct {
	value T
	err   error
	// until is zero for an answer that holds for the whole session.
	until time.Time
}

func (r remembered[T]) expired() bool { return !r.until.IsZero() && time.Now().After(r.until) }

func (m *memo[T]) get(key principalKey) (remembered[T], bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, ok := m.answers[key]
	if r.expired() {
		delete(m.answers, key)
		return remembered[T]{}, false
	}
	return r, ok
}

func (m *memo[T]) put(key principalKey, r remembered[T]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil {
		m.answers = map[principalKey]remembered[T]{}
	}
	m.answers[key] = r
}

// search gives the names that RetrieveUserGroups finds, each with its domain.
func (d *directory) search(ctx context.Context, request types.RetrieveUserGroups) (names []string, err error) {
	err = d.call(ctx, "RetrieveUserGroups", reads, func(ctx context.Context, l *login) error {
		if l.content.UserDirectory == nil {
			return failure(providers.NotSupported, "the server has no user directory")
		}
		request.This = *l.content.UserDirectory
		res, err := methods.RetrieveUserGroups(ctx, l.soap, &request)
		if err != nil {
			return err
		}
		for _, each := range res.Returnval {
			name := each.GetUserSearchResult().Principal
			if domain, _ := providers.SplitPrincipal(name); domain == "" && request.Domain != "" {
				name += "@" + request.Domain
			}
			names = append(names, domainFirst(name))
		}
		return nil
	})
	return names, err
}

func (s *session) Spelling(ctx context.Context, principal string, group bool) (string, error) {
	d, key := s.access.directory, keyOf(principal, group)
	if known, ok := d.spellings.get(key); ok {
		return known.value.name, known.err
	}
	domain, name := providers.SplitPrincipal(principal)
	found, err := d.search(ctx,
		types.RetrieveUserGroups{Domain: domain, SearchStr: name, ExactMatch: true, FindUsers: !group, FindGroups: group})
	// The directory also matches full names, so a result with the very name goes first.
	if i := slices.IndexFunc(found, func(each string) bool { return providers.Namesakes(each, principal) }); i >= 0 {
		found = found[i : i+1]
	}
	answer := remembered[spelling]{value: spelling{name: domainFirst(principal)}, err: err, until: time.Now().Add(s.options.Poll)}
	switch {
	case err == nil && len(found) == 1:
		answer = remembered[spelling]{value: spelling{name: found[0]}}
	case err == nil || providers.FaultOf(err) == providers.NotFound:
		answer.err = failure(providers.PrincipalNotFound, "there is no user or group %q", principal)
	case providers.FaultOf(err) == providers.Unreachable:
		return answer.value.name, err
	}
	d.spellings.put(key, answer)
	return answer.value.name, answer.err
}

// listedAs gives the spelling under which a write of ours for this principal was listed, if one was.
func (d *directory) listedAs(p providers.Permission) (string, bool) {
	known, _ := d.spellings.get(keyOf(p.Principal, p.Group))
	return known.value.name, known.value.listed
}

// learnSpelling finds the entry that a write has made, among an object's entries before and after it.
func (d *directory) learnSpelling(written providers.Permission, before, after []providers.Permission) {
	candidates := slices.DeleteFunc(slices.Clone(after), func(p providers.Permission) bool {
		return p.Group != written.Group || p.Role.ID != written.Role.ID || p.Propagate != written.Propagate
	})
	// Each sign narrows the candidates down, unless none shows it. The surest comes first.
	for _, sign := range []func(providers.Permission) bool{
		func(p providers.Permission) bool { return providers.SamePrincipal(p.Principal, written.Principal) },
		func(p providers.Permission) bool { return !containsEntry(before, p) },
		func(p providers.Permission) bool { return providers.Namesakes(p.Principal, written.Principal) },
	} {
		if slices.ContainsFunc(candidates, sign) {
			candidates = slices.DeleteFunc(candidates, func(p providers.Permission) bool { return !sign(p) })
		}
	}
	if len(candidates) != 1 {
		return
	}
	listed := remembered[spelling]{value: spelling{name: candidates[0].Principal, listed: true}}
	d.spellings.put(keyOf(written.Principal, written.Group), listed)
	d.spellings.put(keyOf(candidates[0].Principal, written.Group), listed)
}

// ownName is the account as vCenter spelled it at the login.
func (d *directory) ownName() string {
	if l := d.logins.current.Load(); l != nil {
		return l.user
	}
	return d.creds.User
}

// isOwnAccount says whether a user is the one that the session logged in as.
func (d *directory) isOwnAccount(ctx context.Context, user string) (bool, error) {
	own := d.ownName()
	if providers.SamePrincipal(user, own) || providers.SamePrincipal(user, d.creds.User) {
		return true, nil
	}
	// Only with the domain last can a user's name differ from the one that vCenter lists.
	namesake := providers.Namesakes(user, own) || providers.Namesakes(user, d.creds.User)
	if !namesake && !strings.Contains(user, "@") {
		return false, nil
	}
	listed, err := d.Spelling(ctx, user, false)
	ownListed, ownErr := d.Spelling(ctx, own, false)
	err = cmp.Or(err, ownErr)
	inDoubt := err != nil && namesake
	if inDoubt || providers.FaultOf(err) == providers.Unreachable {
		return false, err
	}
	return providers.SamePrincipal(listed, ownListed), nil
}

// inGroup says whether the account is in a group. It fails if the directory cannot say, and nothing else shows it.
func (d *directory) inGroup(ctx context.Context, group string) (bool, error) {
	key := keyOf(group, true)
	if known, ok := d.memberships.get(key); ok {
		return known.value, known.err
	}
	member, err := d.searchGroup(ctx, group)
	if err != nil {
		ownDomain, _ := providers.SplitPrincipal(d.ownName())
		if cannotHold(group, ownDomain) || d.access.shownOutside(ctx, group) {
			err = nil
		}
	}
	if providers.FaultOf(err) != providers.Unreachable {
		d.memberships.put(key, remembered[bool]{member, err, time.Now().Add(d.options.Poll)})
	}
	return member, err
}

// searchGroup looks through a group and the groups within it, since the directory lists only direct members.
func (d *directory) searchGroup(ctx context.Context, group string) (bool, error) {
	ownDomain, ownBareName := providers.SplitPrincipal(d.ownName())
	if d.Server().ESXi && ownDomain == "" {
		return false, nil // A host's local users are in no group.
	}
	// A directory that does not know the account at all cannot be believed when it finds it in no group.
	own, err := d.Spelling(ctx, d.ownName(), false)
	if err != nil {
		return false, err
	}
	groups := []string{group}
	for i := 0; i < len(groups); i++ {
		_, name := providers.SplitPrincipal(groups[i])
		if slices.Contains(catchAllGroups, strings.ToLower(name)) && !cannotHold(groups[i], ownDomain) {
			return true, nil
		}
		if i == maxNestedGroups {
			return false, failure(providers.NotSupported, "it holds more than %d groups", maxNestedGroups)
		}
		users, err := d.members(ctx, groups[i], ownDomain, types.RetrieveUserGroups{SearchStr: ownBareName, FindUsers: true})
		if i == 0 && errors.Is(err, errNoSuchGroup) {
			return false, nil // The write will say so.
		}
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(users, func(user string) bool { return providers.SamePrincipal(user, own) }) {
			return true, nil
		}
		nested, err := d.members(ctx, groups[i], ownDomain, types.RetrieveUserGroups{FindGroups: true})
		if err != nil {
			return false, err
		}
		for _, each := range nested {
			if !slices.Contains(groups, each) {
				groups = append(groups, each)
			}
		}
	}
	return false, nil
}

// members searches a group's direct members. A search covers one domain, so both the group's and the account's are asked.
func (d *directory) members(ctx context.Context, group, ownDomain string, request types.RetrieveUserGroups) ([]string, error) {
	request.Domain, request.BelongsToGroup = providers.SplitPrincipal(group)
	found, err := d.search(ctx, request)
	if providers.FaultOf(err) == providers.NotFound {
		return nil, errNoSuchGroup
	}
	if err != nil || strings.EqualFold(ownDomain, request.Domain) || isBuiltIn(ownDomain) {
		return found, err
	}
	request.Domain, request.BelongsToGroup = ownDomain, domainFirst(group)
	foreign, err := d.search(ctx, request)
	return append(found, foreign...), err
}
