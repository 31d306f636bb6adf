package pool

import (
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/pool/owner"
	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/providers"
)

// dependency is one thing whose change could alter a Pool's plan.
type dependency struct {
	topic topic
	// conn is nil for a Kubernetes object.
	conn *connect.Conn
	// subject and name say which thing, as the topic describes.
	subject, name string
}

type topic uint8

const (
	// topicObject is a Kubernetes object. The subject is its kind and namespace.
	topicObject topic = iota
	// topicPool is anything about the pool whose id is the subject.
	topicPool
	// topicFellTo is topicPool for a pool that displaced VMs are in.
	topicFellTo
	// topicAncestor is the name, parent, mark, pause or existence of the pool whose id is the subject.
	topicAncestor
	// topicName is the child, by name, of the pool whose id is the subject.
	topicName
	// topicMark is any pool whose mark is the name.
	topicMark
	// topicTree is any pool that comes, goes, moves or is renamed.
	topicTree
	// topicRoom is anything that may free reservation in the cluster whose id is the subject.
	topicRoom
	// topicFolder is the path or the permissions of the VM folder whose id is the subject, or of anyFolder.
	topicFolder
	// topicClaims is what any Pool selects or has lost. It has no subject and no connection.
	topicClaims
)

// dependencies lists what the last observation depended on.
func (p *pass) dependencies() []dependency {
	list := slices.Clone(p.reads.noted)
	if p.conn == nil {
		return list
	}
	add := func(t topic, subject providers.ID, name string) {
		if d := (dependency{t, p.conn, string(subject), name}); !slices.Contains(list, d) {
			list = append(list, d)
		}
	}
	in, spec, status := &p.loop.Input, &p.pool.Spec, &p.pool.Status
	for _, id := range []providers.ID{providers.ID(status.ID), plan.NamedID(spec)} {
		if id != "" {
			add(topicPool, id, "")
		}
	}
	for _, pool := range append([]*plan.Found{in.Seen.Recorded, in.Seen.Named, in.Seen.Intended, in.Seen.Namesake}, in.Seen.Marked...) {
		if pool != nil && len(pool.Lineage) > 0 {
			add(topicPool, pool.ID, "")
			for _, id := range pool.Lineage[1:] {
				add(topicAncestor, id, "")
			}
		}
	}
	for _, id := range in.Parent.Lineage {
		add(topicAncestor, id, "")
	}
	if in.Seen.Recorded == nil && in.Parent.Problem == nil {
		add(topicName, in.Parent.ID, spec.Resource.PoolName())
	}
	if status.Binding == nil {
		add(topicMark, "", owner.Of(p.Instance, p.pool))
	}
	if status.Intent != nil {
		place := plan.IntentPlace(status.Intent)
		add(topicName, place.ID, place.Name)
	}
	// A parent that the scheduler or another Pool is to provide shows up in a status, which wakes this Pool. A tenant's
	// parentRef may also be waiting for a granted pool, which shows up only in vCenter.
	parentComesByStatus := spec.Placement != nil || spec.ParentRef != nil && spec.AccountRef == nil
	awaitsPath := in.Parent.Problem != nil && !parentComesByStatus
	awaitsName := in.Seen.NameTakenHere || in.Seen.Recorded != nil && in.Seen.Namesake != nil && in.Seen.Namesake != in.Seen.Recorded
	if awaitsPath || awaitsName || in.Forbidden != nil {
		add(topicTree, "", "")
	}
	if in.Parent.Awaited != "" {
		add(topicAncestor, in.Parent.Awaited, "")
	}
	for _, id := range p.folderDependencies() {
		add(topicFolder, id, "")
	}
	if cluster := p.memory.backoff.shortOf; cluster != "" {
		add(topicRoom, cluster, "")
	}
	return p.vmDependencies(list)
}

// notingReader notes each object that is asked for, found or not.
type notingReader struct {
	client.Reader
	noted []dependency
}

func (r *notingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if d := dependencyOn(obj, key); !slices.Contains(r.noted, d) {
		r.noted = append(r.noted, d)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}

func dependencyOn(kind client.Object, key client.ObjectKey) dependency {
	return dependency{topic: topicObject, subject: reflect.TypeOf(kind).Elem().Name() + "/" + key.Namespace, name: key.Name}
}
