package sim

import (
	"maps"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// session is a SOAP login and all that dies with it.
type session struct {
	*simulator.Session
	account    *account
	collectors map[Ref]*collector
	filters    map[Ref]*filter
	views      map[Ref]mo.Reference // *mo.ContainerView or *mo.ListView
	pages      map[string]page
}

// ExpireSessions ends the SOAP and REST logins of these accounts, or of all.
func (v *VCenter) ExpireSessions(accounts ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range v.sessions {
		if among(accounts, s.account.name) {
			v.endSession(s)
		}
	}
	maps.DeleteFunc(v.restLogins, func(_ string, a *account) bool { return among(accounts, a.name) })
}

// anonymousCall serves what works without a login.
func (v *VCenter) anonymousCall(r *request) (response, types.BaseMethodFault) {
	switch body := r.Body.(type) {
	case *types.RetrieveServiceContent:
		return &types.RetrieveServiceContentResponse{Returnval: v.content}, nil
	case *types.Login:
		return v.login(r, body)
	case *types.RetrievePropertiesEx:
		objects, fault := v.retrieve(r.session, body.SpecSet)
		if len(objects) == 0 {
			return &types.RetrievePropertiesExResponse{}, fault
		}
		result := r.session.turn(page{objects, int(body.Options.MaxObjects)})
		return &types.RetrievePropertiesExResponse{Returnval: &result}, nil
	case *types.RetrieveProperties:
		objects, fault := v.retrieve(r.session, body.SpecSet)
		return &types.RetrievePropertiesResponse{Returnval: objects}, fault
	}
	return nil, nil
}

func (v *VCenter) login(r *request, body *types.Login) (response, types.BaseMethodFault) {
	if r.session != nil {
		v.traffic.of(v.accountName(body.UserName)).failedLogins++
		return nil, &types.InvalidLogin{}
	}
	a := v.authenticate(body.UserName, body.Password)
	if a == nil {
		return nil, &types.InvalidLogin{}
	}
	s := &session{
		Session:    v.vcsimSession(v.principals[a.principal]),
		account:    a,
		collectors: map[Ref]*collector{},
		filters:    map[Ref]*filter{},
		views:      map[Ref]mo.Reference{},
		pages:      map[string]page{},
	}
	s.addCollector(v.content.PropertyCollector)
	v.sessions[s.Key] = s
	v.traffic.of(a.name).logins++
	r.cookie = &http.Cookie{Name: soap.SessionCookieName, Value: s.Key, Path: "/", HttpOnly: true, Secure: true}
	return &types.LoginResponse{Returnval: s.UserSession}, nil
}

func (v *VCenter) vcsimSession(user string) *simulator.Session {
	now := time.Now().UTC()
	return &simulator.Session{
		UserSession: types.UserSession{
			Key: uuid.NewString(), UserName: user, FullName: user,
			LoginTime: now, LastActiveTime: now, Locale: "en", MessageLocale: "en",
		},
		Registry: simulator.NewRegistry(),
		Map:      v.objects,
	}
}

func (v *VCenter) sessionCall(r *request) (response, types.BaseMethodFault) {
	switch body := r.Body.(type) {
	case *types.Logout:
		v.endSession(r.session)
		return &types.LogoutResponse{}, nil
	case *types.SessionIsActive:
		if v.options.ESXi {
			return nil, &types.NotImplemented{}
		}
		s := v.sessions[body.SessionID]
		return &types.SessionIsActiveResponse{Returnval: s != nil && s.UserName == body.UserName},
			v.require(r.session.account, "Sessions.ValidateSession", v.content.RootFolder)
	case *types.TerminateSession:
		return &types.TerminateSessionResponse{}, v.terminate(r.session, body.SessionId)
	}
	if r.This.Type == "SessionManager" {
		return nil, &types.NotImplemented{} // vcsim's would make sessions that this package does not know.
	}
	return nil, nil
}

func (v *VCenter) terminate(by *session, keys []string) types.BaseMethodFault {
	if fault := v.require(by.account, "Sessions.TerminateSession", v.content.RootFolder); fault != nil {
		return fault
	}
	for _, key := range keys {
		switch s := v.sessions[key]; s {
		case nil:
			return &types.NotFound{}
		case by:
			return &types.InvalidArgument{InvalidProperty: "sessionId"}
		default:
			v.endSession(s)
		}
	}
	return nil
}

func (v *VCenter) endSession(s *session) {
	for _, c := range s.collectors {
		c.cancelWait()
	}
	delete(v.sessions, s.Key)
}

// newRef names something that only this session can reach.
func (s *session) newRef(kind string) Ref {
	return Ref{Type: kind, Value: "session[" + s.Key + "]" + uuid.NewString()}
}

// lookup finds an object as a session sees it, or returns nil. The session may be nil.
func (v *VCenter) lookup(s *session, ref Ref) mo.Reference {
	if ref == *v.content.SessionManager {
		manager := &mo.SessionManager{Self: ref, DefaultLocale: "en"}
		if s != nil {
			manager.CurrentSession = &s.UserSession
			for _, other := range v.sessions {
				manager.SessionList = append(manager.SessionList, other.UserSession)
			}
		}
		return manager
	}
	if s != nil {
		if view := s.views[ref]; view != nil {
			return view
		}
		if s.collectors[ref] != nil {
			return &mo.PropertyCollector{Self: ref}
		}
		if f := s.filters[ref]; f != nil {
			return &mo.PropertyFilter{Self: ref, Spec: f.spec}
		}
		if object := s.Registry.Get(ref); object != nil {
			return object
		}
	}
	return v.objects.Get(ref)
}
