package framework

import (
	"slices"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file does what labels.Selector does, and a test checks that the two agree. A decision matches several selectors
// against every placed Pool. With labels.Selector, the affinity cases of BenchmarkDecision take over ten times as long,
// and miss the target of 5 ms a decision. Here labels are interned, so that a match compares pointers.

type word = unique.Handle[string]

type poolLabel struct{ key, value word }

type poolLabels []poolLabel

func internLabels(labels map[string]string) poolLabels {
	interned := make(poolLabels, 0, len(labels))
	for key, value := range labels {
		interned = append(interned, poolLabel{unique.Make(key), unique.Make(value)})
	}
	return interned
}

func (l poolLabels) get(key word) (word, bool) {
	for _, label := range l {
		if label.key == key {
			return label.value, true
		}
	}
	return word{}, false
}

// poolSelector matches Pools that meet all its requirements. Nil matches none.
type poolSelector []requirement

// requirement wants the key, with one of the values if there are any; or, if negated, the opposite.
type requirement struct {
	key     word
	values  []word
	negated bool
}

func newPoolSelector(from *metav1.LabelSelector) poolSelector {
	if from == nil {
		return nil
	}
	selector := poolSelector{}
	for _, label := range internLabels(from.MatchLabels) {
		selector = append(selector, requirement{key: label.key, values: []word{label.value}})
	}
	for _, e := range from.MatchExpressions {
		r := requirement{
			key: unique.Make(e.Key), negated: e.Operator == metav1.LabelSelectorOpNotIn || e.Operator == metav1.LabelSelectorOpDoesNotExist,
		}
		for _, value := range e.Values {
			r.values = append(r.values, unique.Make(value))
		}
		selector = append(selector, r)
	}
	return selector
}

func (s poolSelector) matches(p *Pool) bool {
	for i := range s {
		r := &s[i]
		value, has := p.labels.get(r.key)
		found := has && (r.values == nil || slices.Contains(r.values, value))
		if found == r.negated {
			return false
		}
	}
	return s != nil
}
