package crash

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// operation is something that the operator does in several writes.
type operation struct {
	name string
	// start is a Pool that is Ready before the operation begins.
	start func(*trial) *harness.PoolBuilder
	// arrange does whatever else comes first.
	arrange func(*trial)
	begin   func(*trial)
	// meanwhile happens while the operator is dead.
	meanwhile func(*trial)
	// undisturbed, if set, holds once an operation with a meanwhile has finished without it.
	undisturbed func(*trial, Gomega)
	// outcome holds once the operator has finished.
	outcome func(*trial, Gomega)
	// includes are writes that the operation must be seen to make.
	includes []string
	// twoAtOnce says that two Pools act at the same moment, so timing decides which other writes are made.
	twoAtOnce bool
}

// trial is one run of an operation in a world of its own.
type trial struct {
	*world
	fuse fuse
	late *sim.Injection
	pool *api.Pool
	// id is that of the pool before the operation, if there was one.
	id string
	// otherID is that of a second Pool's pool, if the operation has one.
	otherID string
	// bystander is someone else's pool, and holds a VM.
	bystander, vm sim.Ref
}

const (
	create  = "vCenter: CreateResourcePool"
	destroy = "vCenter: Destroy_Task"
	mark    = "vCenter: mark"

	temporaryName = "vCenter: a temporary name"
	// recordAhead is the status that notes what is ours before the writes to vCenter that rely on it.
	recordAhead = "Kubernetes: status of pools/web, bound"
)

func bare(t *trial) *harness.PoolBuilder { return t.Pool("web").CPULimit(2000) }

func dressed(t *trial) *harness.PoolBuilder {
	return bare(t).CPUReservation(500).Tags("env/dev").Attributes(map[string]string{"team": "shop"}).
		Permissions(api.Permission{Principal: ann, Role: roleName})
}

func apply(manifest func(*trial) *harness.PoolBuilder) func(*trial) {
	return func(t *trial) { t.pool = t.Create(manifest(t)) }
}

func edit(change func(*harness.PoolBuilder)) func(*trial) {
	return func(t *trial) { t.Edit(t.pool, change) }
}

func remove(t *trial) { t.Delete(t.pool) }

