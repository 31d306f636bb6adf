package crash

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

const (
	shopFolder   = "/DC0/vm/shop"
	createFolder = "vCenter: CreateFolder"
	setEntry     = "vCenter: SetEntityPermissions"
	removeEntry  = "vCenter: RemoveEntityPermission"
)

func withAnn(t *trial) *harness.PoolBuilder {
	return bare(t).Permissions(api.Permission{Principal: ann, Role: roleName})
}

func inFolder(t *trial) *harness.PoolBuilder { return withAnn(t).Folder(shopFolder) }

var folderOperations = []operation{
	{
		name:  "a change of folder",
		start: inFolder,
		begin: edit(func(b *harness.PoolBuilder) { b.Folder("/DC0/vm/store") }),
		outcome: func(t *trial, g Gomega) {
			onePool("DC0_C0/web", sameID)(t, g)
			t.expectEntries(g, shopFolder)
			t.expectEntries(g, "/DC0/vm/store", ann)
		},
		includes: []string{removeEntry, createFolder, recordAhead, setEntry},
	},
	{
		name:      "a new folder that is then taken back",
		start:     withAnn,
		begin:     edit(func(b *harness.PoolBuilder) { b.Folder(shopFolder) }),
		meanwhile: edit(func(b *harness.PoolBuilder) { b.Folder("") }),
		outcome: func(t *trial, g Gomega) {
			onePool("DC0_C0/web", sameID)(t, g)
			if _, made := t.Sim.Find(shopFolder); made {
				t.expectEntries(g, shopFolder)
			}
		},
		includes: []string{createFolder, recordAhead, setEntry},
	},
	{
		name:  "a delete of a Pool with a folder",
		start: inFolder,
		begin: remove,
		outcome: func(t *trial, g Gomega) {
			noPool(t, g)
			t.expectEntries(g, shopFolder)
		},
		includes: []string{destroy, removeEntry},
	},
}

// expectEntries checks that a folder exists, and gives the role to just these principals.
func (t *trial) expectEntries(g Gomega, path string, principals ...string) {
	GinkgoHelper()
	folder, exists := t.Sim.Find(path)
	g.Expect(exists).To(BeTrue(), "the folder %s", path)
	var want []string
	for _, principal := range principals {
		want = append(want, fmt.Sprint(principal, t.role))
	}
	g.Expect(describePermissions(t.Sim.Permissions(folder))).To(ConsistOf(want), "the entries on %s", path)
}
