package v1alpha1_test

import (
	"encoding/json"
	"reflect"
	"testing"

	jsoniter "github.com/json-iterator/go"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// What a program written against Kubeform's package calls.
var (
	_ func() map[string]jsoniter.ValEncoder = api.GetEncoder
	_ func() map[string]jsoniter.ValDecoder = api.GetDecoder
	_ runtime.SchemeBuilder                 = api.SchemeBuilder
	_ interface {
		ValidateCreate() error
		ValidateUpdate(runtime.Object) error
		ValidateDelete() error
	} = &api.Pool{}
)

func TestAttributesHaveTerraformsNames(t *testing.T) {
	g := NewWithT(t)
	resource := api.PoolSpecResource{
		ID: "resgroup-42", Name: new("web"), ParentResourcePoolID: new("resgroup-8"),
		CpuReservation: new(int64(0)), CpuLimit: new(int64(-1)), CpuExpandable: new(false), CpuShareLevel: new("custom"),
		CpuShares:         new(int64(3)),
		MemoryReservation: new(int64(4)), MemoryLimit: new(int64(5)), MemoryExpandable: new(true), MemoryShareLevel: new("low"),
		Tags: []string{"urn:a"}, CustomAttributes: &map[string]string{"7": "shop"},
	}
	g.Expect(resource.MarshalAttributes()).To(MatchJSON(`{
		"id": "resgroup-42", "name": "web", "parent_resource_pool_id": "resgroup-8",
		"cpu_reservation": 0, "cpu_limit": -1, "cpu_expandable": false, "cpu_share_level": "custom", "cpu_shares": 3,
		"memory_reservation": 4, "memory_limit": 5, "memory_expandable": true, "memory_share_level": "low", "memory_shares": null,
		"tags": ["urn:a"], "custom_attributes": {"7": "shop"}}`))
	g.Expect(json.Marshal(resource)).To(MatchJSON(`{
		"id": "resgroup-42", "name": "web", "parentResourcePoolID": "resgroup-8",
		"cpuReservation": 0, "cpuLimit": -1, "cpuExpandable": false, "cpuShareLevel": "custom", "cpuShares": 3,
		"memoryReservation": 4, "memoryLimit": 5, "memoryExpandable": true, "memoryShareLevel": "low",
		"tags": ["urn:a"], "customAttributes": {"7": "shop"}}`))
}

func TestOnlyTheResourceOfASpecIsTerraforms(t *testing.T) {
	var spec api.PoolSpec
	randfill.NewWithSeed(1).NilChance(0).Fill(&spec)
	encoded, err := jsoniter.Config{TagKey: "tf"}.Froze().Marshal(spec)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	var keys map[string]json.RawMessage
	g.Expect(json.Unmarshal(encoded, &keys)).To(Succeed())
	g.Expect(keys).To(And(HaveLen(1), HaveKey("resource")))
}

func TestAttributesLoseNothing(t *testing.T) {
	for seed := range int64(500) {
		var in, out api.PoolSpecResource
		randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 3).Fill(&in)
		if in.Attributes() == nil {
			in.CustomAttributes = nil // A pointer to no map is no attributes.
		}
		encoded, err := in.MarshalAttributes()
		if err == nil {
			err = out.UnmarshalAttributes(encoded)
		}
		if err != nil || !reflect.DeepEqual(in, out) {
			t.Fatalf("seed %d: %s came back as %+v: %v", seed, encoded, out, err)
		}
	}
}
