package backend

import (
	"crypto/md5" // the protocols' checksum, not a safeguard
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// maxReplyBytes allows for the largest state in base64, which is how Consul sends it.
const maxReplyBytes = 2 * MaxBytes

// boundedTransport cuts every reply off, as the makers' libraries read a whole one into memory.
type boundedTransport struct{ *http.Transport }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.Transport.RoundTrip(request)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, maxReplyBytes)
	}
	return reply, err
}

func refuseRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// httpClient takes no proxy from the environment, which would take connections past the dialer's guard.
func (s surroundings) httpClient(insecure bool, certificates ...tls.Certificate) *http.Client {
	return &http.Client{
		Transport: boundedTransport{&http.Transport{
			DialContext: s.dial,
			TLSClientConfig: &tls.Config{
				RootCAs: s.roots, Certificates: certificates, MinVersion: tls.VersionTLS12,
				InsecureSkipVerify: insecure && s.roots == nil, // only if the Secret says so
			},
		}},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			// A write that is redirected into a GET would look like a success, and
			// another origin is not meant to see the credentials.
			first := via[0]
			if next.Method != first.Method || next.URL.Hostname() != first.URL.Hostname() || len(via) > 5 ||
				first.URL.Scheme == "https" && next.URL.Scheme != "https" {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// parseURL does not quote the address, which may hold a password or a token.
func parseURL(key, address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q must be a URL that begins with https:// or http://", key)
	}
	return u, nil
}

func checksum(data []byte) []byte {
	sum := md5.Sum(data)
	return sum[:]
}

func contentMD5(data []byte) string { return base64.StdEncoding.EncodeToString(checksum(data)) }
