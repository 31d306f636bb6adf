package admission_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = DescribeTable("The schema and the Go rules both refuse", func(b *harness.PoolBuilder, field, fix string) {
	expectRefusal(b.Build().ValidateCreate(), field, fix)
	expectRefusal(admit(b.Label(unchecked, "")), field, fix)
},
	Entry("no parent", aPool().NoParent(), "spec.parentPath", "set exactly one of"),
	Entry("two parents", aPool().With(func(p *api.Pool) { p.Spec.ParentRef = &api.Reference{Name: "shop"} }), "spec.parentPath",
		"set exactly one of"),
	Entry("a path of slashes", aPool().ParentPath("//"), "spec.parentPath", "/DC0/host/Cluster1"),
	Entry("an empty parent id", aPool().ParentID(""), "spec.resource.parentResourcePoolID", "resgroup-8"),
	Entry("no credentials", aPool().Secret(""), "spec.providerRef", "set exactly one of"),
	Entry("two credentials", aPool().With(func(p *api.Pool) { p.Spec.AccountRef = &api.Reference{Name: "main"} }), "spec.providerRef",
		"set exactly one of"),
	Entry("no name", resource(func(r *api.PoolSpecResource) { r.Name = nil }), "spec.resource.name", "1 to 79"),
	Entry("a name of 80 characters", aPool().Name(strings.Repeat("é", 80)), "spec.resource.name", "1 to 79"),
	Entry("a negative reservation", aPool().CPUReservation(-1), "spec.resource.cpuReservation", "0 or more MHz"),
	Entry("a negative limit", aPool().MemoryLimit(-2), "spec.resource.memoryLimit", "-1 for no limit"),
	Entry("a limit below the reservation", aPool().CPUReservation(500).CPULimit(0), "spec.resource.cpuLimit", "raise the limit"),
	Entry("an unknown share level", aPool().MemoryShareLevel("medium"), "spec.resource.memoryShareLevel", "low, normal, high or custom"),
	Entry("custom without shares", aPool().CPUShareLevel("Custom"), "spec.resource.cpuShares", "give a number"),
	Entry("shares past 32 bits", aPool().MemoryShares(1<<31), "spec.resource.memoryShares", "2147483647"),
	Entry("shares that contradict the level", aPool().CPUShares(3000).CPUShareLevel("high"), "spec.resource.cpuShares",
		"set cpuShareLevel to custom"),
	Entry("shares without a level", resource(func(r *api.PoolSpecResource) { r.MemoryShares = new(int64(10)) }),
		"spec.resource.memoryShares", "set memoryShareLevel to custom"),
	Entry("an unknown scaling", resource(func(r *api.PoolSpecResource) { r.ScaleDescendantsShares = new("yes") }),
		"spec.resource.scaleDescendantsShares", "scaleCpuAndMemoryShares"),
	Entry("the owner mark", aPool().Attributes(map[string]string{"Poolwright.Owner": "me"}), "spec.resource.customAttributes",
		"belong to the operator"),
	Entry("a selector with no field", aPool().Select(api.VMSelector{}), "spec.vms.selectors[0]", "name: '*'"),
	Entry("65 tags", aPool().Tags(strings.Fields(strings.Repeat("env/prod ", 65))...), "spec.resource.tags", "at most 64"),
)

var _ = DescribeTable("The webhook refuses", func(b *harness.PoolBuilder, field, fix string) { expectRefusal(admit(b), field, fix) },
	Entry("a tag without its category", aPool().Tags("prod"), "spec.resource.tags[0]", "category/name"),
	Entry("a selector's folder by its name", aPool().Select(api.VMSelector{Folder: "shop"}), "spec.vms.selectors[0].folder",
		"/DC0/vm/shop"),
	Entry("a selector's tag without its category", aPool().Select(api.VMSelector{Tags: []string{"prod"}}), "spec.vms.selectors[0].tags[0]",
		"category/name"),
	Entry("a name with a line break", aPool().Name("web\n"), "spec.resource.name", "line break"),
	Entry("a path as an id", aPool().ID("/DC0/host/DC0_C0/Resources/web"), "spec.resource.id", "ByName"),
	Entry("a Pool that is its own parent", aPool().ParentRef("web"), "spec.parentRef.name", "another Pool"),
	Entry("an id at odds with Kubeform's",
		aPool().ID("resgroup-1").With(func(p *api.Pool) { p.Spec.State = &api.PoolSpecResource{ID: "resgroup-2"} }), "spec.resource.id",
		"resgroup-2"),
	Entry("a principal listed twice",
		aPool().Permissions(api.Permission{Principal: `CORP\ann`, Role: "A"}, api.Permission{Principal: `corp\Ann`, Role: "B"}),
		"spec.permissions[1].principal", "keep one"),
)

var _ = DescribeTable("Both layers admit", func(b *harness.PoolBuilder) { Expect(admit(b)).To(Succeed()) },
	Entry("zero and false", aPool().CPUReservation(0).CPULimit(0).Fixed()),
	Entry("a name of 79 characters", aPool().Name(strings.Repeat("é", 79))),
	Entry("a share level in any case", aPool().CPUShareLevel("HIGH")),
	Entry("the shares that a level implies", aPool().MemoryShares(81920).MemoryShareLevel("low")),
	Entry("a state that today's rules would refuse",
		aPool().With(func(p *api.Pool) { p.Spec.State = &api.PoolSpecResource{CpuShares: new(int64(-5))} })),
)

var _ = Describe("Admission", func() {
	manifest := func(resource string) string {
		return fmt.Sprintf(`{apiVersion: %s, kind: Pool, metadata: {name: web}, `+
			`spec: {providerRef: {name: vcenter}, parentPath: /DC0/host/DC0_C0, resource: %s}}`, api.SchemeGroupVersion, resource)
	}
	kubectl := func(ctx SpecContext, stdin string, args ...string) string {
		out, _ := suite.Kubectl(ctx, "---\n"+stdin, args...)
		return out.Stdout + out.Stderr
	}

	It("reports all of a layer's faults at once", func() {
		expectRefusal(admit(aPool().NoParent().CPUReservation(-1).MemoryShareLevel("medium")), "spec.parentPath", "cpuReservation",
			"memoryShareLevel")
		expectRefusal(admit(aPool().ParentRef("web").Tags("a", "b")), "spec.parentRef.name", "tags[0]", "tags[1]")
	})

	It("warns of a limit in the wrong unit, and admits it", func(ctx SpecContext) {
		Expect(kubectl(ctx, manifest("{name: web, cpuLimit: 8, memoryLimit: 16}"), "create", "--dry-run=server", "-f", "-")).To(And(
			ContainSubstring("cpuLimit is in MHz, not cores"), ContainSubstring("memoryLimit is in MB, not GB"),
			ContainSubstring("created")))
	})

	It("starts a Pool as not yet seen", func(ctx SpecContext) {
		Expect(kubectl(ctx, manifest("{name: web}"), "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={.status}")).
			To(MatchJSON(`{"observedGeneration": -1, "phase": "InProgress"}`))
	})

	It("explains its fields", func(ctx SpecContext) {
		Eventually(kubectl).WithArguments(ctx, "", "explain", "pool.spec.resource.memoryLimit").
			Should(ContainSubstring("caps the host memory"))
	})
})
