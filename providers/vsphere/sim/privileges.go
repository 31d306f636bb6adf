package sim

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// The ids of the roles that every server has.
const (
	RoleAdmin    int32 = -1
	RoleReadOnly int32 = -2
	RoleNoAccess int32 = -5
)

// AddRole adds a role and returns its id. Like every role it also holds the System privileges.
func (v *VCenter) AddRole(name string, privileges ...string) int32 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.addRole(name, privileges)
}

func (v *VCenter) addRole(name string, privileges []string) int32 {
	role := types.AuthorizationRole{
		RoleId: v.nextSerial(), Name: name, Info: &types.Description{Label: name, Summary: name},
		Privilege: slices.Concat(privileges, []string{"System.Anonymous", "System.Read", "System.View"}),
	}
	manager := v.authorization()
	manager.RoleList = append(manager.RoleList, role)
	v.changed(manager.Self, "roleList")
	return role.RoleId
}

// SetRoleLabel sets what the vSphere Client calls a role, as it calls ReadOnly "Read-only".
func (v *VCenter) SetRoleLabel(id int32, label string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	role := v.role(id)
	if role == nil {
		panic(fmt.Sprintf("sim: there is no role %d", id))
	}
	role.Info = &types.Description{Label: label, Summary: label}
	v.changed(v.authorization().Self, "roleList")
}

func (v *VCenter) role(id int32) *types.AuthorizationRole {
	roles := v.authorization().RoleList
	if i := slices.IndexFunc(roles, func(role types.AuthorizationRole) bool { return role.RoleId == id }); i >= 0 {
		return &roles[i]
	}
	return nil
}

// holds reports whether the account has a privilege on an entity. A nil account is the unseen administrator.
func (v *VCenter) holds(a *account, privilege string, on Ref) bool {
	if a == nil {
		return true
	}
	if slices.ContainsFunc(a.denied[privilege], func(top Ref) bool { return v.within(on, top) }) {
		return false
	}
	return slices.ContainsFunc(v.effectiveRoles(a, on), func(id int32) bool { return v.roleHolds(id, privilege) })
}

// holdsGlobally is holds for what stands outside the inventory, such as tags. No permission on an entity reaches there.
func (v *VCenter) holdsGlobally(a *account, privilege string) bool {
	return a == nil || v.roleHolds(a.globalRole, privilege) && !slices.Contains(a.denied[privilege], v.content.RootFolder)
}

func (v *VCenter) roleHolds(id int32, privilege string) bool {
	if id == RoleAdmin {
		return true
	}
	role := v.role(id)
	return role != nil && slices.Contains(role.Privilege, privilege)
}

// effectiveRoles is the property effectiveRole: the roles that decide what an account may do with an entity.
func (v *VCenter) effectiveRoles(a *account, on Ref) []int32 {
	if len(v.permissions) == 0 && a.globalRole != RoleNoAccess {
		return []int32{a.globalRole}
	}
	if v.entity(on) == nil {
		// Managers, tasks and views can be read by whoever can log in.
		return append(v.effectiveRoles(a, v.content.RootFolder), RoleReadOnly)
	}
	roles := v.nearestRoles(a, on, false)
	slices.Sort(roles)
	return slices.Compact(roles)
}

// nearestRoles walks up to the first entity with an entry for the account, which replaces all that lies above it.
// There an entry for the user beats those of its groups, and the groups' roles add up.
func (v *VCenter) nearestRoles(a *account, ref Ref, inherited bool) (roles []int32) {
	for _, p := range v.permissions[ref] {
		switch {
		case inherited && !p.Propagate:
		case a.principal.has(p):
			return []int32{p.RoleId}
		case p.Group && v.belongs(a.principal, principalOf(p.Principal, true)):
			roles = append(roles, p.RoleId)
		}
	}
	if len(roles) > 0 {
		return roles
	}
	// A VM inherits from both its folder and its pool, but not from its host.
	for _, parent := range v.parents(ref) {
		if parent.Type != "HostSystem" {
			roles = append(roles, v.nearestRoles(a, parent, inherited || !v.sharesPermissionsWithParent(ref))...)
		}
	}
	if len(roles) == 0 {
		return []int32{a.globalRole}
	}
	return roles
}

// sharesPermissionsWithParent is true of a root pool, a standalone host and a datacenter's own folders.
// They take no entry of their own, and those of the parent apply even if they do not propagate.
func (v *VCenter) sharesPermissionsWithParent(ref Ref) bool {
	e := v.entity(ref)
	if e == nil || e.Parent == nil {
		return false
	}
	return e.Parent.Type == "Datacenter" || e.Parent.Type == "ComputeResource" ||
		e.Parent.Type == "ClusterComputeResource" && ref.Type == "ResourcePool"
}

func (v *VCenter) sees(a *account, ref Ref) bool {
	return v.holds(a, "System.Read", ref) && v.holds(a, "System.View", ref)
}

// require refuses unless the account sees each entity and has the privilege on it.
func (v *VCenter) require(a *account, privilege string, on ...Ref) types.BaseMethodFault {
	for _, ref := range on {
		if !v.holds(a, privilege, ref) || !v.sees(a, ref) {
			return noPermission(privilege, ref)
		}
	}
	return nil
}

func noPermission(privilege string, on Ref) *types.NoPermission {
	return &types.NoPermission{
		Object:            &on,
		PrivilegeId:       privilege,
		MissingPrivileges: []types.NoPermissionEntityPrivileges{{Entity: on, PrivilegeIds: []string{privilege}}},
	}
}
