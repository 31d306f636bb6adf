package division

import (
	"cmp"
	"math/bits"
)

// webster shares total out by the method of Webster: each unit goes to the highest
// weight / (2 × held + 1), then to whoever holds fewest, then to the lowest index.
// A total no greater than the sum of the weights gives nobody more than their weight.
// If all weights are 0 they count as equal.
func webster(total int64, weights []int64) []int64 {
	held := make([]int64, len(weights))
	if len(weights) == 0 {
		return held
	}
	whole := sum(weights)
	if whole == 0 {
		equal := make([]int64, len(weights))
		for i := range equal {
			equal[i] = 1
		}
		return webster(total, equal)
	}
	// Everyone is sure of their quota of a total that is one unit a head smaller. Starting
	// from there leaves at most two steps a head, however large the total is.
	sure := uint64(max(total-int64(len(weights)), 0))
	for i, weight := range weights {
		hi, lo := bits.Mul64(sure, uint64(weight))
		quota, _ := bits.Div64(hi, lo, uint64(whole))
		held[i] = int64(quota)
	}
	for left := total - sum(held); left > 0; left-- {
		next := 0
		for i := range weights {
			if cmp.Or(compareProducts(weights[i], 2*held[next]+1, weights[next], 2*held[i]+1), cmp.Compare(held[next], held[i])) > 0 {
				next = i
			}
		}
		held[next]++
	}
	return held
}

// compareProducts compares a×b with c×d, exactly. None is negative.
func compareProducts(a, b, c, d int64) int {
	leftHi, leftLo := bits.Mul64(uint64(a), uint64(b))
	rightHi, rightLo := bits.Mul64(uint64(c), uint64(d))
	return cmp.Or(cmp.Compare(leftHi, rightHi), cmp.Compare(leftLo, rightLo))
}

// resize brings parts to a new total, moving only the difference: an increase is shared
// by the weights, and a decrease in proportion to the parts.
func resize(parts []int64, total int64, weights []int64) []int64 {
	sign, difference := int64(1), total-sum(parts)
	if difference < 0 {
		sign, weights = -1, parts
	}
	resized := webster(sign*difference, weights)
	for i := range resized {
		resized[i] = parts[i] + sign*resized[i]
	}
	return resized
}

func sum(values []int64) (total int64) {
	for _, v := range values {
		total += v
	}
	return total
}

func each[T any](items []T, value func(T) int64) []int64 {
	values := make([]int64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}
