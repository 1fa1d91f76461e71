package storetest

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/store"
)

// A model is the contract in plain maps. No lifetime in it runs out.
type model struct {
	*subject
	tables map[string]map[store.ID][]byte
	values map[string][]byte
	seen   map[store.Key]bool
	claims map[store.Key]string
	leases map[string]store.Lease
	// issued is every lease there has been, after one that never was.
	issued []store.Lease
}

const modelIDs = 24

// A step does one thing to the store and to the model, and compares them.
type step func(*model)

// compareWithModel takes its steps from fixed seeds, each in a subtest of its own.
func compareWithModel(t *testing.T, empty func(*testing.T) Opener) {
	scripts := rapid.SliceOfN(rapid.OneOf(commits(), commits(), commits(), reads(), claims(), leases(), leases()), 80, 120)
	for seed := range 12 {
		t.Run("", func(t *testing.T) {
			m := &model{
				subject: newSubject(t, empty(t)),
				tables:  map[string]map[store.ID][]byte{"a": {}, "b": {}},
				values:  map[string][]byte{}, seen: map[store.Key]bool{}, claims: map[store.Key]string{},
				leases: map[string]store.Lease{}, issued: []store.Lease{{Name: "a", Holder: "a", Token: 1 << 62}},
			}
			for _, step := range scripts.Example(seed) {
				step(m)
			}
			m.reopen()
			m.compare()
		})
	}
}

func drawName(t *rapid.T) string   { return rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name") }
func drawID(t *rapid.T) store.ID   { return id(rapid.IntRange(1, modelIDs).Draw(t, "id")) }
func drawKey(t *rapid.T) store.Key { return key(rapid.IntRange(0, 80).Draw(t, "key")) }

func drawLifetime(t *rapid.T) time.Duration {
	return rapid.SampledFrom([]time.Duration{long, 0, 2 * long}).Draw(t, "lifetime")
}

func drawData(t *rapid.T) []byte {
	if rapid.IntRange(0, 3).Draw(t, "delete") == 3 {
		return nil
	}
	return []byte(strings.Repeat(rapid.StringN(1, 3, -1).Draw(t, "data"), rapid.IntRange(1, 900).Draw(t, "times")))
}

func drawSome[T any](t *rapid.T, most int, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, most).Draw(t, "some")
}

// drawAge picks among the latest leases.
func drawAge(t *rapid.T) int { return rapid.IntRange(0, 2).Draw(t, "age") }

func (m *model) lease(age int) store.Lease { return m.issued[max(0, len(m.issued)-1-age)] }

func commits() *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		ages := drawSome(t, 1, drawAge)
		b := store.Batch{
			Writes: drawSome(t, 20, func(t *rapid.T) store.Write {
				return store.Write{Table: drawName(t), Record: store.Record{ID: drawID(t), Data: drawData(t)}}
			}),
			Trims: drawSome(t, 2, func(t *rapid.T) store.Trim { return store.Trim{Table: drawName(t), Through: drawID(t)} }),
			Values: drawSome(t, 2, func(t *rapid.T) store.Value {
				return store.Value{Name: drawName(t), Data: drawData(t), For: drawLifetime(t)}
			}),
			Keys: drawSome(t, 1, func(t *rapid.T) store.Seen { return store.Seen{Key: drawKey(t), For: drawLifetime(t)} }),
		}
		return func(m *model) {
			for _, age := range ages {
				b.Fences = append(b.Fences, m.lease(age))
			}
			m.wantError(m.store.Commit(m.Context(), &b), m.apply(b))
			m.compare()
		}
	})
}

func (m *model) wantError(got, want error) {
	m.Helper()
	if !errors.Is(got, want) {
		m.Fatalf("got the error %v, want %v", got, want)
	}
}

