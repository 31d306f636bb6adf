package harness

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// The paths of a simulator's clusters.
const (
	Cluster0 = "/DC0/host/DC0_C0"
	Cluster1 = "/DC0/host/DC0_C1"
	Cluster2 = "/DC0/host/DC0_C2"
)

// PoolBuilder starts valid, so that a spec shows only what matters to it.
// Each method changes the builder and returns it.
type PoolBuilder struct{ pool *api.Pool }

// APool starts a Pool whose pool has the same name, is in Cluster0, and is reached through SecretName.
func APool(namespace, name string) *PoolBuilder {
	return &PoolBuilder{&api.Pool{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.SchemeGroupVersion.String(), Kind: "Pool"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: api.PoolSpec{
			ProviderRef: core.LocalObjectReference{Name: SecretName},
			ParentPath:  Cluster0,
			Resource:    api.PoolSpecResource{Name: &name},
		},
	}}
}

// Build gives a copy of the Pool.
func (b *PoolBuilder) Build() *api.Pool { return b.pool.DeepCopy() }

// With makes any change that has no method of its own.
func (b *PoolBuilder) With(change func(*api.Pool)) *PoolBuilder {
	change(b.pool)
	return b
}

func set[T any](b *PoolBuilder, field *T, value T) *PoolBuilder {
	*field = value
	return b
}

func (b *PoolBuilder) resource() *api.PoolSpecResource { return &b.pool.Spec.Resource }

func (b *PoolBuilder) Label(key, value string) *PoolBuilder {
	metav1.SetMetaDataLabel(&b.pool.ObjectMeta, key, value)
	return b
}

func (b *PoolBuilder) Annotation(key, value string) *PoolBuilder {
	metav1.SetMetaDataAnnotation(&b.pool.ObjectMeta, key, value)
	return b
}

func (b *PoolBuilder) Secret(name string) *PoolBuilder {
	b.pool.Spec.AccountRef = nil
	return set(b, &b.pool.Spec.ProviderRef.Name, name)
}

func (b *PoolBuilder) Account(name string) *PoolBuilder {
	return set(b.Secret(""), &b.pool.Spec.AccountRef, &api.Reference{Name: name})
}

func (b *PoolBuilder) Backend(secret string) *PoolBuilder {
	return set(b, &b.pool.Spec.BackendRef, &core.LocalObjectReference{Name: secret})
}

// NoParent clears the parent, as ParentPath, ParentRef and ParentID do first.
func (b *PoolBuilder) NoParent() *PoolBuilder {
	b.pool.Spec.ParentPath, b.pool.Spec.ParentRef, b.resource().ParentResourcePoolID = "", nil, nil
	return b
}

func (b *PoolBuilder) ParentPath(path string) *PoolBuilder {
	return set(b.NoParent(), &b.pool.Spec.ParentPath, path)
}

func (b *PoolBuilder) ParentRef(name string) *PoolBuilder {
	return set(b.NoParent(), &b.pool.Spec.ParentRef, &api.Reference{Name: name})
}

func (b *PoolBuilder) ParentID(id string) *PoolBuilder {
	return set(b.NoParent(), &b.resource().ParentResourcePoolID, &id)
}

func (b *PoolBuilder) OnUpdate(p api.UpdatePolicy) *PoolBuilder {
	return set(b, &b.pool.Spec.UpdatePolicy, p)
}

func (b *PoolBuilder) OnDelete(p api.TerminationPolicy) *PoolBuilder {
	return set(b, &b.pool.Spec.TerminationPolicy, p)
}

func (b *PoolBuilder) Observe() *PoolBuilder {
	return set(b, &b.pool.Spec.ManagementPolicy, api.ManagementPolicyObserve)
}

func (b *PoolBuilder) Manage() *PoolBuilder {
	return set(b, &b.pool.Spec.ManagementPolicy, api.ManagementPolicyManage)
}

func (b *PoolBuilder) TakeOverByName() *PoolBuilder {
	return set(b, &b.pool.Spec.TakeoverPolicy, api.TakeoverPolicyByName)
}

func (b *PoolBuilder) Permissions(permissions ...api.Permission) *PoolBuilder {
	return set(b, &b.pool.Spec.Permissions, permissions)
}

func (b *PoolBuilder) Folder(path string) *PoolBuilder { return set(b, &b.pool.Spec.Folder, path) }

func (b *PoolBuilder) ConfigMap(name string) *PoolBuilder {
	return set(b, &b.pool.Spec.ConfigMap, &api.Reference{Name: name})
}

// Name is the pool's name in vCenter.
func (b *PoolBuilder) Name(name string) *PoolBuilder { return set(b, &b.resource().Name, &name) }

func (b *PoolBuilder) ID(id string) *PoolBuilder { return set(b, &b.resource().ID, id) }

func (b *PoolBuilder) CPUReservation(mhz int64) *PoolBuilder {
	return set(b, &b.resource().CpuReservation, &mhz)
}

func (b *PoolBuilder) CPULimit(mhz int64) *PoolBuilder { return set(b, &b.resource().CpuLimit, &mhz) }

func (b *PoolBuilder) CPUShareLevel(level string) *PoolBuilder {
	return set(b, &b.resource().CpuShareLevel, &level)
}

// CPUShares also sets the level to custom.
func (b *PoolBuilder) CPUShares(shares int64) *PoolBuilder {
	return set(b.CPUShareLevel("custom"), &b.resource().CpuShares, &shares)
}

func (b *PoolBuilder) MemoryReservation(mb int64) *PoolBuilder {
	return set(b, &b.resource().MemoryReservation, &mb)
}

func (b *PoolBuilder) MemoryLimit(mb int64) *PoolBuilder {
	return set(b, &b.resource().MemoryLimit, &mb)
}

func (b *PoolBuilder) MemoryShareLevel(level string) *PoolBuilder {
	return set(b, &b.resource().MemoryShareLevel, &level)
}

// MemoryShares also sets the level to custom.
func (b *PoolBuilder) MemoryShares(shares int64) *PoolBuilder {
	return set(b.MemoryShareLevel("custom"), &b.resource().MemoryShares, &shares)
}

// Fixed makes both reservations non-expandable.
func (b *PoolBuilder) Fixed() *PoolBuilder {
	b.resource().CpuExpandable, b.resource().MemoryExpandable = new(false), new(false)
	return b
}

func (b *PoolBuilder) Tags(tags ...string) *PoolBuilder { return set(b, &b.resource().Tags, tags) }

func (b *PoolBuilder) Attributes(values map[string]string) *PoolBuilder {
	if values == nil {
		return set(b, &b.resource().CustomAttributes, nil)
	}
	return set(b, &b.resource().CustomAttributes, &values)
}
