package owner

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAMarkIsReadFromTheRight(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]Mark{
		"prod/shop/web":    {Instance: "prod", Namespace: "shop", Name: "web"},
		"eu/prod/shop/web": {Instance: "eu/prod", Namespace: "shop", Name: "web"},
	} {
		mark, ok := Parse(text)
		g.Expect(ok).To(BeTrue())
		g.Expect(mark).To(Equal(want))
		g.Expect(mark.String()).To(Equal(text))
	}
	for _, text := range []string{"", "ann", "shop/web"} {
		_, ok := Parse(text)
		g.Expect(ok).To(BeFalse(), text)
	}
}
