package kubeform_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kmapi "kmodules.xyz/client-go/api/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// cluster is what Kubeform has left, in Kubernetes and in vCenter.
type cluster struct {
	vc *harness.VCenter
	// pools are the objects as Kubeform stored them, by name.
	pools map[string]*api.Pool
}

func layOut() *cluster {
	GinkgoHelper()
	harness.Must(suite.Kubectl(ctx, "", "create", "-f", "testdata/crd.yaml"))
	Expect(suite.WaitForCRDs(ctx)).To(Succeed())
	c := &cluster{vc: harness.NewVCenter(), pools: map[string]*api.Pool{}}
	for _, namespace := range []string{"demo", "unlicensed"} {
		c.addNamespace(namespace)
	}

	tag := c.vc.Sim.AddTag(c.vc.Sim.AddCategory("env", "SINGLE"), "prod")
	agrees := c.made("agrees", func(b *harness.PoolBuilder) {
		b.CPUShareLevel("custom").CPUShares(3000).CPUReservation(0).MemoryLimit(16384).Tags(tag).
			OnDelete(api.TerminationPolicyDoNotTerminate)
	}, harness.MemoryLimit(16384), func(s *types.ResourceConfigSpec) {
		s.CpuAllocation.Shares = &types.SharesInfo{Level: types.SharesLevelCustom, Shares: 3000}
	})
	c.vc.AttachTag(agrees, tag)
	harness.Must(c.vc.Sim.AddVM(sim.PoolRef(agrees), "production"))
	c.made("child", func(b *harness.PoolBuilder) { b.ParentID(agrees) })
	c.vc.Move(c.id("child"), agrees)
	c.made("state-only", func(b *harness.PoolBuilder) { b.ID("") }) // a later kubectl replace took the id out
	c.made("no-state", func(b *harness.PoolBuilder) { b.With(func(p *api.Pool) { p.Spec.State = nil }) })

	c.made("drifted", func(b *harness.PoolBuilder) { b.CPULimit(2000) }, harness.CPULimit(500))
	c.made("omitted", func(b *harness.PoolBuilder) {
		b.With(func(p *api.Pool) { p.Spec.State.MemoryLimit = new(int64(8192)) })
	}, harness.MemoryLimit(8192))
	team := fmt.Sprint(c.vc.DefineAttribute("team"))
	c.made("attributes", func(b *harness.PoolBuilder) { b.Attributes(map[string]string{team: "shop"}) })
	c.made("invalid", func(b *harness.PoolBuilder) { b.CPUShares(1234).CPUShareLevel("normal") })
	c.vc.Destroy(c.made("removed", nil))

	for _, name := range []string{"deleted", "deleted-kept", "deleted-full", "deleted-gone"} {
		c.made(name, nil)
		Expect(suite.Client.Delete(ctx, c.pools[name].DeepCopy())).To(Succeed())
	}
	harness.Must(c.vc.Sim.AddVM(sim.PoolRef(c.id("deleted-full")), "straggler"))
	c.vc.Destroy(c.id("deleted-gone"))

	for _, name := range []string{"skipped", "unwanted"} {
		c.store(c.manifest("unlicensed", name).Build(), api.PoolStatus{})
	}
	// Kubeform made this pool, failed to tag it, and so never recorded it.
	c.vc.CreatePool(c.vc.Root(harness.Cluster0), "leaked")
	leaked := c.manifest("demo", "leaked").Build()
	leaked.Finalizers = []string{api.KubeformFinalizer}
	c.store(leaked, api.PoolStatus{Phase: "Failed", Conditions: []kmapi.Condition{
		{Type: "Stalled", Status: metav1.ConditionTrue, Reason: "Stalled", Message: "DuplicateName", LastTransitionTime: metav1.Now()},
	}})

	harness.Must(suite.Kubectl(ctx, "", "create", "-f", "testdata/controller.yaml"))
	return c
}

func (c *cluster) addNamespace(name string) {
	GinkgoHelper()
	url := c.vc.Sim.URL()
	password, _ := url.User.Password()
	provider := harness.Must(json.Marshal(map[string]any{
		"user": url.User.Username(), "password": password, "vsphere_server": url.Host, "allow_unverified_ssl": true, "api_timeout": 5,
		"persist_session": false,
	}))
	Expect(suite.Client.Create(ctx, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	Expect(suite.Client.Create(ctx, &core.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: harness.SecretName}, Data: map[string][]byte{"provider": provider},
	})).To(Succeed())
}

func (c *cluster) manifest(namespace, name string) *harness.PoolBuilder {
	return harness.APool(namespace, name).ParentID(c.vc.Root(harness.Cluster0))
}

// made gives a pool that Kubeform created and recorded, with what vCenter holds now.
func (c *cluster) made(name string, edit func(*harness.PoolBuilder), settings ...harness.Setting) (id string) {
	GinkgoHelper()
	id = c.vc.CreatePool(c.vc.Root(harness.Cluster0), name, settings...)
	b := c.manifest("demo", name).ID(id).With(func(p *api.Pool) {
		p.Finalizers = []string{api.KubeformFinalizer}
		p.Spec.State = p.Spec.Resource.DeepCopy()
		p.Spec.State.CpuLimit, p.Spec.State.CpuShareLevel, p.Spec.State.CpuShares = new(int64(-1)), new("normal"), new(int64(4000))
	})
	if edit != nil {
		edit(b)
	}
	c.store(b.Build(), api.PoolStatus{Phase: "Current", ObservedGeneration: 1})
	return id
}

func (c *cluster) store(pool *api.Pool, status api.PoolStatus) {
	GinkgoHelper()
	Expect(suite.Client.Create(ctx, pool)).To(Succeed())
	if pool.Status = status; status.Phase != "" {
		Expect(suite.Client.Status().Update(ctx, pool)).To(Succeed())
	}
	c.pools[pool.Name] = pool
}

func (c *cluster) id(name string) string {
	spec := c.pools[name].Spec
	if spec.State != nil {
		return spec.State.ID
	}
	return spec.Resource.ID
}
