package backend

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/poolwright/poolwright/internal/text"
)

// keyRules says what becomes of the keys that a back end's settings have no field for.
type keyRules struct {
	// ofTheHost would reach for what belongs to the machine that the operator runs on. instead says what to write.
	ofTheHost []string
	instead   string
	// harmless keys neither restrict nor label anything, so they are skipped.
	harmless []string
	// skipUnknown is for the back ends whose Secrets have always been allowed other keys. Elsewhere
	// an unknown key is refused, since it may be a restriction that we would otherwise drop.
	skipUnknown bool
}

// readSettings decodes a back end's settings into a struct, and refuses by name each key that it could not honour.
func readSettings[T any](config []byte, into *T, rules keyRules) error {
	var given map[string]json.RawMessage
	if err := text.DecodeJSON(config, &given); err != nil {
		return err
	}
	known := slices.Clone(rules.harmless)
	for field := range reflect.TypeFor[T]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch name := strings.ToLower(key); {
		case isUnset(given[key]):
		case slices.Contains(rules.ofTheHost, name):
			return fmt.Errorf("%q would use the operator's own files, identity or network; remove it, and %s", name, rules.instead)
		case !rules.skipUnknown && !slices.Contains(known, name):
			return fmt.Errorf("%.64q is not a setting that Poolwright can honour; correct or remove it", key)
		}
	}
	return text.DecodeJSON(config, into)
}

// isUnset recognises the values that tools write for a setting that nobody gave.
func isUnset(value json.RawMessage) bool {
	return slices.Contains([]string{`""`, "null", "[]", "{}", "false", `"false"`}, string(value))
}

// trimAll drops the line break that comes along when a value is pasted.
func trimAll(values ...*string) {
	for _, value := range values {
		*value = strings.TrimSpace(*value)
	}
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
