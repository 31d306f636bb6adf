// Package owner writes and parses the mark: the value of the custom attribute poolwright.owner, which says
// whose a pool is. Marks are stored in vCenter, so their format never changes.
package owner

import (
	"strings"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Mark names one Pool among all Kubernetes clusters.
type Mark struct {
	// Instance is the operator's --instance, which tells Kubernetes clusters apart. It may contain slashes.
	Instance        string
	Namespace, Name string
}

// Of gives the mark of a Pool's pool, as vCenter stores it.
func Of(instance string, pool *api.Pool) string {
	return Mark{Instance: instance, Namespace: pool.Namespace, Name: pool.Name}.String()
}

// String gives the mark as vCenter stores it.
func (m Mark) String() string { return m.Instance + "/" + m.Namespace + "/" + m.Name }

// Parse is the inverse of String. People can type anything into the attribute: for text of another shape it gives false.
func Parse(text string) (Mark, bool) {
	parts := strings.Split(text, "/")
	n := len(parts)
	if n < 3 {
		return Mark{}, false
	}
	return Mark{Instance: strings.Join(parts[:n-2], "/"), Namespace: parts[n-2], Name: parts[n-1]}, true
}

// Names says that the mark is that of a Pool with this one's namespace and name, in whichever instance.
func (m Mark) Names(pool *api.Pool) bool { return m.Namespace == pool.Namespace && m.Name == pool.Name }
