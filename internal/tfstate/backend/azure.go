package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"
	"github.com/google/uuid"
)

// azureLockKey is the blob's metadata that describes who holds its lease.
const azureLockKey = "terraformlockid"

// azureMetadata is a blob's metadata, as the SDK has it.
type azureMetadata = map[string]*string

type azureStore struct {
	config azureConfig
	http   *http.Client
	// blob is nil until connect.
	blob *blockblob.Client
	// lease and metadata are set while we hold the lock.
	lease    *lease.BlobClient
	metadata azureMetadata
}

func newAzure(config []byte, around surroundings) (store, error) {
	c, err := parseAzure(config)
	if err != nil {
		return nil, err
	}
	s := &azureStore{config: c, http: around.httpClient(false)}
	s.http.CheckRedirect = refuseRedirects // signatures do not survive one
	return s, nil
}

func (s *azureStore) location() string { return s.config.blobURL() }
func (s *azureStore) close()           { s.http.CloseIdleConnections() }

func (s *azureStore) connect(ctx context.Context) (err error) {
	if s.blob == nil {
		s.blob, err = s.config.connect(ctx, s.http)
	}
	return err
}

func (s *azureStore) underLease() *blob.AccessConditions {
	return &blob.AccessConditions{LeaseAccessConditions: &blob.LeaseAccessConditions{LeaseID: s.lease.LeaseID()}}
}

// get gives nil for a missing blob, but an error for a missing container.
func (s *azureStore) get(ctx context.Context) ([]byte, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	reply, err := s.blob.DownloadStream(ctx, nil)
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	return readState(reply.Body)
}

func (s *azureStore) put(ctx context.Context, data []byte) error {
	if s.config.Snapshot {
		if _, err := s.blob.CreateSnapshot(ctx, &blob.CreateSnapshotOptions{AccessConditions: s.underLease()}); err != nil {
			return err
		}
	}
	return s.upload(ctx, data, s.underLease())
}

// upload sends the metadata along, since it would otherwise be dropped.
func (s *azureStore) upload(ctx context.Context, data []byte, only *blob.AccessConditions) error {
	_, err := s.blob.Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{
		Metadata: s.metadata, AccessConditions: only,
		HTTPHeaders:             &blob.HTTPHeaders{BlobContentType: new("application/json")},
		TransactionalValidation: blob.TransferValidationTypeMD5(checksum(data)),
	})
	return err
}

// lock takes the blob's lease. Terraform's lease is endless; ours runs out, so an operator that dies locks nobody out.
func (s *azureStore) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	// A lease's ID must be a bare UUID, and force-unlock takes the lock's ID for it.
	info.ID, info.Path = uuid.NewString(), s.location()
	claim, err := lease.NewBlobClient(s.blob, &lease.BlobClientOptions{LeaseID: &info.ID})
	if err != nil {
		return nil, err
	}
	err = s.acquire(ctx, claim)
	if bloberror.HasCode(err, bloberror.LeaseAlreadyPresent, bloberror.LeaseIsBreakingAndCannotBeAcquired) {
		return s.holder(ctx)
	} else if err != nil {
		return nil, err
	}
	if err := s.describeLease(ctx, claim, info); err != nil {
		_, _ = claim.ReleaseLease(ctx, nil) // if this fails too, the lease runs out
		s.lease, s.metadata = nil, nil
		return nil, err
	}
	return nil, nil
}

// acquire first makes an empty blob if there is none to lease. Terraform does the same, and reads it as no state.
func (s *azureStore) acquire(ctx context.Context, claim *lease.BlobClient) error {
	seconds := int32(leaseTime.Seconds())
	if _, err := claim.AcquireLease(ctx, seconds, nil); !bloberror.HasCode(err, bloberror.BlobNotFound) {
		return err
	}
	ifAbsent := &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
	err := s.upload(ctx, nil, ifAbsent)
	madeByAnother := bloberror.HasCode(err, bloberror.BlobAlreadyExists, bloberror.ConditionNotMet, bloberror.LeaseIDMissing)
	if err != nil && !madeByAnother {
		return err
	}
	_, err = claim.AcquireLease(ctx, seconds, nil)
	return err
}

func (s *azureStore) describeLease(ctx context.Context, claim *lease.BlobClient, info lockInfo) (err error) {
	if s.metadata, err = s.readMetadata(ctx); err != nil {
		return err
	}
	s.lease, s.metadata[azureLockKey] = claim, new(base64.StdEncoding.EncodeToString(info.json()))
	return s.writeMetadata(ctx)
}

func (s *azureStore) holder(ctx context.Context) (*lockInfo, error) {
	metadata, err := s.readMetadata(ctx)
	if err != nil || metadata[azureLockKey] == nil {
		return &lockInfo{}, err
	}
	return readHolder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(*metadata[azureLockKey]))), nil
}

// readMetadata lowers the keys, which arrive as HTTP headers and so in another case than they were written in.
func (s *azureStore) readMetadata(ctx context.Context) (azureMetadata, error) {
	properties, err := s.blob.GetProperties(ctx, nil)
	metadata := azureMetadata{}
	for key, value := range properties.Metadata {
		metadata[strings.ToLower(key)] = value
	}
	return metadata, err
}

func (s *azureStore) writeMetadata(ctx context.Context) error {
	_, err := s.blob.SetMetadata(ctx, s.metadata, &blob.SetMetadataOptions{AccessConditions: s.underLease()})
	return err
}

// unlock ends only this store's own lease. That of an operator that died runs out.
func (s *azureStore) unlock(ctx context.Context, _ lockInfo) error {
	if s.lease == nil {
		return nil
	}
	delete(s.metadata, azureLockKey)
	cleanErr := s.writeMetadata(ctx)
	_, releaseErr := s.lease.ReleaseLease(ctx, nil)
	s.lease, s.metadata = nil, nil
	return cmp.Or(releaseErr, cleanErr)
}
