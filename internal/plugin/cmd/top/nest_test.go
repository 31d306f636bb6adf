package top

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestRowsFromStatusCountEachVMOnce(t *testing.T) {
	g := NewWithT(t)
	rows := []Row{
		{Name: "a", Path: "/r/a", VMs: 1, childPools: 1},
		{Name: "b", Path: "/r/a/b", VMs: 2},
		{Name: "observer", Path: "/r/a/b", VMs: 2},
		{Name: "c", Path: "/r/c", VMs: 4, childPools: 1},
	}
	nest(rows)
	countFromStatus(rows)
	g.Expect([]string{rows[0].Parent, rows[1].Parent, rows[2].Parent}).To(Equal([]string{"", "/a", "/b"}))
	g.Expect(rows[0].TotalVMs).To(HaveValue(BeEquivalentTo(3)))
	g.Expect(rows[3].TotalVMs).To(BeNil(), "its child has no row")
}
