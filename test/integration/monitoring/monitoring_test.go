// Package monitoring checks the alert rules with promtool, and has a real
// Prometheus scrape the operator and run the queries of the rules and the dashboard.
package monitoring

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

const (
	root      = "../../../"
	promtool  = root + ".tools/promtool"
	alerts    = root + "config/monitoring/alerts.yaml"
	alertTest = "testdata/alerts_test.yaml"
)

func TestMonitoring(t *testing.T) {
	for _, program := range []string{"prometheus", promtool} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%v: run this with make test-integrations", err)
		}
	}
	harness.Run(t, "Monitoring")
}

var (
	ctx   = context.Background()
	suite = harness.NewSuite(sandbox.Options{
		NoVCenter: true, NoControllerManager: true,
		Operator: sandbox.OperatorOptions{Flags: []string{"--usage-poll=1s"}},
	})
)

func read[T any](file string) (value T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(harness.Must(os.ReadFile(file)), &value)).To(Succeed())
	return value
}

type rule struct{ Alert, Expr string }

func rules() (all []rule) {
	for _, group := range read[struct{ Groups []struct{ Rules []rule } }](alerts).Groups {
		all = append(all, group.Rules...)
	}
	Expect(all).NotTo(BeEmpty())
	return all
}

var _ = Describe("The alert rules", func() {
	DescribeTable("pass promtool", func(args ...string) {
		out, err := exec.Command(promtool, args...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
	},
		Entry("check", "check", "rules", alerts),
		Entry("test", "test", "rules", alertTest),
	)

	It("each have a test in which they fire, and a line in the manual", func() {
		tests, manual := harness.Must(os.ReadFile(alertTest)), harness.Must(os.ReadFile(filepath.Join(root, "docs/operating.md")))
		for _, rule := range rules() {
			Expect(string(tests)).To(ContainSubstring("- alertname: %s\n", rule.Alert))
			Expect(string(manual)).To(ContainSubstring("`%s`", rule.Alert))
		}
	})
})

var _ = Describe("Prometheus, scraping as the ServiceMonitor says,", Ordered, func() {
	var prometheus *server
	var e *harness.Env
	BeforeAll(func() {
		e = suite.NewEnv()
		stageEveryState(e)
		prometheus = startPrometheus()
	})
	series := func(query string) AsyncAssertion {
		return Eventually(prometheus.query).WithArguments(query).WithPolling(500 * time.Millisecond).WithOffset(1)
	}

	It("keeps the namespace of each Pool", func() {
		series(`poolwright_pools`).Should(ContainElement(HaveKeyWithValue("namespace", e.Namespace)))
	})

	It("finds pool_namespace beside every namespace of a Pool", func() {
		series(`{namespace="` + e.Namespace + `"}`).Should(And(Not(BeEmpty()), HaveEach(HaveKeyWithValue("pool_namespace", e.Namespace))))
	})

	It("has data, with the labels of its legend, for every query of the dashboard", func() {
		dashboard := read[struct {
			Panels []struct {
				Title, Type string
				Targets     []struct{ Expr, LegendFormat string }
			}
		}](root + "config/monitoring/dashboard.json")
		Expect(dashboard.Panels).To(ContainElement(HaveField("Title", "Usage by namespace")))
		variables := strings.NewReplacer("$namespace", e.Namespace, "$__rate_interval", "1m")
		for _, panel := range dashboard.Panels {
			if panel.Type != "row" {
				Expect(panel.Targets).NotTo(BeEmpty(), panel.Title)
			}
			for _, target := range panel.Targets {
				var labels []OmegaMatcher
				for _, match := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(target.LegendFormat, -1) {
					labels = append(labels, HaveKey(match[1]))
				}
				series(variables.Replace(target.Expr)).Should(ContainElement(And(labels...)), "%s: %s", panel.Title, target.Expr)
			}
		}
	})

	It("has series, with the labels that it groups by, for every selector of every alert", func() {
		selectors := regexp.MustCompile(`\b(up|[a-z]+_[a-z_]+)\b({[^}]*})?`)
		grouping := regexp.MustCompile(`by \(([^)]*)\)`)
		for _, rule := range rules() {
			var labels []OmegaMatcher
			if match := grouping.FindStringSubmatch(rule.Expr); match != nil {
				for label := range strings.SplitSeq(match[1], ", ") {
					labels = append(labels, HaveKey(label))
				}
			}
			found := slices.DeleteFunc(selectors.FindAllString(rule.Expr, -1), func(name string) bool { return name == "pool_namespace" })
			Expect(found).NotTo(BeEmpty(), rule.Alert)
			for _, selector := range found {
				series(selector).Should(ContainElement(And(labels...)), "%s: %s", rule.Alert, selector)
			}
		}
	})

	It("finds the pool that is pressed against its limits, and no other", func() {
		for _, rule := range rules() {
			if strings.Contains(rule.Expr, "_limit_") {
				series(rule.Expr).Should(ConsistOf(HaveKeyWithValue("pool", "pressed")), rule.Alert)
			}
		}
	})
})

// stageEveryState gives each metric, and each label value that a query selects, a series.
func stageEveryState(e *harness.Env) {
	used := types.ResourcePoolQuickStats{OverallCpuUsage: 990, HostMemoryUsage: 1000, BalloonedMemory: 64, SwappedMemory: 32}
	for name, limit := range map[string]int64{"pressed": 1024, "roomy": 4096} {
		pool := e.Ready(e.Pool(name).CPULimit(limit).MemoryLimit(limit))
		e.Sim.SetUsage(sim.PoolRef(pool.Status.ID), used)
	}

	lost := e.Ready(e.Pool("lost").Select(api.VMSelector{Name: "*"}))
	e.VC.AddVM(lost.Status.ID, sim.VMSpec{Name: "a"})
	e.Await(lost, HaveField("Status.VMRecord", Not(BeNil())))
	e.VC.Destroy(lost.Status.ID)

	drifting := e.Ready(e.Pool("drifting"))
	e.VC.Configure(drifting.Status.ID, harness.CPULimit(500))
	e.AwaitEvent(drifting, api.ReasonDriftCorrected)
	e.Create(e.Pool("paused").Annotation(api.PausedAnnotation, "true"))
	e.Create(e.Pool("waiting").Secret("missing"))

	wrong := sandbox.Secret(e.Namespace, "wrong", harness.NewVCenter().Sim)
	wrong.Data["password"] = []byte("wrong")
	e.CreateObject(wrong)
	e.Await(e.Create(e.Pool("refused").Secret(wrong.Name)), harness.HaveReason(api.ReasonLoginFailed))
}
