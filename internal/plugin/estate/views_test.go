package estate

import (
	"context"
	"net"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

func TestAPoolThatOnlyAnUnusedLoginSeesIsSaidToBeLeftOut(t *testing.T) {
	g := NewWithT(t)
	v, err := sim.Start(sim.Options{Clusters: 1, NoStandaloneHost: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(v.Close)
	const root = "/DC0/host/DC0_C0/Resources/"
	for _, name := range []string{"ann", "bob"} {
		g.Expect(v.CreatePool(v.MustFind("/DC0/host/DC0_C0"), name, types.DefaultResourceConfigSpec())).Error().NotTo(HaveOccurred())
	}
	login := func(user, hidden string) lookup.VCenter {
		v.AddAccount(user, "reads")
		v.SetGlobalRole(user, sim.RoleReadOnly)
		v.Deny(user, "System.Read", v.MustFind(root+hidden))
		credentials := providers.Credentials{Server: v.URL().Host, User: user, Password: "reads", Insecure: true}
		session, err := vsphere.Open(t.Context(), credentials, providers.Options{Dial: (&net.Dialer{}).DialContext})
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { _ = session.Close(context.Background()) })
		return lookup.VCenter{Conn: &connect.Conn{Session: session}}
	}
	ann, bob := login("ann", "bob"), login("bob", "ann")

	for _, paths := range [][]string{nil, {root + "ann", root + "bob"}} {
		var e Estate
		g.Expect(e.viewsOf([]lookup.VCenter{ann, bob}, paths)).To(HaveLen(1))
		g.Expect(e.LeftOut).To(HaveExactElements(HavePrefix(root + "bob: ")))
	}
	var e Estate
	g.Expect(e.viewsOf([]lookup.VCenter{ann, ann}, nil)).To(HaveLen(1))
	g.Expect(e.LeftOut).To(BeEmpty())
}
