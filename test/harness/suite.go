// Package harness is what the end-to-end suites share. Its helpers fail the
// running spec, so they return no errors.
//
//	func TestPools(t *testing.T) { harness.Run(t, "Pools") }
//
//	var suite = harness.NewSuite(sandbox.Options{})
//
//	var _ = It("creates a pool", func() {
//		e := suite.NewEnv()
//		pool := e.Ready(e.Pool("web").CPULimit(2000))
//		Expect(e.VC.Pool(pool.Status.ID).CPU.Limit).To(BeEquivalentTo(2000))
//	})
package harness

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/poolwright/poolwright/hack/sandbox"
)

// Run runs the package's specs, with timeouts that allow for a loaded machine.
func Run(t *testing.T, name string) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		SetDefaultEventuallyTimeout(time.Minute)
	}
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyDuration(500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, name)
}

// Suite is one sandbox for all the specs of a package. Sandbox is set once they run.
type Suite struct{ *sandbox.Sandbox }

// NewSuite registers the package's one BeforeSuite, which starts the sandbox and then calls
// setUp. A spec that fails shows what the operators logged while it ran. A data race or a
// panic in an operator fails the suite.
func NewSuite(o sandbox.Options, setUp ...func(*Suite)) *Suite {
	s := &Suite{}
	BeforeSuite(func(ctx context.Context) {
		o.Progress = GinkgoWriter
		var err error
		s.Sandbox, err = sandbox.Start(ctx, o)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(s.Stop)
		for _, step := range setUp {
			step(s)
		}
	})
	BeforeEach(func() {
		seen := map[*sandbox.Operator]int{}
		for _, operator := range s.Operators() {
			seen[operator] = len(operator.Log())
		}
		DeferCleanup(s.showLogsOnFailure, seen)
	})
	return s
}

func (s *Suite) showLogsOnFailure(seen map[*sandbox.Operator]int) {
	const most = 8000
	if !CurrentSpecReport().Failed() {
		return
	}
	for _, operator := range s.Operators() {
		if output := operator.Log(); len(output) > seen[operator] {
			GinkgoWriter.Printf("--- %s\n%s", operator.LogPath(), output[max(seen[operator], len(output)-most):])
		}
	}
}

// NewOperator starts one more operator, which stops with the spec or the Ordered container.
func (s *Suite) NewOperator(o sandbox.OperatorOptions) *sandbox.Operator {
	GinkgoHelper()
	operator, err := s.StartOperator(context.Background(), o)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(operator.Stop)
	return operator
}

// Must fails the spec on an error, as in Must(suite.Kubectl(ctx, "", "get", "pools")).
func Must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
