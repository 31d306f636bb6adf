package views_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/internal/plugin/views"
)

func TestQuery(t *testing.T) {
	items := []views.Item{
		{Namespace: "x", Name: "a"}, {Namespace: "x", Name: "web"}, {Namespace: "y", Name: "Web2"}, {Namespace: "y", Name: "web"},
	}
	const all = "x/a x/web y/Web2 y/web of 4"
	for _, c := range []struct {
		filter, sort  string
		page, size    int
		want, warning string
	}{
		{filter: "name,web", want: "x/web y/web of 2"},
		{filter: "name=eb,namespace,y", want: "y/Web2 y/web of 2"},
		{filter: "creationTimestamp=0001-01", want: all},
		{filter: "colour=red", want: "of 0", warning: `nothing matches, as there is no property "colour"`},
		{filter: "name=web,namespace", want: all, warning: "the filter is ignored"},
		{sort: "d,name,a,namespace", want: "x/web y/web x/a y/Web2 of 4"},
		{sort: "-name,-namespace", want: "y/web x/web x/a y/Web2 of 4"},
		{sort: "-name,up", want: all, warning: "the order is ignored"},
		{page: 2, size: 3, want: "y/web of 4"},
		{filter: "name=web", sort: "-namespace", page: 1, size: 1, want: "y/web of 2"},
		{page: 3, size: 2, want: "of 4"},
		{page: math.MaxInt, size: math.MaxInt, want: "of 4"},
		{page: 1, size: 0, want: "of 4"},
		{page: 0, size: 1, want: all},
		{page: 1, size: -1, want: all},
	} {
		words := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
		var got, warning string
		query := views.Query{Filter: words(c.filter), Sort: words(c.sort), Page: c.page, ItemsPerPage: c.size}
		page, total := query.Apply(items, func(format string, args ...any) { warning = fmt.Sprintf(format, args...) })
		for _, item := range page {
			got += item.Namespace + "/" + item.Name + " "
		}
		g := NewWithT(t)
		g.Expect(fmt.Sprint(got, "of ", total)).To(Equal(c.want), "%+v", c)
		if c.warning == "" {
			g.Expect(warning).To(BeEmpty())
		} else {
			g.Expect(warning).To(HavePrefix(c.warning))
		}
	}
}
