package operations

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("the command line", func() {
	run := func(args ...string) sandbox.Output {
		output, _ := sandbox.Run(suite.Command(ctx, Must(suite.OperatorBinary(ctx)), args...), "")
		return output
	}

	It("names every wrong flag at once", func() {
		Expect(run("--settle=0", "--shard-selector=a in b")).To(And(HaveField("ExitCode", 2),
			HaveField("Stderr", And(ContainSubstring("--settle: "), ContainSubstring("--shard-selector: ")))))
	})

	It("refuses a wrong extender", func() {
		Expect(run("--allowed-extenders=ftp://host", "--webhook-address=0", "--metrics-address=0", "--health-address=0")).
			To(And(HaveField("ExitCode", Not(BeZero())), HaveField("Stderr", ContainSubstring("--allowed-extenders"))))
	})

	It("tells its version", func() {
		Expect(run("--version")).To(And(HaveField("ExitCode", 0), HaveField("Stdout", HavePrefix("poolwright dev go"))))
	})
})
