package verify

import (
	"slices"

	"github.com/poolwright/poolwright/providers"
)

// afresh reads through a new login. An open one answers on tags and permissions from its last poll and its own writes.
func afresh[T any](r *run, read func(providers.Session) (T, error)) (T, error) {
	session, err := r.login(r.ctx, providers.Options{ReadOnly: true})
	if err != nil {
		var none T
		return none, err
	}
	defer r.logOut(session)
	return read(session)
}

func checkTag(r *run, id providers.ID, _ string) result {
	if r.writer.Server().ESXi {
		return skip("an ESXi host has no tags")
	}
	if r.tag == "" {
		return skip("give --tag to try it")
	}
	tag, err := r.writer.Tag(r.ctx, r.tag)
	if providers.FaultOf(err) == providers.NotFound {
		return skip("--tag names no tag that the account can see")
	}
	if err != nil {
		return failure("look up the tag", err)
	}
	isAttached := func(session providers.Session) (bool, error) {
		tags, err := session.AttachedTags(r.ctx, id)
		return slices.ContainsFunc(tags, func(t providers.Tag) bool { return t.ID == tag.ID }), err
	}

	if err := r.writer.AttachTag(r.ctx, id, tag.ID); err != nil {
		return failure("attach the tag", err)
	}
	attached, err := afresh(r, isAttached)
	if err != nil {
		return failure("read the pool's tags", err)
	}
	if !attached {
		return fail("the server accepted the tag, and a read shows none")
	}
	if err := r.writer.DetachTag(r.ctx, id, tag.ID); err != nil {
		return failure("detach the tag", err)
	}
	if attached, err = afresh(r, isAttached); err != nil {
		return failure("read the pool's tags", err)
	}
	if attached {
		return fail("a detached tag is still there")
	}
	return pass("another login sees a tag come and go")
}

func checkPermission(r *run, id providers.ID, _ string) result {
	if r.principal == "" || r.role == "" {
		return skip("give --principal and --role to try it")
	}
	role, err := r.writer.Role(r.ctx, r.role)
	if providers.FaultOf(err) == providers.NotFound {
		return skip("--role names no role")
	}
	if err != nil {
		return failure("look up the role", err)
	}
	permission := providers.Permission{Principal: r.principal, Role: role}
	err = r.writer.SetPermission(r.ctx, id, permission)
	if providers.FaultOf(err) == providers.PrincipalNotFound {
		permission.Group = true
		err = r.writer.SetPermission(r.ctx, id, permission)
	}
	if providers.FaultOf(err) == providers.PrincipalNotFound {
		return skip("--principal names no user or group")
	}
	if providers.FaultOf(err) == providers.LockOut {
		return skip("the permission could take the account's own access to the pool; name another principal").because(err)
	}
	if err != nil {
		return failure("set the permission", err)
	}
	entries := func(session providers.Session) ([]providers.Permission, error) {
		return session.GrantedPermissions(r.ctx, id)
	}

	granted, err := afresh(r, entries)
	if err != nil {
		return failure("read the pool's permissions", err)
	}
	if len(granted) != 1 || granted[0].Role.ID != role.ID || granted[0].Group != permission.Group || granted[0].Propagate {
		return fail("the server accepted a permission, and none of the %d that it lists is as it was set", len(granted))
	}
	// The server may spell the principal in its own way.
	if err := r.writer.RemovePermission(r.ctx, id, granted[0].Principal, granted[0].Group); err != nil {
		return failure("remove the permission", err)
	}
	if granted, err = afresh(r, entries); err != nil {
		return failure("read the pool's permissions", err)
	}
	if len(granted) > 0 {
		return fail("a removed permission is still there")
	}
	return pass("another login sees a permission come and go")
}
