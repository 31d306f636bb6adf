package main

import (
	"bytes"
	"errors"
	"io"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// scopedRules is the operator's RBAC, by where the chart must grant it.
type scopedRules struct {
	// Cluster is granted everywhere, whatever --namespaces says.
	Cluster []rbacv1.PolicyRule `json:"cluster"`
	// Watched is granted in each namespace that the operator watches.
	Watched []rbacv1.PolicyRule `json:"watched"`
	// Own is granted in the operator's namespace.
	Own []rbacv1.PolicyRule `json:"own"`
}

// splitRules sorts controller-gen's roles into scopedRules. A resource that is
// not known to be cluster-wide gets the narrower grant.
func splitRules(roles []byte, crds []apiextensionsv1.CustomResourceDefinition) ([]byte, error) {
	clusterWide := sets.New(
		"namespaces", "validatingwebhookconfigurations", "tokenreviews", "subjectaccessreviews",
		"events", // those of a cluster-scoped object are filed in the namespace default
	)
	for _, crd := range crds {
		if crd.Spec.Scope == apiextensionsv1.ClusterScoped {
			clusterWide.Insert(crd.Spec.Names.Plural)
		}
	}

	var out scopedRules
	decoder := yamlstream.NewYAMLToJSONDecoder(bytes.NewReader(roles))
	for {
		var role rbacv1.Role
		if err := decoder.Decode(&role); errors.Is(err, io.EOF) {
			return yaml.Marshal(out)
		} else if err != nil {
			return nil, err
		}
		if role.Kind == "Role" {
			out.Own = append(out.Own, role.Rules...)
			continue
		}
		for _, rule := range role.Rules {
			out.add(rule, clusterWide)
		}
	}
}

func (s *scopedRules) add(rule rbacv1.PolicyRule, clusterWide sets.Set[string]) {
	cluster, watched := rule, rule
	cluster.Resources, watched.Resources = nil, nil
	for _, resource := range rule.Resources {
		if base, _, _ := strings.Cut(resource, "/"); clusterWide.Has(base) {
			cluster.Resources = append(cluster.Resources, resource)
		} else {
			watched.Resources = append(watched.Resources, resource)
		}
	}
	if len(cluster.Resources)+len(cluster.NonResourceURLs) > 0 {
		s.Cluster = append(s.Cluster, cluster)
	}
	if len(watched.Resources) > 0 {
		s.Watched = append(s.Watched, watched)
	}
}
