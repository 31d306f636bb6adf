package tfstate

import "encoding/json"

// Cluster is a compute cluster that a state has looked up or manages.
type Cluster struct {
	RootPoolID, Name string
	// Datacenter is "" if the state does not name it.
	Datacenter string
}

type placeAttributes struct {
	ID           string `json:"id"`
	MOID         string `json:"moid"`
	Name         string `json:"name"`
	DatacenterID string `json:"datacenter_id"`
	RootPoolID   string `json:"resource_pool_id"`
}

// Clusters gives the names behind the root pools' ids, which hold on one vCenter only.
func (d *Document) Clusters() []Cluster {
	datacenters := map[string]string{}
	for _, a := range d.places("vsphere_datacenter") {
		datacenters[a.ID], datacenters[a.MOID] = a.Name, a.Name
	}
	delete(datacenters, "")
	var clusters []Cluster
	for _, a := range d.places("vsphere_compute_cluster") {
		if a.RootPoolID != "" {
			clusters = append(clusters, Cluster{RootPoolID: a.RootPoolID, Name: a.Name, Datacenter: datacenters[a.DatacenterID]})
		}
	}
	return clusters
}

// places skips a resource that does not parse: it is only a hint.
func (d *Document) places(resourceType string) (all []placeAttributes) {
	for _, r := range d.resources {
		var body struct{ Instances []instance }
		if r.address.Type != resourceType || json.Unmarshal(r.raw, &body) != nil {
			continue
		}
		for _, in := range body.Instances {
			var attributes placeAttributes
			if json.Unmarshal(in.attributes(), &attributes) == nil {
				all = append(all, attributes)
			}
		}
	}
	return all
}
