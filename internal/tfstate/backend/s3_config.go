package backend

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/poolwright/poolwright/internal/text"
)

// s3Config has Terraform 1.1's keys, which Kubeform used, and those that have replaced them.
type s3Config struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	Region string `json:"region"`

	AccessKey string `json:"access_key"`
	SecretKey string `json:"secret_key"`
	Token     string `json:"token"`
	s3FlatRole
	AssumeRole        s3Role   `json:"assume_role"`
	AllowedAccounts   []string `json:"allowed_account_ids"`
	ForbiddenAccounts []string `json:"forbidden_account_ids"`

	Endpoint         string `json:"endpoint"`
	DynamoDBEndpoint string `json:"dynamodb_endpoint"`
	STSEndpoint      string `json:"sts_endpoint"`
	Endpoints        struct {
		S3       string `json:"s3"`
		DynamoDB string `json:"dynamodb"`
		STS      string `json:"sts"`
	} `json:"endpoints"`
	STSRegion      string    `json:"sts_region"`
	UseFIPS        text.Bool `json:"use_fips_endpoint"`
	UseDualStack   text.Bool `json:"use_dualstack_endpoint"`
	ForcePathStyle text.Bool `json:"force_path_style"`
	UsePathStyle   text.Bool `json:"use_path_style"`
	Insecure       text.Bool `json:"insecure"`

	Encrypt        text.Bool `json:"encrypt"`
	KMSKeyID       string    `json:"kms_key_id"`
	SSECustomerKey string    `json:"sse_customer_key"`
	ACL            string    `json:"acl"`

	StateTags map[string]string `json:"state_tags"`
	LockTags  map[string]string `json:"lock_tags"`

	UseLockfile   text.Bool `json:"use_lockfile"`
	DynamoDBTable string    `json:"dynamodb_table"`

	customerKey []byte
}

var s3Keys = keyRules{
	ofTheHost: []string{
		"profile", "shared_credentials_file", "shared_credentials_files", "shared_config_files", "custom_ca_bundle",
		"assume_role_with_web_identity", "ec2_metadata_service_endpoint", "http_proxy", "https_proxy",
	},
	instead:     `give "access_key" and "secret_key"; a proxy is named by the operator's flag --state-proxy`,
	skipUnknown: true,
}

func parseS3(config []byte) (s3Config, error) {
	var c s3Config
	if err := readSettings(config, &c, s3Keys); err != nil {
		return c, err
	}
	trimAll(&c.Bucket, &c.Region, &c.STSRegion, &c.AccessKey, &c.SecretKey, &c.Token)
	var keyErr error
	c.customerKey, keyErr = base64.StdEncoding.DecodeString(c.SSECustomerKey)
	switch {
	case c.Bucket == "" || c.Key == "" || c.Region == "":
		return c, errors.New(`it needs "bucket", "key" and "region"`)
	case !smithyhttp.ValidHostLabel(c.Region) || !smithyhttp.ValidHostLabel(cmp.Or(c.STSRegion, c.Region)):
		return c, errors.New(`"region" and "sts_region" must each be a name such as us-east-1`)
	case strings.HasPrefix(c.Key, "/") || strings.HasSuffix(c.Key, "/"):
		return c, errors.New(`"key" must neither begin nor end with a slash`)
	case c.AccessKey == "" || c.SecretKey == "":
		return c, errors.New(`it needs "access_key" and "secret_key", as the operator's own cloud identity is never used`)
	case c.KMSKeyID != "" && c.SSECustomerKey != "":
		return c, errors.New(`give only one of "kms_key_id" and "sse_customer_key"`)
	case c.SSECustomerKey != "" && (keyErr != nil || len(c.customerKey) != aes256Bytes):
		return c, errors.New(`"sse_customer_key" must be 32 bytes in base64`)
	case slices.ContainsFunc(slices.Concat(c.AllowedAccounts, c.ForbiddenAccounts), notAnAccountID):
		return c, errors.New(`"allowed_account_ids" and "forbidden_account_ids" take 12 digits for each account, and nothing else`)
	}
	if err := cmp.Or(
		c.settleRole(),
		settleEndpoint("endpoint", &c.Endpoints.S3, c.Endpoint),
		settleEndpoint("dynamodb_endpoint", &c.Endpoints.DynamoDB, c.DynamoDBEndpoint),
		settleEndpoint("sts_endpoint", &c.Endpoints.STS, c.STSEndpoint),
	); err != nil {
		return c, err
	}
	if c.UseFIPS && cmp.Or(c.Endpoints.S3, c.Endpoints.DynamoDB, c.Endpoints.STS) != "" {
		return c, errors.New(`"use_fips_endpoint" chooses among Amazon's own endpoints; remove either it or the endpoints that are given`)
	}
	return c, nil
}

// notAnAccountID catches an id as the console shows it, with hyphens, which would forbid nothing.
func notAnAccountID(id string) bool { return len(id) != 12 || strings.Trim(id, "0123456789") != "" }

// settleEndpoint falls back on the older key. As in Terraform, a bare host means HTTPS.
func settleEndpoint(key string, endpoint *string, older string) error {
	address := strings.TrimSpace(cmp.Or(*endpoint, older))
	if address == "" {
		*endpoint = ""
		return nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	*endpoint = address
	_, err := parseURL(key, address)
	return err
}

func (c s3Config) fips() aws.FIPSEndpointState {
	if c.UseFIPS {
		return aws.FIPSEndpointStateEnabled
	}
	return aws.FIPSEndpointStateUnset
}

// dualStack chooses among Amazon's own addresses, so it has no bearing on a service whose endpoint is given.
func (c s3Config) dualStack(endpoint string) aws.DualStackEndpointState {
	if c.UseDualStack && endpoint == "" {
		return aws.DualStackEndpointStateEnabled
	}
	return aws.DualStackEndpointStateUnset
}
