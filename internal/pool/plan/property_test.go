package plan_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/proptest"
	"github.com/poolwright/poolwright/providers"
)

func TestMain(m *testing.M) { proptest.Main(m, 100) }

// anySituation mixes the facts of the tables freely.
func anySituation(t *rapid.T) plan.Input {
	in := given()
	maybe := func(label string, facts ...fact) {
		if i := rapid.IntRange(-1, len(facts)-1).Draw(t, label); i >= 0 {
			facts[i](&in)
		}
	}
	maybe("start", namesake, bound, all(namesake, intent(0)), all(namesake, intent(time.Hour)))
	if in.Seen.Namesake != nil {
		maybe("mark", markedBy(""), markedBy(ours), markedBy("there/shop/web"))
		maybe("edit", limited)
		maybe("contents", holdingVM)
		maybe("kind", live(func(p *plan.Found) { p.Kind = providers.KindVApp }))
		maybe("takeover", byID, byName)
	}
	maybe("parent", otherParent, all(otherCluster, spec(func(s *api.PoolSpec) { s.UpdatePolicy = api.UpdatePolicyDestroy })))
	maybe("removal", removed)
	maybe("read", fresh, fresh, fresh)
	maybe("deletion", deleting)
	maybe("policy", all(), all(), policy(api.TerminationPolicyOrphan), policy(api.TerminationPolicyDoNotTerminate))
	maybe("brake", all(), all(), all(), paused, observing, func(in *plan.Input) { in.Server.UUID = "vc-2" })
	return in
}

func TestNoPlanHarms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			checkPlan(t, anySituation(t))
		}
	})
}

func checkPlan(t *rapid.T, in plan.Input) {
	before := in.Pool.DeepCopy()
	result := plan.Plan(in)
	if !reflect.DeepEqual(before, in.Pool) {
		t.Fatalf("the input was changed: %s", cmp.Diff(before, in.Pool))
	}
	pools := slices.DeleteFunc(append([]*plan.Found{in.Seen.Recorded, in.Seen.Namesake, in.Seen.Named, in.Seen.Intended},
		in.Seen.Marked...), func(p *plan.Found) bool { return p == nil })
	recorded := in.Pool.Status.Binding != nil || in.Pool.Status.Intent != nil
	braked := in.Pool.Annotations != nil || in.Pool.Spec.ManagementPolicy != "" || recorded && in.Server.UUID != "vc-1"

	for i, step := range result.Steps {
		if slices.Contains(steps{plan.AddFinalizer, plan.Release, plan.Save, plan.ReadFresh}, step.Action) {
			continue
		}
		switch {
		case braked:
			t.Fatalf("%s despite a brake", step.Action)
		case step.Action == plan.Create:
			if result.Record.Intent == nil || i == 0 || result.Steps[i-1].Action != plan.Save || in.Seen.Namesake != nil ||
				in.Pool.DeletionTimestamp != nil {
				t.Fatalf("a create without a saved intent and a free name: %v", actions(result))
			}
		case pools[0].Kind != providers.KindPool || pools[0].Owner != "" && pools[0].Owner != ours:
			t.Fatalf("%s on a %s of %q", step.Action, pools[0].Kind, pools[0].Owner)
		case step.Action == plan.Destroy:
			intended := in.Pool.Status.Intent != nil && pools[0].Settings.CPU.Limit == providers.Unlimited
			fresh := in.Pass.Fresh != nil && i == 0
			if !pools[0].Empty() || !fresh || in.Pool.Spec.TerminationPolicy != "" || pools[0].Owner != ours && !intended {
				t.Fatalf("a destroy of %+v", pools[0].Pool)
			}
		}
	}
}

func TestDescribeUndoesSettingsOf(t *testing.T) {
	allocation := rapid.Custom(func(t *rapid.T) providers.Allocation {
		a := providers.Allocation{
			Reservation: rapid.Int64Min(0).Draw(t, "reservation"), Limit: rapid.Int64Min(-1).Draw(t, "limit"),
			Expandable: rapid.Bool().Draw(t, "expandable"),
			Level: rapid.SampledFrom([]providers.ShareLevel{
				providers.SharesLow, providers.SharesNormal, providers.SharesHigh, providers.SharesCustom,
			}).Draw(t, "level"),
		}
		if a.Level == providers.SharesCustom {
			a.Shares = rapid.Int32Min(0).Draw(t, "shares")
		}
		return a
	})
	rapid.Check(t, func(t *rapid.T) {
		settings := providers.Settings{CPU: allocation.Draw(t, "cpu"), Memory: allocation.Draw(t, "memory")}
		if got := plan.SettingsOf(plan.Describe("web", root, settings)); got != settings {
			t.Fatalf("got %+v, want %+v", got, settings)
		}
	})
}
