package harness

import (
	"context"
	"fmt"
	"reflect"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

// SecretName is that of the Secret in every Env's namespace.
const SecretName = "vcenter"

// Env is a spec's own namespace and vCenter, with a Secret that joins them.
type Env struct {
	Namespace string
	// Client is the cluster's administrator.
	Client client.WithWatch
	// Sim is the simulator, for faults, counts and what only it can stage.
	Sim *sim.VCenter
	// VC reaches Sim over HTTPS, under an account that no Secret has.
	VC *VCenter

	suite *Suite
}

// NewEnv makes a namespace and a simulator, shaped by at most one Options. When the spec
// ends, the namespace's Pools are removed by force and the simulator stops.
func (s *Suite) NewEnv(options ...sim.Options) *Env {
	GinkgoHelper()
	return s.NewEnvOn(NewVCenter(options...))
}

// NewEnvOn makes another namespace on a vCenter that exists.
func (s *Suite) NewEnvOn(vc *VCenter) *Env {
	GinkgoHelper()
	namespace := &core.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Expect(s.Client.Create(context.Background(), namespace)).To(Succeed())
	return s.NewEnvIn(namespace.Name, vc)
}

// NewEnvIn is NewEnvOn in a namespace that exists.
func (s *Suite) NewEnvIn(namespace string, vc *VCenter) *Env {
	GinkgoHelper()
	e := &Env{Namespace: namespace, Client: s.Client, Sim: vc.Sim, VC: vc, suite: s}
	e.CreateObject(sandbox.Secret(namespace, SecretName, vc.Sim))
	DeferCleanup(e.RemovePools)
	return e
}

// RemovePools deletes the namespace's Pools without waiting for the operator.
func (e *Env) RemovePools() {
	GinkgoHelper()
	ctx := context.Background()
	Eventually(func() ([]api.Pool, error) {
		var pools api.PoolList
		if err := e.Client.List(ctx, &pools, client.InNamespace(e.Namespace)); err != nil {
			return nil, err
		}
		letGo := client.RawPatch(apitypes.MergePatchType, []byte(`{"metadata":{"finalizers":null},"spec":{"terminationPolicy":"Orphan"}}`))
		for _, pool := range pools.Items {
			err := e.Client.Patch(ctx, &pool, letGo)
			if err == nil {
				err = e.Client.Delete(ctx, &pool)
			}
			if client.IgnoreNotFound(err) != nil {
				return nil, err
			}
		}
		return pools.Items, nil
	}).Should(BeEmpty())
}

// LosePools removes the namespace's Pools as the loss of a cluster does, so their pools keep their marks.
// The operator is stopped meanwhile: it could put a finalizer back before the delete arrives, and would then clear the mark.
func (e *Env) LosePools() {
	GinkgoHelper()
	Expect(e.suite.Operator.Stop()).To(Succeed())
	e.RemovePools()
	Expect(e.suite.Operator.Start(context.Background())).To(Succeed())
}

// Pool starts a valid Pool of this namespace: its pool has the same name and is in the first cluster.
func (e *Env) Pool(name string) *PoolBuilder { return APool(e.Namespace, name) }

// Create sends a Pool to the API server.
func (e *Env) Create(b *PoolBuilder) *api.Pool {
	GinkgoHelper()
	pool := b.Build()
	e.CreateObject(pool)
	return pool
}

// CreateObject sends any object to the API server.
func (e *Env) CreateObject(object client.Object) {
	GinkgoHelper()
	Expect(e.Client.Create(context.Background(), object)).To(Succeed())
}

// Ready creates a Pool and returns it once it is Ready.
func (e *Env) Ready(b *PoolBuilder) *api.Pool {
	GinkgoHelper()
	return e.Await(e.Create(b), BeReady())
}

// Get reads a Pool afresh, for Eventually and Consistently.
func (e *Env) Get(pool *api.Pool) func() (*api.Pool, error) { return Latest(e.Client, pool) }

// Await returns the Pool once it satisfies all the matchers.
func (e *Env) Await(pool *api.Pool, matchers ...types.GomegaMatcher) *api.Pool {
	GinkgoHelper()
	return Await(e.Client, pool, matchers...)
}

// Edit changes the stored Pool with the builder's methods.
func (e *Env) Edit(pool *api.Pool, change func(*PoolBuilder)) {
	GinkgoHelper()
	Edit(e.Client, pool, func(latest *api.Pool) { change(&PoolBuilder{latest}) })
}

// EditSecret changes the data of the Secret that the Env was made with.
func (e *Env) EditSecret(change func(data map[string][]byte)) {
	GinkgoHelper()
	Edit(e.Client, e.Secret(), func(secret *core.Secret) { change(secret.Data) })
}

// Secret is the Secret as the Env made it.
func (e *Env) Secret() *core.Secret { return sandbox.Secret(e.Namespace, SecretName, e.Sim) }

// Delete asks for an object's deletion, and does not wait.
func (e *Env) Delete(object client.Object) {
	GinkgoHelper()
	Expect(e.Client.Delete(context.Background(), object)).To(Succeed())
}

// AwaitGone waits until the API server no longer has the object.
func (e *Env) AwaitGone(object client.Object) {
	GinkgoHelper()
	Eventually(func() error {
		latest, err := Latest(e.Client, object)()
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("%s still exists, with the finalizers %v and %s", latest.GetName(), latest.GetFinalizers(), summarize(latest))
	}).Should(Succeed())
}

// Kubectl runs kubectl in the namespace, as the administrator.
func (e *Env) Kubectl(stdin string, args ...string) (sandbox.Output, error) {
	return e.suite.Kubectl(context.Background(), stdin, append([]string{"--namespace", e.Namespace}, args...)...)
}

// Plugin runs kubectl-pool in the namespace, as the administrator.
func (e *Env) Plugin(stdin string, args ...string) (sandbox.Output, error) {
	return e.suite.Plugin(context.Background(), stdin, append([]string{"--namespace", e.Namespace}, args...)...)
}

// Latest reads any object afresh, for Eventually and Consistently.
func Latest[T client.Object](c client.Client, object T) func() (T, error) {
	return func() (T, error) {
		latest := reflect.New(reflect.TypeOf(object).Elem()).Interface().(T)
		latest.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
		return latest, c.Get(context.Background(), client.ObjectKeyFromObject(object), latest)
	}
}

// Await returns any object once it satisfies all the matchers.
func Await[T client.Object](c client.Client, object T, matchers ...types.GomegaMatcher) T {
	GinkgoHelper()
	var latest T
	Eventually(func() (_ T, err error) {
		latest, err = Latest(c, object)()
		return latest, err
	}).Should(And(matchers...))
	return latest
}

// Edit changes any stored object, starting over if someone else wrote it meanwhile.
func Edit[T client.Object](c client.Client, object T, change func(T)) {
	GinkgoHelper()
	for {
		latest := Must(Latest(c, object)())
		change(latest)
		if err := c.Update(context.Background(), latest); !apierrors.IsConflict(err) {
			Expect(err).NotTo(HaveOccurred())
			return
		}
	}
}
