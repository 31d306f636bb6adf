package bench

import (
	"context"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"

	"github.com/poolwright/poolwright/hack/sandbox"
)

// meterAPIServer counts the writes that the API server takes, less the user's own, and its CPU time.
func (c *cluster) meterAPIServer(ctx context.Context, phase Phase) (func(*Result) error, error) {
	httpClient, err := rest.HTTPClientFor(c.sandbox.Config)
	if err != nil {
		return nil, err
	}
	before, err := c.scrape(ctx, httpClient)
	if err != nil {
		return nil, err
	}
	finishProfile := c.profile(ctx, httpClient, c.sandbox.Config.Host, phase, "apiserver")
	return func(r *Result) error {
		after, err := c.scrape(ctx, httpClient)
		if err != nil {
			return err
		}
		before.writes["pools"] += map[Phase]int{
			Create: c.Pools, Update: c.Pools, Delete: c.Pools, Takeover: c.Pools, Select: c.Pools, Newcomer: 2,
		}[phase]
		r.APIServerCPUSeconds, r.Writes = float64(int(100*(after.cpu-before.cpu)))/100, map[string]int{}
		for resource, n := range after.writes {
			if n -= before.writes[resource]; n != 0 {
				r.Writes[resource] = n
			}
		}
		return finishProfile()
	}, nil
}

type apiServerReading struct {
	writes map[string]int
	cpu    float64
}

func (c *cluster) scrape(ctx context.Context, httpClient *http.Client) (reading apiServerReading, err error) {
	var text strings.Builder
	if err := download(ctx, httpClient, c.sandbox.Config.Host+"/metrics", &text); err != nil {
		return reading, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text.String()))
	if err != nil {
		return reading, err
	}
	metrics := sandbox.Metrics{Families: families}
	reading = apiServerReading{writes: map[string]int{}, cpu: metrics.Sum("process_cpu_seconds_total", nil)}
	for _, resource := range []string{"pools", "events", "secrets"} {
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			reading.writes[resource] += int(metrics.Sum("apiserver_request_total", sandbox.Labels{"resource": resource, "verb": verb}))
		}
	}
	return reading, nil
}
