package capacity

// Claim is a pool or a VM that competes with its siblings. Its Floor is no higher than its Ceiling.
type Claim struct{ Weight, Floor, Ceiling float64 }

const (
	// leastWeight lets a claim with no shares have what nobody else wants.
	leastWeight = 1e-9
	// halvings take the search below the precision of a float64, from any rate that weights and sizes can give.
	halvings = 128
)

// Divide shares out an amount as DRS does. Each claim gets the same rate times its weight, but no less than its
// floor and no more than its ceiling, and the rate is the one that uses up the amount. So a reservation is a floor,
// and not an extra. If even the floors do not fit, each gets the same fraction of its floor.
func Divide(amount float64, claims []Claim) []float64 {
	parts := make([]float64, len(claims))
	fill := func(rate float64) (total float64) {
		for i, c := range claims {
			parts[i] = min(max(rate*max(c.Weight, leastWeight), c.Floor), c.Ceiling)
			total += parts[i]
		}
		return total
	}
	if floors := fill(0); floors > amount {
		for i := range parts {
			parts[i] *= amount / floors
		}
		return parts
	}
	var fits, tooHigh float64
	for _, c := range claims {
		tooHigh = max(tooHigh, 2*c.Ceiling/max(c.Weight, leastWeight))
	}
	if fill(tooHigh) <= amount {
		return parts
	}
	for range halvings {
		if rate := (fits + tooHigh) / 2; fill(rate) <= amount {
			fits = rate
		} else {
			tooHigh = rate
		}
	}
	fill(fits)
	return parts
}
