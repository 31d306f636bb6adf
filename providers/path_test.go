package providers_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/proptest"
	"github.com/poolwright/poolwright/providers"
)

func TestMain(m *testing.M) { proptest.Main(m, 1000) }

func TestCleanPath(t *testing.T) {
	for typed, want := range map[string]string{
		"/DC0/host/C0":       "/DC0/host/C0",
		"DC0/host//C0/":      "/DC0/host/C0",
		"/DC0/a%2Fb":         "/DC0/a%2fb",
		"/DC0/half (50%)":    "/DC0/half (50%25)",
		"/DC0/half (50%25)":  "/DC0/half (50%25)",
		`/DC0/back\slash/..`: "/DC0/back%5cslash/..",
	} {
		NewWithT(t).Expect(providers.CleanPath(typed)).To(Equal(want), typed)
	}
}

func TestAnyNameSurvivesAPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`(%|/|\\|2f|25|5C|é|\*| )+`).Draw(t, "name")
		path := "/DC0/" + providers.EscapeName(name)
		g := NewWithT(t)
		g.Expect(providers.CleanPath(path)).To(Equal(path))
		g.Expect(providers.UnescapeName(strings.Split(path, "/")[2])).To(Equal(name))
	})
}

func TestCredentialsNeverPrintThePassword(t *testing.T) {
	c := providers.Credentials{Server: "vc:443", Password: "hunter2"}
	NewWithT(t).Expect(fmt.Sprintf("%v %+v %#v", c, c, &c)).To(Equal("vc:443 vc:443 vc:443"))
}
