package backend

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/poolwright/poolwright/internal/text"
)

type azureConfig struct {
	Account     string    `json:"storage_account_name"`
	Container   string    `json:"container_name"`
	Key         string    `json:"key"`
	Environment string    `json:"environment"`
	Snapshot    text.Bool `json:"snapshot"`

	AccessKey string `json:"access_key"`
	SASToken  string `json:"sas_token"`

	Tenant        string    `json:"tenant_id"`
	Client        string    `json:"client_id"`
	ClientSecret  string    `json:"client_secret"`
	UseAzureAD    text.Bool `json:"use_azuread_auth"`
	Subscription  string    `json:"subscription_id"`
	ResourceGroup string    `json:"resource_group_name"`

	cloud azureCloud
}

var azureKeys = keyRules{
	ofTheHost: []string{
		"use_msi", "msi_endpoint", "use_cli", "use_oidc", "use_aks_workload_identity", "oidc_token_file_path", "oidc_request_url",
		"client_id_file_path", "client_secret_file_path", "client_certificate_path",
	},
	instead:  `give "access_key", "sas_token" or "client_secret"`,
	harmless: []string{"timeout_seconds", "use_microsoft_graph"},
}

// azureCloud is where one of Microsoft's clouds has its services.
type azureCloud struct {
	login                     cloud.Configuration
	blobDomain, managementURL string
}

var (
	azurePublic     = azureCloud{cloud.AzurePublic, "blob.core.windows.net", "https://management.azure.com"}
	azureGovernment = azureCloud{cloud.AzureGovernment, "blob.core.usgovcloudapi.net", "https://management.usgovcloudapi.net"}
	azureChina      = azureCloud{cloud.AzureChina, "blob.core.chinacloudapi.cn", "https://management.chinacloudapi.cn"}
	azureClouds     = map[string]azureCloud{
		"": azurePublic, "public": azurePublic, "global": azurePublic, "china": azureChina,
		"usgovernment": azureGovernment, "usgovernmentl4": azureGovernment, "usgovernmentl5": azureGovernment, "dod": azureGovernment,
	}

	// The account's name becomes part of a host name, and the others part of a path.
	azureAccountName   = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	azureContainerName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{2,62}$`)
	azureTenantName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
)

func parseAzure(config []byte) (azureConfig, error) {
	var c azureConfig
	if err := readSettings(config, &c, azureKeys); err != nil {
		return c, err
	}
	trimAll(&c.Account, &c.Container, &c.Environment, &c.AccessKey, &c.SASToken, &c.Tenant, &c.Client, &c.ClientSecret,
		&c.Subscription, &c.ResourceGroup)
	var knownCloud bool
	c.cloud, knownCloud = azureClouds[strings.ToLower(c.Environment)]
	_, keyErr := base64.StdEncoding.DecodeString(c.AccessKey)
	switch {
	case c.Account == "" || c.Container == "" || c.Key == "":
		return c, errors.New(`it needs "storage_account_name", "container_name" and "key"`)
	case !azureAccountName.MatchString(c.Account):
		return c, errors.New(`"storage_account_name" must be 3 to 24 lower-case letters and digits`)
	case !azureContainerName.MatchString(c.Container):
		return c, errors.New(`"container_name" must be 3 to 63 lower-case letters, digits and hyphens`)
	case !knownCloud:
		return c, errors.New(`"environment" must be public, usgovernment or china`)
	case keyErr != nil:
		return c, errors.New(`"access_key" must be in base64, as Azure shows it`)
	case c.AccessKey != "" || c.SASToken != "":
		return c, nil
	case c.Client == "" || c.ClientSecret == "" || !azureTenantName.MatchString(c.Tenant):
		return c, errors.New(`it needs "access_key", "sas_token", or "tenant_id" with "client_id" and "client_secret", ` +
			`as the operator's own cloud identity is never used`)
	case !bool(c.UseAzureAD) && (c.Subscription == "" || c.ResourceGroup == ""):
		return c, errors.New(`"client_secret" needs either "use_azuread_auth", or "subscription_id" and "resource_group_name"`)
	}
	return c, nil
}

func (c azureConfig) blobURL() string {
	return fmt.Sprintf("https://%s.%s/%s/%s", c.Account, c.cloud.blobDomain, c.Container, url.PathEscape(c.Key))
}

func (c azureConfig) clientOptions(over *http.Client) azcore.ClientOptions {
	return azcore.ClientOptions{Transport: over, Cloud: c.cloud.login, Retry: policy.RetryOptions{MaxRetries: 1, RetryDelay: lockPause}}
}

// connect takes the credentials in Terraform's order. It never builds the SDK's default credential, which would be the operator's own.
func (c azureConfig) connect(ctx context.Context, over *http.Client) (*blockblob.Client, error) {
	options := &blockblob.ClientOptions{ClientOptions: c.clientOptions(over)}
	accessKey := c.AccessKey
	if accessKey == "" && c.SASToken != "" {
		return blockblob.NewClientWithNoCredential(c.blobURL()+"?"+strings.TrimPrefix(c.SASToken, "?"), options)
	}
	if accessKey == "" {
		principal, err := c.servicePrincipal(over)
		if err != nil {
			return nil, err
		}
		if c.UseAzureAD {
			return blockblob.NewClient(c.blobURL(), principal, options)
		}
		if accessKey, err = c.lookUpAccessKey(ctx, principal, over); err != nil {
			return nil, err
		}
	}
	key, err := blob.NewSharedKeyCredential(c.Account, accessKey)
	if err != nil {
		return nil, err
	}
	return blockblob.NewClientWithSharedKeyCredential(c.blobURL(), key, options)
}

// azurePrincipal logs in with a client secret, and says why if it cannot.
type azurePrincipal struct {
	secret *azidentity.ClientSecretCredential
	tokens *tokenClient
}

func (c azureConfig) servicePrincipal(over *http.Client) (azurePrincipal, error) {
	tokens := newTokenClient(over)
	secret, err := azidentity.NewClientSecretCredential(c.Tenant, c.Client, c.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: c.clientOptions(tokens.Client), DisableInstanceDiscovery: true})
	return azurePrincipal{secret, tokens}, err
}

// GetToken implements azcore.TokenCredential.
func (p azurePrincipal) GetToken(ctx context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := p.secret.GetToken(ctx, o)
	if err != nil {
		return token, p.tokens.cause()
	}
	return token, nil
}

// lookUpAccessKey makes the one call that we need of the resource manager, whose own client is larger than all the rest.
func (c azureConfig) lookUpAccessKey(ctx context.Context, principal azurePrincipal, over *http.Client) (string, error) {
	request, err := runtime.NewRequest(ctx, http.MethodPost, fmt.Sprintf(
		"%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Storage/storageAccounts/%s/listKeys?api-version=2023-05-01",
		c.cloud.managementURL, url.PathEscape(c.Subscription), url.PathEscape(c.ResourceGroup), c.Account))
	if err != nil {
		return "", err
	}
	options := c.clientOptions(over)
	bearer := runtime.NewBearerTokenPolicy(principal, []string{c.cloud.managementURL + "/.default"}, nil)
	reply, err := runtime.NewPipeline("poolwright", "v1", runtime.PipelineOptions{PerRetry: []policy.Policy{bearer}}, &options).Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return "", runtime.NewResponseError(reply)
	}
	var listed struct{ Keys []struct{ Value string } }
	if runtime.UnmarshalAsJSON(reply, &listed) != nil || len(listed.Keys) == 0 {
		return "", &refusal{answer: "with no key for the storage account"}
	}
	return listed.Keys[0].Value, nil
}
