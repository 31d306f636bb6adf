package backend_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/tfstate/backend"
)

// These tests look at what is sent to the services that no emulator has: those that issue tokens and name accounts.

var (
	azureBlob      = settings{"storage_account_name": "states", "container_name": "tfstate", "key": "a/b.tfstate"}
	azurePrincipal = settings{"tenant_id": "tenant", "client_id": "client", "client_secret": "hunter2"}
	googleUser     = settings{"type": "authorized_user", "client_id": "c", "client_secret": "hunter2", "refresh_token": "hunter2"}
)

var cloudCertificate = sync.OnceValues(func() (chain, key []byte) {
	chain, key, _ = cert.GenerateSelfSignedCertKey("cloud.invalid", nil,
		[]string{"*.googleapis.com", "login.microsoftonline.com", "management.azure.com", "*.blob.core.windows.net"})
	return chain, key
})

func googleKeyFile(tokenURL string) string {
	_, key := cloudCertificate()
	return fmt.Sprintf(`{"type":"service_account","client_email":"a@b","private_key":%q,"token_uri":%q}`, key, tokenURL)
}

// sent is one request to a cloud.
type sent struct {
	// To is the method, host and path.
	To     string
	Header http.Header
	Query  url.Values
	Body   string
}

// cloud is one server on loopback, which every address leads to.
type cloud struct {
	server *httptest.Server
	mu     sync.Mutex
	sent   []sent
}

func newCloud(t *testing.T, answer func(w http.ResponseWriter, request sent)) *cloud {
	c := &cloud{}
	c.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := sent{r.Method + " " + r.Host + r.URL.Path, r.Header, r.URL.Query(), string(body)}
		c.mu.Lock()
		c.sent = append(c.sent, request)
		c.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		answer(w, request)
	}))
	pair, err := tls.X509KeyPair(cloudCertificate())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	c.server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	c.server.StartTLS()
	t.Cleanup(c.server.Close)
	return c
}

func (c *cloud) open(t *testing.T, secret map[string][]byte) *backend.Backend {
	secret["ca.crt"], _ = cloudCertificate()
	b, err := backend.Open(secret, func(ctx context.Context, network, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, network, c.server.Listener.Addr().String())
	}, "test")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(b.Close)
	return b
}

// take gives the requests since the last call.
func (c *cloud) take() []sent {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.sent
	c.sent = nil
	return taken
}

func reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func header(name, value string) OmegaMatcher {
	return HaveField("Header", HaveKeyWithValue(name, ConsistOf(HavePrefix(value))))
}

func amazon(w http.ResponseWriter, request sent) {
	switch {
	case strings.Contains(request.Body, "Action=AssumeRole"):
		reply(w, http.StatusOK, `<R><AssumeRoleResult><Credentials><AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`+
			`<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></R>`)
	case strings.Contains(request.Body, "Action=GetCallerIdentity"):
		reply(w, http.StatusOK, `<R><GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult></R>`)
	case strings.HasPrefix(request.To, http.MethodGet):
		reply(w, http.StatusNotFound, `<Error><Code>NoSuchKey</Code></Error>`)
	}
}

var onAmazon = settings{
	"bucket": "b", "key": "k", "region": "r", "access_key": "a", "secret_key": "hunter2", "use_path_style": true,
	"endpoints": settings{"s3": "cloud.invalid", "sts": "cloud.invalid"},
}

