package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("A Pool's folder", func() {
	const folderID, path = providers.ID("group-v7"), "/DC/vm/shop"
	annUses := providers.Permission{Principal: "ann", Role: providers.Role{ID: 7, Name: "User"}}
	annViews := providers.Permission{Principal: "ann", Role: providers.Role{ID: 8, Name: "Viewer"}}

	// wanted is a bound Pool that lists ann, who has her entry on the pool, and whose folder exists with these entries.
	wanted := func(entries ...providers.Permission) fact {
		return all(bound, live(func(p *plan.Found) { p.Permissions = []providers.Permission{annUses} }), func(in *plan.Input) {
			in.Pool.Spec.Folder, in.Pool.Spec.Permissions = path, []api.Permission{{Principal: "ann", Role: "User"}}
			in.Pool.Status.Managed.Principals, in.Wanted.Permissions = []string{"user:ann"}, []providers.Permission{annUses}
			in.Parent.Cluster.Datacenter = "DC"
			in.Folders.Nearest = providers.Folder{ID: folderID, Path: path, Datacenter: "DC"}
			in.Folders.Named = &plan.FoundFolder{Folder: in.Folders.Nearest, Entries: plan.Entries{Permissions: entries}}
		})
	}
	claimed := func(in *plan.Input) {
		in.Folders.Recorded = in.Folders.Named
		in.Pool.Status.Folder = &api.FolderRecord{
			ID: string(folderID), Path: path, Requested: path, VCenterUUID: "vc-1", Owner: ours, Principals: []string{"user:ann"},
		}
	}
	read := func(outcome plan.FolderRead) fact {
		return func(in *plan.Input) { in.Pass.FolderReads = map[providers.ID]plan.FolderRead{folderID: outcome} }
	}
	reread := read(plan.FolderRead{})
	dropped := spec(func(s *api.PoolSpec) { s.Folder = "" })
	record := func(edit func(*api.FolderRecord)) fact { return func(in *plan.Input) { edit(in.Pool.Status.Folder) } }
	poolDestroyed := all(deleting, removed, fresh)
	unseen := func(in *plan.Input) {
		in.Folders = plan.Folders{Nearest: providers.Folder{ID: "group-v1", Datacenter: "DC"}, Missing: []string{"shop"}}
	}

	DescribeTable("takes these steps", expectSteps,
		Entry("reads afresh before it sets an entry", wanted(), steps{plan.RereadFolder}),
		Entry("saves its claim first", all(wanted(), reread), steps{plan.Save, plan.SetFolderPermission}),
		Entry("repairs its own entry", all(wanted(annViews), claimed, reread), steps{plan.SetFolderPermission}),
		Entry("reads afresh before it takes an entry for off", all(wanted(), claimed, dropped), steps{plan.RereadFolder}),
		Entry("reads afresh before it takes the folder for gone", all(wanted(), claimed, unseen), steps{plan.RereadFolder}),
		Entry("makes it again once it is gone", all(wanted(), claimed, unseen, read(plan.FolderRead{Gone: true})),
			steps{plan.CreateFolder}),
		Entry("takes its entry off before the Pool goes", all(wanted(annUses), claimed, poolDestroyed, reread),
			steps{plan.RemoveFolderPermission}),
		Entry("leaves the entry of a Pool that was restored from another cluster",
			all(wanted(annUses), claimed, record(func(r *api.FolderRecord) { r.Owner = "there/shop/web" }), poolDestroyed, reread),
			steps{plan.Release}),
		Entry("leaves an entry under the same id on another vCenter",
			all(wanted(annUses), claimed, record(func(r *api.FolderRecord) { r.VCenterUUID = "vc-2" }), poolDestroyed, reread),
			steps{plan.Release}),
		Entry("does not carry claims into a grant that they were not made under",
			all(wanted(annUses), claimed, poolDestroyed, reread,
				spec(func(s *api.PoolSpec) { s.AccountRef = &api.Reference{Name: "shop"} })),
			steps{plan.Release}),
	)

	DescribeTable("is refused", expectRefusal,
		Entry("for someone else's entry", wanted(annViews), api.ReasonPermissionConflict, "Viewer"),
		Entry("for what may be the same principal's entry, where vCenter does not say",
			wanted(providers.Permission{Principal: `CORP\ann`, Role: annViews.Role}), api.ReasonPermissionConflict, `CORP\ann`),
		Entry("in another datacenter", all(wanted(), func(in *plan.Input) { in.Parent.Cluster.Datacenter = "Far" }),
			api.ReasonFolderUnusable, "no VM could be in both"),
		Entry("while it cannot be read", all(wanted(), read(plan.FolderRead{Failure: problem.New(api.ReasonUnreachable, "No.")})),
			api.ReasonUnreachable, "No."),
		Entry("while it exists out of sight", all(wanted(), claimed, unseen, reread), api.ReasonFolderUnusable, "cannot see"),
		Entry("its cleaning under a pause", all(wanted(annUses), claimed, poolDestroyed, reread, paused), api.ReasonPaused, "ann"),
	)

	It("claims nothing while a pause keeps it from setting the entry", func() {
		Expect(plan.Plan(given(wanted(), reread, paused)).Record.Folder).To(BeNil())
	})
})
