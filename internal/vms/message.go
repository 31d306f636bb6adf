package vms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

const (
	// A message names so many VMs for each of so many causes. `kubectl pool vms` lists them all.
	namedVMs    = 3
	namedCauses = 4
)

// Count gives "1 VM" or "2 VMs".
func Count(n int) string { return text.Count(n, "VM") }

// Label gives a VM's quoted name and its id, or the id alone.
func Label(vm providers.VM) string {
	if vm.Name == "" {
		return string(vm.ID)
	}
	return fmt.Sprintf("%q (%s)", vm.Name, vm.ID)
}

// List names the first few VMs, and counts the rest.
func List(vms []providers.VM) string {
	var labels []string
	for _, vm := range vms[:min(len(vms), namedVMs)] {
		labels = append(labels, Label(vm))
	}
	list := strings.Join(labels, ", ")
	if len(vms) > namedVMs {
		list += fmt.Sprintf(" and %d more", len(vms)-namedVMs)
	}
	return list
}

// Outcome is a Verdict with what followed from it.
type Outcome struct {
	Verdict
	Moved bool
	// Stays is the Obstacle, or else what else keeps the VM out. It is empty for a VM that was moved, or is next in line.
	Stays string
}

// Summarize names the first few VMs for each cause of staying.
func Summarize(outcomes []Outcome) string {
	var causes []string
	byCause := map[string][]providers.VM{}
	for _, o := range outcomes {
		if !slices.Contains(causes, o.Stays) && len(causes) < namedCauses {
			causes = append(causes, o.Stays)
		}
		byCause[o.Stays] = append(byCause[o.Stays], o.VM)
	}
	sentences, told := make([]string, len(causes)), 0
	for i, cause := range causes {
		sentences[i] = fmt.Sprintf("Not moved, as %s: %s.", cause, List(byCause[cause]))
		if cause == "" {
			sentences[i] = fmt.Sprintf("Being moved: %s.", List(byCause[cause]))
		}
		told += len(byCause[cause])
	}
	if told < len(outcomes) {
		sentences = append(sentences, fmt.Sprintf("Not moved for other causes: %d.", len(outcomes)-told))
	}
	return strings.Join(sentences, " ")
}
