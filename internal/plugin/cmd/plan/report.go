package plan

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// Report is a whole preview.
type Report struct {
	Items []*Item `json:"items"`
	// Warnings concern no single object.
	Warnings []string `json:"warnings,omitempty"`
}

// Action is what would happen to an object's pool, or to the object alone.
type Action string

// The actions.
const (
	None     Action = "none"
	Store    Action = "store"
	Create   Action = "create"
	TakeOver Action = "take over"
	Update   Action = "update"
	Replace  Action = "replace"
	Destroy  Action = "destroy"
	Release  Action = "release"
	// Delete is that of an object that has no pool of its own.
	Delete Action = "delete"
)

// Item is what would happen to one object.
type Item struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Source    string `json:"source,omitempty"`
	// Set names the set in the files whose member this Pool is.
	Set    string `json:"set,omitempty"`
	Action Action `json:"action"`
	Path   string `json:"path,omitempty"`
	// New says that the cluster lacks the object, and Edits how it would change there.
	New   bool          `json:"new,omitempty"`
	Edits []dryrun.Edit `json:"edits,omitempty"`
	// Pruned says that the object is deleted because the files lack it, or its set.
	Pruned bool `json:"pruned,omitempty"`
	// Diffs are between vCenter (old) and the manifest (new).
	Diffs []dryrun.Edit `json:"diffs,omitempty"`
	// Applied is the part of Diffs that goes through in spite of a Refusal.
	Applied []dryrun.Edit `json:"applied,omitempty"`
	// VMs are the displaced VMs and the strays.
	VMs []VM `json:"vms,omitempty"`
	// FromStatus says that vCenter was not asked.
	FromStatus bool     `json:"fromStatus,omitempty"`
	Refusal    *Refusal `json:"refusal,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Refusal is why an object would not become Ready.
type Refusal struct {
	Reason  api.Reason `json:"reason"`
	Message string     `json:"message"`
}

// rejected is the reason of an object that the API server would not store.
const rejected api.Reason = "Rejected"

func newItem(kind string, key client.ObjectKey) *Item {
	return &Item{Kind: kind, Namespace: key.Namespace, Name: key.Name, Action: None}
}

// Waits says that nothing is wrong with the manifest: its change is held back for now.
func (i *Item) Waits() bool {
	return i.Refusal != nil &&
		slices.Contains([]api.Reason{api.ReasonPaused, api.ReasonNotEmpty, api.ReasonCreatePending, api.ReasonFinalizing}, i.Refusal.Reason)
}

// Refused says that the object would fail.
func (i *Item) Refused() bool { return i.Refusal != nil && !i.Waits() }

// ExitCode is that of kubectl diff: 0 for no change, 1 for changes, and 2 if something would fail.
func (r *Report) ExitCode() int {
	switch {
	case slices.ContainsFunc(r.Items, (*Item).Refused):
		return 2
	case slices.ContainsFunc(r.Items, func(i *Item) bool { return i.Action != None || i.Waits() }):
		return 1
	}
	return 0
}

// withDiffs keeps the first old and the last new value of each field. Each tag is a line of its own.
func withDiffs(edits []dryrun.Edit, diffs []plan.Diff) []dryrun.Edit {
	for _, d := range diffs {
		edit := dryrun.Edit{Field: d.Field, Old: d.Old, New: d.New}
		at := slices.IndexFunc(edits, func(e dryrun.Edit) bool { return e == edit || e.Field == d.Field && d.Field != "tags" })
		if at < 0 {
			edits = append(edits, edit)
		} else {
			edits[at].New = d.New
		}
	}
	return edits
}

// appliedNote says, of one of Diffs, that it goes through in spite of the Refusal.
func (i *Item) appliedNote(diff dryrun.Edit) string {
	for _, applied := range i.Applied {
		if applied == diff {
			return " (applied all the same)"
		}
		if applied.Field == diff.Field && diff.Field != "tags" {
			return " (applied only as far as " + applied.New + ")"
		}
	}
	return ""
}

func addOnce(list *[]string, text string) {
	if text != "" && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// sort puts Pools last, parents before their children.
func (r *Report) sort() {
	slices.SortStableFunc(r.Items, func(a, b *Item) int {
		if a.Kind != b.Kind && (a.Kind == "Pool" || b.Kind == "Pool") {
			return map[bool]int{true: 1, false: -1}[a.Kind == "Pool"]
		}
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name))
	})
}
