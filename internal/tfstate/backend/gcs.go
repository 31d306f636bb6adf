package backend

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// ifGeneration makes a call conditional on an object's version. That of an object which does not exist is 0.
const ifGeneration = "ifGenerationMatch"

type gcsStore struct {
	config gcsConfig
	http   *http.Client
	// google is nil until connect.
	google *googleClient
}

func newGCS(config []byte, around surroundings) (store, error) {
	c, err := parseGCS(config)
	if err != nil {
		return nil, err
	}
	s := &gcsStore{config: c, http: around.httpClient(false)}
	s.http.CheckRedirect = refuseRedirects // the headers hold the encryption key
	return s, nil
}

func (s *gcsStore) stateFile() string { return path.Join(s.config.Prefix, workspace+".tfstate") }
func (s *gcsStore) lockFile() string  { return path.Join(s.config.Prefix, workspace+".tflock") }
func (s *gcsStore) location() string  { return s.objectURL(s.stateFile(), nil) }
func (s *gcsStore) close()            { s.http.CloseIdleConnections() }

func (s *gcsStore) objectURL(name string, query url.Values) string {
	return strings.TrimRight(s.config.Endpoint, "/") + "/b/" + url.PathEscape(s.config.Bucket) + "/o/" + url.PathEscape(name) + "?" +
		query.Encode()
}

func (s *gcsStore) connect(ctx context.Context) (err error) {
	if s.google == nil {
		s.google, err = s.config.connect(ctx, s.http)
	}
	return err
}

func (s *gcsStore) download(ctx context.Context, name string, header http.Header) (*http.Response, error) {
	return s.google.call(ctx, http.MethodGet, s.objectURL(name, url.Values{"alt": {"media"}}), header, nil)
}

func (s *gcsStore) upload(ctx context.Context, name string, query url.Values, header http.Header, data []byte) error {
	query.Set("uploadType", "media")
	query.Set("name", name)
	header.Set("X-Goog-Hash", "md5="+contentMD5(data))
	server := s.config.endpoint.Scheme + "://" + s.config.endpoint.Host
	address := server + "/upload/storage/v1/b/" + url.PathEscape(s.config.Bucket) + "/o?" + query.Encode()
	return s.google.send(ctx, http.MethodPost, address, header, data)
}

func (s *gcsStore) get(ctx context.Context) ([]byte, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	reply, err := s.download(ctx, s.stateFile(), s.encryptionHeader())
	if googleStatus(err) == http.StatusNotFound {
		return nil, nil // a missing bucket looks the same, and is named when the lock cannot be written
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	return readState(reply.Body)
}

func (s *gcsStore) put(ctx context.Context, data []byte) error {
	query := url.Values{}
	if s.config.KMSKey != "" {
		query.Set("kmsKeyName", s.config.KMSKey)
	}
	return s.upload(ctx, s.stateFile(), query, s.encryptionHeader(), data)
}

// encryptionHeader is for the state alone: Terraform reads and writes the lock without the key.
func (s *gcsStore) encryptionHeader() http.Header {
	header := http.Header{}
	if s.config.EncryptionKey != "" {
		sum := sha256.Sum256(s.config.encryptionKey)
		header.Set("X-Goog-Encryption-Algorithm", "AES256")
		header.Set("X-Goog-Encryption-Key", s.config.EncryptionKey)
		header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	}
	return header
}

// lock creates the lock file, unless it exists.
func (s *gcsStore) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	info.Path = "gs://" + s.config.Bucket + "/" + s.lockFile()
	err := s.upload(ctx, s.lockFile(), url.Values{ifGeneration: {"0"}}, http.Header{}, info.json())
	if googleStatus(err) != http.StatusPreconditionFailed {
		return nil, err
	}
	return s.holder(ctx)
}

// holder gives an empty lockInfo if the lock has gone meanwhile. Its unlockID is the lock file's generation.
func (s *gcsStore) holder(ctx context.Context) (*lockInfo, error) {
	reply, err := s.download(ctx, s.lockFile(), nil)
	if googleStatus(err) == http.StatusNotFound {
		return &lockInfo{}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	holder := readHolder(reply.Body)
	if holder.unlockID = reply.Header.Get("X-Goog-Generation"); holder.unlockID == "" {
		return nil, &refusal{answer: "without the lock file's generation"}
	}
	return holder, nil
}

func (s *gcsStore) unlock(ctx context.Context, info lockInfo) error {
	holder, err := s.holder(ctx)
	if err != nil || holder.ID != info.ID {
		return err
	}
	err = s.google.send(ctx, http.MethodDelete, s.objectURL(s.lockFile(), url.Values{ifGeneration: {holder.unlockID}}), nil, nil)
	if status := googleStatus(err); status == http.StatusNotFound || status == http.StatusPreconditionFailed {
		return nil // someone has removed or replaced it since
	}
	return err
}
