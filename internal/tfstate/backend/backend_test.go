package backend_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/internal/tfstate/backend"
	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/test/state/httpstate"
)

type settings = map[string]any

func secret(kind string, layers ...settings) map[string][]byte {
	config := settings{}
	for _, layer := range layers {
		maps.Copy(config, layer)
	}
	data, _ := json.Marshal(config)
	return map[string][]byte{kind: data}
}

func open(t *testing.T, secret map[string][]byte) *backend.Backend {
	t.Helper()
	b, err := backend.Open(secret, (&net.Dialer{}).DialContext, "test")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(b.Close)
	return b
}

func serve(t *testing.T) *httpstate.Server {
	s := httpstate.Start()
	t.Cleanup(s.Close)
	return s
}

func add(name string) func(*tfstate.Document) bool {
	return func(doc *tfstate.Document) bool {
		changed, _ := doc.Put(tfstate.Entry{Name: name, Owner: name, Attributes: []byte(`{"id":"resgroup-1"}`)})
		return changed
	}
}

// fails also checks that no credential is in the message.
func fails(reason api.Reason, phrase string) types.GomegaMatcher {
	return WithTransform(problem.From, And(Not(BeNil()), HaveField("Reason", reason),
		HaveField("Message",
			And(ContainSubstring("%s", phrase), Not(ContainSubstring("hunter2")), Not(ContainSubstring(httpstate.Password))))))
}

func holder(who string, age time.Duration) string {
	return fmt.Sprintf(`{"ID":"lock-1","Who":%q,"Created":%q}`, who, time.Now().Add(-age).Format(time.RFC3339))
}

