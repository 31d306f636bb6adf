package importer

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/proptest"
)

func TestMain(m *testing.M) { proptest.Main(m, 100) }

const root = "/DC0/host/C0/Resources/"

func TestNamesAreAsShortAsTheyCanBe(t *testing.T) {
	names := objectNames([]string{
		root + "Zürich Süd", root + "Dev%2fTest (50%25)", root + "shop/prod", root + "prod", root + "taken", root + "生产", root + "Web",
		root + "web",
	}, map[string]bool{"taken": true})
	for path, want := range map[string]string{
		"Zürich Süd": "zurich-sud", "Dev%2fTest (50%25)": "dev-test-50", "shop/prod": "shop-prod", "prod": "c0-prod", "taken": "c0-taken",
		"生产": "pool-[0-9a-f]{6}", "Web": "web-[0-9a-f]{6}", "web": "web-[0-9a-f]{6}",
	} {
		NewWithT(t).Expect(names[root+path]).To(MatchRegexp("^%s$", want))
	}
}

func TestNamesakesAreToldApartByWhereTheyAre(t *testing.T) {
	for _, want := range []map[string]string{
		{"/DC0/host/C0/Resources/Production/DB": "c0-db", "/DC0/host/C1/Resources/Production/DB": "c1-db"},
		{"/East/host/C/Resources/Production/DB": "east-db", "/West/host/C/Resources/Production/DB": "west-db"},
		{
			"/DC0/host/C0/Resources/Prod/DB": "c0-prod-db", "/DC0/host/C0/Resources/Test/DB": "c0-test-db",
			"/DC0/host/C1/Resources/Prod/DB": "c1-prod-db", "/DC0/host/C1/Resources/Test/DB": "c1-test-db",
		},
	} {
		NewWithT(t).Expect(objectNames(slices.Collect(maps.Keys(want)), nil)).To(Equal(want))
	}
}

func TestNamesAreValidUniqueAndIndependentOfOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths := rapid.SliceOfDistinct(rapid.StringMatching(`/r(/(a|A|-|é|生|a-a|x{70})+){1,3}`), rapid.ID).Draw(t, "paths")
		taken := map[string]bool{"a": rapid.Bool().Draw(t, "taken")}
		names := objectNames(paths, taken)
		g := NewWithT(t)
		g.Expect(slices.Compact(slices.Sorted(maps.Values(names)))).To(HaveLen(len(paths)))
		for _, name := range names {
			g.Expect(validation.IsDNS1123Label(name)).To(BeEmpty())
			g.Expect(taken[name]).To(BeFalse())
		}
		g.Expect(objectNames(rapid.Permutation(paths).Draw(t, "shuffled"), taken)).To(Equal(names))
	})
}
