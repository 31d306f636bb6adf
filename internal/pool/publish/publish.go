// Package publish decides what a Pool's ConfigMap holds, and whether a ConfigMap is the Pool's to write.
package publish

import (
	"net"
	"strings"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// Place is where a Pool's pool is.
type Place struct {
	// Address is the vCenter's host:port.
	Address string
	Cluster providers.Cluster
	ID      providers.ID
	Path    string
	// Folder is the path of the Pool's VM folder, if it has one.
	Folder string
}

// Data gives the keys in the forms that Cluster API, Rancher and OpenShift take.
func Data(place Place) map[string]string {
	data := map[string]string{
		"server": server(place.Address), "datacenter": datacenter(place.Cluster), "cluster": place.Cluster.Path,
		"resourcePool": place.Path, "resourcePoolID": string(place.ID),
	}
	if place.Folder != "" {
		data["folder"] = place.Folder
	}
	return data
}

// server leaves out the default port, which OpenShift refuses as part of a name.
func server(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port != "443" {
		return address
	}
	return host
}

// datacenter is the name, after those of any folders above it: govmomi's finder needs them to tell namesakes apart.
func datacenter(cluster providers.Cluster) string {
	name := providers.EscapeName(cluster.Datacenter)
	above, _, found := strings.Cut(cluster.Path, "/"+name+"/host/")
	if !found {
		return name
	}
	return strings.TrimPrefix(above+"/"+name, "/")
}

// Own makes a ConfigMap the Pool's, so that it goes when the Pool does.
func Own(configMap *core.ConfigMap, pool *api.Pool) {
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, api.PoolConfigMapLabel, "true")
	metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, api.PoolConfigMapLabel, pool.Name)
	owners := []metav1.OwnerReference{
		{APIVersion: api.SchemeGroupVersion.String(), Kind: "Pool", Name: pool.Name, UID: pool.UID, Controller: new(true)},
	}
	for _, other := range configMap.OwnerReferences {
		if other.UID != pool.UID && (other.Controller == nil || !*other.Controller) {
			owners = append(owners, other)
		}
	}
	configMap.OwnerReferences = owners
}

// Foreign is set for a stored ConfigMap that the Pool must leave alone. One that an earlier Pool of the same name
// made, as a restored backup has, is the Pool's again.
func Foreign(stored *core.ConfigMap, pool *api.Pool) *problem.Problem {
	controller := metav1.GetControllerOf(stored)
	unclaimed := controller == nil || controller.Kind == "Pool" && controller.Name == pool.Name
	if metav1.IsControlledBy(stored, pool) || unclaimed && stored.Annotations[api.PoolConfigMapLabel] == pool.Name {
		return nil
	}
	return problem.New(api.ReasonFailedConfigMap,
		"The ConfigMap %q exists and is not this Pool's, so it is left as it is. Delete it, or give another spec.configMap.name.",
		stored.Name)
}
