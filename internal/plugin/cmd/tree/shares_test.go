package tree_test

import (
	"testing"

	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cmd/tree"
)

func TestInversionsFromStatus(t *testing.T) {
	g := NewWithT(t)
	pool := func(name, level string, vms int32) *api.Pool {
		return &api.Pool{Status: api.PoolStatus{
			Path: "/DC0/host/C/Resources/shop/" + name, VMs: &vms, Observed: &api.PoolSpecResource{Name: &name, CpuShareLevel: &level},
		}}
	}
	g.Expect(tree.FromStatus([]*api.Pool{pool("prod", "high", 5), pool("test", "low", 1)}, nil).Warnings).
		To(HaveExactElements(ContainSubstring("shop/prod has more CPU shares than its sibling test")))
	g.Expect(tree.FromStatus([]*api.Pool{pool("prod", "high", 4), pool("test", "low", 1)}, nil).Warnings).To(BeEmpty())
}