func TestS3StaysOutOfTheWrongAccount(t *testing.T) {
	g, c := NewWithT(t), newCloud(t, amazon)
	ours, other := []string{"111111111111"}, []string{"222222222222"}
	for key, accounts := range map[string][]string{"forbidden_account_ids": ours, "allowed_account_ids": other} {
		b := c.open(t, secret("s3", onAmazon, settings{key: accounts}))
		g.Expect(b.Update(t.Context(), add("web"))).To(fails(api.ReasonPermissionDenied, key))
		g.Expect(c.take()).To(HaveEach(HaveField("Body", ContainSubstring("GetCallerIdentity"))))
	}
	for key, accounts := range map[string][]string{"forbidden_account_ids": other, "allowed_account_ids": ours} {
		b := c.open(t, secret("s3", onAmazon, settings{key: accounts, "role_arn": "arn:aws:iam::111111111111:role/state"}))
		g.Expect(b.Update(t.Context(), add("web"))).To(Succeed())
		g.Expect(c.take()).To(ContainElement(And(HaveField("Body", ContainSubstring("GetCallerIdentity")),
			header("Authorization", "AWS4-HMAC-SHA256 Credential=role/"))), "it is the role's account that counts")
	}
}

func TestS3SendsWhatRestrictsAndLabels(t *testing.T) {
	const role = "arn:aws:iam::111111111111:role/state"
	policies, tags := []string{"arn:aws:iam::aws:policy/Narrow"}, settings{"team": "shop"}
	for _, spelling := range []settings{
		{"assume_role": settings{"role_arn": role, "policy": "{}", "policy_arns": policies, "tags": tags, "duration": "20m"}},
		{
			"role_arn": role, "assume_role_policy": "{}", "assume_role_policy_arns": policies, "assume_role_tags": tags,
			"assume_role_duration_seconds": 1200,
		},
	} {
		g, c := NewWithT(t), newCloud(t, amazon)
		b := c.open(t, secret("s3", onAmazon, spelling,
			settings{"use_lockfile": true, "state_tags": settings{"a b": "c&d"}, "lock_tags": settings{"is": "lock"}}))
		g.Expect(b.Update(t.Context(), add("web"))).To(Succeed())
		requests := c.take()
		g.Expect(strings.Split(requests[0].Body, "&")).To(ContainElements("Policy=%7B%7D", "DurationSeconds=1200",
			"PolicyArns.member.1.arn="+url.QueryEscape(policies[0]), "Tags.member.1.Key=team", "Tags.member.1.Value=shop"))
		g.Expect(requests).To(ContainElements(
			And(HaveField("To", "PUT cloud.invalid/b/k"), header("X-Amz-Tagging", "a+b=c%26d")),
			And(HaveField("To", "PUT cloud.invalid/b/k.tflock"), header("X-Amz-Tagging", "is=lock"))))
	}
}

func google(w http.ResponseWriter, request sent) {
	switch {
	case strings.HasSuffix(request.To, "/token"):
		reply(w, http.StatusOK, `{"access_token":"own","expires_in":3600}`)
	case strings.HasSuffix(request.To, ":generateAccessToken"):
		reply(w, http.StatusOK, `{"accessToken":"borrowed"}`)
	case strings.HasPrefix(request.To, http.MethodGet):
		reply(w, http.StatusNotFound, "{}")
	default:
		reply(w, http.StatusOK, "{}")
	}
}

func TestGoogleLogins(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "never-read.json")
	g, c := NewWithT(t), newCloud(t, google)
	for _, row := range []struct {
		login settings
		token string
	}{
		{settings{"access_token": "given\n"}, "given"},
		{settings{"credentials": googleKeyFile("")}, "own"},
		{settings{"credentials": googleUser}, "own"},
		{settings{"credentials": googleUser, "impersonate_service_account": "state@project"}, "borrowed"},
	} {
		g.Expect(c.open(t, secret("gcs", settings{"bucket": "b", "prefix": "/a/"}, row.login)).Read(t.Context())).NotTo(BeNil())
		g.Expect(c.take()).To(ContainElement(And(HaveField("To", "GET storage.googleapis.com/storage/v1/b/b/o/a/default.tfstate"),
			header("Authorization", "Bearer "+row.token))))
	}
}

