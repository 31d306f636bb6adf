package v1alpha1

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	maxNameLength  = 79
	maxListLength  = 64
	maxValueLength = 4096
)

// Validate lists every fault of the Pool, those that the CRD's schema finds included.
func (p *Pool) Validate() field.ErrorList {
	path, spec := field.NewPath("spec"), &p.Spec
	faults := slices.Concat(spec.validateParent(path), spec.validateSettings(path), spec.validateHandover(path))
	if spec.ParentRef != nil && spec.ParentRef.Name == p.Name {
		faults = append(faults,
			field.Invalid(path.Child("parentRef", "name"), p.Name, "a Pool cannot be its own parent; name another Pool"))
	}
	if spec.Placement != nil && spec.AccountRef != nil {
		faults = append(faults, spec.Placement.validateTenant(path.Child("placement"), p.Namespace)...)
	}
	id, idPath := spec.Resource.ID, path.Child("resource", "id")
	if id != "" && spec.State != nil && spec.State.ID != "" && spec.State.ID != id {
		faults = append(faults, field.Invalid(idPath, id, fmt.Sprintf("spec.state.id is %q; remove whichever is wrong", spec.State.ID)))
	}
	if id != "" && p.Status.Binding != nil && p.Status.ID != id {
		faults = append(faults,
			field.Invalid(idPath, id,
				fmt.Sprintf("this Pool owns %s; remove the line, and use another Pool for another pool", p.Status.ID)))
	}
	return withTextFaults(faults, spec)
}

func (s *PoolSpec) validateParent(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	parents := 0
	if s.ParentPath != "" {
		parents++
		faults = append(faults, validatePath(path.Child("parentPath"), s.ParentPath)...)
	}
	if s.ParentRef != nil {
		parents++
		faults = append(faults, validateObjectName(path.Child("parentRef", "name"), s.ParentRef.Name, "Pool")...)
	}
	if s.Placement != nil {
		parents++
		faults = append(faults, s.Placement.validate(path.Child("placement"))...)
	}
	if id := s.Resource.ParentResourcePoolID; id != nil {
		parents++
		if !looksLikeID(*id) {
			faults = append(faults,
				field.Invalid(path.Child("resource", "parentResourcePoolID"), *id,
					"give an id such as resgroup-8, or remove the line and set spec.parentPath"))
		}
	}
	grantGivesParent := parents == 0 && s.AccountRef != nil
	if parents != 1 && !grantGivesParent {
		faults = append(faults,
			field.Invalid(path.Child("parentPath"), s.ParentPath,
				"set exactly one of parentPath, parentRef, placement and resource.parentResourcePoolID"))
	}
	return faults
}

// validateSettings checks everything but the parent.
func (s *PoolSpec) validateSettings(path *field.Path) field.ErrorList {
	faults := slices.Concat(s.Resource.validate(path.Child("resource")), validatePermissions(path.Child("permissions"), s.Permissions))
	faults = append(faults, s.VMs.validate(path.Child("vms"))...)
	switch {
	case (s.ProviderRef.Name != "") == (s.AccountRef != nil):
		faults = append(faults,
			field.Invalid(path.Child("providerRef"), s.ProviderRef.Name,
				"set exactly one of providerRef (a Secret) and accountRef (a VSphereAccount)"))
	case s.AccountRef != nil:
		faults = append(faults, validateObjectName(path.Child("accountRef", "name"), s.AccountRef.Name, "VSphereAccount")...)
	default:
		faults = append(faults, validateObjectName(path.Child("providerRef", "name"), s.ProviderRef.Name, "Secret")...)
	}
	if s.BackendRef != nil {
		faults = append(faults, validateObjectName(path.Child("backendRef", "name"), s.BackendRef.Name, "Secret")...)
	}
	return faults
}

func (r *PoolSpecResource) validate(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	switch name := r.PoolName(); {
	case strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxNameLength:
		faults = append(faults, field.Invalid(path.Child("name"), name, "give the pool a name of 1 to 79 characters"))
	case strings.ContainsFunc(name, unicode.IsControl):
		faults = append(faults, field.Invalid(path.Child("name"), name, "has a line break or another control character; remove it"))
	}
	if r.ID != "" && !looksLikeID(r.ID) {
		faults = append(faults,
			field.Invalid(path.Child("id"), r.ID,
				"give an id such as resgroup-42; to take over by name, remove the line and set spec.takeoverPolicy to ByName"))
	}
	for _, a := range r.allocations() {
		faults = append(faults, a.validate(path)...)
	}
	scaling := ptr.Deref(r.ScaleDescendantsShares, "disabled")
	if scaling != "disabled" && scaling != "scaleCpuAndMemoryShares" {
		faults = append(faults, field.Invalid(path.Child("scaleDescendantsShares"), scaling, "must be disabled or scaleCpuAndMemoryShares"))
	}
	return slices.Concat(faults, validateTags(path.Child("tags"), r.Tags),
		validateAttributes(path.Child("customAttributes"), r.Attributes()))
}

// allocation is the fields of one resource, so that CPU and memory share their rules.
type allocation struct {
	resource                   string
	unit                       unit
	normalShares               int64
	reservation, limit, shares *int64
	level                      *string
}

