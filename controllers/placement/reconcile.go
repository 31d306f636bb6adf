package placement

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

// Reconcile keeps one Pool's connection open while it needs one, and sends it to its queue.
func (s *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	user := connect.User{Kind: userKind, NamespacedName: request.NamespacedName}
	pool := &api.Pool{}
	err := s.client.Get(ctx, request.NamespacedName, pool)
	if err != nil || !s.env.Mine(pool) {
		s.release(user)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	next := pool.DeepCopy()
	if pool.Spec.Placement == nil {
		next.Status.Placement = nil
	}
	if err := s.showBorrowing(ctx, next); err != nil {
		return ctrl.Result{}, err
	}

	err = s.enqueue(ctx, user, pool)
	trouble := problem.From(err)
	if err != nil && trouble == nil {
		return ctrl.Result{}, err
	}
	// The Pool controller reports the trouble. Unless it will pass by itself, the Pool gives up the room that it was
	// borrowing, which would otherwise be kept from everyone for as long as its credentials are wrong.
	lockedOut := trouble != nil && trouble.Reason != api.ReasonConnecting && trouble.Reason != api.ReasonUnreachable
	if lockedOut && next.Status.Placement != nil {
		next.Status.Placement.NominatedParentID = ""
	}

	_, err = s.write(ctx, pool, next)
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: gatherDelay}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

// enqueue asks for a pass over the Pool's queue, if the Pool needs a parent or has a loan to get back.
func (s *reconciler) enqueue(ctx context.Context, user connect.User, pool *api.Pool) error {
	if !scheduler.NeedsParent(pool) && !lends(pool) {
		s.release(user)
		return nil
	}
	conn, err := s.connect(ctx, user, pool)
	if err != nil {
		return err
	}
	s.queues.add(s.queueOf(ctx, pool, conn))
	return nil
}

func (s *reconciler) connect(ctx context.Context, user connect.User, pool *api.Pool) (*connect.Conn, error) {
	access, err := s.access(ctx, pool)
	if err != nil {
		s.release(user)
		return nil, err
	}
	conn, err := s.env.Connections.Get(ctx, user, access.Secret)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[user.NamespacedName] = connection{access.Secret, conn}
	return conn, err
}

// connection is the one that a queued Pool keeps open, and the Secret that it came from.
type connection struct {
	secret types.NamespacedName
	conn   *connect.Conn
}

func (s *reconciler) connectionOf(pool *api.Pool) connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connections[client.ObjectKeyFromObject(pool)]
}

func (s *reconciler) release(user connect.User) {
	s.env.Connections.Release(user)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, user.NamespacedName)
}

func (s *reconciler) access(ctx context.Context, pool *api.Pool) (access.Access, error) {
	return access.Resolve(ctx, s.client, s.env.Namespace, pool.Namespace, &pool.Spec)
}

func (s *reconciler) queueOf(ctx context.Context, pool *api.Pool, conn *connect.Conn) queueKey {
	which := queueKey{vcenter: conn.Server().UUID}
	if !scheduler.NeedsParent(pool) || pool.Spec.Placement.PolicyRef == nil {
		return which
	}
	// A policy that cannot be read is reported from the vCenter's own queue.
	var policy api.PlacementPolicy
	key := client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Placement.PolicyRef.Name}
	if s.client.Get(ctx, key, &policy, client.UnsafeDisableDeepCopy) == nil {
		if concerned := extender.Concerned(&policy, pool); len(concerned) > 0 {
			which.policy, which.extenders = key, fmt.Sprint(concerned)
		}
	}
	return which
}
