// Package storetest checks a store against the contract of [store.Store].
package storetest

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// An Opener opens a store. Each call reaches the same data: after a Close, as a
// restart would, and if the store is shared also before one, as a replica would.
type Opener func() (store.Store, error)

// Run checks every promise of [store.Store], each in a subtest. It calls empty
// whenever it needs a place that holds no data, and closes the stores that it opens.
func Run(t *testing.T, empty func(t *testing.T) Opener) {
	for _, c := range slices.Concat(tableChecks(), valueAndKeyChecks(), leaseChecks(), engineChecks()) {
		t.Run(c.name, func(t *testing.T) { c.run(newSubject(t, empty(t))) })
	}
	t.Run("AgreesWithAModel", func(t *testing.T) { compareWithModel(t, empty) })
}

type check struct {
	name string
	run  func(*subject)
}

// The checks wait out brief, and never long, so that a slow machine cannot fail them.
const (
	brief    = 40 * time.Millisecond
	long     = time.Hour
	patience = 20 * time.Second
)

// A subject is a store under test. Its methods fail the test at an error.
type subject struct {
	*testing.T
	store store.Store
	open  Opener
}

func newSubject(t *testing.T, open Opener) *subject {
	s := &subject{T: t, open: open}
	var err error
	s.store, err = open()
	s.ok(err)
	t.Cleanup(func() { s.ok(s.store.Close()) })
	return s
}

func (s *subject) reopen() {
	s.Helper()
	s.ok(s.store.Close())
	reopened, err := s.open()
	s.ok(err)
	s.store = reopened
}

func (s *subject) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) commit(b store.Batch) {
	s.Helper()
	s.ok(s.store.Commit(s.Context(), &b))
}

func (s *subject) write(writes ...store.Write) {
	s.Helper()
	s.commit(store.Batch{Writes: writes})
}

func (s *subject) scan(table string, after store.ID, limit int) []store.Record {
	s.Helper()
	records, err := s.store.Scan(s.Context(), table, after, limit)
	s.ok(err)
	return records
}

// all reads a table page by page.
func (s *subject) all(table string) (records []store.Record) {
	s.Helper()
	for page := s.scan(table, store.ID{}, math.MaxInt); len(page) > 0; page = s.scan(table, page[len(page)-1].ID, math.MaxInt) {
		records = append(records, page...)
	}
	return records
}

func (s *subject) get(table string, ids ...store.ID) [][]byte {
	s.Helper()
	found, err := s.store.Get(s.Context(), table, ids)
	s.ok(err)
	return found
}

func (s *subject) value(name string) []byte {
	s.Helper()
	data, err := s.store.Value(s.Context(), name)
	s.ok(err)
	return data
}

func (s *subject) claim(k store.Key, owner string, lifetime time.Duration) store.Answer {
	s.Helper()
	answers, err := s.store.Claim(s.Context(), []store.Claim{{Key: k, Owner: owner, For: lifetime}})
	s.ok(err)
	same(s, "the number of answers", len(answers), 1)
	return answers[0]
}

func (s *subject) acquire(name, holder string, ttl time.Duration) store.Lease {
	s.Helper()
	lease, err := s.store.Acquire(s.Context(), store.Lease{Name: name, Holder: holder}, ttl)
	s.ok(err)
	return lease
}

func (s *subject) wantTables(want ...store.Table) {
	s.Helper()
	tables, err := s.store.Tables(s.Context())
	s.ok(err)
	sameList(s, "the tables", tables, want)
}

// wantTable checks a table's records, which the given writes put.
func (s *subject) wantTable(table string, puts ...store.Write) {
	s.Helper()
	sameList(s, "table "+table, s.all(table), recordsOf(puts))
}

// lastsBriefly checks that what start makes is gone after [brief], and no sooner.
func (s *subject) lastsBriefly(what string, start func(), gone func() bool) {
	s.Helper()
	began := time.Now()
	for start(); !gone(); time.Sleep(brief / 8) {
		if time.Since(began) > patience {
			s.Fatalf("%s of %v still stands after %v", what, brief, patience)
		}
	}
	// A server may count in whole milliseconds.
	if lasted := time.Since(began); lasted < brief-time.Millisecond {
		s.Fatalf("%s of %v was gone after %v", what, brief, lasted)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// sameList takes a nil list and an empty one to be the same.
func sameList[T any](t testing.TB, what string, got, want []T) {
	t.Helper()
	same(t, "the length of "+what, len(got), len(want))
	for i := range want {
		same(t, what, got[i], want[i])
	}
}

// id spreads n over both halves of an ID, in order, with every byte value in use.
func id(n int) (id store.ID) {
	binary.BigEndian.PutUint64(id[:], uint64(n/4))      //nolint:gosec // not negative
	binary.BigEndian.PutUint64(id[8:], uint64(n%4)<<62) //nolint:gosec // not negative
	return id
}

func key(n int) store.Key { return store.Key(id(n)) }

func put(table string, n int, data string) store.Write {
	return store.Write{Table: table, Record: store.Record{ID: id(n), Data: []byte(data)}}
}

func remove(table string, n int) store.Write {
	return store.Write{Table: table, Record: store.Record{ID: id(n)}}
}

func recordsOf(puts []store.Write) []store.Record {
	records := make([]store.Record, len(puts))
	for i, w := range puts {
		records[i] = w.Record
	}
	return records
}
