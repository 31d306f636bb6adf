package usage

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/poolwright/poolwright/internal/capacity"
)

// Grouping says whose use a pool's is.
type Grouping struct {
	// Name is as the flag --by spells it.
	Name string
	// Label is the key of a grouping by label.
	Label string
	// group gives the zero group for a pool that belongs to the same one as its parent.
	group func(*capacity.Pool) group
	// restPerTree gives each cluster its own row for the rest.
	restPerTree bool
}

// group identifies a row. Paths repeat between vCenters, so one that is named by a path has its server.
type group struct{ server, name string }

// The groupings that take no argument.
var (
	ByPool = Grouping{Name: "pool", restPerTree: true, group: func(p *capacity.Pool) group {
		if p.IsRoot() {
			return group{}
		}
		return group{p.Cluster.Server, p.Path}
	}}
	ByCluster   = Grouping{Name: "cluster", group: func(p *capacity.Pool) group { return group{p.Cluster.Server, p.Cluster.Path} }}
	ByNamespace = Grouping{Name: "namespace", group: namespaceOf}
	// ByTeam takes a team to be a namespace or, where there is no Pool, the name of a pool at the top of its cluster.
	ByTeam = Grouping{Name: "team", group: func(p *capacity.Pool) group {
		if p.Manifest == nil && !p.IsRoot() && p.Parent.IsRoot() {
			return group{name: p.Name}
		}
		return namespaceOf(p)
	}}
)

func namespaceOf(p *capacity.Pool) group {
	if p.Manifest == nil {
		return group{}
	}
	return group{name: p.Manifest.Namespace}
}

// ParseGrouping reads pool, team, namespace, cluster or label:KEY.
func ParseGrouping(text string) (Grouping, error) {
	for _, known := range []Grouping{ByPool, ByTeam, ByNamespace, ByCluster} {
		if strings.EqualFold(text, known.Name) {
			return known, nil
		}
	}
	key, isLabel := strings.CutPrefix(text, "label:")
	if !isLabel {
		return Grouping{}, errors.New("choose one of pool, team, namespace, cluster, label:KEY")
	}
	if len(validation.IsQualifiedName(key)) > 0 {
		return Grouping{}, fmt.Errorf("%q is not the key of a label; write it as in label:cost-center", key)
	}
	return Grouping{Name: text, Label: key, group: func(p *capacity.Pool) group {
		if p.Manifest == nil {
			return group{}
		}
		return group{name: p.Manifest.Labels[key]}
	}}, nil
}

// inherited gives the group of the nearest pool that has one, from this one up.
func (g Grouping) inherited(p *capacity.Pool) group {
	for ; p != nil; p = p.Parent {
		if own := g.group(p); own != (group{}) {
			return own
		}
	}
	return group{}
}
