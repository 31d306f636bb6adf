package audit

import (
	"fmt"
	"math"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/providers"
)

var invertedShares = Rule{Name: "inverted-shares", Title: "Higher priority gets less", check: checkInvertedShares}

func checkInvertedShares(in Input) (findings []Finding) {
	// The CPU's inversion stands for the pool where memory has one too, and the edit then mends both.
	inversions := map[*capacity.Pool][]capacity.Inversion{}
	compared := map[*capacity.Pool]bool{}
	for _, pool := range in.Pools {
		if parent := pool.Parent; parent != nil && !compared[parent] {
			compared[parent] = true
			for _, inversion := range parent.Inversions() {
				inversions[inversion.Higher] = append(inversions[inversion.Higher], inversion)
			}
		}
		found := inversions[pool]
		if len(found) == 0 {
			continue
		}
		message := "It " + found[0].String() + "."
		for _, other := range found[1:] {
			message += fmt.Sprintf(" For %s they get %.0f%%, against %.0f%% in %s.", other.Resource,
				100*pool.Satisfaction(other.Resource), 100*other.Lower.Satisfaction(other.Resource), other.Lower.Name)
		}
		finding := Finding{Severity: Warning, Message: message, Fix: found[0].Cure(), Edit: cure(pool, found)}
		findings = append(findings, about(pool, finding))
	}
	return findings
}

func cure(p *capacity.Pool, inversions []capacity.Inversion) *capacity.Edit {
	canScale := !p.Scaled && !p.Parent.IsRoot() && !p.Cluster.Standalone
	scaling := p.Parent.Edit("scaleDescendantsShares: " + string(providers.ScalingEnabled))
	if inversions[0].Cause() == capacity.Diluted && canScale && scaling != nil {
		return scaling
	}
	var lines []string
	for _, i := range inversions {
		r := i.Resource
		level := float64(p.Size(r)) * i.Lower.Satisfaction(r) // what would put its VMs level with the sibling's
		switch _, limited := p.Limit(r); {
		case i.Cause() == capacity.Limited && limited:
			lines = append(lines, r.Line("Limit", providers.Unlimited))
		case i.Cause() == capacity.OutReserved && r.RoundUp(level) <= p.Reserved(r)+p.Parent.Room(r).Unreserved:
			lines = append(lines, r.Line("Reservation", r.RoundUp(level)))
		case i.Cause() == capacity.Diluted:
			lines = append(lines, r.Field("ShareLevel")+": custom", r.Line("Shares", sharesToLead(i)))
		}
	}
	return p.Edit(lines...)
}

// sharesToLead puts the higher pool's VMs as far ahead of the sibling's as the two pools' shares suggest.
func sharesToLead(i capacity.Inversion) int64 {
	r := i.Resource
	weightPerSize := func(p *capacity.Pool) float64 { return max(p.Weight(r), 1) / float64(max(p.Size(r), 1)) }
	shares := float64(r.Shares(i.Higher.Settings))
	lead := shares / float64(max(r.Shares(i.Lower.Settings), 1))
	return int64(min(math.Round(shares*lead*weightPerSize(i.Lower)/weightPerSize(i.Higher)), math.MaxInt32))
}
