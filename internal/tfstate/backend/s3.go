package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

// replacesKey is object metadata: the digest that the table held when we wrote the object.
// It tells our own write, cut short before its digest, from a state that someone swapped.
const replacesKey = "poolwright-replaces"

type s3Store struct {
	config  s3Config
	http    *http.Client
	objects *s3.Client
	// table is nil without dynamodb_table.
	table *lockTable
	// digest is what the table held at the last get.
	digest string
	held   bool
}

func newS3(config []byte, around surroundings) (store, error) {
	c, err := parseS3(config)
	if err != nil {
		return nil, err
	}
	s := &s3Store{config: c, http: around.httpClient(bool(c.Insecure))}
	s.http.CheckRedirect = refuseRedirects // signatures do not survive one
	keys := c.credentials(s.http)
	s.objects = s3.New(s3.Options{
		Region: c.Region, Credentials: keys, HTTPClient: s.http, RetryMaxAttempts: 2,
		BaseEndpoint: optional(c.Endpoints.S3), UsePathStyle: bool(c.ForcePathStyle || c.UsePathStyle),
		EndpointOptions: s3.EndpointResolverOptions{UseFIPSEndpoint: c.fips(), UseDualStackEndpoint: c.dualStack(c.Endpoints.S3)},
		// Content-MD5 is the one checksum that every S3 server knows.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
	if c.DynamoDBTable != "" {
		s.table = &lockTable{name: c.DynamoDBTable, path: s.path(), client: dynamodb.New(dynamodb.Options{
			Region: c.Region, Credentials: keys, HTTPClient: s.http, RetryMaxAttempts: 2, BaseEndpoint: optional(c.Endpoints.DynamoDB),
			EndpointOptions: dynamodb.EndpointResolverOptions{
				UseFIPSEndpoint: c.fips(), UseDualStackEndpoint: c.dualStack(c.Endpoints.DynamoDB),
			},
		})}
	}
	return s, nil
}

func (s *s3Store) path() string     { return s.config.Bucket + "/" + s.config.Key }
func (s *s3Store) lockfile() string { return s.config.Key + ".tflock" }
func (s *s3Store) location() string { return s.config.Endpoints.S3 + "/" + s.path() }
func (s *s3Store) close()           { s.http.CloseIdleConnections() }

func (s *s3Store) get(ctx context.Context) ([]byte, error) {
	data, metadata, err := s.getObject(ctx, s.config.Key)
	if err != nil || s.table == nil {
		return data, err
	}
	if s.digest, err = s.table.digest(ctx); err != nil {
		return nil, err
	}
	actual := hex.EncodeToString(checksum(data))
	switch {
	case s.digest == "" || s.digest == actual:
		return data, nil
	case !s.held:
		return nil, errBeingWritten
	case metadata[replacesKey] == s.digest:
		s.digest = actual
		return data, s.table.setDigest(ctx, actual)
	default:
		return nil, problem.New(api.ReasonStateUnreadable,
			"The stored state does not match its digest in DynamoDB, and is left as it is. "+
				"If the state is right, delete the item %.300q from the table.", s.path()+"-md5")
	}
}

func (s *s3Store) put(ctx context.Context, data []byte) error {
	in := s.upload(s.config.Key, data, s.config.StateTags)
	if s.digest != "" {
		in.Metadata = map[string]string{replacesKey: s.digest}
	}
	if _, err := s.objects.PutObject(ctx, in); err != nil || s.table == nil {
		return err
	}
	return s.table.setDigest(ctx, hex.EncodeToString(checksum(data)))
}

// lock takes the lock file and then the table's item, each if it is configured.
func (s *s3Store) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	info.Path = s.path()
	if holder, err := s.lockFile(ctx, info); holder != nil || err != nil {
		return holder, err
	}
	if s.table != nil {
		if holder, err := s.table.lock(ctx, info); holder != nil || err != nil {
			return holder, cmp.Or(err, s.unlockFile(ctx, info))
		}
	}
	s.held = true
	return nil, nil
}

func (s *s3Store) unlock(ctx context.Context, info lockInfo) error {
	s.held = false
	if s.table == nil {
		return s.unlockFile(ctx, info)
	}
	return cmp.Or(s.table.unlock(ctx, info), s.unlockFile(ctx, info))
}

func (s *s3Store) lockFile(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if !s.config.UseLockfile {
		return nil, nil
	}
	in := s.upload(s.lockfile(), info.json(), s.config.LockTags)
	in.IfNoneMatch = aws.String("*")
	_, err := s.objects.PutObject(ctx, in)
	if status := awsStatus(err); status != http.StatusPreconditionFailed && status != http.StatusConflict {
		return nil, err
	}
	holder, err := s.fileHolder(ctx)
	if err != nil || holder.ID == info.ID {
		return nil, err
	}
	return holder, nil
}

func (s *s3Store) unlockFile(ctx context.Context, info lockInfo) error {
	if !s.config.UseLockfile {
		return nil
	}
	if holder, err := s.fileHolder(ctx); err != nil || holder.ID != info.ID {
		return err
	}
	_, err := s.objects.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.config.Bucket, Key: aws.String(s.lockfile())})
	return err
}

func (s *s3Store) fileHolder(ctx context.Context) (*lockInfo, error) {
	data, _, err := s.getObject(ctx, s.lockfile())
	return readHolder(bytes.NewReader(data)), err
}

// getObject gives nil for a missing object, but an error for a missing bucket.
func (s *s3Store) getObject(ctx context.Context, key string) (data []byte, metadata map[string]string, err error) {
	in := &s3.GetObjectInput{Bucket: &s.config.Bucket, Key: &key}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = s.customerKey()
	out, err := s.objects.GetObject(ctx, in)
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer func() { _ = out.Body.Close() }()
	data, err = readState(out.Body)
	return data, out.Metadata, err
}

func (s *s3Store) upload(key string, data []byte, tags map[string]string) *s3.PutObjectInput {
	tagging := url.Values{}
	for name, value := range tags {
		tagging.Set(name, value)
	}
	in := &s3.PutObjectInput{
		Bucket: &s.config.Bucket, Key: &key, Body: bytes.NewReader(data), ACL: types.ObjectCannedACL(s.config.ACL),
		ContentType: aws.String("application/json"), ContentMD5: aws.String(contentMD5(data)), Tagging: optional(tagging.Encode()),
	}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = s.customerKey()
	switch {
	case !bool(s.config.Encrypt) || in.SSECustomerKey != nil:
	case s.config.KMSKeyID != "":
		in.ServerSideEncryption, in.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &s.config.KMSKeyID
	default:
		in.ServerSideEncryption = types.ServerSideEncryptionAes256
	}
	return in
}

// customerKey, like the other means of encryption, counts only with encrypt, as in Terraform.
func (s *s3Store) customerKey() (algorithm, key, keyMD5 *string) {
	if !s.config.Encrypt || s.config.SSECustomerKey == "" {
		return nil, nil, nil
	}
	return aws.String("AES256"), &s.config.SSECustomerKey, aws.String(contentMD5(s.config.customerKey))
}
