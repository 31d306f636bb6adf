package providers

import "context"

// As finds an ability that not every Session has, such as a TagRefresher. It looks through
// each wrapper that offers the Session inside it with a method "Unwrap() Session".
func As[T any](session Session) (T, bool) {
	for {
		ability, ok := session.(T)
		wrapper, wraps := session.(interface{ Unwrap() Session })
		if ok || !wraps {
			return ability, ok
		}
		session = wrapper.Unwrap()
	}
}

// TagRefresher is a Session that can read tags ahead of its next poll, for a choice that will not be made again.
type TagRefresher interface {
	// RefreshTags reads the tags on these clusters, datastores or pools, and the names of those tags. Once it
	// has succeeded, Tags answers for them as of the call or later. Calls that wait together share their reads.
	RefreshTags(context.Context, []ID) error
}

// TagCatalog is a Session that can say which tags its account may read.
type TagCatalog interface {
	// TagCategories asks vCenter for the names of the categories that the account can read, in order.
	TagCategories(context.Context) ([]string, error)
}

// Directory is a Session that can ask vCenter who a principal is.
type Directory interface {
	// Spelling gives the name under which vCenter lists a principal in permissions: ann@vsphere.local is listed as
	// VSPHERE.LOCAL\ann. It fails with PrincipalNotFound if there is none. With any error it still gives its best guess.
	Spelling(ctx context.Context, principal string, group bool) (string, error)
	// CheckOwnAccess fails with LockOut if the Session's own account would, or might, lose a privilege that Poolwright
	// uses, on an object or below it, were its entries changed from before to after. It changes nothing.
	// SetPermission and RemovePermission make this check themselves.
	CheckOwnAccess(ctx context.Context, id ID, before, after []Permission) error
}
