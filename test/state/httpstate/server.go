// Package httpstate is a server for Terraform's http back end, with one state and its lock.
package httpstate

import (
	"crypto/md5" // the protocol's checksum
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// The one account.
const (
	User     = "terraform"
	Password = "state-password"
)

// Server listens on loopback. Close it when done.
type Server struct {
	*httptest.Server

	mu          sync.Mutex
	state, lock []byte
	likeGitLab  bool
	requests    map[string]int
	intercept   func(http.ResponseWriter, *http.Request) bool
}

// Start serves plain HTTP.
func Start() *Server { return start(httptest.NewServer) }

// StartTLS serves HTTPS, with a certificate that nobody trusts.
func StartTLS() *Server { return start(httptest.NewTLSServer) }

func start(listen func(http.Handler) *httptest.Server) *Server {
	s := &Server{requests: map[string]int{}}
	s.Server = listen(http.HandlerFunc(s.serve))
	return s
}

// Config is the back end's settings.
func (s *Server) Config() map[string]any {
	return map[string]any{
		"address": s.URL + "/state", "lock_address": s.URL + "/lock", "unlock_address": s.URL + "/lock",
		"username": User, "password": Password, "retry_max": 0,
	}
}

// State is the stored document, or "".
func (s *Server) State() (state string) { s.with(func() { state = string(s.state) }); return state }

// SetState replaces it.
func (s *Server) SetState(state string) { s.with(func() { s.state = []byte(state) }) }

// Holder is the lock's info, or "" if it is free.
func (s *Server) Holder() (info string) { s.with(func() { info = string(s.lock) }); return info }

// SetHolder takes the lock, or with "" frees it.
func (s *Server) SetHolder(info string) { s.with(func() { s.lock = []byte(info) }) }

// LikeGitLab keeps only the ID of a lock, and puts the server's own user and time beside it.
func (s *Server) LikeGitLab() { s.with(func() { s.likeGitLab = true }) }

// Requests counts those of one method.
func (s *Server) Requests(method string) (n int) { s.with(func() { n = s.requests[method] }); return n }

// Intercept shows each request to handle first, which says whether it has dealt with it. nil ends that.
func (s *Server) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	s.with(func() { s.intercept = handle })
}

// Fail answers requests of one method, or with "" all, with a status.
func (s *Server) Fail(method string, status int) {
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if method != "" && r.Method != method {
			return false
		}
		w.WriteHeader(status)
		return true
	})
}

func (s *Server) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var intercept func(http.ResponseWriter, *http.Request) bool
	s.with(func() { s.requests[r.Method]++; intercept = s.intercept })
	if intercept != nil && intercept(w, r) {
		return
	}
	s.with(func() {
		status, reply := s.answer(r, body)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(reply)
	})
}

func (s *Server) answer(r *http.Request, body []byte) (status int, reply []byte) {
	if user, password, _ := r.BasicAuth(); user != User || password != Password {
		return http.StatusUnauthorized, nil
	}
	held, sum := len(s.lock) > 0, md5.Sum(body)
	switch r.Method + " " + r.URL.Path {
	case "GET /state":
		if len(s.state) == 0 {
			return http.StatusNotFound, nil
		}
		return http.StatusOK, s.state
	case "POST /state":
		if r.URL.Query().Get("ID") != lockID(s.lock) {
			return http.StatusConflict, nil
		}
		if r.Header.Get("Content-MD5") != base64.StdEncoding.EncodeToString(sum[:]) {
			return http.StatusBadRequest, nil
		}
		s.state = body
	case "LOCK /lock":
		if held {
			return http.StatusLocked, s.lock
		}
		s.lock = body
		if s.likeGitLab {
			s.lock = fmt.Appendf(nil, `{"ID":%q,"Who":%q,"Created":%q}`, lockID(body), User, time.Now().UTC().Format(time.RFC3339))
		}
	case "UNLOCK /lock":
		if held && lockID(body) != lockID(s.lock) {
			return http.StatusConflict, s.lock
		}
		s.lock = nil
	default:
		return http.StatusMethodNotAllowed, nil
	}
	return http.StatusOK, nil
}

func lockID(info []byte) string {
	var lock struct{ ID string }
	_ = json.Unmarshal(info, &lock)
	return lock.ID
}
