package v1alpha1_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

func poolWith(t *testing.T, resource string) *api.Pool {
	var pool api.Pool
	manifest := "spec: {providerRef: {name: vcenter}, parentPath: /DC0, resource: {name: web, " + resource + "}}"
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(manifest), &pool)).To(Succeed())
	return &pool
}

func TestTextThatXMLCannotCarryIsRefused(t *testing.T) {
	for resource, want := range map[string]string{
		`customAttributes: {note: "a\x01b"}`: "spec.resource.customAttributes[note]: Invalid value: has the character U+0001",
		`customAttributes: {"a\bc": x}`:      `spec.resource.customAttributes["a\bc"]: Invalid value: has the character U+0008`,
		`tags: [a/b, "a/\uffff"]`:            "spec.resource.tags[1]: Invalid value: has the character U+FFFF",
	} {
		NewWithT(t).Expect(poolWith(t, resource).Validate()).To(ConsistOf(MatchError(HavePrefix(want))))
	}
	NewWithT(t).Expect(poolWith(t, `customAttributes: {note: "two\r\n\tlines 🚀 \x7f"}`).Validate()).To(BeEmpty())
}

// Each string of a filled spec gets a character that is no control, so that only the rule about XML can find it.
func TestEveryFieldOfEveryKindIsCheckedForSuchText(t *testing.T) {
	const bad = "a\uffff"
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(s *string, _ randfill.Continue) { *s = bad },
		func(p *api.Plugin, _ randfill.Continue) {},
	)
	pool, set, policy, account := &api.Pool{}, &api.PoolSet{}, &api.PlacementPolicy{}, &api.VSphereAccount{}
	for spec, validate := range map[any]func() field.ErrorList{
		&pool.Spec: pool.Validate, &set.Spec: set.Validate, &policy.Spec: policy.Validate, &account.Spec: account.Validate,
	} {
		filler.Fill(spec)
		pool.Spec.State = nil
		encoded, err := json.Marshal(spec)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		var tree any
		g.Expect(json.Unmarshal(encoded, &tree)).To(Succeed())
		var refused []string
		for _, fault := range validate() {
			refused = append(refused, strings.NewReplacer("["+bad+"]", "."+bad).Replace(fault.Field))
		}
		var walk func(path string, node any)
		walk = func(path string, node any) {
			switch node := node.(type) {
			case map[string]any:
				for key, inner := range node {
					walk(path+"."+key, inner)
				}
			case []any:
				walk(path+"[0]", node[0])
			case string:
				if node == bad {
					g.Expect(refused).To(ContainElement(path))
				}
			}
		}
		walk("spec", tree)
	}
}

func TestAnAmountThatLooksLikeAnotherUnitDrawsAWarning(t *testing.T) {
	for resource, want := range map[string]string{
		"memoryReservation: 16":      "memoryReservation is in MB, not GB: this reserves 16 MB; 16 GB is 16384",
		"cpuReservation: 4":          "cpuReservation is in MHz, not cores: this reserves 4 MHz; 4 GHz is 4000",
		"memoryLimit: 17179869184":   "memoryLimit is in MB, not bytes: for 17179869184 bytes, write 16384",
		"cpuReservation: 4000000000": "cpuReservation is in MHz, not Hz: for 4000000000 Hz, write 4000",
		"cpuLimit: 8":                "cpuLimit is in MHz, not cores: the pool's VMs will share 8 MHz",
	} {
		NewWithT(t).Expect(poolWith(t, resource).Warnings()).To(ConsistOf("spec.resource." + want))
	}
	NewWithT(t).Expect(poolWith(t, "cpuReservation: 0, cpuLimit: -1, memoryReservation: 128, memoryLimit: 50000000").Warnings()).
		To(BeEmpty())

	lender := poolWith(t, "")
	lender.Spec.Placement = &api.Placement{Floor: api.Reservation{MemoryReservation: 2}}
	NewWithT(t).Expect(lender.Warnings()).To(ConsistOf(HavePrefix("spec.placement.floor.memoryReservation is in MB")))
}
