package plan

import (
	"cmp"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// planEntries plans the folder's entries as a pool's would be, for these lines of the manifest. It then leaves out what
// would touch someone else's: on its own pool a Pool overrules anyone, but not on a folder.
func (f *folderPlan) planEntries(folder *FoundFolder, lines []api.Permission, wanted []providers.Permission) {
	asPool := &planner{spec: &api.PoolSpec{Permissions: lines}, Input: Input{Wanted: Wanted{Permissions: wanted}}}
	claimed := f.record.Principals
	claims := asPool.principalClaims(folder.Entries, claimed, false)
	unclaim := func(entry providers.Permission) {
		claims = slices.DeleteFunc(claims, func(claim string) bool { return claim == folder.listedKey(entry.Principal, entry.Group) })
	}
	for _, step := range asPool.permissionSteps(folder.ID, folder.Entries, claimed) {
		is := folder.entryAtRisk(step.Permission)
		ours := is != nil && slices.ContainsFunc(claimed, func(claim string) bool {
			return folder.listedKey(PrincipalOf(claim)) == PrincipalKey(is.Principal, is.Group)
		})
		diff := step.Diffs[0]
		diff.Field, diff.Fix = "folder."+diff.Field, "no folder"
		step.Diffs = []Diff{diff}

		switch {
		case step.Action == RemovePermission && folder.listedByAnother(is):
			unclaim(step.Permission)
		case step.Action == RemovePermission:
			step.Action = RemoveFolderPermission
			f.steps = append(f.steps, step)
		// Two Pools that disagree about an entry would undo each other for ever, so the one that has it keeps it.
		case is == nil, ours && !folder.listedByAnother(is):
			step.Action = SetFolderPermission
			f.steps = append(f.steps, step)
		default:
			if !ours {
				unclaim(step.Permission)
			}
			f.conflicts = append(f.conflicts, diff)
			f.refusal = cmp.Or(f.refusal, problem.New(api.ReasonPermissionConflict,
				"The folder %s gives '%s' the role %s, and spec.permissions asks for '%s' to have %s. Someone else set that entry, "+
					"or another Pool lists it, so it is left. Remove it in vCenter, or make the manifests agree with it.",
				folder.Path, is.Principal, describeRole(is), step.Permission.Principal, describeRole(&step.Permission)))
		}
	}
	f.record.Principals, f.refusal = claims, cmp.Or(f.refusal, asPool.Refusal)
}

// DropClaim forgets the claim that was saved for a new entry which vCenter then refused. The refusal can last, and an
// entry that someone else sets for that principal meanwhile would pass for the Pool's.
func (f Folders) DropClaim(record *api.FolderRecord, refused Step) {
	for _, folder := range []*FoundFolder{f.Recorded, f.Named} {
		if folder != nil && folder.ID == refused.ID && folder.entryAtRisk(refused.Permission) == nil {
			claim := folder.listedKey(refused.Permission.Principal, refused.Permission.Group)
			record.Principals = slices.DeleteFunc(record.Principals, func(other string) bool { return other == claim })
		}
	}
}

// entryAtRisk gives the entry that a write for this principal would replace. If vCenter does not say how it spells the
// principal, that could be the entry of a namesake in any domain.
func (f *FoundFolder) entryAtRisk(of providers.Permission) *providers.Permission {
	is := f.Find(of.Principal, of.Group)
	if is != nil || f.Spellings[PrincipalKey(of.Principal, of.Group)].Listed != "" {
		return is
	}
	for i, entry := range f.Permissions {
		if entry.Group == of.Group && providers.Namesakes(entry.Principal, of.Principal) {
			return &f.Permissions[i]
		}
	}
	return nil
}

func (f *FoundFolder) listedByAnother(is *providers.Permission) bool {
	return slices.ContainsFunc(f.Shared, func(other providers.Permission) bool {
		return PrincipalKey(other.Principal, other.Group) == PrincipalKey(is.Principal, is.Group) && sameGrant(other, *is)
	})
}
