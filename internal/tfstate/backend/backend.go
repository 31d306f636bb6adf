// Package backend keeps one Terraform state in one of six back ends, and locks it as
// OpenTofu does. Tenants write the settings, so every connection goes through the dialer that
// Open is given, and nothing comes from this process's files, environment or cloud identity.
package backend

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/keymutex"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/text"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/providers"
)

const (
	// MaxBytes bounds a mirrored state, which the operator holds in memory several times over.
	MaxBytes = 16 << 20
	// maxValues bounds it again, as a tiny value takes far more memory than bytes. A Pool has about 25.
	maxValues = 500_000
	// timeout bounds one Read or Update, and so how long we hold a lock.
	timeout = 30 * time.Second
	caKey   = "ca.crt"
	// workspace is the only one that is mirrored into.
	workspace   = "default"
	aes256Bytes = 32
)

// store is one kind of back end. It is used by one goroutine.
type store interface {
	// location is the same for two stores of the same state. It may hold credentials.
	location() string
	// get gives nil if there is no state yet.
	get(context.Context) ([]byte, error)
	put(context.Context, []byte) error
	// lock gives the holder if the lock is taken already, and nil once it is ours.
	lock(context.Context, lockInfo) (*lockInfo, error)
	// unlock releases the lock if it is still the one described.
	unlock(context.Context, lockInfo) error
	close()
}

// surroundings is what a store needs besides its own settings.
type surroundings struct {
	dial providers.DialFunc
	// roots is nil for the system's.
	roots *x509.CertPool
}

// kinds has the back ends by the key of their Secret. Kubeform calls azure what Terraform calls azurerm.
var kinds = map[string]func(config []byte, s surroundings) (store, error){
	"s3": newS3, "pg": newPG, "http": newHTTP, "consul": newConsul, "azure": newAzure, "azurerm": newAzure, "gcs": newGCS,
}

const kindNames = "s3, pg, http, consul, azure and gcs"

// unsupportedKinds are the other back ends that Kubeform, Terraform or OpenTofu has or had.
var unsupportedKinds = []string{
	"artifactory", "atlas", "cloud", "cos", "etcd", "etcdv3", "inmem", "kubernetes", "local", "manta", "oci", "oss", "remote", "swift",
}

// writers keeps this process's own writers apart, also where a back end has no lock.
var writers = keymutex.NewHashed(1024)

// Backend is one state in one back end. Its methods fail with a *problem.Problem.
type Backend struct {
	kind string
	// instance names this operator in its locks.
	instance string
	store    store
}

// Open reads a back end's Secret, and does no I/O. Locks are taken in the name of the instance.
func Open(secret map[string][]byte, dial providers.DialFunc, instance string) (*Backend, error) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(secret)), func(key string) bool { return key == caKey })
	if len(keys) == 1 && slices.Contains(unsupportedKinds, keys[0]) {
		return nil, problem.New(api.ReasonBackendNotSupported,
			"The back end %s is not supported. Use one of %s, or remove spec.backendRef.", keys[0], kindNames)
	}
	if len(keys) != 1 || kinds[keys[0]] == nil {
		return nil, problem.New(api.ReasonInvalidSecret,
			"The Secret has the keys [%.200s]. Give it exactly one of %s, and at most ca.crt besides.", strings.Join(keys, " "), kindNames)
	}
	s := surroundings{dial: dial}
	if pem, ok := secret[caKey]; ok {
		s.roots = x509.NewCertPool()
		if pem, _ = text.Decode(pem); !s.roots.AppendCertsFromPEM(pem) {
			return nil, problem.New(api.ReasonInvalidSecret, "The Secret's ca.crt holds no certificate. Give it in PEM.")
		}
	}
	opened, err := kinds[keys[0]](secret[keys[0]], s)
	if err != nil {
		return nil, problem.New(api.ReasonInvalidSecret, "The Secret's key %s cannot be used: %v.", keys[0], err)
	}
	return &Backend{kind: keys[0], instance: instance, store: opened}, nil
}

// Close drops the connections.
func (b *Backend) Close() { b.store.close() }

// Read gives the state, which is a new one if none is stored. As a rule it takes no lock.
func (b *Backend) Read(ctx context.Context) (*tfstate.Document, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	doc, err := b.read(ctx)
	if errors.Is(err, errBeingWritten) {
		err = b.locked(ctx, func() (err error) {
			doc, err = b.read(ctx)
			return err
		})
	}
	return doc, b.explain(err)
}

// Update reads the state under its lock, and stores it again if edit says that it changed it.
func (b *Backend) Update(ctx context.Context, edit func(*tfstate.Document) (changed bool)) error {
	where := b.kind + " " + b.store.location()
	writers.LockKey(where)
	defer func() { _ = writers.UnlockKey(where) }() // never fails

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return b.explain(b.locked(ctx, func() error {
		doc, err := b.read(ctx)
		if err != nil || !edit(doc) {
			return err
		}
		data, err := doc.Next()
		if err != nil {
			return err
		}
		if tooLarge(data) {
			return errTooLarge
		}
		return b.store.put(ctx, data)
	}))
}

func (b *Backend) read(ctx context.Context) (*tfstate.Document, error) {
	data, err := b.store.get(ctx)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return tfstate.New(), nil
	}
	if tooLarge(data) {
		return nil, errTooLarge
	}
	doc, err := tfstate.Read(bytes.NewReader(data))
	if err != nil {
		// What follows the colon is advice for someone who has a file in hand.
		cause, _, _ := strings.Cut(err.Error(), ": ")
		return nil, problem.New(api.ReasonStateUnreadable,
			"The stored state is left as it is, because %s. Repair it, or name another location in the Secret.", cause)
	}
	return doc, nil
}

var errTooLarge = problem.New(api.ReasonStateUnreadable,
	"The state is, or would become, larger than %d MiB or %d values. Give these Pools a state of their own.", MaxBytes>>20, maxValues)

func tooLarge(data []byte) bool {
	return len(data) > MaxBytes || bytes.Count(data, []byte(",")) > maxValues
}

// readState stops one byte past MaxBytes, which is enough for read to refuse it.
func readState(body io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(body, MaxBytes+1)) }
