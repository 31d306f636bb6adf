package plan

import (
	"cmp"
	"slices"
	"strconv"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// A VM folder is shared ground. It carries no owner mark, other Pools and people may use it, and it outlives the Pool.
// So a Pool only ever makes it and sets entries on it, and a folder that is renamed or moved is followed, not put back.

// Folders is what is known of a Pool's VM folder. It is empty for a Pool that neither has nor had one.
type Folders struct {
	// Recorded is the folder that status names, and Named the one at spec.folder. Each is nil if there is none.
	Recorded, Named *FoundFolder
	// Nearest is the deepest folder on the way to spec.folder, and Missing the names below it.
	// Nearest is zero if that path runs through no datacenter.
	Nearest providers.Folder
	Missing []string
}

// Shows says that the namespace may be told where the folder of this id is.
func (f Folders) Shows(id providers.ID) bool {
	return slices.ContainsFunc([]*FoundFolder{f.Recorded, f.Named}, func(folder *FoundFolder) bool {
		return folder != nil && folder.ID == id && !folder.Hidden
	})
}

// FoundFolder is a VM folder and its entries.
type FoundFolder struct {
	providers.Folder
	// Hidden says that it has been moved outside the namespace's grant.
	Hidden bool
	// Entries are read only for a Pool that has or had some. Unread says why that failed.
	Entries
	Unread *problem.Problem
	// Shared are the entries that other Pools list for this folder, and have claimed.
	Shared []providers.Permission
}

// FolderRead is what a RereadFolder step found, beyond the entries.
type FolderRead struct {
	Gone    bool
	Failure *problem.Problem
}

// Actions on a VM folder. None removes one.
const (
	// RereadFolder reads the folder ID past every cache. It does not fail: Pass.FolderReads gets the outcome.
	RereadFolder Action = "RereadFolder"
	// CreateFolder makes the folders Names, each inside the last, in the folder Parent.
	CreateFolder           Action = "CreateFolder"
	SetFolderPermission    Action = "SetFolderPermission"
	RemoveFolderPermission Action = "RemoveFolderPermission"
)

// folderPlan is the part of a decision that concerns the folder.
type folderPlan struct {
	// record holds while the steps are under way.
	record *api.FolderRecord
	steps  []Step
	// reread is a folder that must be read afresh before the record or the steps are acted on.
	reread providers.ID
	// conflicts are the entries that differ from the manifest, and are not this Pool's to change.
	conflicts []Diff
	refusal   *problem.Problem
}

func (f *folderPlan) diffs() []Diff {
	var diffs []Diff
	for _, step := range f.steps {
		diffs = append(diffs, step.Diffs...)
	}
	return append(diffs, f.conflicts...)
}

// claimsMoreThan says that the record must be saved before the steps, or a crash would leave an entry there for good.
func (f *folderPlan) claimsMoreThan(last *api.FolderRecord) bool {
	if f.record == nil || len(f.record.Principals) == 0 {
		return false
	}
	return last == nil || last.ID != f.record.ID || adds(f.record.Principals, last.Principals)
}

// folderRecord is a copy of the record, or nil if that was made on another vCenter, in another cluster or under another grant.
func (p *planner) folderRecord() *api.FolderRecord {
	record := p.Record.Folder
	if record == nil || record.VCenterUUID != p.Server.UUID || record.Owner != p.owner {
		return nil
	}
	if p.account() != "" && record.Account != p.account() {
		return nil
	}
	return record.DeepCopy()
}

// planFolder takes the Pool's entries off a folder that it no longer names, and then sees to the one that it does.
func (p *planner) planFolder(path string) folderPlan {
	f := folderPlan{record: p.folderRecord()}
	recorded, named := p.Folders.Recorded, p.Folders.Named
	if f.record != nil {
		// After a rename in vCenter, the manifest may name the same folder by its old path or its new one.
		stays := path != "" && (f.record.Requested == path || named != nil && string(named.ID) == f.record.ID)
		if stays && recorded != nil {
			p.keepFolder(&f, recorded, path)
			return f
		}
		if !p.leaveFolder(&f, stays) {
			return f
		}
		f.record = nil
	}

	switch nearest := p.Folders.Nearest; {
	case path == "":
	case nearest.ID == "":
		f.refusal = problem.New(api.ReasonFolderUnusable,
			"vCenter has no datacenter on the path %q whose VM folder the account can see. Correct spec.folder, as in /DC0/vm/shop.", path)
	case named != nil:
		p.keepFolder(&f, named, path)
	case p.inPoolsDatacenter(&f, nearest):
		f.steps = []Step{{Action: CreateFolder, Parent: nearest.ID, Names: p.Folders.Missing,
			Diffs: []Diff{{Field: "folder", Old: absent, New: strconv.Quote(path), Fix: "no folder"}}}}
	}
	return f
}

// leaveFolder says that the record can be dropped: the folder is gone, or holds none of this Pool's entries.
// Wanted says that the manifest still names it, and that the inventory lacks it.
func (p *planner) leaveFolder(f *folderPlan, wanted bool) bool {
	if len(f.record.Principals) == 0 && !wanted {
		return true
	}
	id := providers.ID(f.record.ID)
	if !p.folderIsFresh(f, id) {
		return false
	}
	folder := p.Folders.Recorded
	switch {
	case p.Pass.FolderReads[id].Gone:
		return true
	case folder == nil:
		f.refusal = problem.New(api.ReasonFolderUnusable,
			"The folder %s (%s) exists, but the account cannot see the folders above it. Give it the Read-only role there.",
			f.record.Path, id)
		return false
	case folder.Unread != nil:
		f.refusal = folder.Unread
		return false
	}
	f.planEntries(folder, nil, nil)
	return len(f.steps) == 0 && f.refusal == nil
}

// folderIsFresh says that the folder was read in this pass, and otherwise asks for that or says why it failed.
func (p *planner) folderIsFresh(f *folderPlan, id providers.ID) bool {
	read, done := p.Pass.FolderReads[id]
	if !done {
		f.reread = id
	}
	f.refusal = cmp.Or(read.Failure, f.refusal)
	return done && read.Failure == nil
}

func (p *planner) inPoolsDatacenter(f *folderPlan, folder providers.Folder) bool {
	if p.Parent.Problem != nil || p.Parent.Cluster.Datacenter == folder.Datacenter {
		return true
	}
	f.refusal = problem.New(api.ReasonFolderUnusable,
		"spec.folder is in the datacenter %q and the pool in %q, so no VM could be in both. Name a folder in the pool's datacenter.",
		folder.Datacenter, p.Parent.Cluster.Datacenter)
	return false
}

func (p *planner) keepFolder(f *folderPlan, folder *FoundFolder, path string) {
	if folder.Hidden {
		f.refusal = problem.New(api.ReasonNotGranted,
			"The folder that was at %s is now outside the vmFolders that kubectl describe poolgrant %s shows. "+
				"Have it moved back, or name another in spec.folder.", path, p.account())
		return
	}
	if !p.inPoolsDatacenter(f, folder.Folder) {
		return
	}
	var claimed []string
	if f.record != nil {
		claimed = f.record.Principals
	}
	f.record = &api.FolderRecord{
		ID: string(folder.ID), Path: folder.Path, Requested: path, Principals: claimed,
		VCenterUUID: p.Server.UUID, Owner: p.owner, Account: p.account(),
	}
	if folder.Unread != nil {
		f.refusal = folder.Unread
		return
	}

	f.planEntries(folder, p.spec.Permissions, p.Wanted.Permissions)
	dropsClaim := adds(claimed, f.record.Principals)
	// The entries are as old as the last poll. Someone may have set one since, and one of ours may have landed unanswered.
	if (len(f.steps) > 0 || dropsClaim) && !p.folderIsFresh(f, folder.ID) && f.reread == "" {
		f.steps, f.record.Principals = nil, claimed
	}
}

// observeFolder reports on the folder of a Pool that never writes. It claims nothing, and keeps any claims of before.
func (p *planner) observeFolder() {
	f := p.planFolder(p.folderPath())
	p.Diffs = append(p.Diffs, f.diffs()...)
	if f.refusal != nil && len(f.conflicts) == 0 {
		p.refuseWith(f.refusal)
	}
	if f.reread != "" && p.Folders.Recorded == nil && p.folderRecord() != nil {
		p.do(Step{Action: RereadFolder, ID: f.reread})
		return
	}
	if p.Record.HasFolderEntries() {
		return
	}
	if p.Record.Folder = f.record; f.record != nil {
		f.record.Principals = nil
	}
}

// folderReleased says that a Pool which is being deleted has no entry left on its folder, and otherwise works towards that.
func (p *planner) folderReleased() bool {
	f := p.planFolder("")
	switch {
	case f.reread != "":
		p.do(Step{Action: RereadFolder, ID: f.reread})
	case f.refusal != nil:
		p.refuse(f.refusal.Reason, "%s To leave the Pool's entries on the folder, set spec.terminationPolicy to Orphan.", f.refusal.Message)
	case len(f.steps) == 0:
		return true
	case p.mayWrite(Summarize(f.diffs())):
		p.do(f.steps...)
	}
	return false
}

func (p *planner) folderPath() string { return providers.CleanPath(p.spec.Folder) }
