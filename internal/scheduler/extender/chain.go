package extender

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	protocol "k8s.io/kube-scheduler/extender/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/poolwright/poolwright/internal/scheduler/framework"
)

// Chain is the extenders that have a say in a Pool, ignorable ones last. An empty one agrees to everything.
type Chain []*extender

// Close drops the connections that are kept alive.
func (c Chain) Close() {
	for _, e := range c {
		e.client.CloseIdleConnections()
	}
}

// Filter offers the verdicts to each extender in turn, rejects those that one leaves out, and gives the rest.
func (c Chain) Filter(ctx context.Context, d *framework.Decision, verdicts []*framework.Verdict) ([]*framework.Verdict, error) {
	for _, e := range c {
		if e.FilterVerb == "" || len(verdicts) == 0 {
			continue
		}
		kept, err := e.filter(ctx, d, verdicts)
		if err == nil {
			verdicts = kept
		} else if !e.forgiven(ctx, err) {
			return nil, err
		}
	}
	return verdicts, nil
}

func (e *extender) forgiven(ctx context.Context, err error) bool {
	if e.Ignorable {
		log.FromContext(ctx).Info("Ignored a failed extender", "cause", err.Error())
	}
	return e.Ignorable
}

// filterResult is protocol.ExtenderFilterResult with no more of each Node than its name: the
// quantities in a whole one are not needed, and some that are valid take minutes to parse.
type filterResult struct {
	protocol.ExtenderFilterResult
	Nodes *struct {
		Items []struct{ Metadata struct{ Name string } }
	}
}

func (e *extender) filter(ctx context.Context, d *framework.Decision, verdicts []*framework.Verdict) ([]*framework.Verdict, error) {
	var reply filterResult
	if err := call(ctx, e, e.FilterVerb, e.args(d, verdicts), &reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, e.failed(e.FilterVerb, "reported an error: "+quote(reply.Error))
	}
	var names []string
	if e.NodeCacheCapable && reply.NodeNames != nil {
		names = *reply.NodeNames
	} else if reply.Nodes != nil {
		for _, node := range reply.Nodes.Items {
			names = append(names, node.Metadata.Name)
		}
	}
	offered, passed := byName(verdicts), map[string]bool{}
	for _, name := range names {
		if offered[name] == nil {
			return nil, e.failed(e.FilterVerb, fmt.Sprintf("passed %q, which it was not offered", quote(name)))
		}
		passed[name] = true
	}
	var kept []*framework.Verdict
	for _, v := range verdicts {
		if name := v.Target.Name; passed[name] {
			kept = append(kept, v)
		} else {
			why := cmp.Or(quote(reply.FailedAndUnresolvableNodes[name]), quote(reply.FailedNodes[name]), "it gave no reason")
			v.Rejection = framework.Rejection{Filter: e.URLPrefix, Reason: "ruled out by an extender: " + why}
		}
	}
	return kept, nil
}

func byName(verdicts []*framework.Verdict) map[string]*framework.Verdict {
	named := make(map[string]*framework.Verdict, len(verdicts))
	for _, v := range verdicts {
		named[v.Target.Name] = v
	}
	return named
}

// Prioritize adds each extender's scores. As in kube-scheduler, one that fails is passed over.
func (c Chain) Prioritize(ctx context.Context, d *framework.Decision) {
	feasible := d.Feasible()
	for _, e := range c {
		if e.PrioritizeVerb == "" || len(feasible) < 2 {
			continue
		}
		scores, err := e.prioritize(ctx, d, feasible)
		if err != nil {
			log.FromContext(ctx).Info("Ignored a failed extender", "cause", err.Error())
			continue
		}
		for _, v := range feasible {
			v.Add(framework.Score{Plugin: e.URLPrefix, Score: scores[v.Target.Name] * 100 / protocol.MaxExtenderPriority, Weight: e.Weight})
		}
	}
}

func (e *extender) prioritize(ctx context.Context, d *framework.Decision, feasible []*framework.Verdict) (map[string]int64, error) {
	var reply protocol.HostPriorityList
	if err := call(ctx, e, e.PrioritizeVerb, e.args(d, feasible), &reply); err != nil {
		return nil, err
	}
	scores := map[string]int64{}
	for _, host := range reply {
		if host.Score < protocol.MinExtenderPriority || host.Score > protocol.MaxExtenderPriority {
			return nil, e.failed(e.PrioritizeVerb, "gave a score outside 0 to 10")
		}
		scores[host.Host] = host.Score
	}
	return scores, nil
}

// Bind asks the extender that binds, if there is one, to approve a choice. It gives the words of a refusal.
func (c Chain) Bind(ctx context.Context, pool *framework.Pool, target *framework.Target) (refusal string, err error) {
	i := slices.IndexFunc(c, func(e *extender) bool { return e.BindVerb != "" })
	if i < 0 {
		return "", nil
	}
	e, obj := c[i], pool.Object
	var reply *protocol.ExtenderBindingResult
	switch err := call(ctx, e, e.BindVerb,
		protocol.ExtenderBindingArgs{PodName: obj.Name, PodNamespace: obj.Namespace, PodUID: obj.UID, Node: target.Name}, &reply); {
	case err != nil:
		return "", err
	case reply == nil:
		return "", e.failed(e.BindVerb, "answered null")
	case reply.Error != "":
		return "The extender " + e.URLPrefix + " would not bind it: " + quote(reply.Error), nil
	}
	return "", nil
}
