package backend

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	consul "github.com/hashicorp/consul/api"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
)

const (
	// consulChunkBytes is the most that Consul stores under one key, unless it is told otherwise.
	consulChunkBytes = 512 << 10
	gzipMagic        = "\x1f\x8b"
)

// consulIndex stands in the state's place when the state is split over several keys.
type consulIndex struct {
	// Hash is the MD5 of the whole state, before any compression.
	Hash   string   `json:"current-hash"`
	Chunks []string `json:"chunks"`
}

type consulStore struct {
	config consulConfig
	http   *http.Client
	client *consul.Client
	// modifyIndex and splitAs are those of the last get: the entry's version, and its hash if it was split.
	modifyIndex uint64
	splitAs     string
	held        bool
	// session is the Consul session that holds our lock.
	session string
}

func newConsul(config []byte, around surroundings) (store, error) {
	c, err := parseConsul(config)
	if err != nil {
		return nil, err
	}
	s := &consulStore{config: c, http: around.httpClient(false)}
	s.client, err = c.client(s.http)
	return s, err
}

func (s *consulStore) location() string { return s.config.Address + "/" + s.config.Path }
func (s *consulStore) close()           { s.http.CloseIdleConnections() }

func (s *consulStore) below(name string) string {
	return strings.TrimRight(s.config.Path, "/") + "/" + name
}
func (s *consulStore) chunkFolder(hash string) string { return s.below("tfstate." + hash + "/") }

func (s *consulStore) read(ctx context.Context, key string) (*consul.KVPair, error) {
	pair, _, err := s.client.KV().Get(key, (&consul.QueryOptions{RequireConsistent: true}).WithContext(ctx))
	return pair, err
}

func writeIn(ctx context.Context) *consul.WriteOptions {
	return (&consul.WriteOptions{}).WithContext(ctx)
}

func (s *consulStore) get(ctx context.Context) ([]byte, error) {
	s.modifyIndex, s.splitAs = 0, ""
	entry, err := s.read(ctx, s.config.Path)
	if err != nil || entry == nil {
		return nil, err
	}
	s.modifyIndex = entry.ModifyIndex
	var index consulIndex
	if json.Unmarshal(entry.Value, &index) != nil || index.Hash == "" {
		return gunzip(entry.Value)
	}
	return s.getChunks(ctx, index)
}

func (s *consulStore) getChunks(ctx context.Context, index consulIndex) ([]byte, error) {
	if len(index.Chunks) > MaxBytes/consulChunkBytes {
		return nil, errTooLarge
	}
	var joined []byte
	for _, key := range index.Chunks {
		chunk, err := s.read(ctx, key)
		switch {
		case err != nil:
			return nil, err
		case chunk == nil && !s.held:
			return nil, errBeingWritten // a writer removes the old chunks once it has stored the new
		case chunk == nil:
			return nil, errDamagedChunks
		case len(joined)+len(chunk.Value) > MaxBytes:
			return nil, errTooLarge
		}
		joined = append(joined, chunk.Value...)
	}
	data, err := gunzip(joined)
	if err != nil || tooLarge(data) {
		return data, err
	}
	if hex.EncodeToString(checksum(data)) != index.Hash {
		return nil, errDamagedChunks
	}
	s.splitAs = index.Hash
	return data, nil
}

var (
	errDamagedChunks = problem.New(api.ReasonStateUnreadable,
		"The stored state is left as it is, because its chunks in Consul are missing or do not match their hash. Restore them.")
	errDamagedGzip = problem.New(api.ReasonStateUnreadable,
		"The stored state is left as it is, because it is compressed and damaged. Restore it.")
)

// gunzip goes by the data and not by the setting, as Terraform does, so that gzip can be switched on and off.
func gunzip(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = readState(plain)
	}
	if err != nil {
		return nil, errDamagedGzip
	}
	return data, nil
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // a Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

func (s *consulStore) put(ctx context.Context, data []byte) (err error) {
	value := data
	if s.config.Gzip {
		value = gzipped(data)
	}
	if len(value) > consulChunkBytes {
		if value, err = s.putChunks(ctx, hex.EncodeToString(checksum(data)), value); err != nil {
			return err
		}
	}
	stored, _, err := s.client.KV().CAS(&consul.KVPair{Key: s.config.Path, Value: value, ModifyIndex: s.modifyIndex}, writeIn(ctx))
	if err != nil {
		return err
	}
	if !stored {
		return &refusal{answer: "that someone else wrote the state since it was read"}
	}
	if s.splitAs != "" {
		// Nothing points to the old chunks any more, so failing to remove them costs only room.
		_, _ = s.client.KV().DeleteTree(s.chunkFolder(s.splitAs), writeIn(ctx))
	}
	return nil
}

// putChunks stores value in parts, and gives their index.
func (s *consulStore) putChunks(ctx context.Context, hash string, value []byte) ([]byte, error) {
	index := consulIndex{Hash: hash}
	for chunk := range slices.Chunk(value, consulChunkBytes) {
		key := fmt.Sprint(s.chunkFolder(hash), len(index.Chunks))
		if _, err := s.client.KV().Put(&consul.KVPair{Key: key, Value: chunk}, writeIn(ctx)); err != nil {
			return nil, err
		}
		index.Chunks = append(index.Chunks, key)
	}
	return json.Marshal(index)
}

// lock takes the key .lock with a session of its own, which Consul ends by itself if we do not.
func (s *consulStore) lock(ctx context.Context, info lockInfo) (holder *lockInfo, err error) {
	if !s.config.Lock {
		s.held = true
		return nil, nil
	}
	session := &consul.SessionEntry{Name: info.Who, TTL: leaseTime.String()}
	if s.session, _, err = s.client.Session().CreateNoChecks(session, writeIn(ctx)); err != nil {
		return nil, err
	}
	claim := &consul.KVPair{Key: s.below(".lock"), Session: s.session, Flags: consul.LockFlagValue}
	if s.held, _, err = s.client.KV().Acquire(claim, writeIn(ctx)); err == nil && s.held {
		// force-unlock ends the session that the ID names.
		info.ID, info.Path = s.session, s.config.Path
		if _, err = s.client.KV().Put(&consul.KVPair{Key: s.below(".lockinfo"), Value: info.json()}, writeIn(ctx)); err == nil {
			return nil, nil
		}
	}
	if err := cmp.Or(err, s.unlock(ctx, info)); err != nil {
		return nil, err
	}
	described, err := s.read(ctx, s.below(".lockinfo"))
	if err != nil || described == nil {
		return &lockInfo{}, err
	}
	return readHolder(bytes.NewReader(described.Value)), nil
}

// unlock ends only this store's own session. The lock of an operator that died runs out with its session.
func (s *consulStore) unlock(ctx context.Context, _ lockInfo) error {
	session := s.session
	s.held, s.session = false, ""
	if session == "" {
		return nil
	}
	// The transaction deletes nothing unless the session holds the lock.
	_, _, _, releaseErr := s.client.Txn().Txn(consul.TxnOps{
		{KV: &consul.KVTxnOp{Verb: consul.KVCheckSession, Key: s.below(".lock"), Session: session}},
		{KV: &consul.KVTxnOp{Verb: consul.KVDelete, Key: s.below(".lockinfo")}},
		{KV: &consul.KVTxnOp{Verb: consul.KVDelete, Key: s.below(".lock")}},
	}, (&consul.QueryOptions{}).WithContext(ctx))
	_, endErr := s.client.Session().Destroy(session, writeIn(ctx))
	return cmp.Or(endErr, releaseErr)
}
