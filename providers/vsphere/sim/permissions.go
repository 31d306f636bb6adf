package sim

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// principal is a user or a group, with its name in lower case.
type principal struct {
	name  string
	group bool
}

func principalOf(name string, group bool) principal { return principal{strings.ToLower(name), group} }

// AddPrincipal adds a user or a group to the directory. It matches in any
// letter case, and permissions report it as it is spelled here.
func (v *VCenter) AddPrincipal(name string, group bool) {
	v.locked(func() { v.addPrincipal(name, group) })
}

func (v *VCenter) addPrincipal(name string, group bool) {
	v.principals[principalOf(name, group)] = name
}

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

// Permissions lists those set on the entity itself.
func (v *VCenter) Permissions(ref Ref) []types.Permission {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.permissions[ref])
}

func (v *VCenter) authorization() *simulator.AuthorizationManager {
	return v.objects.Get(*v.content.AuthorizationManager).(*simulator.AuthorizationManager)
}

func (v *VCenter) permissionCall(r *request) (response, types.BaseMethodFault) {
	by := r.session.account
	switch body := r.Body.(type) {
	case *types.SetEntityPermissions:
		return &types.SetEntityPermissionsResponse{}, v.setPermissions(by, body.Entity, body.Permission)
	case *types.RemoveEntityPermission:
		return &types.RemoveEntityPermissionResponse{}, v.removePermission(by, body.Entity, principalOf(body.User, body.IsGroup))
	case *types.ResetEntityPermissions:
		return &types.ResetEntityPermissionsResponse{}, v.resetPermissions(by, body.Entity, body.Permission)
	case *types.RetrieveAllPermissions:
		return &types.RetrieveAllPermissionsResponse{Returnval: v.allPermissions(by)}, nil
	case *types.RetrieveRolePermissions:
		held := slices.DeleteFunc(v.allPermissions(by), func(p types.Permission) bool { return p.RoleId != body.RoleId })
		return &types.RetrieveRolePermissionsResponse{Returnval: held}, nil
	case *types.RetrieveEntityPermissions:
		if v.entity(body.Entity) == nil {
			return nil, &types.ManagedObjectNotFound{Obj: body.Entity}
		}
		return &types.RetrieveEntityPermissionsResponse{Returnval: v.permissionsOn(body.Entity, body.Inherited)},
			v.require(by, "System.Read", body.Entity)
	case *types.HasPrivilegeOnEntity:
		res := &answers{}
		for _, privilege := range body.PrivId {
			res.Returnval = append(res.Returnval, v.require(by, privilege, body.Entity) == nil)
		}
		return res, nil
	case *types.HasPrivilegeOnEntities:
		return &types.HasPrivilegeOnEntitiesResponse{Returnval: v.privilegesOn(by, body.Entity, body.PrivId)}, nil
	case *types.HasUserPrivilegeOnEntities:
		user := v.accounts[strings.ToLower(body.UserName)]
		if user == nil {
			return nil, &types.UserNotFound{Principal: body.UserName}
		}
		return &types.HasUserPrivilegeOnEntitiesResponse{Returnval: v.privilegesOn(user, body.Entities, body.PrivId)}, nil
	case *types.RetrieveUserGroups:
		return &types.RetrieveUserGroupsResponse{Returnval: v.searchDirectory(body)}, nil
	case *types.AddAuthorizationRole:
		if slices.ContainsFunc(v.authorization().RoleList, func(role types.AuthorizationRole) bool { return role.Name == body.Name }) {
			return nil, &types.AlreadyExists{Name: body.Name}
		}
		if fault := v.require(by, "Authorization.ModifyRoles", v.content.RootFolder); fault != nil {
			return nil, fault
		}
		return &types.AddAuthorizationRoleResponse{Returnval: v.addRole(body.Name, body.PrivIds)}, nil
	case *types.RemoveAuthorizationRole, *types.UpdateAuthorizationRole:
		v.changed(r.This, "roleList") // vcsim does the work, and says nothing.
	}
	return nil, nil
}

