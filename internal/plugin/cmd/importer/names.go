package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/poolwright/poolwright/providers"
)

// maxName keeps an object's name fit for a label value too.
const maxName = 63

// objectNames gives each path a valid name that no other has, and that is not taken. Pass every
// path in vCenter, not only those to import: then two imports never give one name to two pools.
//
// A name is the pool's own. Namesakes all get their parent's in front, and then a hash of their path.
func objectNames(paths []string, taken map[string]bool) map[string]string {
	names, used := map[string]string{}, map[string]bool{}
	for attempt := 0; len(names) < len(paths); attempt++ {
		wanted := map[string][]string{}
		for _, path := range paths {
			if names[path] == "" {
				name := candidate(path, attempt)
				wanted[name] = append(wanted[name], path)
			}
		}
		for name, by := range wanted {
			if name != "" && len(by) == 1 && !taken[name] && !used[name] {
				names[by[0]], used[name] = name, true
			}
		}
	}
	return names
}

func candidate(path string, attempt int) string {
	parts := strings.Split(path, "/")
	own := slug(parts[len(parts)-1])
	switch {
	case attempt >= 2:
		sum := sha256.Sum256([]byte(path + strings.Repeat("/", attempt-2)))
		if own == "" {
			own = "pool"
		}
		return cut(own, maxName-7) + "-" + hex.EncodeToString(sum[:3])
	case attempt == 0 || own == "":
		return cut(own, maxName)
	}
	parent := len(parts) - 2
	if parent > 0 && parts[parent] == "Resources" {
		parent-- // every cluster's root pool is called that
	}
	return cut(slug(parts[parent])+"-"+own, maxName)
}

var (
	accents = regexp.MustCompile(`\p{Mn}+`)
	unfit   = regexp.MustCompile(`[^a-z0-9]+`)
)

func slug(escaped string) string {
	plain := accents.ReplaceAllString(norm.NFKD.String(providers.UnescapeName(escaped)), "")
	plain = strings.ReplaceAll(strings.ToLower(plain), "ß", "ss")
	return strings.Trim(unfit.ReplaceAllString(plain, "-"), "-")
}

func cut(name string, length int) string {
	return strings.Trim(name[:min(len(name), length)], "-")
}
