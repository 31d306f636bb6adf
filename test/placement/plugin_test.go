package placement_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cmd/explain"
	"github.com/poolwright/poolwright/internal/scheduler/framework"
	. "github.com/poolwright/poolwright/test/harness"
)

func manifest(b *PoolBuilder) string { return string(Must(yaml.Marshal(b.Build()))) + "---\n" }

var _ = Describe("kubectl pool", func() {
	It("explains and plans the choice that the operator then makes, under a converted policy", func() {
		e := newEnv(3)
		e.fill(Cluster0, 9000)
		e.fill(Cluster2, 4000)
		converted := Must(e.Plugin(`{"kind": "Policy", "apiVersion": "v1", "predicates": [{"name": "PodFitsHostPorts"}],
			"priorities": [{"name": "MostRequestedPriority", "weight": 2}]}`, "convert", "-f", "-", "--name", "policy"))
		Expect(converted.Stderr).To(ContainSubstring("PodFitsHostPorts is left out"))
		web := e.asking("web", 4000, underPolicy)
		files := manifest(web) + converted.Stdout

		var report explain.Report
		Expect(json.Unmarshal([]byte(Must(e.Plugin(files, "explain", "-f", "-", "-o", "json")).Stdout), &report)).To(Succeed())
		Expect(report.Items).To(HaveExactElements(HaveField("Choice", Cluster2)))
		Expect(report.Items[0].Targets).To(HaveExactElements(
			And(HaveField("Path", Cluster2), HaveField("Total", int64(160)),
				HaveField("Scores", []framework.Score{{Plugin: "MostAllocated", Score: 80, Weight: 2}})),
			And(HaveField("Path", Cluster1), HaveField("Total", int64(80))),
			And(HaveField("Path", Cluster0), HaveField("Fits", false), HaveField("Reason", "too little unreserved CPU and memory")),
		))
		planned, _ := e.Plugin(manifest(e.asking("web2", 4000, underPolicy))+files, "plan", "-f", "-")
		Expect(planned.Stdout).
			To(And(ContainSubstring(Cluster2+"/Resources/web"), ContainSubstring(Cluster1+"/Resources/web")), planned.Stderr)
		Expect(planned.ExitCode).To(Equal(1))
		Expect(e.VC.Writes()).To(BeEmpty())

		Must(e.Kubectl(converted.Stdout, "apply", "-f", "-"))
		Expect(e.land(web)).To(Equal("DC0_C2"))
		Expect(Must(e.Plugin("", "explain", "web")).Stdout).To(And(
			MatchRegexp(Cluster0+` +1000 +1000 +Fit: too little unreserved CPU and memory`),
			MatchRegexp(`MostAllocated x2\n`+Cluster2+` +160 +80\n`),
			ContainSubstring("It is placed in "+Cluster2),
		))
	})

	It("explains a Pool that waits, what one would borrow, and that a plain Pool has no choice", func() {
		e := newEnv(1)
		e.Ready(e.asking("batch", 8000, "preemptible: true"))
		e.Await(e.Create(e.asking("web", 3000, "priority: 1")), HaveReason(api.ReasonUnschedulable, "kubectl pool explain web"))
		Expect(Must(e.Plugin("", "explain", "web")).Stdout).To(ContainSubstring("It fits nowhere."))

		e.policy("preemption: LowerPriority")
		Expect(Must(e.Plugin(manifest(e.asking("web", 3000, underPolicy+", priority: 1")), "explain", "-f", "-")).Stdout).
			To(ContainSubstring("It would borrow 1000 MHz and 1000 MB from batch."))

		e.Create(e.Pool("plain"))
		out, _ := e.Plugin("", "explain", "plain")
		Expect(out).To(And(HaveField("ExitCode", 1), HaveField("Stderr", ContainSubstring("only a Pool with spec.placement"))))
	})
})
