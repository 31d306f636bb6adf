package plan

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/dryrun"
	"github.com/poolwright/poolwright/internal/plugin/objects"
)

const shopBudget = "/DC/host/A/Resources/shop"

// tenantCluster has no objects, and lets the user list only in one namespace.
type tenantCluster struct {
	client.Client
	namespace string
}

func (c tenantCluster) List(_ context.Context, _ client.ObjectList, opts ...client.ListOption) error {
	if (&client.ListOptions{}).ApplyOptions(opts).Namespace == c.namespace {
		return nil
	}
	return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule allows it"))
}

// tenantPreview works in the namespace default. The namespace shop has a fixed budget of 8000 MHz, of which 6000 are taken.
func tenantPreview(t *testing.T, listable string) *preview {
	t.Setenv("KUBECONFIG", os.DevNull)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	env := cli.NewEnv(nil, io.Discard, io.Discard, nil, flags)
	NewWithT(t).Expect(flags.Set("namespace", "default")).To(Succeed())
	env.Objects = objects.New(func() (client.Client, error) { return tenantCluster{namespace: listable}, nil })
	grant := &api.PoolGrant{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"},
		Status: api.PoolGrantStatus{BudgetCount: 1, Budgets: []api.Budget{
			{Path: shopBudget, CPU: &api.BudgetRoom{Size: 8000, Taken: 6000, Left: 2000}, Memory: &api.BudgetRoom{}},
		}},
	}
	grant.Status.SetReady(grant, api.ReasonSynced, "")
	env.Objects.Put(grant)
	return newPreview(env, Options{})
}

func shopPool(name string, mhz int64) *api.Pool {
	return &api.Pool{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec: api.PoolSpec{
			AccountRef: &api.Reference{Name: "shop"}, Resource: api.PoolSpecResource{Name: &name, CpuReservation: &mhz},
		},
	}
}

// boundPool is one that exists, at this path below the budget.
func boundPool(below string, mhz int64) *api.Pool {
	pool := shopPool(path.Base(below), mhz)
	status := &pool.Status
	status.Path, status.Account = shopBudget+"/"+below, "shop"
	status.Binding, status.Observed = &api.Binding{}, pool.Spec.Resource.DeepCopy()
	return pool
}

func addOffline(p *preview, pool *api.Pool, action Action) *Item {
	item := newItem("Pool", client.ObjectKeyFromObject(pool))
	item.Action = action
	p.add(pool, item)
	p.subjects[len(p.subjects)-1].offline = true
	return item
}

func addPrunedOffline(p *preview, pool *api.Pool) {
	pool.DeletionTimestamp = new(metav1.Now())
	addOffline(p, pool, None).Pruned = true
}

func TestATenantsPlanLooksInTheFilesNamespace(t *testing.T) {
	for listable, warns := range map[string]OmegaMatcher{
		"shop":    Not(ContainElement(ContainSubstring("may not list"))),
		"default": ContainElement(HavePrefix("You may not list the Pools of namespace shop")),
	} {
		g, p := NewWithT(t), tenantPreview(t, listable)
		shrunk, child := boundPool("a", 6000), shopPool("child", 0)
		shrunk.Spec.Resource.CpuReservation, child.Spec.ParentRef = new(int64(5000)), &api.Reference{Name: "a"}
		addOffline(p, shrunk, Store)
		addOffline(p, child, Store)
		g.Expect(p.fromStatus(t.Context())).To(Succeed())
		g.Expect(p.report.Items).To(HaveEach(HaveField("Refusal", BeNil())))
		g.Expect(p.report.Warnings).To(warns)
	}
}

func TestAPlanSaysThatDependentsMayBeHidden(t *testing.T) {
	g, p := NewWithT(t), tenantPreview(t, "shop")
	for _, namespace := range []string{"shop", "lab"} {
		p.edited = append(p.edited, &core.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "vcenter"}})
	}
	p.edited = append(p.edited, &api.VSphereAccount{ObjectMeta: metav1.ObjectMeta{Name: "shared"}})
	g.Expect(p.addDependents(t.Context())).To(Succeed())
	g.Expect(p.report.Warnings).To(ConsistOf(ContainSubstring("Secret lab/vcenter"), ContainSubstring("VSphereAccount shared")))
}

func TestOnlyAPoolThatIsDestroyedGivesRoomBack(t *testing.T) {
	holdOnePool := func(a *api.Pool) { a.Status.ChildPools = new(int32(1)) }
	for name, c := range map[string]struct {
		arrange func(p *preview, a *api.Pool)
		fits    bool
	}{
		"empty":             {func(*preview, *api.Pool) {}, true},
		"orphaned":          {func(_ *preview, a *api.Pool) { a.Spec.TerminationPolicy = api.TerminationPolicyOrphan }, false},
		"paused":            {func(_ *preview, a *api.Pool) { a.Annotations = map[string]string{api.PausedAnnotation: "true"} }, false},
		"with a VM":         {func(_ *preview, a *api.Pool) { a.Status.VMs = new(int32(1)) }, false},
		"whose child stays": {func(_ *preview, a *api.Pool) { holdOnePool(a) }, false},
		"whose child is pruned too": {func(p *preview, a *api.Pool) {
			holdOnePool(a)
			addPrunedOffline(p, boundPool("a/child", 0))
		}, true},
		"whose child moves out": {func(p *preview, a *api.Pool) {
			holdOnePool(a)
			addOffline(p, boundPool("a/child", 0), Store).Edits = []dryrun.Edit{{Field: "spec.parentRef.name"}}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, p, a := NewWithT(t), tenantPreview(t, "shop"), boundPool("a", 6000)
			b := addOffline(p, shopPool("b", 6000), Store)
			c.arrange(p, a)
			addPrunedOffline(p, a)
			g.Expect(p.fromStatus(t.Context())).To(Succeed())
			if c.fits {
				g.Expect(b.Refusal).To(BeNil())
			} else {
				g.Expect(b.Refusal).To(HaveField("Reason", api.ReasonInsufficientResources))
			}
		})
	}
}
