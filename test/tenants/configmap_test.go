package tenants

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	. "github.com/poolwright/poolwright/test/harness"
)

func configMap(namespace, name string) *core.ConfigMap {
	return &core.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

var _ = Describe("spec.configMap", func() {
	It("is put back when edited or deleted, follows its name, and goes with its line", func() {
		e := suite.NewEnv()
		pool, published := e.Ready(e.Pool("web").ConfigMap("web")), configMap(e.Namespace, "web")
		asWritten := HaveField("Data", And(HaveLen(5), HaveKeyWithValue("resourcePoolID", pool.Status.ID)))
		Expect(Latest(e.Client, published)()).To(asWritten)
		Edit(e.Client, published, func(c *core.ConfigMap) { c.Labels, c.Data = nil, map[string]string{"folder": "/elsewhere"} })
		Await(e.Client, published, asWritten)
		e.Delete(published)
		Await(e.Client, published, asWritten)

		e.VC.Destroy(pool.Status.ID)
		again := e.Await(pool, BeReady(), HaveField("Status.ID", Not(Equal(pool.Status.ID))))
		Expect(Latest(e.Client, published)()).To(HaveField("Data", HaveKeyWithValue("resourcePoolID", again.Status.ID)))

		e.Edit(pool, func(p *PoolBuilder) { p.ConfigMap("other") })
		e.AwaitGone(published)
		Await(e.Client, configMap(e.Namespace, "other"))
		e.Edit(pool, func(p *PoolBuilder) { p.With(func(p *api.Pool) { p.Spec.ConfigMap = nil }) })
		e.AwaitGone(configMap(e.Namespace, "other"))
	})

	It("never overwrites a person's or another Pool's, and waits for the folder", func() {
		e := suite.NewEnv()
		theirs := configMap(e.Namespace, "settings")
		theirs.Data = map[string]string{"server": "theirs"}
		e.CreateObject(theirs)
		first := e.Ready(e.Pool("first").ConfigMap("shared"))
		for _, name := range []string{"settings", "shared"} {
			pool := e.Await(e.Create(e.Pool(name).ConfigMap(name)), HaveReason(api.ReasonFailedConfigMap, name))
			Expect(e.VC.Pool(pool.Status.ID)).NotTo(BeNil())
		}
		Expect(Latest(e.Client, theirs)()).To(HaveField("ResourceVersion", theirs.ResourceVersion))
		Expect(Latest(e.Client, configMap(e.Namespace, "shared"))()).
			To(HaveField("Data", HaveKeyWithValue("resourcePoolID", first.Status.ID)))

		e.Await(e.Create(e.Pool("early").ConfigMap("early").Folder("/DC9/vm/early")), HaveReason(api.ReasonFolderUnusable))
		e.AwaitGone(configMap(e.Namespace, "early"))
	})
})
