package observe

import (
	"errors"

	"github.com/poolwright/poolwright/internal/pool/plan"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// setAside says that vCenter cannot fully describe this Pool's pool, or one that could be it. Its mark, its
// contents or its settings may then be out of date, so the Pool waits as it would for a vCenter that is down.
func setAside(seen plan.Seen) *problem.Problem {
	if own := seen.Recorded; own != nil {
		return unreadable(own.Pool)
	}
	for _, pool := range append([]*plan.Found{seen.Named, seen.Intended, seen.Namesake}, seen.Marked...) {
		if pool != nil && !pool.Hidden && pool.Unreadable != "" {
			return unreadable(pool.Pool)
		}
	}
	return nil
}

// unreadable is nil for a pool that vCenter describes in full.
func unreadable(pool providers.Pool) *problem.Problem {
	if pool.Unreadable == "" {
		return nil
	}
	return problem.From(&providers.Error{Fault: providers.Unreadable, Err: errors.New(pool.Unreadable)})
}
