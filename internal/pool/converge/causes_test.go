package converge

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

// bare is a vCenter in which no tag or role has been made yet.
type bare struct{ providers.Session }

func (bare) Tag(context.Context, string) (providers.Tag, error) {
	return providers.Tag{}, fault(providers.NotFound)
}

func (bare) Role(context.Context, string) (providers.Role, error) {
	return providers.Role{}, fault(providers.NotFound)
}

func TestWhatFollowsALateArrivalIsNoDrift(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*api.Pool)
		waits api.Reason
	}{
		"a tag": {func(p *api.Pool) { p.Spec.Resource.Tags = []string{"env/dev"} }, api.ReasonTagNotFound},
		"a role": {
			func(p *api.Pool) { p.Spec.Permissions = []api.Permission{{Principal: `CORP\ann`, Role: "PoolUser"}} }, api.ReasonRoleNotFound,
		},
		"a parent": {under("shop"), api.ReasonParentNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld(t)
			w.apply("web").settle()
			complete := w.Session
			w.Session = bare{complete}
			s := w.apply("web", c.edit)
			g.Expect(s.pass()).To(HaveField("Plan.Refusal.Reason", c.waits))

			w.Session = complete
			w.apply("shop").settle()
			g.Expect(s.pass()).To(HaveField("Writes", ConsistOf(HaveField("Drift", false))))

			// Now that the manifest is applied, an edit in vCenter is drift again.
			pool, _ := w.Inventory().Pool(providers.ID(s.pool.Status.ID))
			g.Expect(w.Configure(t.Context(), pool.ID, "renamed", pool.Settings, "")).To(Succeed())
			g.Expect(s.pass()).To(HaveField("Writes", ConsistOf(HaveField("Drift", true))))
		})
	}
}

func TestAnObserverIsToldOfAPoolInAnotherLetterCase(t *testing.T) {
	for _, c := range []struct {
		name, id string
		reason   api.Reason
		phrase   string
	}{
		{"Finance", "", api.ReasonSynced, ""},
		{"finance", "", api.ReasonNotFound, "but has " + root + "/Finance. Correct the letter case"},
		{"finances", "", api.ReasonNotFound, `no pool "finances" to observe. Correct the manifest`},
		{"finance", "resgroup-9999", api.ReasonNotFound, `no pool "resgroup-9999" to observe. Correct the manifest`},
	} {
		t.Run(c.name+c.id, func(t *testing.T) {
			g, w := NewWithT(t), newWorld(t)
			w.apply("owner", named("Finance")).settle()
			s := w.apply("observer", named(c.name), func(p *api.Pool) {
				p.Spec.ManagementPolicy, p.Spec.Resource.ID = api.ManagementPolicyObserve, c.id
			})
			g.Expect(s.pass()).To(HaveField("Writes", BeEmpty()))
			reason, message := s.ready()
			g.Expect(reason).To(Equal(c.reason), message)
			g.Expect(message).To(ContainSubstring(c.phrase))
		})
	}
}
