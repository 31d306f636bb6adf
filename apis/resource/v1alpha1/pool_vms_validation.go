package v1alpha1

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxVMSelectors  = 32
	maxSelectorTags = 16
)

func (p *VMPolicy) validate(path *field.Path) field.ErrorList {
	if p == nil {
		return nil
	}
	if len(p.Selectors) > maxVMSelectors {
		return field.ErrorList{field.TooMany(path.Child("selectors"), len(p.Selectors), maxVMSelectors)}
	}
	var faults field.ErrorList
	if allowed := []RestorePolicy{RestoreManual, RestoreAutomatic}; !slices.Contains(allowed, cmp.Or(p.Restore, RestoreManual)) {
		faults = append(faults, field.NotSupported(path.Child("restore"), p.Restore, allowed))
	}
	if allowed := []AssignPolicy{AssignReport, AssignMove}; !slices.Contains(allowed, cmp.Or(p.Assign, AssignReport)) {
		faults = append(faults, field.NotSupported(path.Child("assign"), p.Assign, allowed))
	}
	for i, selector := range p.Selectors {
		faults = append(faults, selector.validate(path.Child("selectors").Index(i))...)
	}
	return faults
}

func (s *VMSelector) validate(path *field.Path) field.ErrorList {
	if s.Folder == "" && s.Name == "" && len(s.Tags) == 0 {
		return field.ErrorList{field.Required(path, "give a folder, tags or a name; to match every VM, write name: '*'")}
	}
	if len(s.Tags) > maxSelectorTags {
		return field.ErrorList{field.TooMany(path.Child("tags"), len(s.Tags), maxSelectorTags)}
	}
	faults := validateTags(path.Child("tags"), s.Tags)
	if s.Folder != "" {
		faults = append(faults, validateVMFolder(path.Child("folder"), s.Folder)...)
	}
	if strings.ContainsFunc(s.Name, unicode.IsControl) {
		faults = append(faults, field.Invalid(path.Child("name"), s.Name, "has a line break or another control character; remove it"))
	}
	return faults
}

// IsVMFolderPath wants a datacenter and its VM folder at least, so that a slip cannot stand for every VM of a vCenter.
func IsVMFolderPath(value string) bool {
	names := strings.FieldsFunc(value, func(r rune) bool { return r == '/' })
	return len(names) >= 2 && slices.Contains(names[1:], "vm") && !strings.ContainsFunc(value, unicode.IsControl)
}

func validateVMFolder(path *field.Path, value string) field.ErrorList {
	if !IsVMFolderPath(value) {
		return field.ErrorList{field.Invalid(path, value, "give a VM folder's whole path on one line, such as /DC0/vm/shop")}
	}
	return nil
}

func (p *VMPolicy) warnings(path string) []string {
	if p != nil && p.Assign == AssignMove && len(p.Selectors) == 0 {
		return []string{path + ".assign is Move, but there are no selectors, so it moves nothing"}
	}
	return nil
}
