package plan_test

import (
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

func TestPlan(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Plan")
}

const (
	ours   = "here/shop/web"
	root   = providers.ID("resgroup-1")
	poolID = providers.ID("resgroup-42")
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// fact changes one thing about a new Pool "web" under an empty cluster.
type fact func(*plan.Input)

func given(facts ...fact) plan.Input {
	in := plan.Input{
		Instance: "here", Now: now, Settle: time.Minute, Server: providers.Server{UUID: "vc-1"},
		Pool: &api.Pool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid-1", Generation: 1},
			Spec: api.PoolSpec{
				ProviderRef: core.LocalObjectReference{Name: "vcenter"}, ParentPath: "/DC/host/A",
				Resource: api.PoolSpecResource{Name: new("web")},
			},
		},
		Parent: plan.Parent{
			ID: root, Path: "/DC/host/A/Resources", Cluster: providers.Cluster{ID: "domain-a", Path: "/DC/host/A", DRS: true},
			Lineage: []providers.ID{root},
		},
	}
	for _, f := range facts {
		f(&in)
	}
	return in
}

func all(facts ...fact) fact {
	return func(in *plan.Input) {
		for _, f := range facts {
			f(in)
		}
	}
}

func spec(edit func(*api.PoolSpec)) fact { return func(in *plan.Input) { edit(&in.Pool.Spec) } }

// live edits the one pool that a case has.
func live(edit func(*plan.Found)) fact {
	return func(in *plan.Input) {
		for _, pool := range append([]*plan.Found{in.Seen.Recorded, in.Seen.Namesake, in.Seen.Named, in.Seen.Intended}, in.Seen.Marked...) {
			if pool != nil {
				edit(pool)
				return
			}
		}
		Fail("the case has no pool to edit")
	}
}

func aPool() *plan.Found {
	settings := plan.SettingsOf(&api.PoolSpecResource{})
	settings.Scaling = providers.ScalingDisabled
	return &plan.Found{
		Pool: providers.Pool{ID: poolID, Kind: providers.KindPool, Name: "web", Parent: root, Cluster: "domain-a", Settings: settings},
		Path: "/DC/host/A/Resources/web", ParentPath: "/DC/host/A/Resources",
	}
}

func namesake(in *plan.Input) { in.Seen.Namesake = aPool() }

func byID(in *plan.Input) { in.Pool.Spec.Resource.ID, in.Seen.Named = string(poolID), in.Seen.Namesake }

func byName(in *plan.Input) { in.Pool.Spec.TakeoverPolicy = api.TakeoverPolicyByName }

func markedBy(owner string) fact {
	return func(in *plan.Input) {
		live(func(p *plan.Found) {
			if p.Owner, in.Seen.Marked = owner, nil; owner == ours {
				in.Seen.Marked = []*plan.Found{p}
			}
		})(in)
	}
}

func finalizer(in *plan.Input) { in.Pool.Finalizers = []string{api.Finalizer} }

func bound(in *plan.Input) {
	all(finalizer, namesake, markedBy(ours))(in)
	in.Seen.Recorded = in.Seen.Namesake
	in.Pool.Status.Record = api.Record{
		ID: string(poolID), VCenterUUID: "vc-1", Binding: &api.Binding{Owner: ours, Marked: true, AppliedGeneration: 1},
	}
}

func removed(in *plan.Input) { in.Seen = plan.Seen{} }

func intent(age time.Duration) fact {
	return func(in *plan.Input) {
		finalizer(in)
		in.Pool.Status.VCenterUUID, in.Seen.Intended = "vc-1", in.Seen.Namesake
		in.Pool.Status.Intent = &api.Intent{
			UID: "uid-1", Time: metav1.NewMicroTime(now.Add(-age)),
			Resource: *plan.Describe("web", root, plan.SettingsOf(&api.PoolSpecResource{})),
		}
	}
}

func fresh(in *plan.Input) { in.Pass.Fresh = []plan.Place{{ID: poolID}, {ID: root, Name: "web"}} }

func deleting(in *plan.Input) {
	in.Pool.DeletionTimestamp = &metav1.Time{Time: now}
	if len(in.Pool.Finalizers) == 0 {
		finalizer(in)
	}
}

func policy(p api.TerminationPolicy) fact {
	return spec(func(s *api.PoolSpec) { s.TerminationPolicy = p })
}

func tenant(in *plan.Input) {
	in.Pool.Spec.ProviderRef.Name, in.Pool.Spec.AccountRef = "", &api.Reference{Name: "main"}
}

func observing(in *plan.Input) { in.Pool.Spec.ManagementPolicy = api.ManagementPolicyObserve }

func annotated(key, value string) fact {
	return func(in *plan.Input) { metav1.SetMetaDataAnnotation(&in.Pool.ObjectMeta, key, value) }
}

func unavailable(reason api.Reason) fact {
	return func(in *plan.Input) {
		in.Unavailable, in.Server, in.Seen = problem.New(reason, "No."), providers.Server{}, plan.Seen{}
	}
}

// otherCluster edits the manifest.
func otherCluster(in *plan.Input) {
	swappedClusters(in)
	in.Pool.Spec.ParentPath = "/DC/host/B"
	in.Pool.Generation++
}

// swappedClusters makes the manifest's path lead to another cluster.
func swappedClusters(in *plan.Input) {
	in.Parent = plan.Parent{ID: "resgroup-2", Path: "/DC/host/B/Resources", Cluster: providers.Cluster{ID: "domain-b", DRS: true}}
	in.Seen.Namesake = nil
}

func otherParent(in *plan.Input) {
	in.Parent.ID, in.Parent.Path, in.Seen.Namesake = "resgroup-3", "/DC/host/A/Resources/shop", nil
}

var (
	limited   = live(func(p *plan.Found) { p.Settings.CPU.Limit = 500 })
	holdingVM = live(func(p *plan.Found) { p.VMs, p.Contents = []providers.ID{"vm-1"}, []string{`the VM "db"`} })
	paused    = annotated(api.PausedAnnotation, "true")
)

var tokenPattern = regexp.MustCompile(`confirm: (\S+)$`)

// confirming answers whatever the case so far asks.
func confirming(in *plan.Input) {
	result := plan.Plan(*in)
	question := result.Displaced
	if result.Refusal != nil {
		question = result.Refusal.Message
	}
	Expect(question).To(MatchRegexp(tokenPattern.String()))
	annotated(api.ConfirmAnnotation, tokenPattern.FindStringSubmatch(question)[1])(in)
}

type steps = []plan.Action

func actions(result plan.Result) steps {
	var list steps
	for _, step := range result.Steps {
		list = append(list, step.Action)
	}
	return list
}

func expectSteps(in fact, want steps) {
	result := plan.Plan(given(in))
	Expect(actions(result)).To(Equal(want), "refusal: %v", result.Refusal)
}

func expectRefusal(in fact, reason api.Reason, phrase string) {
	result := plan.Plan(given(in))
	Expect(result.Steps).To(BeEmpty())
	Expect(result.Refusal).NotTo(BeNil())
	Expect(result.Refusal.Reason).To(Equal(reason), result.Refusal.Message)
	Expect(result.Refusal.Message).To(ContainSubstring(phrase))
}
