package controllerenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	events "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sink takes 10 ms for an event, and fails the first few.
type sink struct {
	client.Client
	mu       sync.Mutex
	failures int
	notes    []string
}

func (s *sink) Scheme() *runtime.Scheme { return nil }

func (s *sink) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	time.Sleep(10 * time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failures--; s.failures >= 0 {
		return errors.New("connection refused")
	}
	s.notes = append(s.notes, obj.(*events.Event).Note)
	return nil
}

// deliver sends the notes about one object, and gives those that arrive within the time to close.
func deliver(t *testing.T, s *sink, grace time.Duration, notes ...string) []string {
	synctest.Test(t, func(t *testing.T) {
		e := NewEvents(s, "replica", logr.Discard())
		for _, note := range notes {
			e.Normal(SecretMetadata(), "Updated", note)
		}
		ctx, cancel := context.WithTimeout(t.Context(), grace)
		defer cancel()
		e.Close(ctx)
	})
	return s.notes
}

func burst(n int) (notes []string) {
	for i := range n {
		notes = append(notes, fmt.Sprintf("limit %d%%d", i))
	}
	return notes
}

func TestEveryNoteOfABurstArrivesThroughAHiccup(t *testing.T) {
	arrived := deliver(t, &sink{failures: 3}, time.Hour, burst(5000)...)
	NewWithT(t).Expect(arrived).To(And(HaveLen(5000), ContainElements("limit 0%d", "limit 4999%d")))
}

func TestAFullQueueBlocksNobodyAndCloseKeepsToItsTime(t *testing.T) {
	NewWithT(t).Expect(len(deliver(t, &sink{}, time.Second, burst(maxQueued+100)...))).To(BeNumerically("~", 200, 4))
}

func TestNormalEventsGiveWayToReconcilesAndNoneIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), &sink{}
		arrivedAfter := func(wait time.Duration) []string {
			time.Sleep(wait)
			s.mu.Lock()
			defer s.mu.Unlock()
			return slices.Clone(s.notes)
		}
		e := NewEvents(s, "replica", logr.Discard())
		defer e.Close(t.Context())
		done := e.giveWay()
		for _, note := range burst(1000) {
			e.Normal(SecretMetadata(), "Updated", note)
		}
		e.Warning(SecretMetadata(), "NameTaken", "urgent")
		g.Expect(arrivedAfter(time.Second)).To(ContainElement("urgent"))
		g.Expect(len(arrivedAfter(9 * time.Second))).To(BeNumerically("~", busyBurst+10*busyRate, 5))

		for _, note := range burst(mostHeldBack) {
			e.Normal(SecretMetadata(), "Updated", note)
		}
		g.Expect(len(arrivedAfter(5*time.Second))).To(BeNumerically(">=", 1000), "no more than mostHeldBack wait")
		done()
		g.Expect(arrivedAfter(11 * time.Second)).To(HaveLen(1000 + 1 + mostHeldBack))
	})
}

func TestALongNoteIsCutBetweenCharacters(t *testing.T) {
	NewWithT(t).Expect(deliver(t, &sink{}, time.Hour, strings.Repeat("池", 1000))).To(ConsistOf(strings.Repeat("池", 340) + "..."))
}
