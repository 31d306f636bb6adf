package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// Single sign-on's default policy. A lock lasts until Unlock.
const (
	lockoutFailures = 5
	lockoutWindow   = 180 * time.Second
)

type account struct {
	name, password string
	only           []string         // if set, the only privileges held besides System.*
	denied         map[string][]Ref // privilege to the subtrees where it is withheld
	failures       []time.Time
	locked         bool
}

// AddAccount adds a login, which is also a principal. It holds the privileges listed,
// and those of the read-only role, on everything. With none listed it holds them all.
func (v *VCenter) AddAccount(user, password string, privileges ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.accounts[strings.ToLower(user)] = &account{name: user, password: password, only: privileges, denied: map[string][]Ref{}}
	v.addPrincipal(user, false)
}

// SetPassword changes a password. Open sessions stay.
func (v *VCenter) SetPassword(user, password string) {
	v.locked(func() { v.mustAccount(user).password = password })
}

// Locked reports whether five failed logins within three minutes have locked the account.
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

// Allow grants a privilege everywhere, which undoes Deny.
func (v *VCenter) Allow(user, privilege string) {
	v.locked(func() {
		a := v.mustAccount(user)
		delete(a.denied, privilege)
		if len(a.only) > 0 {
			a.only = append(slices.Clone(a.only), privilege)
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
		a.failures = slices.DeleteFunc(a.failures, func(t time.Time) bool { return time.Since(t) > lockoutWindow })
		a.failures = append(a.failures, time.Now())
		a.locked = a.locked || len(a.failures) >= lockoutFailures
	}
	return nil
}

// holds reports whether the account has a privilege on an entity. A nil account is the unseen administrator.
func (v *VCenter) holds(a *account, privilege string, on Ref) bool {
	if a == nil {
		return true
	}
	if len(a.only) > 0 && !strings.HasPrefix(privilege, "System.") && !slices.Contains(a.only, privilege) {
		return false
	}
	return !slices.ContainsFunc(a.denied[privilege], func(top Ref) bool { return v.within(on, top) })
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

func notAuthenticated(on Ref) types.BaseMethodFault {
	return &types.NotAuthenticated{NoPermission: types.NoPermission{Object: &on, PrivilegeId: "System.View"}}
}
