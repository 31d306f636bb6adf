package text

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest gives the candidate that someone who typed this most likely meant: one that differs in letter case
// and in a few characters at most. Of those that are equally near it gives the first.
func Nearest(typed string, candidates []string) (nearest string, found bool) {
	// One character in four may be wrong, and three at most. Past that, a match is more likely another thing.
	least := min(len([]rune(typed))/4, 3) + 1
	for _, candidate := range candidates {
		if max(len(candidate), len(typed)) > 4*min(len(candidate), len(typed)) {
			continue // too far apart to be worth the comparison, whose cost is the product of the lengths
		}
		if distance := levenshtein.Distance(strings.ToLower(typed), strings.ToLower(candidate), nil); distance < least {
			nearest, found, least = candidate, true, distance
		}
	}
	return nearest, found
}
