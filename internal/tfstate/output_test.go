package tfstate_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/tfstate"
)

func TestTheOutputFollowsTheEntries(t *testing.T) {
	g := NewWithT(t)
	const others = `"outputs":{"a":{"value":1,"type":"number"}`
	d, web := read(t, `{"version":4,`+others+`}}`), entry("shop", "web.prod", "resgroup-1", 100)
	web.Path = "/DC0/web"
	g.Expect(d.Put(web)).To(BeTrue())
	g.Expect(d.List(web)).To(BeTrue())
	stored := saved(t, d)
	g.Expect(stored).To(ContainSubstring(others + `,"pools":{"value":{"web.prod":{"id":"resgroup-1","path":"/DC0/web",`))

	d = read(t, stored)
	g.Expect(d.List(web)).To(BeFalse())
	web.Path = "/DC0/shop"
	g.Expect(d.List(web)).To(BeTrue())
	g.Expect(d.Remove(entry("blog", "web.prod", "resgroup-2", 1))).To(BeFalse(), "a namesake")
	g.Expect(saved(t, d)).To(ContainSubstring("/DC0/shop"))
	g.Expect(d.Remove(web)).To(BeTrue())
	g.Expect(saved(t, d)).To(ContainSubstring(others + "},"))
}

func TestAPoolLeavesTheOutputAfterStateRm(t *testing.T) {
	g, d, web := NewWithT(t), tfstate.New(), entry("shop", "web", "resgroup-1", 100)
	g.Expect(d.List(web)).To(BeTrue())
	d = read(t, saved(t, d))
	g.Expect(d.Remove(web)).To(BeTrue())
	g.Expect(saved(t, d)).To(ContainSubstring(`"outputs":{}`))
}

func TestSomeoneElsesOutputIsLeft(t *testing.T) {
	for _, outputs := range []string{
		`{"pools":{"value":{"web":{"id":"resgroup-1","path":"/"}},"type":["map",["object",{"id":"string","path":"string"}]]}}`,
		`{"pools":{"value":"text","type":"string"}}`,
		`{"pools":null}`,
		`["not an object"]`,
	} {
		g, d, web := NewWithT(t), read(t, `{"version":4,"outputs":`+outputs+`}`), entry("shop", "web", "resgroup-1", 100)
		g.Expect(d.Put(web)).To(BeTrue())
		_, err := d.List(web)
		g.Expect(err).To(MatchError(tfstate.ErrOutputTaken), outputs)
		g.Expect(d.Remove(web)).To(BeTrue())
		g.Expect(saved(t, d)).To(ContainSubstring(`"outputs":` + outputs))
	}
}
