package crash

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/operator"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/test/harness"
)

// inProcess is the operator inside the test's process, where it restarts in no time and its goroutines can be counted.
type inProcess struct {
	config    *rest.Config
	namespace string
	cancel    context.CancelFunc
	done      chan struct{}
}

// operatorConfig has the rights of the operator's ServiceAccount.
func operatorConfig() *rest.Config {
	return harness.Must(suite.ServiceAccount(ctx, sandbox.Namespace, "poolwright")).Config
}

func startInProcess(config *rest.Config, namespace string) *inProcess {
	p := &inProcess{config: config, namespace: namespace}
	p.start()
	DeferCleanup(p.stop)
	return p
}

func (p *inProcess) start() {
	o := operator.Defaults()
	o.Open, o.Instance, o.Namespace, o.Namespaces = vsphere.Open, instance, sandbox.Namespace, []string{p.namespace}
	o.WebhookAddress, o.MetricsAddress, o.HealthAddress = "0", "0", "0"
	o.Settle, o.TagPoll = time.Second, 250*time.Millisecond
	o.Grace = 0 // Reconciles stop where they are.
	o.Log = funcr.New(func(_, line string) { GinkgoWriter.Printf("%s     %s\n", time.Now().Format("15:04:05.000"), line) }, funcr.Options{})

	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	p.cancel, p.done = cancel, done
	go func() {
		defer GinkgoRecover()
		defer close(done)
		// Being stopped while it starts is an error to it, and none to us.
		if err := operator.Run(running, p.config, o); running.Err() == nil {
			Fail(fmt.Sprintf("the operator ended by itself: %v", err))
		}
	}()
}

func (p *inProcess) stop() {
	GinkgoHelper()
	p.cancel()
	Eventually(p.done).WithPolling(time.Millisecond).Should(BeClosed())
}