var operations = []operation{
	{
		name:     "a create",
		begin:    apply(dressed),
		outcome:  onePool("DC0_C0/web", madeOnce),
		includes: []string{create, mark, "vCenter: AttachTag", "vCenter: SetEntityPermissions"},
	},
	{
		name:      "a create of a Pool that is then renamed",
		begin:     apply(bare),
		meanwhile: edit(func(b *harness.PoolBuilder) { b.Name("renamed").CPULimit(3000) }),
		outcome:   onePool("DC0_C0/renamed", madeOnce),
		includes:  []string{create},
	},
	{
		name:      "a create of a Pool that is then deleted",
		begin:     apply(bare),
		meanwhile: remove,
		outcome:   noPool,
		includes:  []string{create},
	},
	{
		name: "a create where no mark can be set",
		begin: func(t *trial) {
			t.unmarked = true
			t.Sim.Deny(sim.DefaultUser, "Global.ManageCustomFields")
			t.pool = t.Create(bare(t))
		},
		outcome:  onePool("DC0_C0/web", madeOnce),
		includes: []string{create},
	},
	{
		name: "a create whose cluster is chosen by placement",
		begin: apply(func(t *trial) *harness.PoolBuilder {
			return bare(t).CPUReservation(500).NoParent().With(func(p *api.Pool) { p.Spec.Placement = &api.Placement{} })
		}),
		outcome: func(t *trial, g Gomega) {
			at := "DC0_C0/web"
			if _, ok := t.VC.Pools()[at]; !ok {
				at = "DC0_C1/web"
			}
			onePool(at, madeOnce)(t, g)
		},
		includes: []string{create, mark},
	},
	{
		name:  "an update",
		start: dressed,
		begin: edit(func(b *harness.PoolBuilder) {
			b.Name("renamed").CPUReservation(100).MemoryReservation(256).Tags("env/prod").Attributes(map[string]string{"cost": "42"}).
				Permissions(api.Permission{Principal: bob, Role: roleName})
		}),
		outcome:  onePool("DC0_C0/renamed", sameID),
		includes: []string{recordAhead, "vCenter: UpdateConfig", "vCenter: DetachTag", "vCenter: RemoveEntityPermission"},
	},
	{
		name:  "an update that is then taken back",
		start: bare,
		begin: edit(func(b *harness.PoolBuilder) {
			b.Tags("env/prod").Attributes(map[string]string{"cost": "42"}).Permissions(api.Permission{Principal: bob, Role: roleName})
		}),
		meanwhile: edit(func(b *harness.PoolBuilder) { b.Tags().Attributes(nil).Permissions() }),
		outcome:   onePool("DC0_C0/web", sameID),
		includes:  []string{recordAhead, "vCenter: AttachTag"},
	},
	{
		name:  "a move",
		start: bare,
		begin: edit(func(b *harness.PoolBuilder) {
			b.ParentPath(harness.Cluster0 + "/Resources/bystander").Name("moved").CPUReservation(100)
		}),
		outcome:  onePool("DC0_C0/bystander/moved", sameID),
		includes: []string{"vCenter: MoveIntoResourcePool"},
	},
	{
		name:     "a replacement",
		start:    bare,
		begin:    edit(func(b *harness.PoolBuilder) { b.ParentPath(harness.Cluster1).OnUpdate(api.UpdatePolicyDestroy) }),
		outcome:  onePool("DC0_C1/web", madeOnce),
		includes: []string{destroy, create, mark},
	},
	{
		name:      "a replacement that is then taken back",
		start:     bare,
		begin:     edit(func(b *harness.PoolBuilder) { b.ParentPath(harness.Cluster1).OnUpdate(api.UpdatePolicyDestroy) }),
		meanwhile: edit(func(b *harness.PoolBuilder) { b.ParentPath(harness.Cluster0) }),
		outcome:   onePool("DC0_C0/web", func(*trial, Gomega, string) {}),
		includes:  []string{destroy, create},
	},
	{
		name:  "a repair of a pool that was removed by hand, with a VM in it",
		start: bare,
		arrange: func(t *trial) {
			Expect(t.Sim.Move(t.Sim.MustFind("/DC0/vm/DC0_C0_RP0_VM1"), sim.PoolRef(t.id))).To(Succeed())
			t.Await(t.pool, HaveField("Status.VMs", HaveValue(BeEquivalentTo(1))))
		},
		begin: func(t *trial) { Expect(t.Sim.Destroy(sim.PoolRef(t.id))).To(Succeed()) },
		outcome: func(t *trial, g Gomega) {
			onePool("DC0_C0/web", madeOnce)(t, g)
			g.Expect(t.Get(t.pool)()).To(harness.HaveCondition(api.ConditionVMsDisplaced, metav1.ConditionTrue))
		},
		includes: []string{create, mark},
	},
	{
		name: "a takeover",
		begin: func(t *trial) {
			t.id = t.handMade(t.Sim.MustFind(harness.Cluster0), "web", 2000).Value
			t.pool = t.Create(bare(t).ID(t.id))
		},
		outcome:  onePool("DC0_C0/web", sameID),
		includes: []string{recordAhead, mark},
	},
	{
		name: "a takeover from Kubeform",
		begin: func(t *trial) {
			t.id = t.handMade(t.Sim.MustFind(harness.Cluster0), "web", 2000).Value
			t.pool = t.Create(bare(t).With(func(p *api.Pool) {
				p.Finalizers, p.Spec.State = []string{api.KubeformFinalizer}, &api.PoolSpecResource{ID: t.id}
			}))
		},
		outcome:  onePool("DC0_C0/web", sameID),
		includes: []string{recordAhead, mark},
	},
	{
		name: "a confirmed takeover from another owner",
		arrange: func(t *trial) {
			theirs := t.handMade(t.Sim.MustFind(harness.Cluster0), "web", 1000)
			Expect(t.Sim.SetAttribute(theirs, harness.OwnerAttribute, "other/shop/web")).To(Succeed())
			t.id, t.pool = theirs.Value, t.Await(t.Create(bare(t)), harness.HaveReason(api.ReasonOwnedElsewhere))
			Eventually(t.expectSecretInUse).Should(Succeed())
		},
		begin: func(t *trial) {
			words := strings.Fields(harness.Message(t.pool, api.ConditionReady))
			t.Edit(t.pool, func(b *harness.PoolBuilder) { b.Annotation(api.ConfirmAnnotation, words[len(words)-1]) })
		},
		outcome:  onePool("DC0_C0/web", sameID),
		includes: []string{recordAhead, mark, "vCenter: UpdateConfig"},
	},
	{
		name:     "a delete",
		start:    bare,
		begin:    remove,
		outcome:  noPool,
		includes: []string{destroy},
	},
	{
		name:  "an orphaning",
		start: func(t *trial) *harness.PoolBuilder { return bare(t).OnDelete(api.TerminationPolicyOrphan) },
		begin: remove,
		outcome: func(t *trial, g Gomega) {
			t.expectReleased(g)
			g.Expect(t.VC.Pools()).To(Equal(map[string]string{"DC0_C0/bystander": t.bystander.Value, "DC0_C0/web": t.id}))
			g.Expect(t.VC.Pool(t.id).Owner()).To(BeEmpty())
		},
		includes: []string{`vCenter: SetField ""`},
	},
}