func TestGoogleEncryptsTheStateAndNotTheLock(t *testing.T) {
	g, c := NewWithT(t), newCloud(t, google)
	key := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{1}, 32))
	for name, encrypted := range map[string]OmegaMatcher{
		"encryption_key":     header("X-Goog-Encryption-Key", key),
		"kms_encryption_key": HaveField("Query", HaveKeyWithValue("kmsKeyName", []string{key})),
	} {
		g.Expect(c.open(t, secret("gcs", settings{"bucket": "b", "access_token": "t", name: key})).Update(t.Context(), add("web"))).
			To(Succeed())
		g.Expect(slices.DeleteFunc(c.take(), func(s sent) bool { return s.Body == "" })).To(HaveExactElements(
			And(HaveField("Query", HaveKeyWithValue("name", []string{"default.tflock"})), Not(encrypted)),
			And(HaveField("Query", HaveKeyWithValue("name", []string{"default.tfstate"})), encrypted)))
	}
}

func microsoft(w http.ResponseWriter, request sent) {
	const tenant = "https://login.microsoftonline.com/tenant"
	switch {
	case strings.HasSuffix(request.To, "/openid-configuration"):
		reply(w, http.StatusOK, fmt.Sprintf(`{"issuer":"%s/v2.0","authorization_endpoint":"%[1]s/oauth2/v2.0/authorize",`+
			`"token_endpoint":"%[1]s/oauth2/v2.0/token"}`, tenant))
	case strings.HasSuffix(request.To, "/token"):
		reply(w, http.StatusOK, `{"access_token":"own","expires_in":3600}`)
	case strings.HasSuffix(request.To, "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/states/listKeys"):
		reply(w, http.StatusOK, `{"keys":[{"keyName":"key1","value":"a2V5"}]}`)
	default:
		w.Header().Set("X-Ms-Error-Code", "BlobNotFound")
		reply(w, http.StatusNotFound, "")
	}
}

func TestAzureLogins(t *testing.T) {
	g, c := NewWithT(t), newCloud(t, microsoft)
	for _, row := range []struct {
		login      settings
		authorised OmegaMatcher
	}{
		{settings{"sas_token": "?sig=given"}, HaveField("Query", HaveKeyWithValue("sig", []string{"given"}))},
		{settings{"use_azuread_auth": true}, header("Authorization", "Bearer own")},
		{settings{"subscription_id": "s", "resource_group_name": "g"}, header("Authorization", "SharedKey states:")},
	} {
		g.Expect(c.open(t, secret("azure", azureBlob, azurePrincipal, row.login)).Read(t.Context())).NotTo(BeNil())
		g.Expect(c.take()).To(ContainElement(And(HaveField("To", "GET states.blob.core.windows.net/tfstate/a/b.tfstate"), row.authorised)))
	}
}

func TestARefusedTokenIsAFailedLogin(t *testing.T) {
	c := newCloud(t, func(w http.ResponseWriter, request sent) {
		if strings.HasSuffix(request.To, "/token") {
			reply(w, http.StatusBadRequest, `{"error":"invalid_grant","error_description":"hunter2"}`)
		} else {
			microsoft(w, request)
		}
	})
	for _, secret := range []map[string][]byte{
		secret("gcs", settings{"bucket": "b", "credentials": googleKeyFile("")}),
		secret("azure", azureBlob, azurePrincipal, settings{"use_azuread_auth": true}),
	} {
		NewWithT(t).Expect(c.open(t, secret).Update(t.Context(), add("web"))).
			To(fails(api.ReasonLoginFailed, "HTTP 400 from the token service"))
	}
}

func TestConsulTakesNoTokenFromTheProcess(t *testing.T) {
	t.Setenv("CONSUL_HTTP_TOKEN", "from-env")
	g, c := NewWithT(t), newCloud(t, func(w http.ResponseWriter, _ sent) { reply(w, http.StatusForbidden, "hunter2") })
	for given, want := range map[string]string{"": "anonymous", "given": "given"} {
		_, err := c.open(t,
			secret("consul", settings{"address": "https://cloud.invalid", "path": "p", "access_token": given})).Read(t.Context())
		g.Expect(err).To(fails(api.ReasonPermissionDenied, "HTTP 403"))
		g.Expect(c.take()).To(ConsistOf(header("X-Consul-Token", want)))
	}
}
