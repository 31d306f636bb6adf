package backend

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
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
	s3Role
	AssumeRole s3Role `json:"assume_role"`

	Endpoint         string `json:"endpoint"`
	DynamoDBEndpoint string `json:"dynamodb_endpoint"`
	STSEndpoint      string `json:"sts_endpoint"`
	Endpoints        struct {
		S3       string `json:"s3"`
		DynamoDB string `json:"dynamodb"`
		STS      string `json:"sts"`
	} `json:"endpoints"`
	ForcePathStyle text.Bool `json:"force_path_style"`
	UsePathStyle   text.Bool `json:"use_path_style"`
	Insecure       text.Bool `json:"insecure"`

	Encrypt        text.Bool `json:"encrypt"`
	KMSKeyID       string    `json:"kms_key_id"`
	SSECustomerKey string    `json:"sse_customer_key"`
	ACL            string    `json:"acl"`

	UseLockfile   text.Bool `json:"use_lockfile"`
	DynamoDBTable string    `json:"dynamodb_table"`

	customerKey []byte
}

type s3Role struct {
	ARN         string `json:"role_arn"`
	ExternalID  string `json:"external_id"`
	SessionName string `json:"session_name"`
}

// hostSettings would reach for what belongs to the machine that the operator runs on.
var hostSettings = []string{
	"profile", "shared_credentials_file", "shared_credentials_files", "shared_config_files", "custom_ca_bundle",
	"assume_role_with_web_identity", "ec2_metadata_service_endpoint", "http_proxy", "https_proxy",
}

func parseS3(config []byte) (s3Config, error) {
	var c s3Config
	if err := cmp.Or(text.DecodeJSON(config, &c), refuseHostSettings(config)); err != nil {
		return c, err
	}
	for _, value := range []*string{&c.Bucket, &c.Region, &c.AccessKey, &c.SecretKey, &c.Token} {
		*value = strings.TrimSpace(*value)
	}
	switch {
	case c.Bucket == "" || c.Key == "" || c.Region == "":
		return c, errors.New(`it needs "bucket", "key" and "region"`)
	case !smithyhttp.ValidHostLabel(c.Region):
		return c, errors.New(`"region" must be a name such as us-east-1`)
	case strings.HasPrefix(c.Key, "/") || strings.HasSuffix(c.Key, "/"):
		return c, errors.New(`"key" must neither begin nor end with a slash`)
	case c.AccessKey == "" || c.SecretKey == "":
		return c, errors.New(`it needs "access_key" and "secret_key", as the operator's own cloud identity is never used`)
	case c.KMSKeyID != "" && c.SSECustomerKey != "":
		return c, errors.New(`give only one of "kms_key_id" and "sse_customer_key"`)
	}
	var err error
	if c.customerKey, err = base64.StdEncoding.DecodeString(c.SSECustomerKey); err != nil ||
		c.SSECustomerKey != "" && len(c.customerKey) != 32 {
		return c, errors.New(`"sse_customer_key" must be 32 bytes in base64`)
	}
	return c, cmp.Or(
		settleEndpoint("endpoint", &c.Endpoints.S3, c.Endpoint),
		settleEndpoint("dynamodb_endpoint", &c.Endpoints.DynamoDB, c.DynamoDBEndpoint),
		settleEndpoint("sts_endpoint", &c.Endpoints.STS, c.STSEndpoint))
}

func refuseHostSettings(config []byte) error {
	var all map[string]json.RawMessage
	if err := text.DecodeJSON(config, &all); err != nil {
		return err
	}
	for _, key := range hostSettings {
		switch string(all[key]) {
		case "", `""`, "null", "[]", "{}":
		default:
			return fmt.Errorf(`%q would use the operator's own files, identity or network; remove it, and give "access_key" and "secret_key"`, key)
		}
	}
	return nil
}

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

// credentials come from the Secret alone. The SDK's default chain lives in its
// config module, which this program does not link.
func (c s3Config) credentials(client *http.Client) aws.CredentialsProvider {
	static := credentials.NewStaticCredentialsProvider(c.AccessKey, c.SecretKey, c.Token)
	role := cmp.Or(c.AssumeRole, c.s3Role)
	if role.ARN == "" {
		return static
	}
	tokens := sts.New(sts.Options{Region: c.Region, Credentials: static, HTTPClient: client, BaseEndpoint: optional(c.Endpoints.STS)})
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(tokens, role.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.ExternalID, o.RoleSessionName = optional(role.ExternalID), cmp.Or(role.SessionName, "poolwright")
	}))
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
