package sim

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// Grant adds or replaces a principal's entry on an entity, by the same rules as for any client.
func (v *VCenter) Grant(ref Ref, permission types.Permission) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return asError(v.setPermissions(nil, ref, []types.Permission{permission}))
}

// Revoke removes a principal's entry from an entity.
func (v *VCenter) Revoke(ref Ref, name string, group bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return asError(v.removePermission(nil, ref, principalOf(name, group)))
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
	if v.options.ESXi && strings.HasPrefix(r.Name, "Has") {
		return nil, &types.NotImplemented{} // Only vCenter answers questions about privileges.
	}
	switch body := r.Body.(type) {
	case *types.SetEntityPermissions:
		return &types.SetEntityPermissionsResponse{}, v.setPermissions(by, body.Entity, body.Permission)
	case *types.RemoveEntityPermission:
		// Only the listed spelling is found. Whether vCenter finds others is not known, and this is the harder case for a client.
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
		found, fault := v.searchDirectory(body)
		return &types.RetrieveUserGroupsResponse{Returnval: found}, fault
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
	role := v.role(roleID)
	if role == nil {
		return &types.NotFound{}
	}
	for _, privilege := range role.Privilege {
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
	if v.sharesPermissionsWithParent(ref) {
		return &types.InvalidArgument{InvalidProperty: "entity"}
	}
	return v.require(by, "Authorization.ModifyPermissions", ref)
}

// setPermissions adds or updates one entry for each principal, in order, and stops at the first failure.
func (v *VCenter) setPermissions(by *account, ref Ref, permissions []types.Permission) types.BaseMethodFault {
	if fault := v.mayModifyPermissions(by, ref); fault != nil {
		return fault
	}
	for _, p := range permissions {
		who, known := v.resolve(p.Principal, p.Group)
		if !known {
			return &types.UserNotFound{Principal: p.Principal}
		}
		if fault := v.mayHandOut(by, ref, p.RoleId); fault != nil {
			return fault
		}
		p.Entity, p.Principal = &ref, v.principals[who]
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
	v.changed(ref, "permission")
	v.relocated(ref) // It may have entered or left what an account can see.
}
