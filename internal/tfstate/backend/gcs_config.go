package backend

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/poolwright/poolwright/internal/text"
)

const (
	googleStorageURL     = "https://storage.googleapis.com/storage/v1/"
	googleTokenURL       = "https://oauth2.googleapis.com/token"
	googleCredentialsURL = "https://iamcredentials.googleapis.com/v1/"

	googleStorageScope  = "https://www.googleapis.com/auth/devstorage.read_write"
	googlePlatformScope = "https://www.googleapis.com/auth/cloud-platform"
)

type gcsConfig struct {
	Bucket   string `json:"bucket"`
	Prefix   string `json:"prefix"`
	Endpoint string `json:"storage_custom_endpoint"`

	AccessToken string `json:"access_token"`
	// Credentials is a key file: as text, which is how Terraform takes it, or pasted in as an object.
	Credentials json.RawMessage `json:"credentials"`
	Impersonate string          `json:"impersonate_service_account"`
	Delegates   []string        `json:"impersonate_service_account_delegates"`

	EncryptionKey string `json:"encryption_key"`
	KMSKey        string `json:"kms_encryption_key"`

	endpoint      *url.URL
	keyFile       googleKeyFile
	encryptionKey []byte
}

// googleKeyFile is what gcloud saves for a service account or a user.
type googleKeyFile struct {
	Type     string `json:"type"`
	TokenURL string `json:"token_uri"`

	Email        string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`

	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	RefreshToken string `json:"refresh_token"`
}

func parseGCS(config []byte) (gcsConfig, error) {
	var c gcsConfig
	if err := readSettings(config, &c, keyRules{}); err != nil {
		return c, err
	}
	trimAll(&c.Bucket, &c.Endpoint, &c.AccessToken, &c.Impersonate, &c.EncryptionKey, &c.KMSKey)
	c.Prefix, c.Endpoint = strings.TrimLeft(c.Prefix, "/"), cmp.Or(c.Endpoint, googleStorageURL)
	var keyErr error
	c.encryptionKey, keyErr = base64.StdEncoding.DecodeString(c.EncryptionKey)
	switch {
	case c.Bucket == "":
		return c, errors.New(`it needs "bucket"`)
	case c.EncryptionKey != "" && c.KMSKey != "":
		return c, errors.New(`give only one of "encryption_key" and "kms_encryption_key"`)
	case c.EncryptionKey != "" && (keyErr != nil || len(c.encryptionKey) != aes256Bytes):
		return c, errors.New(`"encryption_key" must be 32 bytes in base64, and not the name of a file`)
	case len(c.Delegates) > 0 && c.Impersonate == "":
		return c, errors.New(`"impersonate_service_account_delegates" needs "impersonate_service_account"`)
	}
	var err error
	if c.endpoint, err = parseURL("storage_custom_endpoint", c.Endpoint); err != nil {
		return c, err
	}
	if c.AccessToken != "" {
		return c, nil
	}
	c.keyFile, err = parseGoogleKeyFile(c.Credentials)
	return c, err
}

func parseGoogleKeyFile(given json.RawMessage) (googleKeyFile, error) {
	var file googleKeyFile
	if given == nil || isUnset(given) {
		return file, errors.New(`it needs "credentials" or "access_token", as the operator's own cloud identity is never used`)
	}
	var asText string
	if json.Unmarshal(given, &asText) == nil {
		given = []byte(asText)
	}
	if text.DecodeJSON(given, &file) != nil {
		return file, errors.New(`"credentials" must hold the JSON of a key file, and not its name: the operator's own files are never read`)
	}
	// The other types name files to read, programs to run and metadata services to ask.
	if file.Type != "service_account" && file.Type != "authorized_user" {
		return file, errors.New(`"credentials" must have the "type" service_account or authorized_user`)
	}
	file.TokenURL = cmp.Or(file.TokenURL, googleTokenURL)
	_, err := parseURL("token_uri", file.TokenURL)
	return file, err
}

// connect logs in with what the Secret holds. The package that finds Google's default credentials is not linked.
func (c gcsConfig) connect(ctx context.Context, over *http.Client) (*googleClient, error) {
	token, err := c.login(ctx, over)
	if err == nil && c.Impersonate != "" {
		token, err = c.impersonate(ctx, googleClient{over, token})
	}
	if err != nil {
		return nil, err
	}
	return &googleClient{over, token}, nil
}

// login gives an access token. It lasts an hour, and a store for one pass, so it is never renewed.
func (c gcsConfig) login(ctx context.Context, over *http.Client) (string, error) {
	if c.AccessToken != "" {
		return c.AccessToken, nil
	}
	scope := googleStorageScope
	if c.Impersonate != "" {
		scope = googlePlatformScope
	}
	tokens := newTokenClient(over)
	token, err := c.keyFile.source(context.WithValue(ctx, oauth2.HTTPClient, tokens.Client), scope).Token()
	if err != nil {
		return "", tokens.cause()
	}
	return token.AccessToken, nil
}

func (f googleKeyFile) source(ctx context.Context, scope string) oauth2.TokenSource {
	if f.Type == "authorized_user" {
		user := oauth2.Config{
			ClientID: f.ClientID, ClientSecret: f.ClientSecret,
			Endpoint: oauth2.Endpoint{TokenURL: f.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
		}
		return user.TokenSource(ctx, &oauth2.Token{RefreshToken: f.RefreshToken})
	}
	account := jwt.Config{
		Email: f.Email, PrivateKey: []byte(f.PrivateKey), PrivateKeyID: f.PrivateKeyID, TokenURL: f.TokenURL, Scopes: []string{scope},
	}
	return account.TokenSource(ctx)
}

func (c gcsConfig) impersonate(ctx context.Context, caller googleClient) (token string, err error) {
	const accounts = "projects/-/serviceAccounts/"
	request := struct {
		Scope     []string `json:"scope"`
		Delegates []string `json:"delegates,omitempty"`
	}{Scope: []string{googleStorageScope}}
	for _, delegate := range c.Delegates {
		request.Delegates = append(request.Delegates, accounts+delegate)
	}
	body, _ := json.Marshal(request) // only strings
	reply, err := caller.call(ctx, http.MethodPost, googleCredentialsURL+accounts+url.PathEscape(c.Impersonate)+":generateAccessToken", nil,
		body)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	var issued struct{ AccessToken string }
	err = json.NewDecoder(reply.Body).Decode(&issued)
	return issued.AccessToken, err
}
