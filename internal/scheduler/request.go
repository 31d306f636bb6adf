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
