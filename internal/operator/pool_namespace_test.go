package operator

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/common/expfmt"
	"sigs.k8s.io/yaml"
)

func TestEverySeriesWithANamespaceHasAPoolNamespace(t *testing.T) {
	g := NewWithT(t)
	registry := withPoolNamespace{prometheus.NewRegistry()}
	gauge := func(name string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: name}, labels)
	}
	gauge("pools", "namespace", "reason").WithLabelValues("shop", "Synced").Set(2)
	gauge("logins", "server").WithLabelValues("vc").Set(1)

	for range 2 {
		families, err := registry.Gather()
		g.Expect(err).NotTo(HaveOccurred())
		var text strings.Builder
		for _, family := range families {
			g.Expect(expfmt.MetricFamilyToText(&text, family)).Error().NotTo(HaveOccurred())
		}
		g.Expect(strings.Split(text.String(), "\n")).
			To(ContainElements(`pools{namespace="shop",pool_namespace="shop",reason="Synced"} 2`, `logins{server="vc"} 1`))
	}
}

func TestNoAlertOrPanelUsesTheLabelThatScrapersOverwrite(t *testing.T) {
	g := NewWithT(t)
	var alerts struct {
		Groups []struct {
			Rules []struct {
				Expr        string
				Annotations map[string]string
			}
		}
	}
	var dashboard struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	for file, into := range map[string]any{"alerts.yaml": &alerts, "dashboard.json": &dashboard} {
		text, err := os.ReadFile("../../config/monitoring/" + file)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(yaml.Unmarshal(text, into)).To(Succeed())
	}

	var uses []string
	for _, group := range alerts.Groups {
		for _, rule := range group.Rules {
			uses = append(uses, rule.Expr)
			for _, annotation := range rule.Annotations {
				uses = append(uses, regexp.MustCompile(`{{.*?}}`).FindAllString(annotation, -1)...)
			}
		}
	}
	for _, variable := range dashboard.Templating.List {
		uses = append(uses, variable.Query)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			uses = append(uses, target.Expr, target.LegendFormat)
		}
	}
	g.Expect(uses).To(ContainElements("{{ $labels.pool_namespace }}", "{{pool_namespace}}"))
	// $namespace is the dashboard's variable, and no label.
	g.Expect(uses).NotTo(ContainElement(MatchRegexp(`(^|[^\w$])namespace\b`)), "write pool_namespace")
}
