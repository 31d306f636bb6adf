package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

type server struct{ address string }

type serviceMonitor struct {
	Spec struct {
		Selector  metav1.LabelSelector
		JobLabel  string
		Endpoints []struct {
			Port, Scheme  string
			HonorLabels   bool
			Authorization struct{ Credentials core.SecretKeySelector }
			TLSConfig     struct{ InsecureSkipVerify bool }
		}
	}
}

// scrapeConfig does the Prometheus Operator's part: it follows the
// ServiceMonitor to the operator's port, and to the token.
func scrapeConfig() []byte {
	GinkgoHelper()
	monitor := read[serviceMonitor](root + "config/monitoring/service_monitor.yaml").Spec
	service := read[core.Service](root + "config/manager/metrics_service.yaml")
	pod := read[apps.Deployment](root + "config/manager/deployment.yaml").Spec.Template
	endpoint := monitor.Endpoints[0]
	Expect(labels.SelectorFromSet(monitor.Selector.MatchLabels).Matches(labels.Set(service.Labels))).To(BeTrue())
	Expect(labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))).To(BeTrue())
	Expect(service.Spec.Ports).To(ConsistOf(HaveField("Name", endpoint.Port)))
	Expect(pod.Spec.Containers[0].Ports).
		To(ContainElement(core.ContainerPort{Name: service.Spec.Ports[0].TargetPort.StrVal, ContainerPort: 8443}))

	harness.Must(suite.Kubectl(ctx, "", "apply", "-f", root+"config/monitoring/scraper.yaml"))
	var secret core.Secret
	Expect(suite.Client.Get(ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: endpoint.Authorization.Credentials.Name}, &secret)).
		To(Succeed())
	Expect(endpoint.Authorization.Credentials.Key).To(Equal(core.ServiceAccountTokenKey))
	scraper := harness.Must(suite.ServiceAccount(ctx, sandbox.Namespace, secret.Annotations[core.ServiceAccountNameKey]))

	return fmt.Appendf(nil, `
scrape_configs:
  - job_name: %s
    scrape_interval: 1s
    scheme: %s
    honor_labels: %t
    authorization: {credentials: %q}
    tls_config: {insecure_skip_verify: %t}
    static_configs: [{targets: [%q], labels: {namespace: %s}}]
`, service.Labels[monitor.JobLabel], endpoint.Scheme, endpoint.HonorLabels, scraper.Config.BearerToken,
		endpoint.TLSConfig.InsecureSkipVerify, suite.Operator.Addresses().Metrics, sandbox.Namespace)
}

func startPrometheus() *server {
	GinkgoHelper()
	s, config := &server{sandbox.FreeAddress()}, filepath.Join(suite.Dir, "prometheus.yaml")
	Expect(os.WriteFile(config, scrapeConfig(), 0o600)).To(Succeed())
	process := harness.Must(suite.Spawn("prometheus", exec.Command("prometheus", "--config.file="+config,
		"--web.listen-address="+s.address, "--storage.tsdb.path="+filepath.Join(suite.Dir, "prometheus"))))
	Expect(process.WaitFor(ctx, func(context.Context) error {
		_, err := s.query("up")
		return err
	})).To(Succeed())
	return s
}

// query gives the labels of each series in the answer.
func (s *server) query(query string) ([]map[string]string, error) {
	response, err := http.PostForm("http://"+s.address+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	if answer.Error != "" {
		return nil, StopTrying(answer.Error)
	}
	var series []map[string]string
	for _, result := range answer.Data.Result {
		series = append(series, result.Metric)
	}
	return series, nil
}
