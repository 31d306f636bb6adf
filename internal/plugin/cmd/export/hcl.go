package export

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

// HCL gives a resource block and an import block for each pool. Defaults are left out.
func HCL(resources []Resource) []byte {
	labels := map[providers.ID]string{}
	for _, r := range resources {
		labels[r.ID] = r.Label
	}
	file := hclwrite.NewEmptyFile()
	for i, r := range resources {
		if i > 0 {
			file.Body().AppendNewline()
		}
		imported := file.Body().AppendNewBlock("import", nil).Body()
		imported.SetAttributeTraversal("to", address(r.Label))
		imported.SetAttributeValue("id", cty.StringVal(r.importID()))
		file.Body().AppendNewline()

		body := file.Body().AppendNewBlock("resource", []string{tfstate.ResourceType, r.Label}).Body()
		// The provider compares the name as vCenter spells it.
		body.SetAttributeValue("name", cty.StringVal(providers.EscapeName(r.Name)))
		if parent, ok := labels[r.Parent]; ok {
			body.SetAttributeTraversal("parent_resource_pool_id", append(address(parent), hcl.TraverseAttr{Name: "id"}))
		} else {
			body.SetAttributeValue("parent_resource_pool_id", cty.StringVal(string(r.Parent)))
		}
		setAllocation(body, "cpu_", r.Settings.CPU)
		setAllocation(body, "memory_", r.Settings.Memory)
		var tags []cty.Value
		for _, id := range slices.Sorted(slices.Values(r.Tags)) {
			tags = append(tags, cty.StringVal(id))
		}
		if len(tags) > 0 {
			body.SetAttributeValue("tags", cty.ListVal(tags))
		}
		setScaling(body, r.Settings.Scaling)
	}
	return file.Bytes()
}

// setScaling ignores a value that is off. vCenter says that as "disabled" or as nothing, and the provider tells the two apart.
func setScaling(body *hclwrite.Body, scaling providers.Scaling) {
	const attribute = "scale_descendants_shares"
	if scaling == providers.ScalingEnabled {
		body.SetAttributeValue(attribute, cty.StringVal(string(scaling)))
		return
	}
	body.AppendNewline()
	ignored := hclwrite.TokensForTuple([]hclwrite.Tokens{hclwrite.TokensForIdentifier(attribute)})
	body.AppendNewBlock("lifecycle", nil).Body().SetAttributeRaw("ignore_changes", ignored)
}

func address(label string) hcl.Traversal {
	return hcl.Traversal{hcl.TraverseRoot{Name: tfstate.ResourceType}, hcl.TraverseAttr{Name: label}}
}

func setAllocation(body *hclwrite.Body, prefix string, a providers.Allocation) {
	if a.Reservation != api.DefaultReservation {
		body.SetAttributeValue(prefix+"reservation", cty.NumberIntVal(a.Reservation))
	}
	if a.Limit != api.DefaultLimit {
		body.SetAttributeValue(prefix+"limit", cty.NumberIntVal(a.Limit))
	}
	if a.Expandable != api.DefaultExpandable {
		body.SetAttributeValue(prefix+"expandable", cty.BoolVal(a.Expandable))
	}
	if a.Level != api.DefaultShareLevel {
		body.SetAttributeValue(prefix+"share_level", cty.StringVal(string(a.Level)))
	}
	if a.Level == providers.SharesCustom {
		body.SetAttributeValue(prefix+"shares", cty.NumberIntVal(int64(a.Shares)))
	}
}
