package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

// State imports the pools that Terraform manages, and gives the removed blocks that let it forget them.
// The state says which pools; vCenter says how they are, as a takeover must agree with vCenter.
func (im *Importer) State(ctx context.Context, state *tfstate.Listing) (pools []Imported, removed []byte, err error) {
	instances := state.Pools
	l, err := newLocator(im, state)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]providers.ID, len(instances))
	var found []candidatePool
	seen := map[string]bool{}
	for i, instance := range instances {
		pool, err := l.locate(l.recorded[i])
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", instance.Address(), err)
		} else if pool.ID == "" {
			im.Warnf("%s is left out: vCenter has neither its pool nor its parent", instance.Address())
		}
		ids[i] = pool.ID
		if pool.ID != "" && !seen[pool.path] {
			found, seen[pool.path] = append(found, pool), true
		}
	}
	if len(found) == 0 {
		return nil, nil,
			fmt.Errorf("the state's pools are not in this vCenter; check that Secret %s reaches the one that Terraform uses", im.Secret)
	}
	slices.SortFunc(found, func(a, b candidatePool) int { return cmp.Compare(a.path, b.path) })
	pools, covered, err := im.manifests(ctx, found)
	if err != nil || im.Observe { // Observers manage nothing, so Terraform must not forget the pools yet.
		return pools, nil, err
	}

	// A removed block takes every instance of a resource, so it needs a Pool for each.
	var blocks []string
	partial := map[string]bool{}
	for i, instance := range instances {
		block := instance.Block()
		if _, known := partial[block]; !known {
			blocks = append(blocks, block)
		}
		partial[block] = partial[block] || !covered[ids[i]]
	}
	removed, err = removedBlocks(slices.DeleteFunc(blocks, func(block string) bool {
		if partial[block] {
			im.Warnf("%s gets no removed block, as not all of its pools have a Pool", block)
		}
		return partial[block]
	}))
	return pools, removed, err
}

func removedBlocks(addresses []string) ([]byte, error) {
	file := hclwrite.NewEmptyFile()
	for i, address := range addresses {
		from, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
		if diagnostics.HasErrors() || slices.ContainsFunc(from, isIndex) {
			return nil, fmt.Errorf("%q is not a Terraform address; save the output of `terraform state pull` unedited", address)
		}
		if i > 0 {
			file.Body().AppendNewline()
		}
		block := file.Body().AppendNewBlock("removed", nil).Body()
		block.SetAttributeTraversal("from", from)
		block.AppendNewBlock("lifecycle", nil).Body().SetAttributeValue("destroy", cty.False)
	}
	return file.Bytes(), nil
}

func isIndex(step hcl.Traverser) bool {
	_, ok := step.(hcl.TraverseIndex)
	return ok
}
