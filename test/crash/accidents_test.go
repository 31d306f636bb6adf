package crash

import (
	"maps"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// accident is a change in vCenter that asks for nothing, and is undone some steps later.
type accident struct {
	endsAt int
	undo   func()
}

// forAWhile begins an accident, unless one of that name is in force. begin gives the function that undoes it.
func (m *model) forAWhile(what string, steps int, begin func() (undo func())) string {
	if _, inForce := m.accidents[what]; inForce {
		return ""
	}
	m.accidents[what] = accident{m.stepsTaken + steps, begin()}
	return what
}

func (m *model) endAccidents(upTo int) {
	for _, what := range slices.Sorted(maps.Keys(m.accidents)) {
		if a := m.accidents[what]; a.endsAt <= upTo {
			GinkgoWriter.Println("undo:", what)
			a.undo()
			delete(m.accidents, what)
		}
	}
}

// The operator sees an entity's new name at once. It sees a tag's only after some polls, or a restart.
func (m *model) renameForAWhile(d dice) string {
	entity := func(ref sim.Ref) func(string) {
		return func(name string) { Expect(m.Sim.Rename(ref, name)).To(Succeed()) }
	}
	type renamable struct {
		name      string
		rename    func(string)
		mostSteps int
	}
	r := pick(d,
		renamable{cluster0, entity(m.clusters[cluster0]), 10},
		renamable{cluster1, entity(m.clusters[cluster1]), 20},
		renamable{"DC0", entity(m.datacenter), 10},
		renamable{"gold", func(name string) { m.VC.RenameTag(m.goldTag, name) }, 50},
		renamable{"tier", func(name string) { m.VC.RenameCategory(m.goldCategory, name) }, 50})
	return m.forAWhile("rename "+r.name, 1+d.IntN(r.mostSteps), func() func() {
		r.rename(r.name + "x")
		return func() { r.rename(r.name) }
	})
}

func (m *model) hideTagsForAWhile(d dice) string {
	hidden := pick(d, m.goldTag, m.goldCategory, "")
	return m.forAWhile("make tags unreadable", 1+d.IntN(40), func() func() {
		if hidden == "" {
			return m.Sim.Inject(sim.Fault{Method: "GetTag", Account: sim.DefaultUser, Status: http.StatusForbidden}).Release
		}
		m.Sim.HideTags(sim.DefaultUser, hidden)
		return func() { m.Sim.HideTags(sim.DefaultUser) }
	})
}
