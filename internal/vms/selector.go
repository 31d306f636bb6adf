package vms

import (
	"slices"
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// HasTag says whether a VM carries a tag, which is named as in a manifest.
type HasTag func(vm providers.ID, tag string) bool

// Matches says that one of the selectors matches a VM.
func Matches(selectors []api.VMSelector, vm providers.VM, hasTag HasTag) bool {
	return !vm.Unreadable && slices.ContainsFunc(selectors, func(s api.VMSelector) bool {
		return matchesBesideFolder(s, vm, hasTag) && (s.Folder == "" || inFolder(vm, s.Folder))
	})
}

// mayMatch is Matches for another Pool's selectors. Its account may see a folder that ours cannot, so a doubt counts as a match.
func mayMatch(selectors []api.VMSelector, vm providers.VM, hasTag HasTag) bool {
	if vm.Folder != "" {
		return Matches(selectors, vm, hasTag)
	}
	return slices.ContainsFunc(selectors, func(s api.VMSelector) bool { return matchesBesideFolder(s, vm, hasTag) })
}

func matchesBesideFolder(s api.VMSelector, vm providers.VM, hasTag HasTag) bool {
	empty := s.Folder == "" && s.Name == "" && len(s.Tags) == 0
	lacksTag := func(tag string) bool { return !hasTag(vm.ID, tag) }
	return !empty && (s.Name == "" || matchesName(s.Name, vm.Name)) && !slices.ContainsFunc(s.Tags, lacksTag)
}

// inFolder says that a VM is in a folder, or in one of its subfolders.
func inFolder(vm providers.VM, folder string) bool {
	folder = providers.CleanPath(folder)
	below, inside := strings.CutPrefix(vm.Folder, folder)
	return folder != "" && inside && (below == "" || below[0] == '/')
}

// NamePrefix is what every name that a selector matches begins with.
func NamePrefix(s api.VMSelector) string {
	prefix, _, _ := strings.Cut(s.Name, "*")
	return prefix
}

// matchesName takes * for any text. Every other character, unlike in path.Match, stands for itself.
func matchesName(pattern, name string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !wild || !ok {
		return ok && name == ""
	}
	for {
		part, rest, wild := strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
		pattern = rest
	}
}
