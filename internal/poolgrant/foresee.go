package poolgrant

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// WarningPrefix begins each admission warning that foresees a refusal.
const WarningPrefix = string(api.ReasonNotGranted) + ": "

// Refusal is what the operator will say to a manifest, as far as its PoolGrant can tell, and otherwise nil.
// ParentPath is where the manifest's parent is, if the caller knows that.
//
// It never refuses in doubt. A tag's id or an attribute's key could be any tag or attribute, and a budget that has no
// path yet could come to lie anywhere.
func Refusal(grant *api.PoolGrant, spec *api.PoolSpec, parentPath string) *problem.Problem {
	budgets := grant.Status.Budgets
	if len(budgets) == 0 || len(budgets) < int(grant.Status.BudgetCount) {
		return nil
	}
	outside := func(field string) *problem.Problem { return access.FieldNotGranted(field, grant.Name, grant.Namespace) }
	if Current(grant) && parentPath != "" {
		covering := coveringOf(grant, PoolPath(grant, parentPath))
		if len(covering) == 0 && spec.ParentPath != "" {
			return outside("spec.parentPath")
		}
		if len(covering) > 0 {
			budgets = covering
		}
	}
	if field := firstNotAllowed(spec, budgets); field != "" {
		return outside(field)
	}
	return nil
}

// Current says that every budget has a path, and that the operator is logged in and keeps the figures up to date.
func Current(grant *api.PoolGrant) bool { return grant.Status.Phase == status.CurrentStatus }

// coveringOf gives the budgets at or above a parent.
func coveringOf(grant *api.PoolGrant, parentPath string) []api.Budget {
	var covering []api.Budget
	for _, budget := range grant.Status.Budgets {
		if budget.Path != "" && atOrBelow(parentPath, budget.Path) {
			covering = append(covering, budget)
		}
	}
	return covering
}

// PoolPath spells a parentPath as status does. A manifest may give a granted cluster's path for that of its root pool.
func PoolPath(grant *api.PoolGrant, parentPath string) string {
	clean := providers.CleanPath(parentPath)
	root := clean + "/Resources"
	if slices.ContainsFunc(grant.Status.Budgets, func(b api.Budget) bool { return b.Path == root }) {
		return root
	}
	return clean
}

func atOrBelow(path, top string) bool {
	return strings.HasPrefix(providers.CleanPath(path)+"/", providers.CleanPath(top)+"/")
}

func firstNotAllowed(spec *api.PoolSpec, budgets []api.Budget) (field string) {
	var allowed access.Allowance
	for _, budget := range budgets {
		allowed.TagCategories = append(allowed.TagCategories, budget.TagCategories...)
		allowed.Attributes = append(allowed.Attributes, budget.Attributes...)
		allowed.Roles = append(allowed.Roles, budget.Roles...)
		allowed.VMFolders = append(allowed.VMFolders, budget.VMFolders...)
	}
	for i, tag := range spec.Resource.Tags {
		inCategory := func(category string) bool {
			return strings.HasPrefix(tag, category+"/") || strings.HasPrefix(tag, "urn:")
		}
		if !slices.ContainsFunc(allowed.TagCategories, inCategory) {
			return fmt.Sprintf("spec.resource.tags[%d]", i)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Resource.Attributes())) {
		_, notKey := strconv.Atoi(name)
		mayBeAllowed := notKey == nil && len(allowed.Attributes) > 0
		if !mayBeAllowed && !slices.Contains(allowed.Attributes, name) {
			return fmt.Sprintf("spec.resource.customAttributes[%q]", name)
		}
	}
	for i, permission := range spec.Permissions {
		if !slices.ContainsFunc(allowed.Roles, func(granted string) bool { return mayBeSameRole(granted, permission.Role) }) {
			return fmt.Sprintf("spec.permissions[%d].role", i)
		}
	}
	if spec.Folder != "" && !allowed.AllowsFolder(spec.Folder) {
		return "spec.folder"
	}
	return ""
}

// mayBeSameRole allows for vCenter's own roles, whose labels a manifest or a grant may give: ReadOnly is labelled
// "Read-only", and VirtualMachineUser "Virtual machine user (sample)". The label of any other role is its name.
func mayBeSameRole(a, b string) bool {
	if strings.EqualFold(a, b) {
		return a == b
	}
	letters := func(role string) string {
		role = strings.NewReplacer("(sample)", "", "administrator", "admin", "cryptography", "crypto").Replace(strings.ToLower(role))
		return strings.Join(strings.FieldsFunc(role, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	}
	return letters(a) == letters(b)
}
