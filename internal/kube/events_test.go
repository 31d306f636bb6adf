package kube

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
)

type sent struct{ actions, notes []string }

func (s *sent) Eventf(_, _ runtime.Object, _, _, action, note string, args ...any) {
	s.actions, s.notes = append(s.actions, action), append(s.notes, fmt.Sprintf(note, args...))
}

func TestOnlyEqualNotesCanFoldIntoASeries(t *testing.T) {
	g, s := NewWithT(t), &sent{}
	notes := []string{"limit 100%d to 200", "limit 300 to 200", "limit 100%d to 200"}
	for _, note := range notes {
		NewEvents(s).Normal(nil, "Updated", note)
	}
	g.Expect(s.notes).To(Equal(notes))
	g.Expect(s.actions[0]).To(And(Equal(s.actions[2]), Not(Equal(s.actions[1]))))
}

func TestALongNoteIsCutBetweenCharacters(t *testing.T) {
	g, s := NewWithT(t), &sent{}
	NewEvents(s).Warning(nil, "NotEmpty", strings.Repeat("池", 1000))
	g.Expect(s.notes[0]).To(Equal(strings.Repeat("池", 340) + "..."))
	g.Expect(utf8.ValidString(s.notes[0])).To(BeTrue())
}
