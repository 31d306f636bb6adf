package backend

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"path"
	"strconv"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"
)

type gcsStore struct {
	config gcsConfig
	http   *http.Client
	// objects is nil until connect.
	objects *storage.ObjectsService
}

func newGCS(config []byte, around surroundings) (store, error) {
	c, err := parseGCS(config)
	if err != nil {
		return nil, err
	}
	return &gcsStore{config: c, http: around.httpClient(false)}, nil
}

func (s *gcsStore) stateFile() string { return path.Join(s.config.Prefix, workspace+".tfstate") }
func (s *gcsStore) lockFile() string  { return path.Join(s.config.Prefix, workspace+".tflock") }
func (s *gcsStore) location() string {
	return s.config.Endpoint + s.config.Bucket + "/" + s.stateFile()
}
func (s *gcsStore) close() { s.http.CloseIdleConnections() }

func (s *gcsStore) connect(ctx context.Context) (err error) {
	if s.objects == nil {
		s.objects, err = s.config.connect(ctx, s.http)
	}
	return err
}

func (s *gcsStore) get(ctx context.Context) ([]byte, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	call := s.objects.Get(s.config.Bucket, s.stateFile()).Context(ctx)
	s.addEncryptionKey(call.Header())
	reply, err := call.Download()
	if googleStatus(err) == http.StatusNotFound {
		return nil, nil // a missing bucket looks the same, and is named when the lock cannot be written
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	return readState(reply.Body)
}

func (s *gcsStore) put(ctx context.Context, data []byte) error {
	call := s.upload(ctx, s.stateFile(), data)
	s.addEncryptionKey(call.Header())
	if s.config.KMSKey != "" {
		call.KmsKeyName(s.config.KMSKey)
	}
	_, err := call.Do()
	return err
}

func (s *gcsStore) upload(ctx context.Context, name string, data []byte) *storage.ObjectsInsertCall {
	// Without a chunk size of 0, the library sets 16 MiB aside for each upload.
	return s.objects.Insert(s.config.Bucket, &storage.Object{Name: name, Md5Hash: contentMD5(data)}).
		Media(bytes.NewReader(data), googleapi.ChunkSize(0), googleapi.ContentType("application/json")).Context(ctx)
}

// addEncryptionKey is for the state alone: Terraform reads and writes the lock without the key.
func (s *gcsStore) addEncryptionKey(header http.Header) {
	if s.config.EncryptionKey == "" {
		return
	}
	sum := sha256.Sum256(s.config.encryptionKey)
	header.Set("X-Goog-Encryption-Algorithm", "AES256")
	header.Set("X-Goog-Encryption-Key", s.config.EncryptionKey)
	header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
}

// lock creates the lock file, unless it exists.
func (s *gcsStore) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	info.Path = "gs://" + s.config.Bucket + "/" + s.lockFile()
	const absent = 0 // the generation of an object that does not exist
	_, err := s.upload(ctx, s.lockFile(), info.json()).IfGenerationMatch(absent).Do()
	if googleStatus(err) != http.StatusPreconditionFailed {
		return nil, err
	}
	holder, _, err := s.holder(ctx)
	return holder, err
}

// holder gives an empty lockInfo if the lock has gone meanwhile.
func (s *gcsStore) holder(ctx context.Context) (holder *lockInfo, generation int64, err error) {
	reply, err := s.objects.Get(s.config.Bucket, s.lockFile()).Context(ctx).Download()
	if googleStatus(err) == http.StatusNotFound {
		return &lockInfo{}, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	if generation, err = strconv.ParseInt(reply.Header.Get("X-Goog-Generation"), 10, 64); err != nil {
		return nil, 0, &refusal{answer: "without the lock file's generation"}
	}
	holder = readHolder(reply.Body)
	holder.unlockID = strconv.FormatInt(generation, 10)
	return holder, generation, nil
}

func (s *gcsStore) unlock(ctx context.Context, info lockInfo) error {
	holder, generation, err := s.holder(ctx)
	if err != nil || holder.ID != info.ID {
		return err
	}
	err = s.objects.Delete(s.config.Bucket, s.lockFile()).IfGenerationMatch(generation).Context(ctx).Do()
	if status := googleStatus(err); status == http.StatusNotFound || status == http.StatusPreconditionFailed {
		return nil // someone has removed or replaced it since
	}
	return err
}

func googleStatus(err error) int {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	return 0
}
