package tfstate_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/tfstate"
)

func entry(namespace, name, id string, limit int) tfstate.Entry {
	return tfstate.Entry{
		Name: name, Owner: "i/" + namespace + "/" + name, VCenter: "vc", ID: id,
		Attributes: fmt.Appendf(nil, `{"id":%q,"cpu_limit":%d,"tags":["a","b"],"custom_attributes":null}`, id, limit),
	}
}

func saved(t *testing.T, d *tfstate.Document) string {
	t.Helper()
	data, err := d.Next()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func foreign(name, instances string) string {
	return fmt.Sprintf(`{"version":4,"serial":0,"lineage":"l","resources":[{"mode":"managed","type":"vsphere_resource_pool",`+
		`"name":%q,"provider":"provider[\"example.com/hashicorp/vsphere\"]","instances":[%s]}]}`, name, instances)
}

func TestPutChangesOnlyWhatDiffers(t *testing.T) {
	g := NewWithT(t)
	d := tfstate.New()
	g.Expect(d.Put(entry("shop", "web", "resgroup-1", 100))).To(BeTrue())
	resaved := strings.NewReplacer(`["a","b"]`, `["b", "a"]`, `"custom_attributes":null`, `"custom_attributes":{}`).Replace(saved(t, d))
	d = read(t, resaved)
	g.Expect(d.Put(entry("shop", "web", "resgroup-1", 100))).To(BeFalse())
	g.Expect(d.Put(entry("shop", "web", "resgroup-1", 200))).To(BeTrue())
	g.Expect(d.Put(entry("shop", "web", "resgroup-2", 200))).To(BeTrue(), "the pool was created again")
	g.Expect(d.Pools()).
		To(ConsistOf(HaveField("Attributes", MatchJSON(`{"id":"resgroup-2","cpu_limit":200,"tags":["b","a"],"custom_attributes":{}}`))))
}

func TestANamesakeClashes(t *testing.T) {
	g := NewWithT(t)
	d := tfstate.New()
	g.Expect(d.Put(entry("shop", "web", "resgroup-1", 100))).To(BeTrue())
	before := saved(t, d)

	sameIDElsewhere := entry("blog", "web", "resgroup-1", 5)
	sameIDElsewhere.VCenter = "another"
	for _, other := range []tfstate.Entry{entry("blog", "web", "resgroup-2", 5), sameIDElsewhere} {
		_, err := d.Put(other)
		g.Expect(err).To(Equal(&tfstate.ClashError{Address: "vsphere_resource_pool.web", Owner: "i/shop/web"}))
		g.Expect(d.Remove(other)).To(BeFalse())
	}
	g.Expect(saved(t, d)).To(Equal(before))
	g.Expect(d.Put(entry("blog", "web", "resgroup-1", 100))).To(BeTrue(), "the pool itself has a new owner")
}

func TestWhatTerraformManagesClashes(t *testing.T) {
	g := NewWithT(t)
	for _, instances := range []string{
		`{"attributes":{"id":"resgroup-9"}}`,
		`{"index_key":0,"attributes":{"id":"resgroup-1"}}`,
		`{"attributes":{"id":"resgroup-1"}},{"deposed":"1","attributes":{"id":"resgroup-9"}}`,
	} {
		d := read(t, foreign("web", instances))
		_, err := d.Put(entry("shop", "web", "resgroup-1", 100))
		g.Expect(err).To(MatchError(ContainSubstring("for another resource pool")), instances)
		g.Expect(d.Remove(entry("shop", "web", "resgroup-1", 100))).To(BeFalse(), instances)
	}
}

func TestKubeformsEntryBecomesOurs(t *testing.T) {
	g := NewWithT(t)
	d := read(t,
		foreign("web.prod", `{"schema_version":0,"attributes":{"id":"resgroup-1","cpu_limit":-1,"newer":1},"dependencies":["a.b"]}`))
	g.Expect(d.Put(entry("shop", "web.prod", "resgroup-1", 100))).To(BeTrue())
	g.Expect(d.Pools()).To(ConsistOf(HaveField("Name", "web.prod")))
	g.Expect(saved(t, d)).To(And(
		ContainSubstring(`"cpu_limit":100,"newer":1`), ContainSubstring("hashicorp/vsphere"), ContainSubstring(`"dependencies":["a.b"]`)))
	g.Expect(d.Remove(entry("shop", "web.prod", "", 0))).To(BeTrue())
	g.Expect(saved(t, d)).To(MatchJSON(`{"version":4,"serial":1,"lineage":"l","resources":[]}`))
}

func TestResourceNameIsALabel(t *testing.T) {
	for name, want := range map[string]string{"web-1": "web-1", "web.prod": "web_prod", "1st": "_1st"} {
		NewWithT(t).Expect(tfstate.ResourceName(name)).To(Equal(want))
	}
}
