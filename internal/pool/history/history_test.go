package history_test

import (
	"slices"
	"testing"

	"github.com/poolwright/poolwright/internal/pool/history"
	"github.com/poolwright/poolwright/providers"
)

const us = "operator"

type event = providers.Event

func did(user string, kind providers.EventKind, id providers.ID) event {
	return event{User: user, Own: user == us, Kind: kind, Subject: providers.Named{ID: id, Name: "web"}, Cluster: "c"}
}

func keyed(events ...event) []event {
	for i := range events {
		events[i].Key = int32(i + 1)
	}
	return events
}

func TestAuthors(t *testing.T) {
	edit := func(user string) event { return did(user, providers.PoolChanged, "p") }
	drsOff, created := did("ann", providers.DRSDisabled, "c"), did(us, providers.PoolCreated, "p")
	edited, removed := history.Drift{Pool: "p", Cluster: "c"}, history.Drift{Pool: "p", Cluster: "c", Removed: true}
	for name, test := range map[string]struct {
		drift  history.Drift
		events []event
		want   []string
	}{
		"the editor before our repair":         {edited, keyed(edit("ann"), edit(us)), []string{"ann"}},
		"the same, before our repair shows":    {edited, keyed(edit("ann")), []string{"ann"}},
		"each of two, once":                    {edited, keyed(edit("ann"), edit("bob"), edit("bob"), edit(us)), []string{"ann", "bob"}},
		"not one whom we had already undone":   {edited, keyed(edit("ann"), edit(us), edit("bob"), edit(us)), []string{"bob"}},
		"not the last one, if events are late": {history.Drift{Pool: "p", After: 1}, keyed(edit("ann"), edit(us)), nil},
		"not the editor of another pool":       {edited, keyed(did("ann", providers.PoolChanged, "q"), edit(us)), nil},
		"not the pool's creator":               {edited, keyed(did("ann", providers.PoolCreated, "p"), edit(us)), nil},
		"who destroyed it, and no editor":      {removed, keyed(edit("bob"), did("ann", providers.PoolDestroyed, "p")), []string{"ann"}},
		"who switched DRS off":                 {removed, keyed(created, drsOff), []string{"ann"}},
		"not if that was before it was made":   {removed, keyed(drsOff, created), nil},
	} {
		if got, _ := history.Authors(test.events, test.drift); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOfFindsEarlierLivesAndNoNamesake(t *testing.T) {
	createdIn := func(id providers.ID, parent string) event {
		e := did("x", providers.PoolCreated, id)
		e.To.Name = parent
		return e
	}
	vmLeft, renamedElsewhere := did("x", providers.VMMoved, "vm"), did("x", providers.PoolRenamed, "far")
	vmLeft.From, renamedElsewhere.Cluster = providers.Named{ID: "now", Name: "web"}, ""
	events := keyed(
		did("x", providers.PoolDestroyed, "first"), createdIn("second", "shop"), did("x", providers.DRSDisabled, "c"), vmLeft,
		createdIn("cousin", "lab"), did("x", providers.PoolChanged, "alive"), renamedElsewhere, did("x", providers.VMMoved, "vm"))
	got := history.Of(events, history.Subject{
		IDs: []providers.ID{"now"}, Name: "web", ParentName: "shop", Alive: func(id providers.ID) bool { return id == "alive" },
	})
	if !slices.Equal(got, events[:4]) {
		t.Errorf("got %+v", got)
	}
}