func TestOpenRefuses(t *testing.T) {
	g := NewWithT(t)
	s3 := settings{"bucket": "b", "key": "k", "region": "r", "access_key": "a", "secret_key": "hunter2"}
	pg := func(connStr string) map[string][]byte { return secret("pg", settings{"conn_str": connStr}) }
	for _, c := range []struct {
		secret map[string][]byte
		want   string
	}{
		{nil, "exactly one of s3, pg, http, consul, azure and gcs"},
		{map[string][]byte{"s3": nil, "pg": nil}, "[pg s3]"},
		{map[string][]byte{"http": []byte(`{"password": "hunter2`)}, "not valid JSON"},
		{map[string][]byte{"http": nil, "ca.crt": []byte("hunter2")}, "ca.crt holds no certificate"},
		{secret("http", settings{"address": "file:///hunter2"}), `"address" must be a URL`},
		{secret("http", settings{"address": "http://a", "lock_address": "http://a"}), `"unlock_address" must be a URL`},
		{secret("http", settings{"address": "http://a", "headers": settings{"A": "hunter2\n"}}), "line break"},
		{secret("s3", s3, settings{"bucket": ""}), `needs "bucket"`},
		{secret("s3", s3, settings{"region": "US East"}), "such as us-east-1"},
		{secret("s3", s3, settings{"access_key": ""}), "cloud identity is never used"},
		{secret("s3", s3, settings{"profile": "default"}), `"profile" would use the operator's own`},
		{secret("s3", s3, settings{"shared_credentials_files": []string{"keys"}}), "operator's own"},
		{secret("s3", s3, settings{"assume_role_with_web_identity": settings{"web_identity_token_file": "t"}}), "operator's own"},
		{secret("s3", s3, settings{"sse_customer_key": "hunter2"}), "32 bytes"},
		{secret("s3", s3, settings{"Profile": "default"}), `"profile" would use the operator's own`},
		{secret("s3", s3, settings{"https_proxy": "http://hunter2"}), "--state-proxy"},
		{secret("s3", s3, settings{"use_fips_endpoint": true, "endpoint": "s3.invalid"}), `"use_fips_endpoint"`},
		{secret("s3", s3, settings{"assume_role": settings{"policy": "{}"}}), `no "role_arn"`},
		{secret("s3", s3, settings{"assume_role": settings{"role_arn": "r"}, "assume_role_policy": "{}"}), `"assume_role_policy"`},
		{secret("s3", s3, settings{"assume_role": settings{"role_arn": "r", "duration": "long"}}), `"duration"`},
		{secret("s3", s3, settings{"forbidden_account_ids": []string{"1234-5678-9012"}}), "12 digits"},
		{secret("consul", settings{"path": "p"}), `needs "path" and "address"`},
		{secret("consul", settings{"path": "p", "address": "unix:///hunter2"}), `"address" must be a URL`},
		{secret("consul", settings{"path": "p", "address": "a", "ca_file": "ca.pem"}), `"ca_file" would use the operator's own`},
		{secret("consul", settings{"path": "p", "address": "a", "namespace": "n"}), `"namespace" is not a setting`},
		{secret("azure", azureBlob), "cloud identity is never used"},
		{secret("azure", azureBlob, settings{"use_msi": true}), `"use_msi" would use the operator's own`},
		{secret("azure", azureBlob, settings{"sas_token": "hunter2", "metadata_host": "h"}), `"metadata_host" is not a setting`},
		{secret("azure", azureBlob, settings{"sas_token": "hunter2", "storage_account_name": "a.invalid/"}), "lower-case letters"},
		{secret("azure", azureBlob, settings{"sas_token": "hunter2", "environment": "german"}), "public, usgovernment or china"},
		{secret("azure", azureBlob, settings{"access_key": "hunter2"}), "base64"},
		{secret("azure", azureBlob, azurePrincipal), `"resource_group_name"`},
		{secret("gcs", settings{"bucket": "b"}), "cloud identity is never used"},
		{secret("gcs", settings{"bucket": "b", "credentials": "hunter2.json"}), "own files are never read"},
		{secret("gcs", settings{"bucket": "b", "credentials": `{"type":"external_account"}`}), "service_account or authorized_user"},
		{secret("gcs", settings{"bucket": "b", "access_token": "t", "encryption_key": "hunter2"}), "32 bytes"},
		{secret("gcs", settings{"bucket": "b", "access_token": "t", "universe_domain": "u"}), `"universe_domain" is not a setting`},
		{pg("host=db user=u ssl_min_protocol_version=TLSv1.3"), "ssl_min_protocol_version in"},
		{pg("host=db user=u gssencmode=require"), "gssencmode in"},
		{pg(""), "must name a user and a host"},
		{pg("postgres:///db?user=u"), "must name a user and a host"},
		{pg("user=u host=/sockets"), "host on the network"},
		{pg("user=u host=db,"), "host on the network"},
		{pg("postgres://u:hunter2@db/x?passfile=p"), "passfile in"},
		{pg("host=db user=u service=ours"), "service in"},
		{pg("host=db user=u sslkey=k sslcert=c"), "operator's own files"},
		{pg("host=db user=u password=a hunter2=b"), "has a setting other than"},
		{pg("host=db user=u password='hunter2"), "keyword=value"},
		{pg("postgres://u:hunter2%@db"), "percent-encoded"},
		{pg("postgres://u:hunter2@db?sslmode=yes"), "sslmode"},
	} {
		_, err := backend.Open(c.secret, nil, "test")
		g.Expect(err).To(fails(api.ReasonInvalidSecret, c.want), "%s", c.secret)
	}
	for _, kind := range []string{"artifactory", "cos", "inmem", "manta", "swift", "remote", "cloud", "kubernetes", "local", "oss"} {
		_, err := backend.Open(secret(kind), nil, "test")
		g.Expect(err).To(fails(api.ReasonBackendNotSupported, kind))
	}
}

