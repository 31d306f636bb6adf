// Package extender calls kube-scheduler extenders, showing them a Pool as a Pod and targets as Nodes.
package extender

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/providers"
)

const caKey = "ca.crt"

// Config is what the operator's administrator allows.
type Config struct {
	allowed allowlist
	dial    providers.DialFunc
	secrets client.Reader
}

// NewConfig takes the entries of --allowed-extenders, the guarded dialer, and an uncached reader for Secrets.
func NewConfig(allowed []string, dial providers.DialFunc, secrets client.Reader) (*Config, error) {
	list, err := parseAllowlist(allowed)
	return &Config{list, dial, secrets}, err
}

// Concerned gives the places, in the policy's list, of the extenders that have a say in the Pool. A nil Pool concerns all.
func Concerned(policy *api.PlacementPolicy, pool *api.Pool) []int {
	asksFor := func(r api.ManagedResource) bool {
		return pool.Spec.Placement != nil && pool.Spec.Placement.ExtendedResources[r.Name] > 0
	}
	var places []int
	for i, e := range policy.Spec.Extenders {
		if pool == nil || len(e.ManagedResources) == 0 || slices.ContainsFunc(e.ManagedResources, asksFor) {
			places = append(places, i)
		}
	}
	return places
}

// Open prepares the extenders of a valid policy that are Concerned with the Pool. It calls none of them.
func (c *Config) Open(ctx context.Context, policy *api.PlacementPolicy, pool *api.Pool) (Chain, error) {
	var chain, ignorable Chain
	for _, i := range Concerned(policy, pool) {
		spec := &policy.Spec.Extenders[i]
		if !c.allowed.allows(spec.URLPrefix) {
			return nil, problem.New(api.ReasonEndpointNotAllowed,
				"The extender %s of PlacementPolicy %s is not allowed. "+
					"Add it to the operator's --allowed-extenders, or remove it from the policy.", spec.URLPrefix, policy.Name)
		}
		settings, err := c.tlsSettings(ctx, policy.Namespace, &spec.TLSConfig)
		if err != nil {
			return nil, err
		}
		e := &extender{spec, &http.Client{
			Timeout:       spec.Timeout(),
			Transport:     &http.Transport{DialContext: c.dial, TLSClientConfig: settings, MaxResponseHeaderBytes: maxHeaderBytes},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}
		if spec.Ignorable {
			ignorable = append(ignorable, e)
		} else {
			chain = append(chain, e)
		}
	}
	return append(chain, ignorable...), nil
}

func (c *Config) tlsSettings(ctx context.Context, namespace string, spec *api.ExtenderTLS) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: spec.ServerName, InsecureSkipVerify: spec.Insecure}
	trust := func(pem []byte) bool {
		if settings.RootCAs == nil {
			settings.RootCAs, settings.InsecureSkipVerify = x509.NewCertPool(), false
		}
		return settings.RootCAs.AppendCertsFromPEM(pem)
	}
	if len(spec.CAData) > 0 {
		trust(spec.CAData)
	}
	if spec.SecretRef == nil {
		return settings, nil
	}

	var secret core.Secret
	name := spec.SecretRef.Name
	if err := c.secrets.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, &secret); apierrors.IsNotFound(err) {
		return nil, problem.New(api.ReasonSecretNotFound, "The Secret %s, which an extender's tlsConfig names, does not exist. Create it.",
			name)
	} else if err != nil {
		return nil, fmt.Errorf("read Secret %s: %w", name, err)
	}
	read := func(key string) []byte {
		pem, _ := text.Decode(secret.Data[key]) // what is not text is refused as PEM below
		return pem
	}
	invalid := func(fault string) error {
		return problem.New(api.ReasonInvalidSecret, "The Secret %s, which an extender's tlsConfig names, %s. Correct it.", name, fault)
	}
	ca, certificate, key := read(caKey), read(core.TLSCertKey), read(core.TLSPrivateKeyKey)
	if len(ca)+len(certificate)+len(key) == 0 {
		return nil, invalid("has none of ca.crt, tls.crt and tls.key")
	}
	if len(ca) > 0 && !trust(ca) {
		return nil, invalid("has no PEM certificate in ca.crt")
	}
	if len(certificate)+len(key) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, invalid("has no matching PEM certificate and key in tls.crt and tls.key")
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}
