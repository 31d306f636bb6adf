package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// principal is a user or a group, with its name in lower case.
type principal struct {
	name  string
	group bool
}

func principalOf(name string, group bool) principal { return principal{strings.ToLower(name), group} }

func (who principal) has(p types.Permission) bool { return principalOf(p.Principal, p.Group) == who }

// directory is what vCenter's identity sources know beyond the principals' names.
type directory struct {
	// aliases maps another name of a domain to the one that permissions show, both in lower case.
	aliases map[string]string
	// members lists those who are directly in each group.
	members map[principal][]principal
}

// AddPrincipal adds a user or a group to the directory. It matches in any letter case, and both as
// DOMAIN\name and as name@domain. Permissions list it as it is spelled here, but always with the domain first.
func (v *VCenter) AddPrincipal(name string, group bool) {
	v.locked(func() { v.addPrincipal(name, group) })
}

func (v *VCenter) addPrincipal(name string, group bool) {
	name = domainFirst(name)
	v.principals[principalOf(name, group)] = name
}

// domainFirst turns ann@vsphere.local into VSPHERE.LOCAL\ann.
func domainFirst(name string) string {
	if user, domain, ok := strings.Cut(name, "@"); ok && !strings.Contains(name, `\`) {
		return strings.ToUpper(domain) + `\` + user
	}
	return name
}

// AddDomainAlias gives a domain a second name, as CORP also answers to corp.example.com.
// An empty alias makes it the default domain, whose principals need no domain at all.
func (v *VCenter) AddDomainAlias(domain, alias string) {
	v.locked(func() { v.directory.aliases[strings.ToLower(alias)] = strings.ToLower(domain) })
}

// AddMember puts a user in a group, and adds both to the directory if they are new.
func (v *VCenter) AddMember(group, user string) { v.addMember(group, user, false) }

// AddSubgroup puts a group in another, and adds both to the directory if they are new.
func (v *VCenter) AddSubgroup(group, subgroup string) { v.addMember(group, subgroup, true) }

func (v *VCenter) addMember(group, member string, memberIsGroup bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	ensure := func(name string, group bool) principal {
		if _, known := v.resolve(name, group); !known {
			v.addPrincipal(name, group)
		}
		who, _ := v.resolve(name, group)
		return who
	}
	outer := ensure(group, true)
	v.directory.members[outer] = append(v.directory.members[outer], ensure(member, memberIsGroup))
	for _, a := range v.accounts {
		v.reviewFilters(a)
	}
}

// resolve finds the principal that a client means, however it is spelled.
func (v *VCenter) resolve(name string, group bool) (principal, bool) {
	who := principalOf(domainFirst(name), group)
	if _, known := v.principals[who]; known {
		return who, true
	}
	alias, bare := splitDomain(who.name)
	if domain, ok := v.directory.aliases[alias]; ok {
		who.name = domain + `\` + bare
	}
	_, known := v.principals[who]
	return who, known
}

func splitDomain(name string) (domain, bare string) {
	if domain, bare, ok := strings.Cut(name, `\`); ok {
		return domain, bare
	}
	return "", name
}

// belongs reports whether who is in the group, directly or through other groups.
func (v *VCenter) belongs(who, group principal, visited ...principal) bool {
	return !slices.Contains(visited, group) && slices.ContainsFunc(v.directory.members[group], func(member principal) bool {
		return member == who || member.group && v.belongs(who, member, append(visited, group)...)
	})
}

// searchDirectory is RetrieveUserGroups. As the reference says, it knows of direct membership only.
func (v *VCenter) searchDirectory(query *types.RetrieveUserGroups) ([]types.BaseUserSearchResult, types.BaseMethodFault) {
	if v.options.ESXi && query.Domain+query.BelongsToGroup+query.BelongsToUser != "" {
		return nil, &types.NotSupported{}
	}
	inDomain := func(name string) string {
		if query.Domain == "" || strings.Contains(name, `\`) {
			return name
		}
		return query.Domain + `\` + name
	}
	group, groupKnown := v.resolve(inDomain(query.BelongsToGroup), true)
	user, userKnown := v.resolve(inDomain(query.BelongsToUser), false)
	if query.BelongsToGroup != "" && !groupKnown || query.BelongsToUser != "" && !userKnown {
		return nil, &types.NotFound{}
	}
	searched := strings.ToLower(query.Domain)
	var found []types.BaseUserSearchResult
	for who, name := range v.principals {
		domain, _ := splitDomain(who.name)
		matches := strings.Contains(who.name, strings.ToLower(query.SearchStr)) &&
			(searched == "" || domain == cmp.Or(v.directory.aliases[searched], searched))
		if query.ExactMatch {
			exact, _ := v.resolve(inDomain(query.SearchStr), who.group)
			matches = exact == who
		}
		ofKind := who.group && query.FindGroups || !who.group && query.FindUsers
		inGroup := query.BelongsToGroup == "" || slices.Contains(v.directory.members[group], who)
		hasUser := query.BelongsToUser == "" || slices.Contains(v.directory.members[who], user)
		if matches && ofKind && inGroup && hasUser {
			found = append(found, &types.UserSearchResult{Principal: name, FullName: name, Group: who.group})
		}
	}
	return found, nil
}