func (v *VCenter) searchDirectory(query *types.RetrieveUserGroups) (found []types.BaseUserSearchResult) {
	text := strings.ToLower(query.SearchStr)
	if query.Domain != "" && query.ExactMatch {
		text = strings.ToLower(query.Domain) + `\` + text
	}
	for who, name := range v.principals {
		ofKind := who.group && query.FindGroups || !who.group && query.FindUsers
		if ofKind && (who.name == text || !query.ExactMatch && strings.Contains(who.name, text)) {
			found = append(found, &types.UserSearchResult{Principal: name, FullName: name, Group: who.group})
		}
	}
	return found
}

// answers stands in for types.HasPrivilegeOnEntityResponse, whose omitempty drops each false.
type answers struct {
	Returnval []bool `xml:"returnval"`
}

func (v *VCenter) privilegesOn(by *account, refs []Ref, privileges []string) (all []types.EntityPrivilege) {
	for _, ref := range refs {
		held := types.EntityPrivilege{Entity: ref}
		for _, privilege := range privileges {
			held.PrivAvailability = append(held.PrivAvailability,
				types.PrivilegeAvailability{PrivId: privilege, IsGranted: v.require(by, privilege, ref) == nil})
		}
		all = append(all, held)
	}
	return all
}

func (v *VCenter) allPermissions(by *account) (all []types.Permission) {
	for ref, permissions := range v.permissions {
		if v.sees(by, ref) {
			all = append(all, permissions...)
		}
	}
	return all
}

func (v *VCenter) permissionsOn(ref Ref, inherited bool) []types.Permission {
	all := slices.Clone(v.permissions[ref])
	for above := v.entity(ref).Parent; inherited && above != nil; above = v.entity(*above).Parent {
		for _, p := range v.permissions[*above] {
			if p.Propagate {
				all = append(all, p)
			}
		}
	}
	return all
}

// mayHandOut lets nobody give or take away more than they hold themselves.
func (v *VCenter) mayHandOut(by *account, ref Ref, roleID int32) types.BaseMethodFault {
	roles := v.authorization().RoleList
	i := slices.IndexFunc(roles, func(role types.AuthorizationRole) bool { return role.RoleId == roleID })
	if i < 0 {
		return &types.NotFound{}
	}
	for _, privilege := range roles[i].Privilege {
		if fault := v.require(by, privilege, ref); fault != nil {
			return fault
		}
	}
	return nil
}

func (v *VCenter) mayModifyPermissions(by *account, ref Ref) types.BaseMethodFault {
	if v.entity(ref) == nil {
		return &types.ManagedObjectNotFound{Obj: ref}
	}
	return v.require(by, "Authorization.ModifyPermissions", ref)
}

// setPermissions adds or updates one entry for each principal, in order, and stops at the first failure.
func (v *VCenter) setPermissions(by *account, ref Ref, permissions []types.Permission) types.BaseMethodFault {
	if fault := v.mayModifyPermissions(by, ref); fault != nil {
		return fault
	}
	for _, p := range permissions {
		who := principalOf(p.Principal, p.Group)
		name, known := v.principals[who]
		if !known {
			return &types.UserNotFound{Principal: p.Principal}
		}
		if fault := v.mayHandOut(by, ref, p.RoleId); fault != nil {
			return fault
		}
		p.Entity, p.Principal = &ref, name
		v.storePermission(ref, who, p)
	}
	return nil
}

func (v *VCenter) removePermission(by *account, ref Ref, who principal) types.BaseMethodFault {
	if fault := v.mayModifyPermissions(by, ref); fault != nil {
		return fault
	}
	i := slices.IndexFunc(v.permissions[ref], who.has)
	if i < 0 {
		return &types.NotFound{}
	}
	if fault := v.mayHandOut(by, ref, v.permissions[ref][i].RoleId); fault != nil {
		return fault
	}
	v.storePermission(ref, who)
	return nil
}

func (v *VCenter) resetPermissions(by *account, ref Ref, permissions []types.Permission) types.BaseMethodFault {
	if fault := v.setPermissions(by, ref, permissions); fault != nil {
		return fault
	}
	for _, old := range v.permissions[ref] {
		if who := principalOf(old.Principal, old.Group); !slices.ContainsFunc(permissions, who.has) {
			if fault := v.removePermission(by, ref, who); fault != nil {
				return fault
			}
		}
	}
	return nil
}

// storePermission replaces a principal's entry, with none or one.
func (v *VCenter) storePermission(ref Ref, who principal, permission ...types.Permission) {
	v.permissions[ref] = append(slices.DeleteFunc(slices.Clone(v.permissions[ref]), who.has), permission...)
	v.entity(ref).Permission = v.permissions[ref]
}

func (who principal) has(p types.Permission) bool { return principalOf(p.Principal, p.Group) == who }