func TestEveryConnectionGoesThroughTheDialer(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.invalid")
	t.Setenv("AZURE_AUTHORITY_HOST", "https://environment.invalid")
	t.Setenv("CONSUL_HTTP_ADDR", "environment.invalid")
	t.Setenv("AWS_ENDPOINT_URL", "https://environment.invalid")
	s3 := settings{
		"bucket": "b", "key": "k", "region": "r", "access_key": "a", "secret_key": "hunter2", "endpoint": "s3.invalid",
		"force_path_style": "true",
	}
	for want, secret := range map[string]map[string][]byte{
		"state.invalid:443": secret("http", settings{"address": "https://u:hunter2@state.invalid/?token=hunter2", "retry_max": 0}),
		"db.invalid:5432":   secret("pg", settings{"conn_str": "postgres://u:hunter2@db.invalid/x"}),
		"s3.invalid:443":    secret("s3", s3),
		"sts.invalid:443":   secret("s3", s3, settings{"role_arn": "arn:aws:iam::123456789012:role/state", "sts_endpoint": "sts.invalid"}),

		"consul.invalid:8501": secret("consul", settings{"address": "consul.invalid:8501", "scheme": "https", "path": "p"}),

		"states.blob.core.windows.net:443":      secret("azure", azureBlob, settings{"access_key": "aHVudGVyMg=="}),
		"states.blob.core.chinacloudapi.cn:443": secret("azurerm", azureBlob, settings{"sas_token": "sig=hunter2", "environment": "china"}),
		"login.microsoftonline.com:443":         secret("azure", azureBlob, azurePrincipal, settings{"use_azuread_auth": true}),
		"storage.googleapis.com:443":            secret("gcs", settings{"bucket": "b", "access_token": "hunter2"}),
		"oauth2.googleapis.com:443":             secret("gcs", settings{"bucket": "b", "credentials": googleUser}),
		"token.invalid:443": secret("gcs",
			settings{"bucket": "b", "credentials": googleKeyFile("https://token.invalid")}),
		"iamcredentials.googleapis.com:443": secret("gcs",
			settings{"bucket": "b", "access_token": "t", "impersonate_service_account": "a"}),
		"s3-fips.us-east-1.amazonaws.com:443": secret("s3", s3,
			settings{"region": "us-east-1", "endpoint": "", "use_fips_endpoint": true}),
	} {
		g := NewWithT(t)
		var dialed sync.Map
		b, err := backend.Open(secret, func(_ context.Context, _, address string) (net.Conn, error) {
			dialed.Store(address, true)
			return nil, &providers.Error{Fault: providers.EndpointNotAllowed, Err: errors.New("not on the list")}
		}, "test")
		g.Expect(err).NotTo(HaveOccurred())
		_, err = b.Read(t.Context())
		g.Expect(err).To(fails(api.ReasonEndpointNotAllowed, "not on the list"), want)
		g.Expect(maps.Collect(dialed.Range)).To(Equal(map[any]any{want: true}))
	}
}

func TestUpdateWritesUnderTheLockAndOnlyOnChange(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	saved := secret("http", s.Config())
	saved["http"] = append([]byte("\ufeff"), append(saved["http"], "\r\n"...)...)
	b := open(t, saved)
	g.Expect(b.Update(t.Context(), func(doc *tfstate.Document) bool {
		g.Expect(s.Holder()).To(ContainSubstring(`"Who":"poolwright@test"`))
		return add("web")(doc)
	})).To(Succeed())
	g.Expect(b.Update(t.Context(), add("web"))).To(Succeed())
	g.Expect(s.Requests("POST")).To(Equal(1))
	g.Expect(s.Holder()).To(BeEmpty())
}

func TestWritersWithoutALockLoseNothing(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	var writers sync.WaitGroup
	for i := range 10 {
		b := open(t, secret("http", s.Config(), settings{"lock_address": ""}))
		writers.Go(func() { g.Expect(b.Update(t.Context(), add(fmt.Sprint("p", i)))).To(Succeed()) })
	}
	writers.Wait()
	g.Expect(strings.Count(s.State(), `"mode"`)).To(Equal(10))
}

