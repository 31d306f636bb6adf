package backend

import (
	"fmt"
	"net/http"
)

// tokenClient talks to a service that issues access tokens. Google's and Microsoft's libraries flatten
// a failure to text, which may quote credentials, so it keeps the real cause for the condition.
type tokenClient struct {
	*http.Client
	next        http.RoundTripper
	lastFailure error
}

func newTokenClient(base *http.Client) *tokenClient {
	t := &tokenClient{next: base.Transport}
	// A redirect would carry the credentials in the request's body to wherever it points.
	t.Client = &http.Client{Transport: t, Timeout: timeout, CheckRedirect: refuseRedirects}
	return t
}

// RoundTrip implements http.RoundTripper.
func (t *tokenClient) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := t.next.RoundTrip(request)
	t.lastFailure = err
	if err == nil && reply.StatusCode >= http.StatusMultipleChoices {
		refused := &refusal{answer: fmt.Sprintf("HTTP %d from the token service", reply.StatusCode), status: reply.StatusCode}
		if reply.StatusCode == http.StatusBadRequest {
			refused.status = http.StatusUnauthorized // OAuth answers a wrong key or secret with 400
		}
		t.lastFailure = refused
	}
	return reply, err
}

// cause gives the reason why a library came back without a token.
func (t *tokenClient) cause() error {
	if t.lastFailure != nil {
		return t.lastFailure
	}
	return &refusal{answer: "no access token could be had with them", status: http.StatusUnauthorized}
}
