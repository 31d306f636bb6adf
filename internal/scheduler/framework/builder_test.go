package framework

import (
	"cmp"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/providers"
)

func TestPlacement(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Placement engine")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// flow reads the inside of a YAML flow mapping.
func flow[T any](text string) *T {
	value := new(T)
	return must(value, yaml.UnmarshalStrict([]byte("{"+text+"}"), value))
}

func profile(spec string) *Profile {
	return must(NewProfile(&api.PlacementPolicy{Spec: *flow[api.PlacementPolicySpec](spec)}))
}

func only(plugin, args string) *Profile {
	return profile("plugins: [{name: " + plugin + ", args: {" + args + "}}]")
}

// aPool has labels such as "app=db", and a placement in YAML.
func aPool(labelText, placement string, changes ...func(*api.Pool)) *Pool {
	obj := &api.Pool{Spec: api.PoolSpec{Placement: flow[api.Placement](placement)}}
	obj.Namespace, obj.Labels = "shop", must(labels.ConvertSelectorToLabelsMap(labelText))
	for _, change := range changes {
		change(obj)
	}
	return NewPool(obj)
}

func reserving(cpu, memory int64) func(*api.Pool) {
	return func(p *api.Pool) { p.Spec.Resource.CpuReservation, p.Spec.Resource.MemoryReservation = &cpu, &memory }
}

func inNamespace(name string) func(*api.Pool) { return func(p *api.Pool) { p.Namespace = name } }

func times(n int, p *Pool) []*Pool {
	pools := make([]*Pool, n)
	for i := range pools {
		pools[i] = p
	}
	return pools
}

// aTarget is roomy, has labels such as "zone=x", and holds those Pools.
func aTarget(name, labelText string, pools ...*Pool) *Target {
	t := &Target{Name: name, ID: providers.ID(name), Cluster: providers.ID(name), Labels: TargetLabels{core.LabelHostname: {name}}}
	for key, value := range must(labels.ConvertSelectorToLabelsMap(labelText)) {
		t.Labels[key] = []string{value}
	}
	for _, p := range pools {
		placed := *p
		placed.Parent = cmp.Or(p.Parent, t.ID)
		t.Pools = append(t.Pools, &placed)
	}
	return t.sized(amount(1e6, 1e6), compute.Amount{})
}

func (t *Target) sized(capacity, reserved compute.Amount) *Target {
	t.Room = Budgets{
		&Budget{Reserved: reserved.CPU, Unreserved: capacity.CPU - reserved.CPU},
		&Budget{Reserved: reserved.Memory, Unreserved: capacity.Memory - reserved.Memory},
	}
	return t
}

func (t *Target) with(change func(*Target)) *Target {
	change(t)
	return t
}

func decide(p *Profile, pool *Pool, targets ...*Target) *Decision {
	d := p.Filter(pool, targets)
	d.Score()
	return d
}

// totals gives those of the feasible targets, by name.
func totals(p *Profile, pool *Pool, targets ...*Target) []int64 {
	var totals []int64
	for _, v := range decide(p, pool, targets...).Feasible() {
		totals = append(totals, v.Total)
	}
	return totals
}

func passing(p *Profile, pool *Pool, targets ...*Target) []string {
	var names []string
	for _, v := range p.Filter(pool, targets).Feasible() {
		names = append(names, v.Target.Name)
	}
	return names
}

func amount(mhz, mb int64) compute.Amount { return compute.Amount{CPU: mhz, Memory: mb} }