func (m *model) apply(b store.Batch) error {
	if slices.ContainsFunc(b.Fences, func(f store.Lease) bool { return m.leases[f.Name] != f }) {
		return store.ErrFenced
	}
	for _, w := range b.Writes {
		if m.tables[w.Table][w.ID] = w.Data; w.Data == nil {
			delete(m.tables[w.Table], w.ID)
		}
	}
	for _, trim := range b.Trims {
		maps.DeleteFunc(m.tables[trim.Table], func(id store.ID, _ []byte) bool { return id.Compare(trim.Through) <= 0 })
	}
	for _, v := range b.Values {
		m.values[v.Name] = v.Data
	}
	for _, seen := range b.Keys {
		m.seen[seen.Key] = m.seen[seen.Key] || seen.For > 0
		delete(m.claims, seen.Key)
	}
	return nil
}

func (m *model) records(table string, after store.ID) (records []store.Record) {
	for _, id := range slices.SortedFunc(maps.Keys(m.tables[table]), store.ID.Compare) {
		if id.Compare(after) > 0 {
			records = append(records, store.Record{ID: id, Data: m.tables[table][id]})
		}
	}
	return records
}

func (m *model) compare() {
	var tables []store.Table
	for _, name := range []string{"a", "b"} {
		records := m.records(name, store.ID{})
		sameList(m, "table "+name, m.all(name), records)
		same(m, "value "+name, m.value(name), m.values[name])
		size := store.Table{Name: name, Records: len(records)}
		for _, r := range records {
			size.Bytes += int64(len(r.Data))
		}
		if size.Records > 0 {
			tables = append(tables, size)
		}
	}
	m.wantTables(tables...)
}

func reads() *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		table, from, limit := drawName(t), drawID(t), rapid.IntRange(1, modelIDs).Draw(t, "limit")
		return func(m *model) {
			want := m.records(table, from)
			sameList(m, "a page", m.scan(table, from, limit), want[:min(limit, len(want))])
			same(m, "a record", m.get(table, from)[0], m.tables[table][from])
		}
	})
}

func claims() *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		claims := drawSome(t, 20, func(t *rapid.T) store.Claim {
			return store.Claim{Key: drawKey(t), Owner: drawName(t), For: drawLifetime(t)}
		})
		return func(m *model) {
			want := make([]store.Answer, len(claims))
			for i, c := range claims {
				if m.seen[c.Key] {
					want[i] = store.Duplicate
				} else if owner := m.claims[c.Key]; owner != "" && owner != c.Owner {
					want[i] = store.Busy
				} else if m.claims[c.Key] = c.Owner; c.For == 0 {
					delete(m.claims, c.Key)
				}
			}
			got, err := m.store.Claim(m.Context(), claims)
			m.ok(err)
			sameList(m, "the answers", got, want)
		}
	})
}

func leases() *rapid.Generator[step] {
	return rapid.Custom(func(t *rapid.T) step {
		fresh, age := store.Lease{Name: drawName(t), Holder: drawName(t)}, drawAge(t)
		return rapid.SampledFrom([]step{
			func(m *model) { m.take(fresh) },
			func(m *model) { m.renew(m.lease(age)) },
			func(m *model) { m.release(m.lease(age)) },
		}).Draw(t, "action")
	})
}

func (m *model) take(want store.Lease) {
	if current, held := m.leases[want.Name]; held && current.Holder != want.Holder {
		m.wantRefused(want, store.ErrHeld)
		return
	}
	got := m.acquire(want.Name, want.Holder, long)
	for _, earlier := range m.issued[1:] {
		if earlier.Name == got.Name && earlier.Token >= got.Token {
			m.Fatalf("token %d follows %d", got.Token, earlier.Token)
		}
	}
	m.leases[got.Name], m.issued = got, append(m.issued, got)
}

func (m *model) renew(lease store.Lease) {
	if m.leases[lease.Name] != lease {
		m.wantRefused(lease, store.ErrFenced)
		return
	}
	got, err := m.store.Acquire(m.Context(), lease, long)
	m.ok(err)
	same(m, "the renewed lease", got, lease)
}

func (m *model) release(lease store.Lease) {
	m.ok(m.store.Release(m.Context(), lease))
	if m.leases[lease.Name] == lease {
		delete(m.leases, lease.Name)
	}
}
