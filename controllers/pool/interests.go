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

// interest is one thing whose change could alter a Pool's plan.
type interest struct {
	topic topic
	conn  *connect.Conn
	// subject and name say which, in the topic's own terms.
	subject, name string
}

type topic uint8

const (
	// topicObject is a Kubernetes object: its kind and namespace, and its name.
	topicObject topic = iota
	// topicPool is anything about the pool of an id.
	topicPool
	// topicAncestor is the name, parent, pause or existence of the pool of an id.
	topicAncestor
	// topicName is a child of a parent id, by name.
	topicName
	// topicMark is any pool with an owner mark.
	topicMark
	// topicTree is any pool that comes, goes, moves or is renamed.
	topicTree
	// topicRoom is anything that may free reservation in a cluster.
	topicRoom
)

// interests lists what the last observation depended on.
func (p *pass) interests() []interest {
	list := slices.Clone(p.reads.noted)
	if p.conn == nil {
		return list
	}
	add := func(t topic, subject providers.ID, name string) {
		if i := (interest{t, p.conn, string(subject), name}); !slices.Contains(list, i) {
			list = append(list, i)
		}
	}
	in, status := &p.in, &p.pool.Status
	for _, id := range []providers.ID{providers.ID(status.ID), plan.NamedID(&p.pool.Spec)} {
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
		add(topicName, in.Parent.ID, p.pool.Spec.Resource.PoolName())
	}
	if status.Binding == nil {
		add(topicMark, "", owner.Of(p.Instance, p.pool))
	}
	if status.Intent != nil {
		place := plan.IntentPlace(status.Intent)
		add(topicName, place.ID, place.Name)
	}
	// An unscheduled Pool, or a child whose parent Pool has no pool, is woken by that status.
	awaitsPath := in.Parent.Problem != nil && p.pool.Spec.Placement == nil &&
		(p.pool.Spec.ParentRef == nil || p.pool.Spec.AccountRef != nil)
	if awaitsPath || in.Forbidden != nil || in.Seen.NameTakenHere {
		add(topicTree, "", "")
	}
	if in.Parent.Awaited != "" {
		add(topicAncestor, in.Parent.Awaited, "")
	}
	if p.memo.shortOf != "" {
		add(topicRoom, p.memo.shortOf, "")
	}
	return list
}

// notingReader notes each object that is asked for, found or not.
type notingReader struct {
	client.Reader
	noted []interest
}

func (r *notingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if i := interestIn(obj, key); !slices.Contains(r.noted, i) {
		r.noted = append(r.noted, i)
	}
	return r.Reader.Get(ctx, key, obj, opts...)
}

func interestIn(kind client.Object, key client.ObjectKey) interest {
	return interest{topic: topicObject, subject: reflect.TypeOf(kind).Elem().Name() + "/" + key.Namespace, name: key.Name}
}
