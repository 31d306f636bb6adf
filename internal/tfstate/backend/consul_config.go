package backend

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	consul "github.com/hashicorp/consul/api"

	"github.com/poolwright/poolwright/internal/text"
)

type consulConfig struct {
	Path        string    `json:"path"`
	Address     string    `json:"address"`
	Scheme      string    `json:"scheme"`
	Datacenter  string    `json:"datacenter"`
	AccessToken string    `json:"access_token"`
	HTTPAuth    string    `json:"http_auth"`
	Gzip        text.Bool `json:"gzip"`
	Lock        text.Bool `json:"lock"`
}

var consulKeys = keyRules{
	ofTheHost: []string{"ca_file", "cert_file", "key_file"},
	instead:   "put any authority in the Secret's key ca.crt",
}

// consulAnonymous is the token that Consul takes for a request without one. Sending it keeps
// the library from falling back on a token in the operator's own environment.
const consulAnonymous = "anonymous"

func parseConsul(config []byte) (consulConfig, error) {
	c := consulConfig{Lock: true}
	if err := readSettings(config, &c, consulKeys); err != nil {
		return c, err
	}
	trimAll(&c.Address, &c.Scheme, &c.Datacenter, &c.AccessToken, &c.HTTPAuth)
	switch {
	case c.Path == "" || c.Address == "":
		return c, errors.New(`it needs "path" and "address", as the operator has no Consul agent of its own`)
	case strings.HasPrefix(c.Path, "/"):
		return c, errors.New(`"path" must not begin with a slash`)
	}
	if !strings.Contains(c.Address, "://") {
		c.Address = cmp.Or(c.Scheme, "http") + "://" + c.Address
	}
	address, err := parseURL("address", c.Address)
	if err != nil {
		return c, err
	}
	if c.Scheme != "https" { // as in Terraform, either of the two can ask for TLS
		c.Scheme = address.Scheme
	}
	c.Address = c.Scheme + "://" + address.Host + strings.TrimRight(address.Path, "/")
	return c, nil
}

func (c consulConfig) client(over *http.Client) (*consul.Client, error) {
	config := &consul.Config{
		Address: c.Address, Scheme: c.Scheme, Datacenter: c.Datacenter, Token: cmp.Or(c.AccessToken, consulAnonymous), HttpClient: over,
	}
	if c.HTTPAuth != "" {
		user, password, _ := strings.Cut(c.HTTPAuth, ":")
		config.HttpAuth = &consul.HttpBasicAuth{Username: user, Password: password}
	}
	return consul.NewClient(config)
}
