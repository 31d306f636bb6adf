package access

import (
	"context"
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// objects is an API server, for Get.
type objects struct {
	client.Reader
	all []client.Object
}

func (o objects) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	for _, obj := range o.all {
		if reflect.TypeOf(obj) == reflect.TypeOf(into) && client.ObjectKeyFromObject(obj) == key {
			reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj).Elem())
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

// clusterWith has the namespace shop, of the team shop, and the account main with these grants.
func clusterWith(grants ...api.Grant) objects {
	return objects{all: []client.Object{
		&core.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"team": "shop"}}},
		&api.VSphereAccount{
			ObjectMeta: metav1.ObjectMeta{Name: "main"},
			Spec:       api.VSphereAccountSpec{SecretRef: api.Reference{Name: "login"}, Grants: grants},
		},
	}}
}

func grant(team string, under ...api.GrantRoot) api.Grant {
	return api.Grant{NamespaceSelector: metav1.LabelSelector{MatchLabels: map[string]string{"team": team}}, Under: under}
}

func tenantPool(account string) *api.Pool {
	return &api.Pool{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: api.PoolSpec{AccountRef: &api.Reference{Name: account}}}
}

func TestWhichCredentialsAPoolGets(t *testing.T) {
	unparsable := api.Grant{NamespaceSelector: metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "team", Operator: "Near"}},
	}}
	deleted := func(record api.Record) func(*api.Pool) {
		return func(p *api.Pool) { p.DeletionTimestamp, p.Status.Record = new(metav1.Now()), record }
	}
	asItIs := func(*api.Pool) {}
	const theAccounts, notGranted = "operator/login", string(api.ReasonNotGranted)
	for name, c := range map[string]struct {
		grant api.Grant
		edit  func(*api.Pool)
		// Each is the Secret, or the reason why there is none.
		resolve, forPool string
	}{
		"its own Secret": {
			grant("ops"), func(p *api.Pool) { p.Spec.AccountRef, p.Spec.ProviderRef.Name = nil, "own" }, "shop/own", "shop/own",
		},
		"a grant":                        {grant("shop"), asItIs, theAccounts, theAccounts},
		"another namespace's grant":      {grant("ops"), asItIs, notGranted, notGranted},
		"a selector that does not parse": {unparsable, asItIs, notGranted, notGranted},
		"no such account": {
			grant("shop"), func(p *api.Pool) { p.Spec.AccountRef.Name = "typo" }, "AccountNotFound", "AccountNotFound",
		},
		"no grant, bound":                  {grant("ops"), func(p *api.Pool) { p.Status.Binding = &api.Binding{} }, notGranted, notGranted},
		"no grant, deleted":                {grant("ops"), deleted(api.Record{}), notGranted, notGranted},
		"no grant, deleted, only observed": {grant("ops"), deleted(api.Record{ID: "resgroup-1"}), notGranted, notGranted},
		"no grant, deleted, bound":         {grant("ops"), deleted(api.Record{Binding: &api.Binding{}}), notGranted, theAccounts},
		"no grant, deleted, mid-create":    {grant("ops"), deleted(api.Record{Intent: &api.Intent{}}), notGranted, theAccounts},
	} {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), tenantPool("main")
			c.edit(pool)
			outcome := func(a Access, err error) string {
				if err != nil {
					g.Expect(a).To(BeZero())
					return string(problem.From(err).Reason)
				}
				return a.Secret.String()
			}
			g.Expect(outcome(Resolve(t.Context(), clusterWith(c.grant), "operator", "shop", &pool.Spec))).To(Equal(c.resolve))
			g.Expect(outcome(ForPool(t.Context(), clusterWith(c.grant), "operator", pool))).To(Equal(c.forPool))
		})
	}
}

// tree is a vCenter whose pools have their paths as ids.
type tree struct{ providers.Session }

type treeInventory struct{ providers.Inventory }

var parents = map[providers.ID]providers.ID{
	"/c": "", "/c/shop": "/c", "/c/shop/web": "/c/shop", "/c/shop/web/db": "/c/shop/web", "/c/shopping": "/c",
}

func (tree) Server() providers.Server       { return providers.Server{UUID: "vc-1"} }
func (tree) Inventory() providers.Inventory { return treeInventory{} }

func (treeInventory) Path(id providers.ID) string { return string(id) }

func (v treeInventory) Resolve(path string) (providers.Pool, bool) { return v.Pool(providers.ID(path)) }

func (treeInventory) Pool(id providers.ID) (providers.Pool, bool) {
	parent, ok := parents[id]
	if !ok {
		return providers.Pool{}, false
	}
	return providers.Pool{ID: id, Parent: parent}, true
}

