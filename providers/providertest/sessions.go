package providertest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/poolwright/poolwright/providers"
)

func (c *contract) sessions() {
	direct := providers.Options{Dial: new(net.Dialer).DialContext}

	ginkgo.It("says who answered, and reports nothing of the first load", func() {
		Expect(c.session.Server().UUID).NotTo(BeEmpty())
		Expect(c.session.Server().Thumbprint).To(MatchRegexp(`^([0-9A-F]{2}:){31}[0-9A-F]{2}$`))
		Expect(c.session.Health()).To(Succeed())
		Expect(c.changes.All()).To(BeEmpty())
	})

	ginkgo.It("fails on a wrong password, and does not repeat it", func(ctx context.Context) {
		creds := c.Credentials()
		creds.Password = "not-the-password"
		_, err := c.open(ctx, creds, direct)
		Expect(err).To(FailWith(providers.LoginFailed))
		Expect(err.Error()).NotTo(ContainSubstring(creds.Password))
	})

	ginkgo.It("passes on the dialer's refusal", func(ctx context.Context) {
		refusal := &providers.Error{Fault: providers.EndpointNotAllowed, Err: errors.New("not on the list")}
		_, err := c.open(ctx, c.Credentials(), providers.Options{
			Dial: func(context.Context, string, string) (net.Conn, error) { return nil, refusal },
		})
		Expect(err).To(BeIdenticalTo(refusal))
	})

	ginkgo.It("does not log in when the guard refuses", func(ctx context.Context) {
		options := direct
		options.GuardLogin = func(context.Context, func() error) error { return &providers.Error{Fault: providers.LoginFailed} }
		Expect(ErrorOf(c.open(ctx, c.Credentials(), options))).To(FailWith(providers.LoginFailed))
		Expect(c.Logins()).To(Equal(1))
	})

	ginkgo.It("renews an expired login once, through the guard, for all its callers", func(ctx context.Context) {
		var logins atomic.Int32
		session := c.connect(ctx, providers.Options{GuardLogin: func(_ context.Context, login func() error) error {
			logins.Add(1)
			return login()
		}})
		c.ExpireLogins()
		var calls errgroup.Group
		for i := range 8 {
			calls.Go(func() error { return ErrorOf(session.Create(ctx, c.root, fmt.Sprint("pool", i), Defaults())) })
			calls.Go(func() error { return ErrorOf(session.Read(ctx, c.root)) })
		}
		Expect(calls.Wait()).To(Succeed())
		later := c.CreatePool(c.root, "later")
		Eventually(session.Inventory().Path, Patience).WithArguments(later).ShouldNot(BeEmpty())
		Expect(logins.Load()).To(BeEquivalentTo(2))
	})

	ginkgo.It("logs out when closed, and never logs in again", func(ctx context.Context) {
		Expect(c.session.AttachedTags(ctx, c.root)).To(BeEmpty())
		Expect(c.session.Close(ctx)).To(Succeed())
		Expect(ErrorOf(c.session.Read(ctx, c.root))).To(FailWith(providers.Unreachable))
		Expect(c.Logins()).To(BeZero())
	})

	ginkgo.It("sends no write when read-only", func(ctx context.Context) {
		id, tag := c.CreatePool(c.root, "web"), c.AddTag("env", "prod", false)
		for name, err := range everyWrite(ctx, c.connect(ctx, providers.Options{ReadOnly: true}), id, c.root, tag) {
			Expect(err).To(FailWith(providers.PermissionDenied), name)
		}
		Expect(c.Writes()).To(BeZero())
	})
}

// everyWrite tries each write on a pool, and a create below it.
func everyWrite(ctx context.Context, s providers.Session, id, parent providers.ID, tagID string) map[string]error {
	return map[string]error{
		"Create":           ErrorOf(s.Create(ctx, id, "child", Defaults())),
		"Configure":        s.Configure(ctx, id, "renamed", Defaults(), ""),
		"Move":             s.Move(ctx, id, parent),
		"Mark":             s.Mark(ctx, id, "owner"),
		"SetAttribute":     s.SetAttribute(ctx, id, 0, "value"),
		"AttachTag":        s.AttachTag(ctx, id, tagID),
		"DetachTag":        s.DetachTag(ctx, id, tagID),
		"SetPermission":    s.SetPermission(ctx, id, providers.Permission{Principal: "ann"}),
		"RemovePermission": s.RemovePermission(ctx, id, "ann", false),
		"Destroy":          s.Destroy(ctx, id),
	}
}
