package framework

import (
	"regexp"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// TargetLabels are a target's labels. A key has several values, in order, when the cluster has
// several tags of one category.
type TargetLabels map[string][]string

// Value gives the one value that stands for a key where there can be only one, as in a topology.
func (l TargetLabels) Value(key string) (string, bool) {
	if values := l[key]; len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// Set gives each key with its Value.
func (l TargetLabels) Set() labels.Set {
	set := make(labels.Set, len(l))
	for key := range l {
		set[key], _ = l.Value(key)
	}
	return set
}

// meet says that every requirement holds. One value is enough to be in a list, and to be kept out by NotIn.
func (l TargetLabels) meet(requirements labels.Requirements) bool {
	for _, r := range requirements {
		values := l[r.Key()]
		holds := func(value string) bool { return r.Matches(labels.Set{r.Key(): value}) }
		var met bool
		switch {
		case len(values) == 0:
			met = r.Matches(labels.Set{})
		case r.Operator() == selection.NotIn:
			met = !slices.ContainsFunc(values, func(value string) bool { return !holds(value) })
		default:
			met = slices.ContainsFunc(values, holds)
		}
		if !met {
			return false
		}
	}
	return true
}

// match is meet for a selector. As in Kubernetes, nil and invalid selectors match nothing.
func (l TargetLabels) match(selector *metav1.LabelSelector) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	requirements, selectable := compiled.Requirements()
	return selectable && l.meet(requirements)
}

// ClusterLabels gives a cluster's tags as category=tag, with its name and its datacenter's.
func ClusterLabels(cluster providers.Cluster, tags []providers.Tag) TargetLabels {
	l := TargetLabels{}
	for _, tag := range tags {
		key := tag.Category
		if len(validation.IsQualifiedName(key)) > 0 {
			key = labelText(key)
		}
		if key != "" {
			l[key] = append(l[key], labelText(tag.Name))
		}
	}
	for _, values := range l {
		slices.Sort(values)
	}
	for _, key := range []string{core.LabelTopologyZone, core.LabelTopologyRegion} {
		for _, from := range CategoriesOf(key) {
			if len(l[key]) == 0 && len(l[from]) > 0 {
				l[key] = l[from]
			}
		}
	}
	l[api.ClusterLabel] = []string{labelText(cluster.Name)}
	l[api.DatacenterLabel] = []string{labelText(cluster.Datacenter)}
	return l
}

// CategoriesOf lists the tag categories that a label can come from. The first that a cluster has counts.
// The k8s- categories are those that the vSphere cloud provider is usually given.
func CategoriesOf(key string) []string {
	switch key {
	case core.LabelTopologyZone:
		return []string{key, "k8s-zone", "zone"}
	case core.LabelTopologyRegion:
		return []string{key, "k8s-region", "region"}
	}
	return []string{key}
}

var (
	notInLabel = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
	notInHost  = regexp.MustCompile(`[^a-z0-9]+`)
)

// labelText spells a name from vCenter so that a label selector can hold it.
func labelText(name string) string {
	text := strings.TrimLeft(notInLabel.ReplaceAllString(name, "-"), "-_.")
	return strings.TrimRight(text[:min(len(text), validation.LabelValueMaxLength)], "-_.")
}

// ClusterNames gives each cluster a DNS-style name: <cluster>.<datacenter>, and its id after that if two would share one.
func ClusterNames(clusters []providers.Cluster) map[providers.ID]string {
	host := func(name string, most int) string {
		text := notInHost.ReplaceAllString(strings.ToLower(name), "-")
		if text = strings.Trim(text[:min(len(text), most)], "-"); text == "" {
			return "x"
		}
		return text
	}
	names, uses := map[providers.ID]string{}, map[string]int{}
	for _, c := range clusters {
		names[c.ID] = host(c.Name, 30) + "." + host(c.Datacenter, 14)
		uses[names[c.ID]]++
	}
	for id, name := range names {
		if uses[name] > 1 {
			names[id] = name + "." + host(string(id), 17)
		}
	}
	return names
}