func scopeOf(t *testing.T, cluster objects) Scope {
	a, err := Resolve(t.Context(), cluster, "operator", "shop", &tenantPool("main").Spec)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	scope, err := a.Scope(t.Context(), cluster, tree{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return scope
}

func TestWhatAScopeAllows(t *testing.T) {
	g, scope := NewWithT(t), scopeOf(t, clusterWith(grant("shop", api.GrantRoot{Path: "/c/shop"}), grant("ops", api.GrantRoot{Path: "/c"})))
	own, err := OwnSecret(client.ObjectKey{}).Scope(t.Context(), nil, tree{})
	g.Expect(err).NotTo(HaveOccurred())
	allows := func(s Scope, id providers.ID) [3]bool {
		return [3]bool{s.AllowsParent(id), s.AllowsPool(id), s.AllowsPath(string(id))}
	}
	// As a parent, as a pool of its own, and as a path to ask about.
	for id, want := range map[providers.ID][3]bool{
		"/c":             {false, false, false},
		"/c/shop":        {true, false, true},
		"/c/shop/web":    {true, true, true},
		"/c/shop/web/db": {true, true, true},
		"/c/shop/new":    {false, false, true},
		"/c/shopping":    {false, false, false},
		"":               {false, false, false},
	} {
		g.Expect(allows(scope, id)).To(Equal(want), "%s", id)
		g.Expect(allows(own, id)).To(Equal([3]bool{true, true, true}), "%s with its own Secret", id)
		g.Expect(allows(Scope{}, id)).To(BeZero(), "%s in the zero Scope", id)
	}
}

func TestAGrantOfAPoolsPool(t *testing.T) {
	for name, c := range map[string]struct {
		status  api.PoolStatus
		allowed bool
		outside api.Reason
	}{
		"that exists":         {api.PoolStatus{Record: api.Record{ID: "/c/shop", VCenterUUID: "vc-1"}}, true, api.ReasonNotGranted},
		"on another vCenter":  {api.PoolStatus{Record: api.Record{ID: "/c/shop", VCenterUUID: "vc-2"}}, false, api.ReasonNotGranted},
		"still to be made":    {api.PoolStatus{}, false, api.ReasonParentNotReady},
		"that cannot be made": {api.PoolStatus{ObservedGeneration: 1}, false, api.ReasonNotGranted},
	} {
		t.Run(name, func(t *testing.T) {
			budget := &api.NamespacedReference{Namespace: "platform", Reference: api.Reference{Name: "budget"}}
			cluster := clusterWith(grant("shop", api.GrantRoot{PoolRef: budget}, api.GrantRoot{Path: "/c/shopping"}))
			cluster.all = append(cluster.all,
				&api.Pool{ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "budget", Generation: 1}, Status: c.status})
			g, scope := NewWithT(t), scopeOf(t, cluster)
			g.Expect(scope.AllowsParent("/c/shop")).To(Equal(c.allowed))
			g.Expect(scope.Outside("spec.parentPath").Reason).To(Equal(c.outside))
		})
	}
}

func TestRolesAreOpenOnlyUnderTheGrantThatListsThem(t *testing.T) {
	first, second := grant("shop", api.GrantRoot{Path: "/c/shop"}), grant("shop", api.GrantRoot{Path: "/c/shopping"})
	first.Roles, second.Roles = []string{"User"}, []string{"Admin"}
	g, scope := NewWithT(t), scopeOf(t, clusterWith(first, second))
	g.Expect(scope.AllowanceUnder("/c/shop/web")).To(Equal(Allowance{Roles: []string{"User"}}))
	g.Expect(scope.AllowanceUnder("/c")).To(BeZero())
	g.Expect(scope.AllowanceUnder("").Roles).To(ConsistOf("User", "Admin"))
}

func TestASlipInVMFoldersOpensNothing(t *testing.T) {
	slipped := grant("shop", api.GrantRoot{Path: "/c/shop"})
	slipped.VMFolders = []string{"/", "/DC0", "/DC0/vm/shop"}
	g, allowed := NewWithT(t), scopeOf(t, clusterWith(slipped)).AllowanceUnder("/c/shop")
	g.Expect(allowed.VMFolders).To(HaveExactElements("/DC0/vm/shop"))
	g.Expect(allowed.AllowsFolder("/DC0/vm/shop/eu")).To(BeTrue())
	g.Expect(allowed.AllowsFolder("/DC0/vm/bank")).To(BeFalse())
}
