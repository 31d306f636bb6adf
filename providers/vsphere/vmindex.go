package vsphere

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/poolwright/poolwright/providers"
)

// vmIndex finds VMs by their folder and by the start of their name, so that each of thousands of selectors need not look at
// every VM. It never changes: a VM or a folder that comes, goes, moves or is renamed has it built again when it is next needed.
type vmIndex struct {
	// The key in byFolder is the folder's path with a slash at its end, which all that lies below it begins with too.
	byFolder, byName keyedVMs
	folders          map[string]bool
}

// keyedVMs is ordered by key, so those whose keys begin alike stand together.
type keyedVMs []keyedVM

type keyedVM struct {
	key string
	id  providers.ID
}

func newVMIndex(t *vmTable) *vmIndex {
	x := &vmIndex{byFolder: make(keyedVMs, 0, len(t.vms)), byName: make(keyedVMs, 0, len(t.vms)), folders: map[string]bool{}}
	paths := map[providers.ID]string{}
	for id := range t.folders {
		path := t.path(id)
		paths[id], x.folders[path] = path+"/", path != ""
	}
	for id, vm := range t.vms {
		x.byFolder, x.byName = append(x.byFolder, keyedVM{paths[vm.folder], id}), append(x.byName, keyedVM{vm.Name, id})
	}
	byKey := func(a, b keyedVM) int { return cmp.Compare(a.key, b.key) }
	slices.SortFunc(x.byFolder, byKey)
	slices.SortFunc(x.byName, byKey)
	return x
}

func (vms keyedVMs) beginningWith(prefix string) keyedVMs {
	vms = vms[sort.Search(len(vms), func(i int) bool { return vms[i].key >= prefix }):]
	return vms[:sort.Search(len(vms), func(i int) bool { return !strings.HasPrefix(vms[i].key, prefix) })]
}

// shortlist goes by whichever of the two leaves fewer VMs.
func (x *vmIndex) shortlist(folder, namePrefix string) []providers.ID {
	found := x.byName.beginningWith(namePrefix)
	if folder != "" {
		if inFolder := x.byFolder.beginningWith(providers.CleanPath(folder) + "/"); len(inFolder) < len(found) {
			found = inFolder
		}
	}
	ids := make([]providers.ID, len(found))
	for i, vm := range found {
		ids[i] = vm.id
	}
	return ids
}
