package sandbox

import (
	"context"
	"net"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/rest"
)

// Metrics is one scrape.
type Metrics struct {
	// Text is as it was served.
	Text string
	// Families is Text, parsed, by metric name.
	Families map[string]*dto.MetricFamily
}

// Labels pick series by label.
type Labels map[string]string

// Metrics scrapes the operator as the administrator.
func (o *Operator) Metrics(ctx context.Context) (Metrics, error) {
	return o.MetricsAs(ctx, o.sandbox.User)
}

// MetricsAs scrapes the operator with a user's token.
func (o *Operator) MetricsAs(ctx context.Context, u *User) (Metrics, error) {
	// This server first makes a key, so an operator that is not ready yet may not be listening.
	run := o.current.Load()
	if err := run.WaitFor(ctx, listens(run.addresses.Metrics)); err != nil {
		return Metrics{}, err
	}
	// The operator signs this certificate itself, in memory, so there is nothing to check it against.
	c, err := rest.HTTPClientFor(&rest.Config{BearerToken: u.Config.BearerToken, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	if err != nil {
		return Metrics{}, err
	}
	body, err := get(ctx, c, "https://"+run.addresses.Metrics+"/metrics")
	if err != nil {
		return Metrics{}, err
	}
	m, parser := Metrics{Text: string(body)}, expfmt.NewTextParser(model.UTF8Validation)
	m.Families, err = parser.TextToMetricFamilies(strings.NewReader(m.Text))
	return m, err
}

func listens(address string) func(context.Context) error {
	return func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// Values gives a number for each series that has these labels: a counter's or
// a gauge's value, or a histogram's count.
func (m Metrics) Values(name string, labels Labels) []float64 {
	var values []float64
	for _, series := range m.Families[name].GetMetric() {
		matched := 0
		for _, label := range series.GetLabel() {
			if want, ok := labels[label.GetName()]; ok && want == label.GetValue() {
				matched++
			}
		}
		if matched == len(labels) {
			values = append(values,
				series.GetCounter().GetValue()+series.GetGauge().GetValue()+float64(series.GetHistogram().GetSampleCount()))
		}
	}
	return values
}

// Sum adds up Values.
func (m Metrics) Sum(name string, labels Labels) (sum float64) {
	for _, value := range m.Values(name, labels) {
		sum += value
	}
	return sum
}
