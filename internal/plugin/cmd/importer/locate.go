package importer

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

// locator finds in vCenter the pools that a state records: by id, or else by name under their parent.
type locator struct {
	*Importer
	inventory providers.Inventory
	// recorded is in the order of the state's Pools. The keys of the maps are the state's ids.
	recorded []*api.PoolSpecResource
	byID     map[string]*api.PoolSpecResource
	located  map[string]candidatePool
}

func newLocator(im *Importer, state *tfstate.Listing) (*locator, error) {
	l := &locator{
		Importer: im, inventory: im.Session.Inventory(), byID: map[string]*api.PoolSpecResource{}, located: map[string]candidatePool{},
	}
	for _, instance := range state.Pools {
		recorded := &api.PoolSpecResource{}
		err := recorded.UnmarshalAttributes(instance.Attributes)
		if err != nil || recorded.ID == "" || recorded.PoolName() == "" {
			return nil, fmt.Errorf("%s lacks the attributes of a resource pool; save the output of `terraform state pull` unedited",
				instance.Address())
		}
		// The provider records a name as vCenter spells it.
		recorded.Name = new(providers.UnescapeName(recorded.PoolName()))
		l.recorded, l.byID[recorded.ID] = append(l.recorded, recorded), recorded
	}
	for _, named := range state.Clusters {
		clusters := slices.DeleteFunc(slices.Clone(l.inventory.Clusters()), func(c providers.Cluster) bool {
			return c.Name != providers.UnescapeName(named.Name) || c.Datacenter != providers.UnescapeName(named.Datacenter)
		})
		if len(clusters) == 1 {
			l.located[named.RootPoolID] = l.existing(clusters[0].Root)
		}
	}
	return l, nil
}

// existing gives a pool with no id if vCenter has none.
func (l *locator) existing(id providers.ID) candidatePool {
	pool, _ := l.inventory.Pool(id)
	return candidatePool{Pool: pool, path: l.inventory.Path(id)}
}

// locate gives a pool with no id if neither it nor its parent can be found.
func (l *locator) locate(recorded *api.PoolSpecResource) (pool candidatePool, err error) {
	if known, ok := l.located[recorded.ID]; ok {
		return known, nil
	}
	l.located[recorded.ID] = candidatePool{} // ends a loop of parents
	defer func() { l.located[recorded.ID] = pool }()
	parent, err := l.parent(ptr.Deref(recorded.ParentResourcePoolID, ""))
	if err != nil {
		return candidatePool{}, err
	}

	name, settings := recorded.PoolName(), plan.SettingsOf(recorded)
	pool = l.existing(providers.ID(recorded.ID))
	namesake, found := l.inventory.Child(parent.ID, name)
	anotherInItsPlace := found && namesake.ID != pool.ID
	switch {
	case pool.Kind == providers.KindPool && pool.Name == name && !anotherInItsPlace:
		// The id still names this pool, though it may have been moved.
	case found:
		pool = l.existing(namesake.ID)
	case pool.Kind == providers.KindPool:
		// Ids repeat between vCenters, so this may well be another pool.
		return candidatePool{},
			fmt.Errorf("the state calls %s %q, and vCenter calls it %q; check that Secret %s reaches the vCenter that Terraform uses, or "+
				"run `terraform apply -refresh-only` after a rename",
				pool.ID, name, pool.Name, l.Secret)
	case parent.ID == "":
		return candidatePool{}, nil
	default:
		path := parent.path + "/" + providers.EscapeName(name)
		l.Warnf("%s is not in vCenter; the manifest has the state's values, and applying it creates the pool", path)
		// The id only tells this candidate from the others.
		return candidatePool{
			providers.Pool{ID: providers.ID(path), Kind: providers.KindPool, Name: name, Parent: parent.ID, Settings: settings}, path,
			recorded,
		}, nil
	}
	samePlace := string(pool.ID) == recorded.ID && pool.Parent == parent.ID
	sameSettings := equality.Semantic.DeepEqual(lookup.Resource("", pool.Settings), lookup.Resource("", settings))
	if !samePlace || !sameSettings {
		l.Warnf("%s has changed in vCenter since Terraform saw it; the manifest has vCenter's values", pool.path)
	}
	return pool, nil
}

func (l *locator) parent(id string) (candidatePool, error) {
	if recorded := l.byID[id]; recorded != nil {
		return l.locate(recorded)
	}
	if root, ok := l.located[id]; ok {
		return root, nil
	}
	return l.existing(providers.ID(id)), nil
}
