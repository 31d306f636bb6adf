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
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plan"
	"github.com/poolwright/poolwright/internal/plugin/survey"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

// State imports the pools that Terraform manages, and gives the removed blocks that let it forget them.
// The state says which pools; vCenter says how they are, as a takeover must agree with vCenter.
func (im *Importer) State(ctx context.Context, instances []tfstate.Instance) (pools []api.Pool, removed []byte, err error) {
	ids := make([]providers.ID, len(instances))
	var found []candidatePool
	seen := map[string]bool{}
	for i, instance := range instances {
		pool, err := im.locate(instance)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", instance.Address(), err)
		}
		if ids[i] = pool.ID; pool.ID != "" && !seen[pool.path] {
			found, seen[pool.path] = append(found, pool), true
		}
	}
	if len(found) == 0 {
		return nil, nil, fmt.Errorf("the state's pools are not in this vCenter; check that Secret %s reaches the one that Terraform uses", im.Secret)
	}
	slices.SortFunc(found, func(a, b candidatePool) int { return cmp.Compare(a.path, b.path) })
	pools, covered, err := im.manifests(ctx, found)
	if err != nil {
		return nil, nil, err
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

// locate finds an instance's pool. It gives one with no id if neither the pool nor its parent exists.
func (im *Importer) locate(instance tfstate.Instance) (candidatePool, error) {
	var recorded api.PoolSpecResource
	if err := recorded.UnmarshalAttributes(instance.Attributes); err != nil || recorded.ID == "" || recorded.PoolName() == "" {
		return candidatePool{}, fmt.Errorf("its attributes are not those of a resource pool; save the output of `terraform state pull` unedited")
	}
	// The provider records a name as vCenter spells it.
	recorded.Name = new(providers.UnescapeName(recorded.PoolName()))
	inventory := im.Session.Inventory()
	parentID := providers.ID(ptr.Deref(recorded.ParentResourcePoolID, ""))
	pool, ok := inventory.Pool(providers.ID(recorded.ID))
	if ok = ok && pool.Kind == providers.KindPool; ok && pool.Name != recorded.PoolName() {
		// Ids repeat between vCenters, so this may well be another pool.
		return candidatePool{}, fmt.Errorf("the state calls %s %q, and vCenter calls it %q; check that Secret %s reaches the vCenter that Terraform uses, or run `terraform apply -refresh-only` after a rename",
			pool.ID, recorded.PoolName(), pool.Name, im.Secret)
	}
	if !ok {
		pool, ok = inventory.Child(parentID, recorded.PoolName())
	}
	settings := plan.SettingsOf(&recorded)
	if ok {
		path := inventory.Path(pool.ID)
		if string(pool.ID) != recorded.ID || pool.Parent != parentID ||
			!equality.Semantic.DeepEqual(survey.Resource("", pool.Settings), survey.Resource("", settings)) {
			im.Warnf("%s has changed in vCenter since Terraform saw it; the manifest has vCenter's values", path)
		}
		return candidatePool{Pool: pool, path: path}, nil
	}
	if _, ok := inventory.Pool(parentID); !ok {
		im.Warnf("%s is left out: vCenter has neither its pool %s nor its parent %s", instance.Address(), recorded.ID, parentID)
		return candidatePool{}, nil
	}
	path := inventory.Path(parentID) + "/" + providers.EscapeName(recorded.PoolName())
	im.Warnf("%s is not in vCenter; the manifest has the state's values, and applying it creates the pool", path)
	// The id only tells this candidate from the others: in vCenter it may name something else by now.
	pool = providers.Pool{ID: providers.ID(path), Kind: providers.KindPool, Name: recorded.PoolName(), Parent: parentID, Settings: settings}
	return candidatePool{Pool: pool, path: path, recorded: &recorded}, nil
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