func (r *PoolSpecResource) allocations() [2]allocation {
	return [2]allocation{
		{"cpu", megahertz, 4000, r.CpuReservation, r.CpuLimit, r.CpuShares, r.CpuShareLevel},
		{"memory", megabytes, 163840, r.MemoryReservation, r.MemoryLimit, r.MemoryShares, r.MemoryShareLevel},
	}
}

func (a allocation) validate(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	refuse := func(suffix string, value int64, advice string) {
		advice = strings.NewReplacer("{resource}", a.resource, "{unit}", a.unit.name).Replace(advice)
		faults = append(faults, field.Invalid(path.Child(a.resource+suffix), value, advice))
	}
	reservation, limit, shares := ptr.Deref(a.reservation, DefaultReservation), ptr.Deref(a.limit, DefaultLimit), ptr.Deref(a.shares, 0)
	if reservation < 0 {
		refuse("Reservation", reservation, "must be 0 or more {unit}; leave it out to reserve nothing")
	}
	if limit < -1 {
		refuse("Limit", limit, "must be 0 or more {unit}, or -1 for no limit")
	} else if limit >= 0 && limit < reservation {
		refuse("Limit", limit, "is below {resource}Reservation; raise the limit, lower the reservation, or give -1 for no limit")
	}

	level := strings.ToLower(ptr.Deref(a.level, DefaultShareLevel))
	implied, named := map[string]int64{"low": a.normalShares / 2, "normal": a.normalShares, "high": a.normalShares * 2}[level]
	if !named && level != "custom" {
		faults = append(faults, field.Invalid(path.Child(a.resource+"ShareLevel"), *a.level, "must be low, normal, high or custom"))
	}
	switch {
	case shares < 0 || shares > math.MaxInt32:
		refuse("Shares", shares, "must be from 0 to 2147483647")
	case level == "custom" && a.shares == nil:
		refuse("Shares", shares, "is needed with {resource}ShareLevel custom; give a number, or choose low, normal or high")
	case named && shares != 0 && shares != implied: // A manifest made from Terraform state has 0 or the level's own number.
		refuse("Shares", shares, "contradicts {resource}ShareLevel; set {resource}ShareLevel to custom, or remove {resource}Shares")
	}
	return faults
}

func validateTags(path *field.Path, tags []string) field.ErrorList {
	if len(tags) > maxListLength {
		return field.ErrorList{field.TooMany(path, len(tags), maxListLength)}
	}
	var faults field.ErrorList
	for i, tag := range tags {
		category, name, _ := strings.Cut(tag, "/")
		isID, isName := strings.HasPrefix(tag, "urn:"), category != "" && name != ""
		if len(tag) > maxValueLength {
			faults = append(faults, field.TooLong(path.Index(i), "", maxValueLength))
		} else if !isID && !isName {
			faults = append(faults, field.Invalid(path.Index(i), tag, "write category/name, or the tag's id, which begins with urn:"))
		}
	}
	return faults
}

func validateAttributes(path *field.Path, attributes map[string]string) field.ErrorList {
	if len(attributes) > maxListLength {
		return field.ErrorList{field.TooMany(path, len(attributes), maxListLength)}
	}
	var faults field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		switch {
		case name == "":
			faults = append(faults, field.Invalid(path, name, "has an empty key; give the attribute's name or numeric key"))
		case ReservedAttribute(name):
			faults = append(faults,
				field.Forbidden(path.Key(name), "attributes named poolwright.* belong to the operator; remove the line"))
		case len(attributes[name]) > maxValueLength:
			faults = append(faults, field.TooLong(path.Key(name), "", maxValueLength))
		}
	}
	return faults
}

// ReservedAttribute says that no manifest may set the custom attribute of this name.
func ReservedAttribute(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "poolwright.")
}

func validatePermissions(path *field.Path, permissions []Permission) field.ErrorList {
	var faults field.ErrorList
	for i, p := range permissions {
		principal := path.Index(i).Child("principal")
		if p.Principal != strings.TrimSpace(p.Principal) || strings.ContainsFunc(p.Principal, unicode.IsControl) {
			faults = append(faults,
				field.Invalid(principal, p.Principal,
					`has a control character or an outer space; in YAML write it in single quotes, as in 'CORP\ann'`))
		}
		samePrincipal := func(q Permission) bool { return q.Group == p.Group && strings.EqualFold(q.Principal, p.Principal) }
		if slices.ContainsFunc(permissions[:i], samePrincipal) {
			faults = append(faults,
				field.Invalid(principal, p.Principal,
					"is listed twice, letter case aside; vCenter keeps one role for each principal, so keep one entry"))
		}
	}
	return faults
}

func validatePath(path *field.Path, value string) field.ErrorList {
	if strings.Trim(value, "/ ") == "" || strings.ContainsFunc(value, unicode.IsControl) {
		return field.ErrorList{field.Invalid(path, value, "give a path on one line, such as /DC0/host/Cluster1")}
	}
	return nil
}

func validateObjectName(path *field.Path, name, kind string) field.ErrorList {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return field.ErrorList{field.Invalid(path, name, "give the metadata.name of a "+kind+": lower-case letters, digits, - and .")}
	}
	return nil
}

// looksLikeID refuses only what no id can be, such as a path. vCenter and ESXi spell their ids differently.
func looksLikeID(id string) bool {
	cannotBeInID := func(r rune) bool { return r == '/' || r <= ' ' || r > '~' }
	return id != "" && len(id) <= 128 && !strings.ContainsFunc(id, cannotBeInID)
}
