package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/poolwright/poolwright/providers"
)

// maxName keeps an object's name fit for a label value too.
const maxName = 63

// objectNames gives each path a valid name that no other has, and that is not taken. Pass every
// path in vCenter, not only those to import: then two imports never give one name to two pools.
//
// A name is the pool's own. Namesakes all move on to their next candidate together, so none is favoured by the order of the paths.
func objectNames(paths []string, taken map[string]bool) map[string]string {
	names, used, readable := map[string]string{}, map[string]bool{}, map[string][]string{}
	for _, path := range paths {
		readable[path] = readableNames(path)
	}
	for attempt := 0; len(names) < len(paths); attempt++ {
		wanted := map[string][]string{}
		for _, path := range paths {
			if names[path] != "" {
				continue
			}
			name := hashedName(path, attempt-len(readable[path]))
			if attempt < len(readable[path]) {
				name = readable[path][attempt]
			}
			wanted[name] = append(wanted[name], path)
		}
		for name, by := range wanted {
			if name != "" && len(by) == 1 && !taken[name] && !used[name] {
				names[by[0]] = name
			}
			used[name] = true // A name that several wanted would not tell them apart for a later taker either.
		}
	}
	return names
}

// readableNames gives a pool's own name, then that with one name from above it in front, the nearest first, and then with
// ever more of its path. For /DC0/host/C0/Resources/Prod/DB those are db, prod-db, c0-db, dc0-db, c0-prod-db and dc0-c0-prod-db.
// One that is too long is "", which keeps namesakes in step.
func readableNames(path string) []string {
	parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
	own := slug(parts[len(parts)-1])
	if own == "" {
		return nil
	}
	above := parts[:len(parts)-1]
	// Every path has a datacenter's folder of hosts and a cluster's root pool, so those tell nothing apart.
	for _, common := range []string{"host", "Resources"} {
		if i := slices.Index(above, common); i >= 0 {
			above = slices.Delete(above, i, i+1)
		}
	}
	names := []string{cut(own, maxName)}
	add := func(prefix []string) {
		name := slug(strings.Join(prefix, "-") + "-" + own)
		if len(name) > maxName {
			name = ""
		}
		names = append(names, name)
	}
	for i := len(above) - 1; i >= 0; i-- {
		add(above[i : i+1])
	}
	for i := len(above) - 2; i >= 0; i-- {
		add(above[i:])
	}
	return names
}

// hashedName is for a pool that no readable name tells apart, such as Web beside web. Each retry gives another.
func hashedName(path string, retry int) string {
	sum := sha256.Sum256([]byte(path + strings.Repeat("/", max(retry, 0))))
	own := cmp.Or(slug(path[strings.LastIndex(path, "/")+1:]), "pool")
	return cut(own, maxName-7) + "-" + hex.EncodeToString(sum[:3])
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
