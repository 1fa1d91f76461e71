package fiware

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"log/slog"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
)

const (
	recordTable = "configurations"
	// latestValue is the revision of the last change to any tenant.
	latestValue = "latest"
	pageSize    = 256
)

// An origin is where a tenant's configuration came from.
type origin string

const (
	inFile  origin = "in the file"
	posted  origin = "posted"
	deleted origin = "deleted"
)

// A record is the last change to a tenant's configuration.
type record struct {
	Tenant tenantName
	// Revision is empty if there has been none.
	Revision string
	Origin   origin
	// File is the digest of the service's file at the time.
	File string `json:",omitempty"`
	// A posted configuration is in Sealed if it holds a secret, and otherwise in Plain.
	Plain  json.RawMessage `json:",omitempty"`
	Sealed []byte          `json:",omitempty"`
}

// isSound reports whether put could have written r. Another name with the same
// text would be a second tenant, and an unknown origin would pass for the file.
func (r record) isSound() bool {
	name, err := nameTenant(r.Tenant.Service, r.Tenant.Path)
	return err == nil && name == r.Tenant && r.Revision != "" && (r.Origin == inFile || r.Origin == posted || r.Origin == deleted)
}

type records struct {
	store store.Store
	seal  *seal
	log   *slog.Logger
}

func newRecords(cfg Config) *records {
	// No tenant's name lacks a slash.
	return &records{store.Scoped(cfg.Store, "cepheus"), &seal{key: cfg.Key, keyFile: cfg.KeyFile}, cfg.Logger}
}

func idOf(name tenantName) store.ID {
	sum := sha256.Sum256([]byte(name.String()))
	return store.ID(sum[:])
}

// fill puts a configuration in r.
func (rs *records) fill(r *record, doc *document.Node) (err error) {
	if !holdsSecret(doc) {
		r.Plain = doc.AppendJSON(nil)
		return nil
	}
	if rs.store.Shared() && rs.seal.key == "" {
		rs.log.Warn("the configuration is sealed with a key that only this machine has; give every replica the same TOCSIN_CONFIG_KEY", "key_file", rs.seal.keyFile)
	}
	r.Sealed, err = rs.seal.close(doc.AppendJSON(nil), r.Tenant)
	return err
}

// open returns the configuration that was put in r.
func (rs *records) open(r record) (doc *document.Node, err error) {
	text := []byte(r.Plain)
	if r.Sealed != nil {
		if text, err = rs.seal.open(r.Sealed, r.Tenant); err != nil {
			return nil, err
		}
	}
	return document.Parse("stored", text)
}

// put gives r a revision, and saves it in one commit.
func (rs *records) put(ctx context.Context, r *record) error {
	r.Revision = rand.Text()
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	b := store.Batch{Values: []store.Value{{Name: latestValue, Data: []byte(r.Revision)}}}
	b.Put(recordTable, idOf(r.Tenant), data)
	return rs.store.Commit(ctx, &b)
}

func (rs *records) latest(ctx context.Context) (string, error) {
	revision, err := rs.store.Value(ctx, latestValue)
	return string(revision), err
}

func (rs *records) get(ctx context.Context, name tenantName) (record, error) {
	found, err := rs.store.Get(ctx, recordTable, []store.ID{idOf(name)})
	if err != nil {
		return record{}, err
	}
	if found[0] != nil {
		if r, ok := rs.decode(store.Record{ID: idOf(name), Data: found[0]}); ok {
			return r, nil
		}
	}
	return record{Tenant: name}, nil
}

func (rs *records) list(ctx context.Context) (all []record, err error) {
	for after := (store.ID{}); ; {
		page, err := rs.store.Scan(ctx, recordTable, after, pageSize)
		if err != nil || len(page) == 0 {
			return all, err
		}
		for _, stored := range page {
			if r, ok := rs.decode(stored); ok {
				all = append(all, r)
			}
			after = stored.ID
		}
	}
}

// decode passes over a damaged record, so that the other tenants run and it can be replaced.
func (rs *records) decode(stored store.Record) (r record, ok bool) {
	if json.Unmarshal(stored.Data, &r) != nil || idOf(r.Tenant) != stored.ID || !r.isSound() {
		rs.log.Error("a stored configuration is damaged; post it again", "record", stored.ID)
		return record{}, false
	}
	return r, true
}
