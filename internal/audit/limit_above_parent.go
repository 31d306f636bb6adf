package audit

import (
	"fmt"
	"strings"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

var limitAboveParent = Rule{Name: "limit-above-parent", Title: "A limit can never apply", check: eachPool(checkLimitAboveParent)}

func checkLimitAboveParent(p *capacity.Pool) *Finding {
	var sentences, lines []string
	for _, r := range capacity.Resources {
		limit, limited := p.Limit(r)
		if !limited {
			continue
		}
		most, because := p.Cluster.Largest(r), "the cluster has"
		for above := p.Parent; above != nil; above = above.Parent {
			if other, ok := above.Limit(r); ok && other < most {
				most, because = other, above.Name+" is limited to"
			}
		}
		// A cluster with no usable host has nothing, and that is not the limit's fault.
		if limit > most && p.Cluster.Largest(r) > 0 {
			sentences = append(sentences, fmt.Sprintf("Its %s limit is %s, but %s %s.", r, r.Format(limit), because, r.Format(most)))
			lines = append(lines, r.Line("Limit", providers.Unlimited))
		}
	}
	if len(sentences) == 0 {
		return nil
	}
	return &Finding{
		Severity: Info, Message: strings.Join(sentences, " "), Edit: p.Edit(lines...),
		Fix: "Remove the limit, or lower it to what was meant. It may be in the wrong unit: vCenter counts in MHz and MB.",
	}
}
