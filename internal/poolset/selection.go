package poolset

import (
	"context"
	"fmt"
	"slices"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	"github.com/poolwright/poolwright/providers"
)

// cluster is one that the set's namespace may use.
type cluster struct {
	providers.Cluster
	labels framework.TargetLabels
}

// SelectionOf gives the part of a valid set's spec that selects clusters. It shares that spec's slices.
func SelectionOf(set *api.PoolSet) *api.ClusterSelection {
	return &api.ClusterSelection{ClusterAffinity: *set.Spec.ClusterAffinity, Weights: set.Spec.Weights}
}

func affinitiesOf(s *api.ClusterSelection) []*api.ClusterAffinity {
	affinities := []*api.ClusterAffinity{&s.ClusterAffinity}
	for i := range s.Weights {
		affinities = append(affinities, &s.Weights[i].ClusterAffinity)
	}
	return affinities
}

func usesTags(s *api.ClusterSelection) bool {
	return slices.ContainsFunc(affinitiesOf(s), framework.SelectsByLabel)
}

// clusters lists the clusters once, so that everything is judged on the same names and tags. If the selection needs
// tags and they cannot be read, it fails: a shorter list would look like clusters that are no longer wanted.
func (v view) clusters(ctx context.Context, s *api.ClusterSelection) ([]cluster, error) {
	var clusters []cluster
	for _, c := range v.Inventory().Clusters() {
		if !v.scope.AllowsParent(c.Root) {
			continue
		}
		labels, err := scheduler.LabelsOf(ctx, v.Session, c, usesTags(s))
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, cluster{c, labels})
	}
	return clusters, nil
}

// weigh gives the weight of each selected cluster. One that no weight matches is not selected, unless none matches any.
func weigh(clusters []cluster, s *api.ClusterSelection) map[providers.ID]int64 {
	weighted, equal := map[providers.ID]int64{}, map[providers.ID]int64{}
	for _, c := range clusters {
		if !framework.Selects(&s.ClusterAffinity, c.Cluster, c.labels) {
			continue
		}
		equal[c.ID] = 1
		for _, rule := range s.Weights {
			if framework.Selects(&rule.ClusterAffinity, c.Cluster, c.labels) {
				weighted[c.ID] = max(weighted[c.ID], int64(rule.Weight))
			}
		}
	}
	if len(weighted) == 0 {
		return equal
	}
	return weighted
}

// missing describes each name, tag and category that the selection lists and that matches nothing in vCenter.
// Something that was renamed looks just like that, so it is no evidence that a cluster is unwanted.
func (v view) missing(ctx context.Context, clusters []cluster, s *api.ClusterSelection) []string {
	var missing []string
	for _, affinity := range affinitiesOf(s) {
		for _, name := range slices.Concat(affinity.ClusterNames, affinity.Exclude) {
			if !slices.ContainsFunc(clusters, func(c cluster) bool { return framework.HasName(c.Cluster, name) }) {
				missing = append(missing, fmt.Sprintf("the cluster %q", name))
			}
		}
		for _, l := range labelsListedIn(affinity) {
			carried := slices.ContainsFunc(clusters, func(c cluster) bool { return l.isOn(c) })
			if !carried && !v.isDefined(ctx, l) {
				missing = append(missing, l.String())
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// listedLabel is a label that an affinity names. With anyValue, it names only the key.
type listedLabel struct {
	key, value string
	anyValue   bool
}

func labelsListedIn(a *api.ClusterAffinity) []listedLabel {
	var listed []listedLabel
	add := func(key string, values ...string) {
		for _, value := range values {
			listed = append(listed, listedLabel{key: key, value: value})
		}
	}
	if a.LabelSelector != nil {
		for key, value := range a.LabelSelector.MatchLabels {
			add(key, value)
		}
		// DoesNotExist is left out: that no cluster has the label is its usual state, and deselects none.
		for _, e := range a.LabelSelector.MatchExpressions {
			add(e.Key, e.Values...)
			if e.Operator == metav1.LabelSelectorOpExists {
				listed = append(listed, listedLabel{key: e.Key, anyValue: true})
			}
		}
	}
	if a.FieldSelector != nil {
		for _, e := range a.FieldSelector.MatchExpressions {
			switch e.Key {
			case "zone":
				add(core.LabelTopologyZone, e.Values...)
			case "region":
				add(core.LabelTopologyRegion, e.Values...)
			}
		}
	}
	return listed
}

func (l listedLabel) isOn(c cluster) bool {
	if l.anyValue {
		return len(c.labels[l.key]) > 0
	}
	return slices.Contains(c.labels[l.key], l.value)
}

func (l listedLabel) String() string {
	switch {
	case l.anyValue:
		return fmt.Sprintf("the category %q", l.key)
	case l.key == api.ClusterLabel:
		return fmt.Sprintf("the cluster %q", l.value)
	case l.key == api.DatacenterLabel:
		return fmt.Sprintf("the datacenter %q", l.value)
	}
	return fmt.Sprintf("the tag %q", l.key+"/"+l.value)
}

// isDefined says that vCenter has the tag, though no cluster carries it: it was detached, and not renamed.
// Whatever cannot be looked up by its exact name counts as missing, which errs on the side of keeping pools.
func (v view) isDefined(ctx context.Context, l listedLabel) bool {
	if l.anyValue || l.key == api.ClusterLabel || l.key == api.DatacenterLabel {
		return false
	}
	allowance := v.scope.AllowanceUnder("")
	return slices.ContainsFunc(framework.CategoriesOf(l.key), func(category string) bool {
		if !allowance.All && !slices.Contains(allowance.TagCategories, category) {
			return false // A tenant must not learn which other tags exist.
		}
		_, err := v.Tag(ctx, category+"/"+l.value)
		return err == nil
	})
}
