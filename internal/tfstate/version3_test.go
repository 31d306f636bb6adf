package tfstate_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/tfstate"
)

const (
	flatPool = `{"id": "resgroup-2", "name": "7", "cpu_limit": "-1", "cpu_expandable": "false", "memory_shares": "163840",
		"memory_limit": "", "scale_descendants_shares": "disabled", "tags.#": "2", "tags.913": "urn:b", "tags.40": "urn:a",
		"custom_attributes.%": "1", "custom_attributes.101": "true"}`
	flatCluster = `{"name": "C0", "datacenter_id": "datacenter-1", "resource_pool_id": "resgroup-1"}`
	version3    = `{"version": 3, "modules": [
		{"path": ["root"], "resources": {
			"data.vsphere_datacenter.dc": {"primary": {"id": "datacenter-1", "attributes": {"name": "DC0"}}},
			"data.vsphere_compute_cluster.c": {"primary": {"id": "domain-c1", "attributes": ` + flatCluster + `}},
			"data.vsphere_resource_pool.other": {"primary": {"id": "resgroup-3"}},
			"vsphere_resource_pool.going": {"deposed": [{"id": "resgroup-4"}]}}},
		{"path": ["root", "shop", "pools"], "resources": {
			"vsphere_resource_pool.web.1": {"primary": {"id": "resgroup-2", "attributes": ` + flatPool + `}}}}]}`
	version3Pulled = `{"version": 4, "resources": [
		{"mode": "data", "type": "vsphere_datacenter", "instances": [{"attributes_flat": {"id": "datacenter-1", "name": "DC0"}}]},
		{"mode": "data", "type": "vsphere_compute_cluster", "instances": [{"attributes_flat": ` + flatCluster + `}]},
		{"module": "module.shop.module.pools", "mode": "managed", "type": "vsphere_resource_pool", "name": "web",
		 "instances": [{"index_key": 1, "attributes_flat": ` + flatPool + `}]}]}`
)

func TestOldStateListsTheSameBeforeAndAfterAPull(t *testing.T) {
	g := NewWithT(t)
	for _, state := range []string{version3, version3Pulled} {
		listing, err := tfstate.List(strings.NewReader(state))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(listing.Clusters).To(ConsistOf(tfstate.Cluster{RootPoolID: "resgroup-1", Name: "C0", Datacenter: "DC0"}))
		g.Expect(listing.Pools).To(HaveLen(1))
		g.Expect(listing.Pools[0].Address()).To(Equal("module.shop.module.pools.vsphere_resource_pool.web[1]"))
		g.Expect([]byte(listing.Pools[0].Attributes)).To(MatchJSON(`{"id": "resgroup-2", "name": "7", "cpu_limit": -1,
			"cpu_expandable": false, "memory_shares": 163840, "scale_descendants_shares": "disabled",
			"tags": ["urn:a", "urn:b"], "custom_attributes": {"101": "true"}}`))
	}
}

func TestOldStateIsNeverReadForWriting(t *testing.T) {
	_, err := tfstate.Read(strings.NewReader(version3))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("version 3")))
}

func TestMalformedOldStateIsNotQuoted(t *testing.T) {
	_, err := tfstate.List(strings.NewReader(`{"version": 3, "modules": [{"path": "hunter2"}]}`))
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(`"modules" is malformed`), Not(ContainSubstring("hunter2")))))
}
