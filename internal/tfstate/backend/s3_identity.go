package backend

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/text"
)

// s3Role is the block assume_role.
type s3Role struct {
	ARN               string            `json:"role_arn"`
	ExternalID        string            `json:"external_id"`
	SessionName       string            `json:"session_name"`
	SourceIdentity    string            `json:"source_identity"`
	Duration          string            `json:"duration"`
	Policy            string            `json:"policy"`
	PolicyARNs        []string          `json:"policy_arns"`
	Tags              map[string]string `json:"tags"`
	TransitiveTagKeys []string          `json:"transitive_tag_keys"`

	duration time.Duration
}

// s3FlatRole has the same settings as Terraform 1.1 wrote them, beside the others.
type s3FlatRole struct {
	ARN               string            `json:"role_arn"`
	ExternalID        string            `json:"external_id"`
	SessionName       string            `json:"session_name"`
	DurationSeconds   text.Int          `json:"assume_role_duration_seconds"`
	Policy            string            `json:"assume_role_policy"`
	PolicyARNs        []string          `json:"assume_role_policy_arns"`
	Tags              map[string]string `json:"assume_role_tags"`
	TransitiveTagKeys []string          `json:"assume_role_transitive_tag_keys"`
}

func (r s3Role) restrictsOrLabels() bool {
	return r.Policy != "" || r.SourceIdentity != "" || len(r.PolicyARNs) > 0 || len(r.Tags) > 0 || len(r.TransitiveTagKeys) > 0
}

// settleRole leaves the role to assume, if any, in AssumeRole.
func (c *s3Config) settleRole() (err error) {
	flat := s3Role{
		ARN: c.ARN, ExternalID: c.ExternalID, SessionName: c.SessionName, duration: time.Duration(c.DurationSeconds) * time.Second,
		Policy: c.Policy, PolicyARNs: c.PolicyARNs, Tags: c.Tags, TransitiveTagKeys: c.TransitiveTagKeys,
	}
	hasBlock := c.AssumeRole.ARN != ""
	switch {
	case !hasBlock && c.AssumeRole.restrictsOrLabels():
		return errors.New(`"assume_role" has a policy or tags, and no "role_arn" for them to apply to`)
	case flat.restrictsOrLabels() && (hasBlock || flat.ARN == ""):
		return errors.New(`"assume_role_policy", "assume_role_policy_arns" and "assume_role_tags" ` +
			`apply only to a "role_arn" beside them; give the role and all its settings inside "assume_role"`)
	case !hasBlock:
		c.AssumeRole = flat
	case c.AssumeRole.Duration != "":
		if c.AssumeRole.duration, err = time.ParseDuration(c.AssumeRole.Duration); err != nil {
			return errors.New(`"duration" in "assume_role" must be a time such as 15m or 1h`)
		}
	}
	return nil
}

func (r s3Role) apply(o *stscreds.AssumeRoleOptions) {
	o.RoleSessionName, o.Duration = cmp.Or(r.SessionName, "poolwright"), r.duration
	o.ExternalID, o.SourceIdentity = optional(r.ExternalID), optional(r.SourceIdentity)
	o.Policy, o.TransitiveTagKeys = optional(r.Policy), r.TransitiveTagKeys
	for _, arn := range r.PolicyARNs {
		o.PolicyARNs = append(o.PolicyARNs, ststypes.PolicyDescriptorType{Arn: &arn})
	}
	for _, key := range slices.Sorted(maps.Keys(r.Tags)) {
		o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: aws.String(r.Tags[key])})
	}
}

// credentials come from the Secret alone. The SDK's default chain lives in its
// config module, which this program does not link.
func (c s3Config) credentials(client *http.Client) aws.CredentialsProvider {
	var keys aws.CredentialsProvider = credentials.NewStaticCredentialsProvider(c.AccessKey, c.SecretKey, c.Token)
	if c.AssumeRole.ARN != "" {
		keys = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(c.sts(client, keys), c.AssumeRole.ARN, c.AssumeRole.apply))
	}
	if len(c.AllowedAccounts) == 0 && len(c.ForbiddenAccounts) == 0 {
		return keys
	}
	// No request can be signed without credentials, so withholding them keeps every call out of a wrong account.
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		if err := c.checkAccount(ctx, c.sts(client, keys)); err != nil {
			return aws.Credentials{}, err
		}
		return keys.Retrieve(ctx)
	}))
}

func (c s3Config) sts(client *http.Client, keys aws.CredentialsProvider) *sts.Client {
	return sts.New(sts.Options{
		Region: cmp.Or(c.STSRegion, c.Region), Credentials: keys, HTTPClient: client, RetryMaxAttempts: 2,
		BaseEndpoint:    optional(c.Endpoints.STS),
		EndpointOptions: sts.EndpointResolverOptions{UseFIPSEndpoint: c.fips(), UseDualStackEndpoint: c.dualStack(c.Endpoints.STS)},
	})
}

func (c s3Config) checkAccount(ctx context.Context, tokens *sts.Client) error {
	caller, err := tokens.GetCallerIdentity(ctx, nil)
	if err != nil {
		return err
	}
	var why string
	switch account := aws.ToString(caller.Account); {
	case account == "":
		why = "the server does not name, so allowed_account_ids and forbidden_account_ids cannot be checked"
	case slices.Contains(c.ForbiddenAccounts, account):
		why = "forbidden_account_ids lists"
	case len(c.AllowedAccounts) > 0 && !slices.Contains(c.AllowedAccounts, account):
		why = "allowed_account_ids does not list"
	default:
		return nil
	}
	return problem.New(api.ReasonPermissionDenied,
		"The state was neither read nor written: the Secret's keys belong to an AWS account that %s. Correct the keys or the list.", why)
}
