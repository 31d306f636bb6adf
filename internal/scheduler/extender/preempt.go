package extender

import (
	"context"
	"fmt"
	"slices"

	protocol "k8s.io/kube-scheduler/extender/v1"

	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

// Preempt lets each extender in turn drop candidates and edit their victims. It runs the filters
// first, so that nothing is borrowed on a target that would then be ruled out.
func (c Chain) Preempt(ctx context.Context, d *framework.Decision, candidates []*framework.Candidate) ([]*framework.Candidate, error) {
	var verdicts []*framework.Verdict
	for _, candidate := range candidates {
		verdicts = append(verdicts, candidate.Verdict)
	}
	passed, err := c.Filter(ctx, d, verdicts)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates),
		func(c *framework.Candidate) bool { return !slices.Contains(passed, c.Verdict) })
	for _, e := range c {
		if e.PreemptVerb == "" || len(candidates) == 0 {
			continue
		}
		edited, err := e.preempt(ctx, d.Pool(), candidates)
		if err == nil {
			candidates = edited
		} else if !e.forgiven(ctx, err) {
			return nil, err
		}
	}
	return candidates, nil
}

func (e *extender) preempt(ctx context.Context, pool *framework.Pool, candidates []*framework.Candidate) ([]*framework.Candidate, error) {
	var reply protocol.ExtenderPreemptionResult
	if err := call(ctx, e, e.PreemptVerb, e.preemptArgs(pool, candidates), &reply); err != nil {
		return nil, err
	}
	var edited []*framework.Candidate
	for _, candidate := range candidates {
		target := candidate.Verdict.Target
		answer := reply.NodeNameToMetaVictims[target.Name]
		if answer == nil {
			continue
		}
		next := *candidate
		next.Victims, next.Violations = nil, answer.NumPDBViolations
		for _, pod := range answer.Pods {
			i := slices.IndexFunc(target.Pools, func(p *framework.Pool) bool { return pod != nil && string(p.Object.UID) == pod.UID })
			if i < 0 || !pool.MayBorrow(target.Pools[i], target) {
				return nil, e.failed(e.PreemptVerb,
					fmt.Sprintf("named a victim on %s that is not there, or may not be borrowed from", target.Name))
			}
			if !slices.Contains(next.Victims, target.Pools[i]) {
				next.Victims = append(next.Victims, target.Pools[i])
			}
		}
		edited = append(edited, &next)
	}
	if len(edited) < len(reply.NodeNameToMetaVictims) {
		return nil, e.failed(e.PreemptVerb, "named a target that it was not offered")
	}
	return edited, nil
}

func (e *extender) preemptArgs(pool *framework.Pool, candidates []*framework.Candidate) protocol.ExtenderPreemptionArgs {
	whole, byUID := map[string]*protocol.Victims{}, map[string]*protocol.MetaVictims{}
	for _, candidate := range candidates {
		name := candidate.Verdict.Target.Name
		whole[name], byUID[name] = &protocol.Victims{NumPDBViolations: candidate.Violations}, &protocol.MetaVictims{
			NumPDBViolations: candidate.Violations,
		}
		for _, victim := range candidate.Victims {
			pod := podOf(victim)
			pod.Spec.NodeName = name
			whole[name].Pods = append(whole[name].Pods, pod)
			byUID[name].Pods = append(byUID[name].Pods, &protocol.MetaPod{UID: string(pod.UID)})
		}
	}
	if e.NodeCacheCapable {
		return protocol.ExtenderPreemptionArgs{Pod: podOf(pool), NodeNameToMetaVictims: byUID}
	}
	return protocol.ExtenderPreemptionArgs{Pod: podOf(pool), NodeNameToVictims: whole}
}
