package views

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
)

// properties are what a list can be filtered and sorted by.
var properties = map[string]func(Item) string{
	"kind":              func(i Item) string { return string(i.Kind) },
	"namespace":         func(i Item) string { return i.Namespace },
	"name":              func(i Item) string { return i.Name },
	"creationTimestamp": func(i Item) string { return i.CreationTimestamp.UTC().Format(time.RFC3339) },
	"phase":             func(i Item) string { return string(i.Phase) },
	"reason":            func(i Item) string { return i.Reason },
	"policy":            func(i Item) string { return i.PolicyRef },
	"path":              func(i Item) string { return ptr.Deref(i.Pool, PoolView{}).Path },
	"set":               func(i Item) string { return ptr.Deref(i.Pool, PoolView{}).SetRef },
}

// Properties names them.
func Properties() []string { return slices.Sorted(maps.Keys(properties)) }

// Query filters, sorts and cuts a list.
type Query struct {
	// Filter is property=text or property,text, several with commas. All must be contained.
	Filter []string
	// Sort is properties. One after "d", or with "-" in front, descends; "a" changes nothing.
	Sort []string
	// Page counts from 1. Unless it is positive and ItemsPerPage is not negative, there are no pages.
	Page, ItemsPerPage int
}

// Paged says that the list is cut into pages.
func (q Query) Paged() bool { return q.Page > 0 && q.ItemsPerPage >= 0 }

// Apply gives one page of the items that pass the filter, and the number of those on all pages.
// It tells warnf of any part of the query that it cannot use.
func (q Query) Apply(items []Item, warnf func(string, ...any)) (page []Item, total int) {
	passes := q.filter(warnf)
	items = slices.DeleteFunc(append([]Item{}, items...), func(i Item) bool { return !passes(i) })
	slices.SortStableFunc(items, q.order(warnf))
	if !q.Paged() {
		return items, len(items)
	}
	if q.ItemsPerPage == 0 || q.Page-1 > len(items)/q.ItemsPerPage {
		return items[:0], len(items)
	}
	rest := items[(q.Page-1)*q.ItemsPerPage:]
	return rest[:min(q.ItemsPerPage, len(rest))], len(items)
}

func (q Query) filter(warnf func(string, ...any)) func(Item) bool {
	var tests []func(Item) bool
	for words := q.Filter; len(words) > 0; words = words[1:] {
		name, text, paired := strings.Cut(words[0], "=")
		if !paired && len(words) == 1 {
			warnf("the filter is ignored, as %q has no value; write it as name=web", name)
			return func(Item) bool { return true }
		} else if !paired {
			words, text = words[1:], words[1]
		}
		property := lookUp(name, "nothing matches", warnf)
		tests = append(tests, func(i Item) bool { return property != nil && strings.Contains(property(i), text) })
	}
	return func(i Item) bool {
		return !slices.ContainsFunc(tests, func(test func(Item) bool) bool { return !test(i) })
	}
}

func (q Query) order(warnf func(string, ...any)) func(a, b Item) int {
	type key struct {
		property func(Item) string
		sign     int
	}
	var keys []key
	for words := q.Sort; len(words) > 0; words = words[1:] {
		name, descends := strings.CutPrefix(words[0], "-")
		isDirection := words[0] == "a" || words[0] == "d"
		if isDirection && len(words) > 1 {
			name, descends, words = words[1], words[0] == "d", words[1:]
		}
		property := lookUp(name, "the order is ignored", warnf)
		if property == nil {
			keys = nil
			break
		}
		keys = append(keys, key{property, map[bool]int{false: 1, true: -1}[descends]})
	}
	// Ties keep the order of kind, namespace and name, so that no item is on two pages.
	return func(a, b Item) int {
		for _, k := range keys {
			if order := cmp.Compare(k.property(a), k.property(b)); order != 0 {
				return k.sign * order
			}
		}
		return 0
	}
}

func lookUp(name, otherwise string, warnf func(string, ...any)) func(Item) string {
	property := properties[strings.TrimSpace(name)]
	if property == nil {
		warnf("%s, as there is no property %q; there are %s", otherwise, name, strings.Join(Properties(), ", "))
	}
	return property
}
