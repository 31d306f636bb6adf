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
	"github.com/poolwright/poolwright/internal/scheduler/extender"
)

// Reconcile keeps one Pool's connection open while it needs one, and sends it to its lane.
func (s *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	user := connect.User{Kind: userKind, NamespacedName: request.NamespacedName}
	pool := &api.Pool{}
	if err := s.client.Get(ctx, request.NamespacedName, pool); err != nil || !s.env.Mine(pool) {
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

	if !needsParent(pool) && !lends(pool) {
		s.release(user)
	} else if conn, err := s.connect(ctx, user, pool); err == nil {
		s.lanes.join(s.laneOf(ctx, pool, conn))
	} else if trouble := problem.From(err); trouble == nil {
		return ctrl.Result{}, err
	} else if placed := next.Status.Placement; placed != nil && trouble.Reason != api.ReasonConnecting &&
		trouble.Reason != api.ReasonUnreachable {
		// The Pool controller reports the trouble. A Pool that is locked out holds no borrowed room.
		placed.NominatedParentID = ""
	}

	if _, err := s.write(ctx, pool, next); apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: gather}, nil
	} else if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, nil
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
	s.held[user.NamespacedName] = hold{access.Secret, conn}
	return conn, err
}

// hold is the connection that a Pool keeps open, and the Secret that it came from.
type hold struct {
	secret types.NamespacedName
	conn   *connect.Conn
}

func (s *reconciler) heldBy(pool *api.Pool) hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[client.ObjectKeyFromObject(pool)]
}

func (s *reconciler) release(user connect.User) {
	s.env.Connections.Release(user)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.held, user.NamespacedName)
}

func (s *reconciler) access(ctx context.Context, pool *api.Pool) (access.Access, error) {
	return access.Resolve(ctx, s.client, s.env.Namespace, pool.Namespace, &pool.Spec)
}

func (s *reconciler) laneOf(ctx context.Context, pool *api.Pool, conn *connect.Conn) lane {
	which := lane{vcenter: conn.Server().UUID}
	if !needsParent(pool) || pool.Spec.Placement.PolicyRef == nil {
		return which
	}
	// A policy that cannot be read is reported from the vCenter's own lane.
	var policy api.PlacementPolicy
	key := client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Placement.PolicyRef.Name}
	if s.client.Get(ctx, key, &policy, client.UnsafeDisableDeepCopy) == nil {
		if concerned := extender.Concerned(&policy, pool); len(concerned) > 0 {
			which.policy, which.extenders = key, fmt.Sprint(concerned)
		}
	}
	return which
}
