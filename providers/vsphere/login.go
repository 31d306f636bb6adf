package vsphere

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
)

// login is one SOAP session. Each has its own cookie jar, so no request mixes two of them.
type login struct {
	soap    *soap.Client
	content types.ServiceContent
	key     string
	// user is the account's name as vCenter spells it.
	user   string
	server providers.Server
	// replaced ends when a newer login is sought, which frees a watch that still waits on this one.
	replaced context.Context
	retire   context.CancelFunc
}

// hasNamespaces says whether pools have the property "namespace". Asking an older server for it is a fault.
func (l *login) hasNamespaces() bool {
	return !l.server.ESXi && !strings.HasPrefix(l.content.About.ApiVersion, "6.")
}

func (s *session) logIn(ctx context.Context) (*login, error) {
	if old := s.logins.current.Load(); old != nil {
		old.retire()
	}
	l := &login{soap: s.newSOAP()}
	l.soap.Namespace, l.soap.Version = "urn:"+vim25.Namespace, vim25.Version
	// The guard comes first, so that a login which it refuses costs vCenter nothing.
	err := guarded(ctx, s.options.GuardLogin, func(ctx context.Context) error {
		if err := s.send(ctx, "RetrieveServiceContent", reads, l.fetchContent); err != nil {
			return err
		}
		return s.send(ctx, "Login", reads, func(ctx context.Context) error { return l.authenticate(ctx, s.creds) })
	})
	if err != nil {
		return nil, err
	}
	about := l.content.About
	l.server = providers.Server{
		UUID:       about.InstanceUuid,
		ESXi:       about.ApiType == "HostAgent",
		Product:    about.FullName,
		Thumbprint: *s.transport.thumbprint.Load(),
	}
	if l.server.ESXi {
		if err := s.send(ctx, retrieveMethod, reads, l.fetchHostUUID); err != nil {
			ctx, cancel := lingering(ctx)
			defer cancel()
			_ = s.logOut(ctx, l)
			return nil, err
		}
	}
	l.replaced, l.retire = context.WithCancel(context.Background())
	return l, nil
}

func (l *login) fetchContent(ctx context.Context) error {
	content, err := methods.GetServiceContent(ctx, l.soap)
	if err != nil {
		return err
	}
	if content.SessionManager == nil || content.ViewManager == nil || content.AuthorizationManager == nil {
		return failure(providers.Unreachable, "the server is neither a vCenter nor an ESXi host")
	}
	l.content = content
	return nil
}

func (l *login) authenticate(ctx context.Context, creds providers.Credentials) error {
	res, err := methods.Login(ctx, l.soap, &types.Login{
		This: *l.content.SessionManager, UserName: creds.User, Password: creds.Password, Locale: "en_US",
	})
	if err == nil {
		l.key, l.user = res.Returnval.Key, res.Returnval.UserName
	}
	return err
}

func (l *login) fetchHostUUID(ctx context.Context) error {
	host := reference{Type: "HostSystem", Value: "ha-host"}
	page, err := l.retrieve(ctx, query(host.Type, []string{"hardware.systemInfo.uuid"}, host))
	if err != nil {
		return err
	}
	for _, object := range page.Objects {
		// Without its UUID the host would pass for another, and each Pool would be offered to forget its pool.
		if err := unreadable(object.MissingSet); err != nil {
			return failure(providers.Unreachable, "the host cannot give its UUID: %v", err)
		}
		l.server.UUID = valueOf[string](object, "hardware.systemInfo.uuid")
	}
	return nil
}

func (s *session) logOut(ctx context.Context, l *login) error {
	return s.send(ctx, "Logout", reads, func(ctx context.Context) error {
		_, err := methods.Logout(ctx, l.soap, &types.Logout{This: *l.content.SessionManager})
		return err
	})
}

// call makes one SOAP request on the shared login.
func (s *session) call(ctx context.Context, method string, e effect, request func(context.Context, *login) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.creds.Timeout)
	defer cancel()
	uuid := s.Server().UUID
	return s.logins.use(ctx, func(l *login) error {
		// Ids repeat between vCenters, so one that was meant for the old server must not reach the new.
		if l.server.UUID != uuid {
			return failure(providers.Unreachable, "another vCenter now answers at %s", s.creds.Server)
		}
		return s.send(ctx, method, e, func(ctx context.Context) error { return request(ctx, l) })
	})
}
