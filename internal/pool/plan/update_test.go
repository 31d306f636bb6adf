package plan_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

var _ = Describe("A bound Pool", func() {
	mayReplace := spec(func(s *api.PoolSpec) { s.UpdatePolicy = api.UpdatePolicyDestroy })
	otherVCenter := func(in *plan.Input) { in.Server.UUID = "vc-2" }
	noParent := func(in *plan.Input) {
		in.Parent, in.Seen.Namesake = plan.Parent{Problem: problem.New(api.ReasonParentNotFound, "Renamed.")}, nil
	}
	neverMarked := all(markedBy(""), func(in *plan.Input) { in.Pool.Status.Binding.Marked = false })
	scaling := live(func(p *plan.Found) { p.Settings.Scaling = providers.ScalingEnabled })

	DescribeTable("acts", func(in fact, want steps) { expectSteps(all(bound, in), want) },
		Entry("not at all when the pool agrees", all(), nil),
		Entry("not on the number that vCenter reports for a share level", live(func(p *plan.Found) { p.Settings.CPU.Shares = 4000 }), nil),
		Entry("not on scaling that no manifest has set", scaling, nil),
		Entry("on scaling that a manifest once set", all(scaling, func(in *plan.Input) { in.Pool.Status.Managed.Scaling = true }),
			steps{plan.Configure}),
		Entry("on an edit", limited, steps{plan.Configure}),
		Entry("on an edit, with the pause switched off", all(limited, annotated(api.PausedAnnotation, "False")), steps{plan.Configure}),
		Entry("on an edit while its parent is missing", all(limited, noParent), steps{plan.Configure}),
		Entry("on a lost finalizer", fact(func(in *plan.Input) { in.Pool.Finalizers = nil }), steps{plan.AddFinalizer}),
		Entry("on a new parent", fact(otherParent), steps{plan.Move}),
		Entry("by shrinking before it moves", all(otherParent, live(func(p *plan.Found) { p.Settings.CPU.Reservation = 9 })),
			steps{plan.Configure, plan.Move}),
		Entry("by moving before it grows", all(otherParent, spec(func(s *api.PoolSpec) { s.Resource.CpuReservation = new(int64(9)) })),
			steps{plan.Move}),
		Entry("by reading afresh before it believes a removal", fact(removed), steps{plan.ReadFresh}),
		Entry("by creating a removed pool again", all(removed, fresh), steps{plan.Save, plan.Create}),
		Entry("by reading afresh before a replacement", all(otherCluster, mayReplace), steps{plan.ReadFresh}),
		Entry("by destroying for a replacement", all(otherCluster, mayReplace, fresh), steps{plan.Destroy}),
		Entry("on an edit, and not by a replacement, when its unedited path leads to another cluster",
			all(swappedClusters, mayReplace, limited, fresh), steps{plan.Configure}),
		Entry("by taking a temporary name when neither name is free", all(otherParent, func(in *plan.Input) {
			in.Pool.Spec.Resource.Name, in.Seen.NameTakenHere, in.Seen.OldNameTakenThere = new("api"), true, true
		}), steps{plan.Configure, plan.Move}),
		Entry("by taking over afresh a pool that lost its mark", all(markedBy(""), fresh), steps{plan.Save, plan.Mark}),
		Entry("without a mark on ESXi", all(neverMarked, limited, func(in *plan.Input) { in.Server.ESXi = true }), steps{plan.Configure}),
		Entry("by forgetting the old vCenter, once confirmed", all(otherVCenter, confirming), steps{plan.Save}),
	)

	DescribeTable("stops", func(in fact, reason api.Reason, phrase string) { expectRefusal(all(bound, in), reason, phrase) },
		Entry("on another vCenter", all(limited, otherVCenter), api.ReasonVCenterChanged, "vc-1"),
		Entry("when someone else has marked its pool", all(limited, markedBy("there/shop/web")), api.ReasonOwnedElsewhere, "there"),
		Entry("when it is a copy in another cluster, and the pool has no mark",
			all(neverMarked, func(in *plan.Input) { in.Instance = "copy" }), api.ReasonOwnedElsewhere, "--instance=here"),
		Entry("when its pool lost the mark and differs", all(limited, markedBy(""), fresh), api.ReasonTakeoverWouldChange, "cpuLimit"),
		Entry("at a parent in another cluster", all(otherCluster, limited), api.ReasonReplacementRequired, "updatePolicy"),
		Entry("at a replacement that no edit asked for, as when its parent Pool observes a pool by a path",
			all(swappedClusters, mayReplace, fresh,
				spec(func(s *api.PoolSpec) { s.ParentPath, s.ParentRef = "", &api.Reference{Name: "shop"} })),
			api.ReasonReplacementRequired, "has not changed"),
		Entry("at replacing a pool that holds a VM", all(otherCluster, mayReplace, holdingVM, fresh), api.ReasonReplacementRequired,
			`the VM "db"`),
		Entry("at replacing a pool that is to outlive it", all(otherCluster, mayReplace, policy(api.TerminationPolicyOrphan), fresh),
			api.ReasonReplacementRequired, "terminationPolicy"),
		Entry("at replacing a pool that it could not create again",
			all(otherCluster, mayReplace, fresh, func(in *plan.Input) { in.Parent.Cluster.DRS = false }), api.ReasonDRSDisabled, "DRS"),
		Entry("at a parent inside itself",
			all(otherParent, func(in *plan.Input) { in.Parent.Lineage = []providers.ID{"resgroup-3", poolID} }), api.ReasonParentCycle,
			"inside"),
		Entry("at a removed pool that the manifest names by id", all(byID, removed, fresh), api.ReasonNotFound, "resgroup-42"),
		Entry("for the annotation", all(limited, paused), api.ReasonPaused, "cpuLimit 500 -> -1"),
		Entry("for the attribute", all(limited, live(func(p *plan.Found) { p.PausedAt = "/above" })), api.ReasonPaused, "/above"),
		Entry("for --read-only", all(limited, func(in *plan.Input) { in.ReadOnly = true }), api.ReasonPaused, "--read-only"),
		Entry("while corrections back off", all(limited, func(in *plan.Input) { in.Pass.BackoffUntil = now.Add(time.Second) }),
			api.ReasonDriftBackoff, "keeps changing"),
	)

	It("reads afresh again if a takeover would come between the read and the destroy", func() {
		unmarkable := func(in *plan.Input) { in.Server.ESXi = true }
		expectSteps(all(namesake, byID, otherCluster, mayReplace, unmarkable, func(in *plan.Input) {
			in.Pool.Spec.State, in.Pool.Spec.Resource.ID = &api.PoolSpecResource{ID: string(poolID)}, ""
		}, confirming, fresh), steps{plan.AddFinalizer, plan.Save, plan.ReadFresh})
	})

	It("calls a difference drift only once the manifest has been applied", func() {
		Expect(plan.Plan(given(bound, limited)).Drift).To(BeTrue())
		Expect(plan.Plan(given(bound, limited, func(in *plan.Input) { in.Pool.Generation++ })).Drift).To(BeFalse())
	})

	It("gives up one resource before it asks for more of the other", func() {
		result := plan.Plan(given(bound, live(func(p *plan.Found) { p.Settings.CPU.Reservation = 9 }),
			spec(func(s *api.PoolSpec) { s.Resource.MemoryReservation = new(int64(9)) })))
		Expect(plan.Summarize(result.Steps[0].Diffs)).To(Equal("cpuReservation 9 -> 0"))
	})

	It("can apply the other settings while it waits for room", func() {
		grows := spec(func(s *api.PoolSpec) { s.Resource.CpuReservation = new(int64(900)) })
		Expect(plan.Plan(given(bound, grows)).Fallback).To(BeNil())
		Expect(plan.Summarize(plan.Plan(given(bound, grows, limited)).Fallback.Diffs)).To(Equal("cpuLimit 500 -> -1"))
		Expect(plan.Summarize(plan.Plan(given(bound, otherParent, limited)).Fallback.Diffs)).To(Equal("cpuLimit 500 -> -1"))
	})

	It("goes without what it has lent", func() {
		result := plan.Plan(given(bound, spec(func(s *api.PoolSpec) { s.Resource.CpuReservation = new(int64(900)) }),
			func(in *plan.Input) { in.Pool.Status.Loan = &api.Loan{CpuReservation: 300} }))
		Expect(result.Steps[0].Settings.CPU.Reservation).To(BeEquivalentTo(600))
	})

	It("says that VMs are displaced until they are back or a person confirms", func() {
		Expect(plan.Plan(given(bound, removed, fresh, func(in *plan.Input) { in.Pool.Status.VMs = new(int32(1)) })).Record.DisplacedVMs).
			To(BeEquivalentTo(1))
		recordedEarlier := func(in *plan.Input) {
			status := &in.Pool.Status
			status.VMs = new(int32(1))
			status.VMRecord = &api.VMRecord{
				Owner: status.Binding.Owner, VCenterUUID: status.VCenterUUID, PoolID: "resgroup-earlier", Members: []string{"vm-1"},
			}
		}
		Expect(plan.Plan(given(bound, removed, fresh, recordedEarlier)).Record.DisplacedVMs).To(BeZero(), "the record has that VM by id")
		displaced := func(in *plan.Input) { in.Pool.Status.DisplacedVMs = 1 }
		Expect(plan.Plan(given(bound, displaced)).Displaced).To(ContainSubstring("Move them back"))
		Expect(plan.Plan(given(bound, displaced, holdingVM)).Record.DisplacedVMs).To(BeZero())
		Expect(plan.Plan(given(bound, displaced, confirming)).Record.DisplacedVMs).To(BeZero())
	})
})
