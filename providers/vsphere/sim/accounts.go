package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Single sign-on's default policy. ESXi counts failures in a row, however far apart. A lock lasts until Unlock.
const (
	lockoutFailures = 5
	lockoutWindow   = 180 * time.Second
)

type account struct {
	name, password string
	principal      principal
	// globalRole is that of the account's global permission. It applies wherever no entity has an
	// entry for the account or its groups, and it alone reaches tags. No list of permissions shows it.
	globalRole int32
	denied     map[string][]Ref // privilege to the subtrees where it is withheld
	hiddenTags []string
	failures   []time.Time
	locked     bool
}

// AddAccount adds a login, which is also a principal. It has a global permission, for a
// new role with the privileges listed or, with none listed, for the administrator's role.
func (v *VCenter) AddAccount(user, password string, privileges ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	a := &account{name: user, password: password, globalRole: RoleAdmin, denied: map[string][]Ref{}}
	if len(privileges) > 0 {
		a.globalRole = v.addRole("Role of "+user, privileges)
	}
	v.addPrincipal(user, false)
	a.principal, _ = v.resolve(user, false)
	v.accounts[strings.ToLower(user)] = a
}

// SetGlobalRole changes the role of an account's global permission. With RoleNoAccess
// the account holds only what Grant gives it or its groups, and reads no tag.
func (v *VCenter) SetGlobalRole(user string, roleID int32) {
	v.locked(func() {
		a := v.mustAccount(user)
		a.globalRole = roleID
		v.reviewFilters(a)
	})
}

// SetPassword changes a password. Open sessions stay.
func (v *VCenter) SetPassword(user, password string) {
	v.locked(func() { v.mustAccount(user).password = password })
}

// Locked reports whether five failed logins have locked the account.
func (v *VCenter) Locked(user string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mustAccount(user).locked
}

// Unlock lets a locked account log in again.
func (v *VCenter) Unlock(user string) {
	v.locked(func() {
		a := v.mustAccount(user)
		a.locked, a.failures = false, nil
	})
}

// Deny withholds a privilege on these entities and all below them, or everywhere if none is named.
// It overrides every permission, and effectiveRole does not show it.
// Without System.Read an entity leaves every view, and reading it gives NoPermission.
func (v *VCenter) Deny(user, privilege string, on ...Ref) {
	if len(on) == 0 {
		on = []Ref{v.content.RootFolder}
	}
	v.locked(func() {
		a := v.mustAccount(user)
		a.denied[privilege] = append(a.denied[privilege], on...)
		v.reviewFilters(a)
	})
}

// Allow undoes Deny, and adds the privilege to the role that AddAccount made for the account.
func (v *VCenter) Allow(user, privilege string) {
	v.locked(func() {
		a := v.mustAccount(user)
		delete(a.denied, privilege)
		if role := v.role(a.globalRole); role != nil && !role.System {
			role.Privilege = append(slices.Clone(role.Privilege), privilege)
		}
		v.reviewFilters(a)
	})
}

func (v *VCenter) mustAccount(user string) *account {
	a := v.accounts[strings.ToLower(user)]
	if a == nil {
		panic(fmt.Sprintf("sim: there is no account %q; call AddAccount first", user))
	}
	return a
}

// accountName is the account's own spelling of what a client typed.
func (v *VCenter) accountName(user string) string {
	if a := v.accounts[strings.ToLower(user)]; a != nil {
		return a.name
	}
	return user
}

// authenticate returns nil for a login that fails. SOAP and REST share the lockout.
func (v *VCenter) authenticate(user, password string) *account {
	a := v.accounts[strings.ToLower(user)]
	if a != nil && a.password == password && !a.locked {
		a.failures = nil
		return a
	}
	v.traffic.of(v.accountName(user)).failedLogins++
	if a != nil {
		a.failures = slices.DeleteFunc(a.failures, func(t time.Time) bool { return !v.options.ESXi && time.Since(t) > lockoutWindow })
		a.failures = append(a.failures, time.Now())
		a.locked = a.locked || len(a.failures) >= lockoutFailures
	}
	return nil
}

func notAuthenticated(on Ref) types.BaseMethodFault {
	return &types.NotAuthenticated{NoPermission: types.NoPermission{Object: &on, PrivilegeId: "System.View"}}
}
