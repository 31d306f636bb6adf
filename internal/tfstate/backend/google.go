package backend

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"

	"google.golang.org/api/googleapi"
)

// googleClient calls Google's JSON APIs. Google's generated clients are not used because every one of them links
// gRPC, even when it speaks HTTP, and that nearly doubles the operator's binary. We make four kinds of call.
type googleClient struct {
	http  *http.Client
	token string
}

// call fails with a *googleapi.Error unless the reply is a success. Otherwise the caller closes its body.
func (c googleClient) call(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if err := googleapi.CheckResponse(reply); err != nil {
		_ = reply.Body.Close()
		return nil, err
	}
	return reply, nil
}

// send is call, for when the reply's body is of no use.
func (c googleClient) send(ctx context.Context, method, address string, header http.Header, body []byte) error {
	reply, err := c.call(ctx, method, address, header, body)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func googleStatus(err error) int {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	return 0
}
