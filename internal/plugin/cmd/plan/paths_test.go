package plan

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/objects"
)

// emptyCluster has no objects, so that a Reader shows just what is Put.
type emptyCluster struct{ client.Client }

func (emptyCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestARenameNamesThePathsThatItBreaks(t *testing.T) {
	const budget = "/DC/host/A/Resources/budget"
	pool := func(name, parentPath, vCenter string) *api.Pool {
		return &api.Pool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Spec:       api.PoolSpec{ParentPath: parentPath}, Status: api.PoolStatus{Record: api.Record{VCenterUUID: vCenter}},
		}
	}
	granting := func(under api.GrantRoot) *api.VSphereAccount {
		return &api.VSphereAccount{
			ObjectMeta: metav1.ObjectMeta{Name: "prod"},
			Spec:       api.VSphereAccountSpec{Grants: []api.Grant{{Under: []api.GrantRoot{under}}}},
		}
	}
	for name, c := range map[string]struct {
		stored client.Object
		want   string
	}{
		"a grant of the pool":            {granting(api.GrantRoot{Path: budget}), "VSphereAccount prod grants the path " + budget + "."},
		"a grant below it":               {granting(api.GrantRoot{Path: budget + "/web"}), "grants the path " + budget + "/web."},
		"a grant with a last slash":      {granting(api.GrantRoot{Path: budget + "/"}), "grants the path " + budget + "/."},
		"a grant above it":               {granting(api.GrantRoot{Path: "/DC/host/A"}), ""},
		"a grant of a longer name":       {granting(api.GrantRoot{Path: budget + "-old"}), ""},
		"a grant that names no path":     {granting(api.GrantRoot{}), ""},
		"a Pool in it":                   {pool("web", budget, "vc"), "breaks the parentPath " + budget + " of the Pool shop/web."},
		"a Pool further down":            {pool("web", budget+"/team", "vc"), "of the Pool shop/web."},
		"a Pool under a longer name":     {pool("web", budget+"-old", "vc"), ""},
		"a Pool of another vCenter":      {pool("web", budget, "other"), ""},
		"a Pool with a plan of its own":  {pool("planned", budget, "vc"), ""},
		"a Pool that has no parent path": {pool("web", "", "vc"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p := newPreview(&cli.Env{Objects: objects.New(func() (client.Client, error) { return emptyCluster{}, nil })}, Options{})
			renamed := &Item{}
			p.add(pool("budget", "/DC/host/A", "vc"), renamed)
			p.subjects[0].oldPath = budget
			p.planned[client.ObjectKey{Namespace: "shop", Name: "planned"}] = true
			p.env.Objects.Put(c.stored)

			g.Expect(p.warnOfBrokenPaths(t.Context())).To(Succeed())
			if c.want == "" {
				g.Expect(renamed.Warnings).To(BeEmpty())
			} else {
				g.Expect(renamed.Warnings).To(ConsistOf(ContainSubstring(c.want)))
			}
		})
	}
}
