package pool

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// adopt makes a Pool, as the API server has it, the one that the pass works on.
func (p *pass) adopt(pool *api.Pool) {
	p.pool, p.stored = pool, *pool.Status.DeepCopy()
}

// save writes status if it has changed, under optimistic lock.
func (p *pass) save(ctx context.Context) error {
	if equality.Semantic.DeepEqual(&p.stored, &p.pool.Status) {
		return nil
	}
	if err := p.client.Status().Update(ctx, p.pool); err != nil {
		return err
	}
	p.adopt(p.pool)
	p.memo.saw(p.pool.ResourceVersion)
	return nil
}

// setFinalizer puts ours on or takes it off, under optimistic lock. Kubeform's comes off either way.
func (p *pass) setFinalizer(ctx context.Context, on bool) error {
	meta := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: p.pool.Namespace, Name: p.pool.Name, ResourceVersion: p.pool.ResourceVersion, Finalizers: p.pool.Finalizers,
	}}
	meta.SetGroupVersionKind(api.SchemeGroupVersion.WithKind("Pool"))
	patch := client.MergeFromWithOptions(meta.DeepCopy(), client.MergeFromWithOptimisticLock{})
	finalizers := slices.DeleteFunc(slices.Clone(meta.Finalizers),
		func(f string) bool { return f == api.Finalizer || f == api.KubeformFinalizer })
	if on {
		finalizers = append(finalizers, api.Finalizer)
	}
	meta.Finalizers = slices.Clone(finalizers)
	if err := p.client.Patch(ctx, meta, patch); err != nil {
		return err
	}
	if len(finalizers) == 0 {
		return errGone
	}
	p.pool.Finalizers, p.pool.ResourceVersion = finalizers, meta.ResourceVersion
	p.memo.saw(meta.ResourceVersion)
	return nil
}
