package converge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers"
)

func dressed(tag, team, principal string) func(*api.Pool) {
	return func(p *api.Pool) {
		p.Spec.Resource.Tags, p.Spec.Resource.CustomAttributes = []string{tag}, &map[string]string{"team": team}
		p.Spec.Permissions = []api.Permission{{Principal: principal, Role: "PoolUser"}}
	}
}

func deleted(p *api.Pool) { p.DeletionTimestamp = new(metav1.Now()) }

// operations bring a world to where one pass of the Pool that they return has the work of their name to do.
var operations = map[string]func(*world) *stored{
	"create": func(w *world) *stored { return w.apply("web") },
	"update": func(w *world) *stored {
		w.apply("web", dressed("env/dev", "shop", `CORP\ann`)).settle()
		return w.apply("web", reserving(100), named("api"), dressed("env/prod", "ops", `CORP\bob`))
	},
	"move": func(w *world) *stored {
		w.apply("shop").settle()
		w.apply("web").settle()
		return w.apply("web", under("shop"), func(p *api.Pool) { p.Spec.Resource.CpuLimit = new(int64(500)) })
	},
	"delete": func(w *world) *stored {
		w.apply("web").settle()
		return w.apply("web", deleted)
	},
	"orphan": func(w *world) *stored {
		w.apply("web").settle()
		return w.apply("web", deleted, func(p *api.Pool) { p.Spec.TerminationPolicy = api.TerminationPolicyOrphan })
	},
}

func TestAPassWithAStepThatFails(t *testing.T) {
	const extras = " SetAttribute DetachTag AttachTag SetPermission RemovePermission"
	errAPI := errors.New("the API server is down")
	lost := &providers.Error{Fault: providers.Unreachable, OutcomeUnknown: true, Err: errors.New("vCenter's words")}
	for _, c := range []struct {
		operation, failing string
		with               error
		// calls are all that the pass makes. It ends on reason and phrase, or on returns.
		calls   string
		reason  api.Reason
		phrase  string
		returns error
	}{
		{"create", "", nil, "SetFinalizer Save Create Mark", api.ReasonSynced, "", nil},
		{"create", "SetFinalizer", errAPI, "SetFinalizer", "", "", errAPI},
		{"create", "Save", errAPI, "SetFinalizer Save", "", "", errAPI},
		{"create", "Create", fault(providers.NotFound), "SetFinalizer Save Create", api.ReasonParentNotFound, `Cannot create "web"`, nil},
		{"create", "Create", fault(providers.DuplicateName), "SetFinalizer Save Create", api.ReasonAlreadyExists, "ByName", nil},
		{"create", "Create", lost, "SetFinalizer Save Create", api.ReasonCreatePending, "vCenter's words", nil},
		{"create", "Mark", fault(providers.PermissionDenied), "SetFinalizer Save Create Mark", api.ReasonSynced, "", nil},
		{"create", "Mark", fault(providers.NotSupported), "SetFinalizer Save Create Mark", api.ReasonSynced, "", nil},
		{"create", "Mark", lost, "SetFinalizer Save Create Mark", api.ReasonUnreachable, "Cannot mark", nil},

		{"update", "", nil, "Save Configure" + extras, api.ReasonSynced, "", nil},
		{"update", "Save", errAPI, "Save", "", "", errAPI},
		{"update", "Configure", lost, "Save Configure", api.ReasonUnreachable, "Cannot change", nil},
		{"update", "Configure", fault(providers.Conflict), "Save Configure Configure" + extras, api.ReasonSynced, "", nil},
		{"update", "Configure", fault(providers.PermissionDenied), "Save Configure" + extras, api.ReasonPermissionDenied, "words", nil},
		{"update", "Configure", fault(providers.DuplicateName), "Save Configure" + extras, api.ReasonAlreadyExists, "Rename or", nil},
		{
			"update", "Configure", fault(providers.InsufficientResources), "Save Configure Configure" + extras,
			api.ReasonInsufficientResources, "asks to reserve 100 MHz", nil,
		},
		{"update", "SetAttribute", fault(providers.NotFound), "Save Configure" + extras, api.ReasonAttributeNotFound, `"team"`, nil},
		{"update", "SetAttribute", lost, "Save Configure SetAttribute", api.ReasonUnreachable, "words", nil},
		{"update", "DetachTag", fault(providers.PermissionDenied), "Save Configure" + extras, api.ReasonPermissionDenied, "env/dev", nil},
		{"update", "AttachTag", fault(providers.Invalid), "Save Configure" + extras, api.ReasonTagConflict, "env/prod", nil},
		{"update", "AttachTag", fault(providers.NotFound), "Save Configure" + extras, api.ReasonTagNotFound, "env/prod", nil},
		{"update", "RemovePermission", fault(providers.Invalid), "Save Configure" + extras, api.ReasonInvalidSpec, "ann", nil},
		{"update", "SetPermission", fault(providers.NotFound), "Save Configure" + extras, api.ReasonRoleNotFound, "bob", nil},

		{"move", "", nil, "Move Configure", api.ReasonSynced, "", nil},
		{"move", "Move", fault(providers.PermissionDenied), "Move Configure", api.ReasonPermissionDenied, "Cannot move", nil},
		{"move", "Move", fault(providers.NotFound), "Move Configure", api.ReasonParentNotFound, "Cannot move", nil},
		{"move", "Move", lost, "Move", api.ReasonUnreachable, "Cannot move", nil},

		{"delete", "", nil, "Reread Read Destroy SetFinalizer", "", "", ErrGone},
		{"delete", "Reread", errAPI, "Reread", "", "", errAPI},
		{"delete", "Read", fault(providers.PermissionDenied), "Reread Read", api.ReasonPermissionDenied, "Cannot read", nil},
		{"delete", "Destroy", lost, "Reread Read Destroy", api.ReasonUnreachable, "Cannot destroy", nil},
		{"delete", "SetFinalizer", errAPI, "Reread Read Destroy SetFinalizer", "", "", errAPI},

		{"orphan", "", nil, "Mark SetFinalizer", "", "", ErrGone},
		{"orphan", "Mark", lost, "Mark SetFinalizer", "", "", ErrGone},
	} {
		t.Run(fmt.Sprint(c.operation, " ", c.failing, " ", providers.FaultOf(c.with)), func(t *testing.T) {
			g, w := NewWithT(t), newWorld(t)
			s := operations[c.operation](w)
			w.fails[c.failing] = c.with
			_, err := s.pass()
			g.Expect(strings.Join(w.calls, " ")).To(Equal(c.calls))
			if c.returns != nil {
				g.Expect(err).To(MatchError(c.returns))
			} else {
				reason, message := s.ready()
				g.Expect(reason, err).To(Equal(c.reason), message)
				g.Expect(message).To(ContainSubstring(c.phrase))
			}

			// The next pass finishes the work, but for a create that may still land.
			if !errors.Is(err, ErrGone) && c.reason != api.ReasonCreatePending {
				l, err := s.pass()
				g.Expect(l.Problem()).To(BeNil())
				g.Expect(err == nil || errors.Is(err, ErrGone)).To(BeTrue(), "%v", err)
			}
		})
	}
}

