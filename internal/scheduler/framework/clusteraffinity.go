package framework

import (
	"slices"
	"strings"

	core "k8s.io/api/core/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// SelectsByLabel says that Selects needs the clusters' tags.
func SelectsByLabel(a *api.ClusterAffinity) bool {
	return a.FieldSelector != nil || (a.LabelSelector != nil && len(a.LabelSelector.MatchLabels)+len(a.LabelSelector.MatchExpressions) > 0)
}

// HasName says that an entry of clusterNames or exclude means this cluster, by its name or by its path.
func HasName(cluster providers.Cluster, name string) bool {
	return name == cluster.Name || (strings.Contains(name, "/") && providers.CleanPath(name) == cluster.Path)
}

// Selects says that the affinity takes in a cluster with these labels. It takes in no standalone host.
func Selects(a *api.ClusterAffinity, cluster providers.Cluster, l TargetLabels) bool {
	names := func(name string) bool { return HasName(cluster, name) }
	switch {
	case cluster.Standalone, slices.ContainsFunc(a.Exclude, names):
		return false
	case len(a.ClusterNames) > 0 && !slices.ContainsFunc(a.ClusterNames, names):
		return false
	case a.LabelSelector != nil && !l.match(a.LabelSelector):
		return false
	case a.FieldSelector == nil:
		return true
	}
	fields := TargetLabels{"provider": {"vsphere"}, "region": l[core.LabelTopologyRegion], "zone": l[core.LabelTopologyZone]}
	return meetsTerm(a.FieldSelector.MatchExpressions)(fields)
}
