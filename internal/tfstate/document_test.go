package tfstate_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/poolwright/poolwright/internal/tfstate"
)

const modular = `{"version": 4, "terraform_version": "1.9.0", "serial": 7, "lineage": "l", "resources": [
 {"mode": "data", "type": "vsphere_resource_pool", "name": "root", "instances": [{"attributes": {"id": "resgroup-1"}}]},
 {"mode": "managed", "type": "vsphere_folder", "name": "f", "instances": [{"attributes": {"id": "group-1"}}]},
 {"mode": "managed", "type": "vsphere_resource_pool", "name": "plain", "instances": [
   {"attributes": {"id": "resgroup-2", "name": "café"}}, {"deposed": "00000001", "attributes": {"id": "resgroup-3"}}]},
 {"module": "module.env[\"a]\\\"[0]\"].module.pools[1]", "mode": "managed", "type": "vsphere_resource_pool", "name": "each",
  "instances": [{"index_key": "web", "attributes": {"id": "resgroup-4"}}]},
 {"mode": "managed", "type": "vsphere_resource_pool", "name": "counted",
  "instances": [{"index_key": 0, "attributes": {"id": "resgroup-5"}}]}]}`

func read(t *testing.T, state string) *tfstate.Document {
	t.Helper()
	d, err := tfstate.Read(strings.NewReader(state))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return d
}

func TestPoolsListsManagedInstances(t *testing.T) {
	g := NewWithT(t)
	var addresses, blocks []string
	for _, pool := range read(t, modular).Pools() {
		addresses, blocks = append(addresses, pool.Address()), append(blocks, pool.Block())
	}
	g.Expect(addresses).To(Equal([]string{
		`vsphere_resource_pool.plain`,
		`module.env["a]\"[0]"].module.pools[1].vsphere_resource_pool.each["web"]`,
		`vsphere_resource_pool.counted[0]`,
	}))
	g.Expect(blocks).To(Equal([]string{
		"vsphere_resource_pool.plain", "module.env.module.pools.vsphere_resource_pool.each", "vsphere_resource_pool.counted",
	}))
}

func TestReadTakesStateAsPeopleSaveIt(t *testing.T) {
	g := NewWithT(t)
	windows := strings.ReplaceAll(modular, "\n", "\r\n") + "\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	g.Expect(err).NotTo(HaveOccurred())
	for _, saved := range []string{windows, "\ufeff" + modular, utf16} {
		g.Expect(read(t, saved).Pools()).To(Equal(read(t, modular).Pools()))
	}
}

func TestReadRefuses(t *testing.T) {
	for state, want := range map[string]string{
		``:                                 "empty or cut short",
		modular[:200]:                      "empty or cut short",
		`<html>hunter2`:                    "not a valid JSON object",
		`[]`:                               "not a valid JSON object",
		`{}`:                               `no "version"`,
		`{"version": "hunter2"}`:           "not a number",
		`{"version": 5}`:                   "version 5",
		`{"version": 4} {}`:                "more text",
		`{"version": 4, "serial": -1}`:     `"serial"`,
		`{"version": 4, "resources": {}}`:  "not a list",
		`{"version": 4, "resources": [7]}`: "resources[0] is malformed",
		`{"serial": 1, "encrypted_data": "AA=="}`: "encrypted",
		`{"format_version": "1.0", "values": {}}`: "show -json",
	} {
		_, err := tfstate.Read(strings.NewReader(state))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))), state)
	}
}

func TestReadStopsAtAnotherVersion(t *testing.T) {
	rest := iotest.ErrReader(errors.New("read too far"))
	_, err := tfstate.Read(io.MultiReader(strings.NewReader(`{"version": 3, "modules": [`), rest))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("version 3")))
}

func TestReadRefusesALargeFileUnread(t *testing.T) {
	g := NewWithT(t)
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.tfstate"))
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = file.Close() })
	g.Expect(file.Truncate(tfstate.MaxBytes + 1)).To(Succeed())
	_, err = tfstate.Read(file)
	g.Expect(err).To(MatchError(tfstate.ErrTooLarge))
	g.Expect(file.Seek(0, io.SeekCurrent)).To(BeZero())
}

func TestNextKeepsWhatItDoesNotKnow(t *testing.T) {
	g := NewWithT(t)
	state := `{"version":4,"serial":7,"lineage":"l","outputs":{"n":{"value":12345678901234567890.10}},` +
		`"resources":[{"z":"<&>","mode":"managed","type":"x","name":"y"}],"check_results":null}` + "\n"
	g.Expect(read(t, state).Next()).To(BeEquivalentTo(bytes.Replace([]byte(state), []byte(`"serial":7`), []byte(`"serial":8`), 1)))
}

func TestClustersNamesRootPools(t *testing.T) {
	d := read(t, `{"version": 4, "resources": [
	 {"mode": "data", "type": "vsphere_datacenter", "instances": [{"attributes": {"id": "datacenter-1", "name": "east"}}]},
	 {"mode": "managed", "type": "vsphere_datacenter",
	  "instances": [{"attributes": {"id": "west", "moid": "datacenter-2", "name": "west"}}]},
	 {"mode": "data", "type": "vsphere_compute_cluster", "instances": [{"attributes": {"name": 7}}]},
	 {"mode": "data", "type": "vsphere_compute_cluster", "instances": [
	  {"attributes": {"name": "a", "resource_pool_id": "resgroup-1", "datacenter_id": "datacenter-1"}},
	  {"attributes": {"name": "b", "resource_pool_id": "resgroup-2", "datacenter_id": "datacenter-2"}},
	  {"attributes": {"name": "c", "resource_pool_id": "resgroup-3", "datacenter_id": null}}]}]}`)
	NewWithT(t).Expect(d.Clusters()).To(Equal([]tfstate.Cluster{
		{RootPoolID: "resgroup-1", Name: "a", Datacenter: "east"},
		{RootPoolID: "resgroup-2", Name: "b", Datacenter: "west"},
		{RootPoolID: "resgroup-3", Name: "c"},
	}))
}