func TestNoErrorOfVCenterIsSwallowed(t *testing.T) {
	g, w := NewWithT(t), newWorld(t)
	s := operations["update"](w)
	w.fails["Configure"], w.fails["AttachTag"] = fault(providers.PermissionDenied), fault(providers.Invalid)
	l, err := s.pass()
	g.Expect(l.OtherErrors, err).To(ConsistOf(MatchError(ContainSubstring(`attach the tag "env/prod"`))))
}

func TestNoWriteLiesBetweenTheFreshReadAndTheDestroyOfATakenOverPool(t *testing.T) {
	g, w := NewWithT(t), newWorld(t)
	parent, _ := w.Inventory().Resolve(cluster)
	id, err := w.Create(t.Context(), parent.ID, "web", providers.Settings{})
	g.Expect(err).NotTo(HaveOccurred())
	s := w.apply("web", under("/DC0/host/DC0_C1"), func(p *api.Pool) {
		p.Spec.State, p.Spec.UpdatePolicy = &api.PoolSpecResource{ID: string(id)}, api.UpdatePolicyDestroy
	})
	l, err := s.pass()
	words := strings.Fields(l.Problem().Message)
	g.Expect(l.Problem().Reason, err).To(Equal(api.ReasonTakeoverWouldChange))

	s.pool.Annotations = map[string]string{api.ConfirmAnnotation: words[len(words)-1]}
	s.settle()
	g.Expect(strings.Join(w.calls, " ")).To(ContainSubstring("Mark Reread Read Destroy"))
}

func TestAStepThatFoundNoRoomIsSentAgainOnlyWhenThereIsMore(t *testing.T) {
	for step, wait := range map[string]func(*world) *stored{
		"Create": func(w *world) *stored { return w.apply("web", under("budget"), reserving(600)) },
		"Configure": func(w *world) *stored {
			w.apply("web", under("budget")).settle()
			return w.apply("web", reserving(600))
		},
		"Move": func(w *world) *stored {
			w.apply("web", reserving(600)).settle()
			return w.apply("web", under("budget"))
		},
	} {
		t.Run(step, func(t *testing.T) {
			g, w := NewWithT(t), newWorld(t)
			w.apply("budget", reserving(1000), fixed).settle()
			w.apply("other", under("budget"), reserving(500)).settle()
			s := wait(w)
			refused := func() []string {
				l, err := s.pass()
				g.Expect(l.Failure, err).To(HaveField("Reason", api.ReasonInsufficientResources))
				return w.calls
			}
			g.Expect(refused()).To(ContainElement(step))
			g.Expect(refused()).To(ContainElement(step), "room may have appeared just after the first refusal")
			status := s.pool.Status.DeepCopy()

			w.apply("other", reserving(700)).settle()
			g.Expect(refused()).To(BeEmpty())
			g.Expect(&s.pool.Status).To(Equal(status))

			s.room.retryAt = time.Now()
			g.Expect(refused()).To(ContainElement(step), "the slow retry")
			w.apply("other", reserving(400)).settle()
			s.settle()
		})
	}
}

func TestAPoolGrowsAtOnceWhenWhatItLackedHasMovedIntoIt(t *testing.T) {
	g, w := NewWithT(t), newWorld(t)
	w.apply("budget", reserving(1000), fixed).settle()
	w.apply("tenant", under("budget"), reserving(1000)).settle()
	w.apply("web", under("budget")).settle()
	s := w.apply("web", reserving(1000))
	for range 3 {
		g.Expect(s.pass()).To(HaveField("Failure.Reason", api.ReasonInsufficientResources))
	}
	w.apply("tenant", under("web")).settle()
	s.settle()
}
