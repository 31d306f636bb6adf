// Package tenants tests accounts, grants, permissions and usage, acting as a tenant with a tenant's RBAC.
package tenants

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

func TestTenants(t *testing.T) { Run(t, "Tenants") }

var suite = NewSuite(sandbox.Options{
	NoVCenter: true, Operator: sandbox.OperatorOptions{Flags: []string{"--tag-poll=200ms", "--usage-poll=200ms"}},
})

var ctx = context.Background()

const budgetPath = Cluster0 + "/Resources/budget"

// tenant is a namespace without a Secret, whose account grants it what lies below the platform's Pool "budget".
type tenant struct {
	// Env's Client has only the tenant's rights.
	*Env
	user     *sandbox.User
	platform *Env
	budget   *api.Pool
	account  *api.VSphereAccount
	secret   *core.Secret
}

func newTenant() *tenant {
	GinkgoHelper()
	platform := suite.NewEnv()
	t := &tenant{platform: platform, budget: platform.Ready(platform.Pool("budget").CPUReservation(8000).Fixed())}
	t.secret = sandbox.Secret(sandbox.Namespace, platform.Namespace, platform.Sim)
	t.account = &api.VSphereAccount{
		ObjectMeta: metav1.ObjectMeta{Name: platform.Namespace},
		Spec: api.VSphereAccountSpec{SecretRef: api.Reference{Name: t.secret.Name}, Grants: []api.Grant{{
			NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tenant": platform.Namespace}},
			Under: []api.GrantRoot{
				{PoolRef: &api.NamespacedReference{Namespace: platform.Namespace, Reference: api.Reference{Name: "budget"}}},
			},
			TagCategories: []string{"env"}, Attributes: []string{"team"}, Roles: []string{"PoolUser"},
		}}},
	}
	platform.CreateObject(t.secret)
	platform.CreateObject(t.account)
	DeferCleanup(func() error { return client.IgnoreNotFound(suite.Client.Delete(ctx, t.account)) })
	return t.neighbour()
}

// neighbour is one more namespace under the same grant.
func (t *tenant) neighbour() *tenant {
	GinkgoHelper()
	admin := suite.NewEnvOn(t.platform.VC)
	admin.Delete(admin.Secret())
	n, own := *t, *admin
	n.Env, n.user = &own, Must(suite.NewUser(ctx, admin.Namespace, sandbox.Rights{Namespace: admin.Namespace, ClusterRole: "edit"}))
	n.Client = n.user.Client
	n.label(t.account.Name)
	Eventually(func() error { return n.Client.Create(ctx, n.pool("probe").Build(), client.DryRunAll) }).Should(Succeed())
	return &n
}

// pool starts a Pool that is within the grant.
func (t *tenant) pool(name string) *PoolBuilder {
	return t.Pool(name).Account(t.account.Name).ParentPath(budgetPath)
}

func (t *tenant) label(value string) {
	GinkgoHelper()
	Edit(suite.Client, &core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Namespace}},
		func(n *core.Namespace) { n.Labels["tenant"] = value })
}

func (t *tenant) editAccount(change func(*api.VSphereAccountSpec)) {
	GinkgoHelper()
	Edit(suite.Client, t.account, func(a *api.VSphereAccount) { change(&a.Spec) })
}

var beInUse = HaveField("Finalizers", ContainElement(api.InUseFinalizer))