func onePool(at string, identity func(*trial, Gomega, string)) func(*trial, Gomega) {
	return func(t *trial, g Gomega) {
		GinkgoHelper()
		identity(t, g, t.expectAsWritten(g, t.pool, at))
		g.Expect(t.VC.Pools()).To(HaveLen(2), "that pool and the bystander")
		t.expectSecretInUse(g)
	}
}

func sameID(t *trial, g Gomega, id string) { g.Expect(id).To(Equal(t.id)) }

func madeOnce(t *trial, g Gomega, _ string) {
	made := 0
	for _, c := range t.VC.Writes() {
		if c.Method == "CreateResourcePool" && !c.Failed {
			made++
		}
	}
	g.Expect(made).To(Equal(1), "creates that vCenter carried out")
}

func noPool(t *trial, g Gomega) {
	GinkgoHelper()
	t.expectReleased(g)
	g.Expect(t.VC.Pools()).To(Equal(map[string]string{"DC0_C0/bystander": t.bystander.Value}))
}

// expectReleased checks that the Pool is gone, and holds its Secret no longer.
func (t *trial) expectReleased(g Gomega) {
	GinkgoHelper()
	pool, err := t.Get(t.pool)()
	g.Expect(apierrors.IsNotFound(err)).To(BeTrue(), "the Pool is still there: %s", harness.Message(pool, api.ConditionReady))
	g.Expect(harness.Latest(t.Client, t.Secret())()).To(HaveField("Finalizers", BeEmpty()))
}

func (t *trial) expectSecretInUse(g Gomega) {
	GinkgoHelper()
	g.Expect(harness.Latest(t.Client, t.Secret())()).To(HaveField("Finalizers", ConsistOf(api.InUseFinalizer)))
}

func (t *trial) expectBystanderUntouched() {
	GinkgoHelper()
	Expect(t.VC.Writes()).NotTo(ContainElement(HaveField("Target", BeElementOf(t.bystander, t.vm))))
	Expect(t.VC.Pool(t.bystander.Value).VMs).To(ConsistOf(t.vm.Value))
}
