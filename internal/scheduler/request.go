package scheduler

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/scheduler/extender"
	"github.com/poolwright/poolwright/providers"
)

// Request asks for a parent for one Pool.
type Request struct {
	Pool *api.Pool
	// Policy is nil to have the one that the Pool names read, if the decision comes to need it.
	Policy *api.PlacementPolicy
	// Policies is where that one is read. The controller gives the API server itself, because a choice is permanent and
	// its cache may not show yet an edit that was applied along with the Pool. Nil is the reader of the Pools.
	Policies client.Reader
	// Instance is the operator's. With it, a pool that is already this Pool's is known by its mark.
	Instance string
	// ReadOnly is the operator's --read-only, under which no parent is chosen.
	ReadOnly bool
	// Allows is the grant's test of a parent. Nil allows all.
	Allows func(providers.ID) bool
	// Extenders is nil to decide without the policy's extenders, as the plugin does.
	Extenders *extender.Config
}

func (r *Request) allows(id providers.ID) bool { return r.Allows == nil || r.Allows(id) }

// InvalidPolicy is the problem of a policy with those faults.
func InvalidPolicy(policy *api.PlacementPolicy, faults error) *problem.Problem {
	return problem.New(api.ReasonInvalidPolicy, "Correct the PlacementPolicy %q: %v", policy.Name, faults)
}

// policyFor reads each policy once a cycle.
func (c *Cycle) policyFor(ctx context.Context, r *Request) (*api.PlacementPolicy, error) {
	ref := r.Pool.Spec.Placement.PolicyRef
	if ref == nil {
		return &api.PlacementPolicy{}, nil
	}
	key := client.ObjectKey{Namespace: r.Pool.Namespace, Name: ref.Name}
	read, known := c.policies[key]
	if !known {
		reader := r.Policies
		if reader == nil {
			reader = c.cache.reader
		}
		read.policy, read.err = Policy(ctx, reader, key.Namespace, ref)
		c.policies[key] = read
	}
	return read.policy, read.err
}

type policyRead struct {
	policy *api.PlacementPolicy
	err    error
}

// Policy reads the valid policy that a reference names, and gives the default one for no reference.
func Policy(ctx context.Context, reader client.Reader, namespace string, ref *api.Reference) (*api.PlacementPolicy, error) {
	policy := &api.PlacementPolicy{}
	if ref == nil {
		return policy, nil
	}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, policy)
	if apierrors.IsNotFound(err) {
		return nil, problem.New(api.ReasonPolicyNotFound,
			"There is no PlacementPolicy %q in this namespace. Apply it, or correct policyRef.", ref.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("read the PlacementPolicy: %w", err)
	}
	if faults := policy.Validate(); len(faults) > 0 {
		return nil, InvalidPolicy(policy, faults.ToAggregate())
	}
	return policy, nil
}
