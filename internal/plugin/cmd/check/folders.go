package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// foldersOf gives the path of each VM folder that the Pools keep, and the roles that they hand out there.
func foldersOf(pools []api.Pool) map[string][]string {
	folders := map[string][]string{}
	for _, pool := range pools {
		if pool.Spec.Folder == "" || pool.Spec.ManagementPolicy == api.ManagementPolicyObserve {
			continue
		}
		path := providers.CleanPath(pool.Spec.Folder)
		if record := pool.Status.Folder; record != nil && record.Requested == path {
			path = record.Path
		}
		roles := folders[path]
		for _, permission := range pool.Spec.Permissions {
			roles = append(roles, permission.Role)
		}
		folders[path] = roles
	}
	return folders
}

// folders tests the privileges on each VM folder or, for one that is still to be made, on the nearest above it.
// Privileges has those of each role that exists.
func (r *Report) folders(ctx context.Context, session providers.Session, wanted, privileges map[string][]string) error {
	folders, offered := providers.As[providers.Folders](session)
	if !offered {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		nearest, toMake, found := folders.NearestFolder(path)
		if !found {
			r.add("folder", Failed, "%s: the account sees no datacenter's VM folder on this path; correct spec.folder", path)
			continue
		}
		var needed []string
		if len(toMake) > 0 {
			needed = append(needed, "Folder.Create")
		}
		for _, role := range wanted[path] {
			needed = append(append(needed, "Authorization.ModifyPermissions"), privileges[role]...)
		}
		missing, err := session.MissingPrivileges(ctx, nearest.ID, slices.Compact(slices.Sorted(slices.Values(needed))))
		switch {
		case err != nil:
			return fmt.Errorf("read the privileges on %s: %w", nearest.Path, err)
		case len(missing) > 0:
			r.add("folder", Failed, "%s: lacks %s, needed for the folder %s; a role on the cluster does not reach it",
				nearest.Path, strings.Join(missing, ", "), path)
		default:
			r.add("folder", OK, "%s: all held", path)
		}
	}
	return nil
}