func TestOnlyOurOwnAbandonedLockIsBroken(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	b := open(t, secret("http", s.Config()))

	s.SetHolder(holder("ann@laptop", time.Hour))
	g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonStateLocked, `"ann@laptop", with the lock ID "lock-1"`))
	g.Expect(b.Sweep(t.Context())).To(Succeed())
	s.SetHolder(holder("poolwright@test", time.Second))
	g.Expect(b.Sweep(t.Context())).To(fails(api.ReasonStateLocked, "poolwright@test"))
	g.Expect(s.Requests("UNLOCK") + s.Requests("POST")).To(BeZero())

	s.SetHolder(holder("poolwright@test", time.Hour))
	g.Expect(b.Sweep(t.Context())).To(Succeed())
	g.Expect(s.Holder()).To(BeEmpty())
}

func TestOurLockIsKnownWhereTheServerKeepsOnlyItsID(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	s.LikeGitLab()
	b := open(t, secret("http", s.Config()))
	s.Fail("UNLOCK", http.StatusBadGateway)
	g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonBackendFailed, "UNLOCK"))
	s.Intercept(nil)
	g.Expect(s.Holder()).NotTo(ContainSubstring("poolwright@"))
	g.Expect(b.Sweep(t.Context())).To(fails(api.ReasonStateLocked, "poolwright-test-"))

	aged := regexp.MustCompile(`"Created":"\d{4}`).ReplaceAllString(s.Holder(), `"Created":"2020`)
	ofAnotherInstance := strings.Replace(aged, "poolwright-test-", "poolwright-test-2-", 1)
	s.SetHolder(ofAnotherInstance)
	g.Expect(b.Sweep(t.Context())).To(Succeed())
	g.Expect(s.Holder()).To(Equal(ofAnotherInstance))

	s.SetHolder(aged)
	g.Expect(b.Sweep(t.Context())).To(Succeed())
	g.Expect(s.Holder()).To(BeEmpty())
}

func TestWhatCannotBeReadIsNotOverwritten(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	b := open(t, secret("http", s.Config()))
	for state, want := range map[string]string{
		`<html>hunter2`:             "not a valid JSON object",
		`{"version":3}`:             "version 3",
		`{"encrypted_data":"AA=="}`: "encrypted",
		`{"version":4,"resources":[` + strings.Repeat("{},", 500_001) + `{}]}`: "500000 values",
		strings.Repeat(" ", backend.MaxBytes+1):                                "larger than 16 MiB",
	} {
		s.SetState(state)
		g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonStateUnreadable, want))
	}
	g.Expect(s.Requests("POST")).To(BeZero())
	g.Expect(s.Holder()).To(BeEmpty())
}

func TestFailuresAreNamed(t *testing.T) {
	g, s := NewWithT(t), serve(t)
	g.Expect(open(t, secret("http", s.Config(), settings{"password": "hunter2"})).Update(t.Context(), add("web"))).
		To(fails(api.ReasonLoginFailed, "HTTP 401"))
	b := open(t, secret("http", s.Config()))
	for status, reason := range map[int]api.Reason{
		http.StatusForbidden: api.ReasonPermissionDenied, http.StatusBadGateway: api.ReasonBackendFailed,
	} {
		s.Fail("POST", status)
		g.Expect(b.Update(t.Context(), add("web"))).To(fails(reason, fmt.Sprintf("HTTP %d to POST", status)))
		g.Expect(s.Holder()).To(BeEmpty())
	}
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/state", http.StatusFound)
		}
		return r.Method == http.MethodPost
	})
	g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonBackendFailed, "HTTP 302 to POST"))
	s.Close()
	g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonUnreachable, "cannot be reached"))
}

func TestCertificatesAreVerified(t *testing.T) {
	g, s := NewWithT(t), httpstate.StartTLS()
	t.Cleanup(s.Close)
	g.Expect(open(t, secret("http", s.Config())).Update(t.Context(), add("a"))).To(fails(api.ReasonUntrustedCertificate, "ca.crt"))
	g.Expect(open(t, secret("http", s.Config(), settings{"skip_cert_verification": true})).Update(t.Context(), add("b"))).To(Succeed())
	trusting := secret("http", s.Config())
	trusting["ca.crt"] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	g.Expect(open(t, trusting).Update(t.Context(), add("c"))).To(Succeed())
}
