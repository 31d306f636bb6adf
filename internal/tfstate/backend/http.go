package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/net/http/httpguts"

	"github.com/poolwright/poolwright/internal/text"
)

type httpConfig struct {
	Address       string            `json:"address"`
	UpdateMethod  string            `json:"update_method"`
	LockAddress   string            `json:"lock_address"`
	LockMethod    string            `json:"lock_method"`
	UnlockAddress string            `json:"unlock_address"`
	UnlockMethod  string            `json:"unlock_method"`
	Username      string            `json:"username"`
	Password      string            `json:"password"`
	Headers       map[string]string `json:"headers"`

	SkipCertVerification text.Bool `json:"skip_cert_verification"`
	CA                   string    `json:"client_ca_certificate_pem"`
	Certificate          string    `json:"client_certificate_pem"`
	PrivateKey           string    `json:"client_private_key_pem"`

	RetryMax            text.Int `json:"retry_max"`
	RetryWaitMinSeconds text.Int `json:"retry_wait_min"`
	RetryWaitMaxSeconds text.Int `json:"retry_wait_max"`
}

type httpStore struct {
	config httpConfig
	client *retryablehttp.Client
	// lockURL and unlockURL are nil if the server has no locks.
	stateURL, lockURL, unlockURL *url.URL
	lockID                       string
}

func newHTTP(config []byte, s surroundings) (store, error) {
	c := httpConfig{RetryMax: 2, RetryWaitMinSeconds: 1, RetryWaitMaxSeconds: 30}
	if err := text.DecodeJSON(config, &c); err != nil {
		return nil, err
	}
	h := &httpStore{config: c, client: retryablehttp.NewClient()}
	var err error
	if h.stateURL, err = parseURL("address", c.Address); err != nil {
		return nil, err
	}
	if c.LockAddress != "" {
		if h.lockURL, err = parseURL("lock_address", c.LockAddress); err != nil {
			return nil, err
		}
		if h.unlockURL, err = parseURL("unlock_address", c.UnlockAddress); err != nil {
			return nil, err
		}
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New(`"headers" has a name or a value that HTTP does not allow, such as one with a line break`)
		}
	}
	if h.client.HTTPClient, err = c.httpClient(s); err != nil {
		return nil, err
	}
	h.client.Logger = nil // it would print URLs
	h.client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	h.client.RetryMax = int(min(c.RetryMax, 5))
	h.client.RetryWaitMin = time.Duration(min(c.RetryWaitMinSeconds, 30)) * time.Second
	h.client.RetryWaitMax = time.Duration(min(c.RetryWaitMaxSeconds, 30)) * time.Second
	return h, nil
}

func (c httpConfig) httpClient(s surroundings) (*http.Client, error) {
	if c.CA != "" {
		s.roots = cmp.Or(s.roots, x509.NewCertPool())
		if !s.roots.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, errors.New(`"client_ca_certificate_pem" holds no certificate in PEM`)
		}
	}
	if c.Certificate == "" && c.PrivateKey == "" {
		return s.httpClient(bool(c.SkipCertVerification)), nil
	}
	certificate, err := tls.X509KeyPair([]byte(c.Certificate), []byte(c.PrivateKey))
	if err != nil {
		return nil, errors.New(`"client_certificate_pem" and "client_private_key_pem" must be a matching pair in PEM`)
	}
	return s.httpClient(bool(c.SkipCertVerification), certificate), nil
}

func (h *httpStore) location() string { return h.stateURL.Host + h.stateURL.RequestURI() }

func (h *httpStore) close() { h.client.HTTPClient.CloseIdleConnections() }

func (h *httpStore) get(ctx context.Context) ([]byte, error) {
	reply, err := h.send(ctx, http.MethodGet, h.stateURL, nil, http.StatusOK, http.StatusNoContent, http.StatusNotFound)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, nil
	}
	return readState(reply.Body)
}

func (h *httpStore) put(ctx context.Context, data []byte) error {
	to := *h.stateURL
	if h.lockID != "" {
		query := to.Query()
		query.Set("ID", h.lockID)
		to.RawQuery = query.Encode()
	}
	reply, err := h.send(ctx, cmp.Or(h.config.UpdateMethod, http.MethodPost), &to, data, http.StatusOK, http.StatusCreated,
		http.StatusNoContent)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func (h *httpStore) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if h.lockURL == nil {
		return nil, nil
	}
	h.lockID = info.ID
	reply, err := h.send(ctx, cmp.Or(h.config.LockMethod, "LOCK"), h.lockURL, info.json(), http.StatusOK, http.StatusConflict,
		http.StatusLocked)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode == http.StatusOK {
		return nil, nil
	}
	return readHolder(reply.Body), nil
}

func (h *httpStore) unlock(ctx context.Context, info lockInfo) error {
	if h.lockURL == nil {
		return nil
	}
	reply, err := h.send(ctx, cmp.Or(h.config.UnlockMethod, "UNLOCK"), h.unlockURL, info.json(), http.StatusOK, http.StatusNoContent)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

// send fails unless the reply has one of the expected statuses.
func (h *httpStore) send(ctx context.Context, method string, to *url.URL, body []byte, expected ...int) (*http.Response, error) {
	method = strings.ToUpper(strings.TrimSpace(method))
	request, err := retryablehttp.NewRequestWithContext(ctx, method, to.String(), body)
	if err != nil {
		return nil, &refusal{answer: fmt.Sprintf("nothing, as %.20q is not an HTTP method", method)}
	}
	for name, value := range h.config.Headers {
		request.Header.Set(name, value)
	}
	if h.config.Username != "" {
		request.SetBasicAuth(h.config.Username, h.config.Password)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-MD5", contentMD5(body))
	}
	reply, err := h.client.Do(request)
	if reply == nil {
		return nil, err
	}
	if err == nil && slices.Contains(expected, reply.StatusCode) {
		return reply, nil
	}
	_ = reply.Body.Close()
	return nil, &refusal{answer: fmt.Sprintf("HTTP %d to %s", reply.StatusCode, method), status: reply.StatusCode}
}
