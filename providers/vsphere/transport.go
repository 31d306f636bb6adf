package vsphere

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/poolwright/poolwright/providers"
)

const (
	// maxReplyBytes stops a server that never stops talking. Our largest batches are a few MiB.
	maxReplyBytes = 64 << 20
	// idleConnections is high because the Limiter, not the transport, caps the load.
	idleConnections = 64
)

// transport is the only way out: it dials through Options.Dial, and checks the certificate itself.
type transport struct {
	http       *http.Transport
	dial       providers.DialFunc
	creds      providers.Credentials
	host       string
	roots      *x509.CertPool
	thumbprint atomic.Pointer[string]
}

func newTransport(creds providers.Credentials, dial providers.DialFunc) (*transport, error) {
	host, _, err := net.SplitHostPort(creds.Server)
	if err != nil {
		return nil, failure(providers.Invalid, "the server %q is not of the form host:port", creds.Server)
	}
	t := &transport{dial: dial, creds: creds, host: host}
	if creds.CA != "" {
		t.roots = x509.NewCertPool()
		if !t.roots.AppendCertsFromPEM([]byte(creds.CA)) {
			return nil, failure(providers.Invalid, "the CA holds no PEM certificate")
		}
	}
	t.http = &http.Transport{
		DialContext:         dial,
		DialTLSContext:      t.dialTLS,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
	}
	return t, nil
}

// client follows no redirect, which would carry the password or the session somewhere else.
func (t *transport) client(jar http.CookieJar) http.Client {
	return http.Client{
		Transport:     t,
		Jar:           jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (t *transport) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive the request that asked for it.
	ctx, cancel := context.WithTimeout(ctx, t.creds.Timeout)
	defer cancel()
	raw, err := t.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(raw, &tls.Config{
		ServerName:         t.host,
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: true, // VerifyConnection checks, and can also pin.
		VerifyConnection:   t.verify,
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, err
	}
	return conn, nil
}

func (t *transport) verify(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	thumbprint := soap.ThumbprintSHA256(leaf)
	if err := t.trust(leaf, state.PeerCertificates[1:]); err != nil {
		return &providers.Error{Fault: providers.UntrustedCertificate, Thumbprint: thumbprint, Err: err}
	}
	t.thumbprint.Store(&thumbprint)
	return nil
}

func (t *transport) trust(leaf *x509.Certificate, chain []*x509.Certificate) error {
	pin := t.creds.Thumbprint
	if pin != "" && pin != soap.ThumbprintSHA256(leaf) && pin != soap.ThumbprintSHA1(leaf) {
		return errors.New("the certificate does not match the pinned thumbprint")
	}
	skipsSystemRoots := pin != "" || t.creds.Insecure
	if t.roots == nil && skipsSystemRoots {
		return nil
	}
	options := x509.VerifyOptions{DNSName: t.host, Roots: t.roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain {
		options.Intermediates.AddCert(certificate)
	}
	_, err := leaf.Verify(options)
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		// The library's text holds the present time.
		return fmt.Errorf("the certificate is valid only from %s to %s",
			invalid.Cert.NotBefore.Format(time.DateOnly), invalid.Cert.NotAfter.Format(time.DateOnly))
	}
	return err
}

// RoundTrip bounds each reply, and gives a refusal a type, which govmomi does not.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := t.http.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	res.Body = readToEnd{http.MaxBytesReader(nil, res.Body, maxReplyBytes)}
	isSOAP := req.URL.Path == soapPath
	carriesSOAPFault := isSOAP && res.StatusCode == http.StatusInternalServerError
	if res.StatusCode < http.StatusMultipleChoices || carriesSOAPFault {
		return res, nil
	}
	defer res.Body.Close()
	if isSOAP {
		return nil, &statusError{code: res.StatusCode}
	}
	return nil, restError(res)
}

// readToEnd keeps a connection open for the next request. govmomi stops reading at a reply's last tag, and net/http drops
// a connection whose reply was not read to its end, which would cost vCenter a TLS handshake for many of our requests.
type readToEnd struct{ io.ReadCloser }

func (body readToEnd) Close() error {
	const mostLeftOver = 4096
	_, _ = io.CopyN(io.Discard, body.ReadCloser, mostLeftOver) // At worst the connection is dropped after all.
	return body.ReadCloser.Close()
}
