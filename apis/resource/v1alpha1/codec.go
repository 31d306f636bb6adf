package v1alpha1

import jsoniter "github.com/json-iterator/go"

// GetEncoder gives the encoders that a json-iterator config on the tf tag needs for
// these types. No field needs one; it is here for programs written against Kubeform.
func GetEncoder() map[string]jsoniter.ValEncoder { return map[string]jsoniter.ValEncoder{} }

// GetDecoder is GetEncoder's counterpart.
func GetDecoder() map[string]jsoniter.ValDecoder { return map[string]jsoniter.ValDecoder{} }

var terraform = jsoniter.Config{TagKey: "tf", SortMapKeys: true, CaseSensitive: true}.Froze()

// MarshalAttributes gives the attributes of Terraform's vsphere_resource_pool, as JSON, with null where unset.
func (r *PoolSpecResource) MarshalAttributes() ([]byte, error) { return terraform.Marshal(r) }

// UnmarshalAttributes undoes MarshalAttributes. It ignores attributes that it does not know.
func (r *PoolSpecResource) UnmarshalAttributes(attributes []byte) error {
	*r = PoolSpecResource{}
	return terraform.Unmarshal(attributes, r)
}
