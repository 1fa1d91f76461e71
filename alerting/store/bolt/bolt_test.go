package bolt_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/storetest"
)

func Example() {
	dir, err := os.MkdirTemp("", "tocsin")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	cfg := bolt.Config{Path: filepath.Join(dir, "store.db")}
	s, err := bolt.Open(cfg)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer s.Close()
	fmt.Println(s.Tables(context.Background()))

	_, err = bolt.Open(cfg)
	fmt.Println(errors.Is(err, bolt.ErrLocked))
	// Output:
	// [] <nil>
	// true
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

func open(t testing.TB, path string) *bolt.Store {
	t.Helper()
	s, err := bolt.Open(bolt.Config{Path: path})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func usage(t testing.TB, s *bolt.Store) store.Usage {
	t.Helper()
	u, err := s.Usage(t.Context())
	must(t, err)
	return u
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		path := newPath(t)
		return func() (store.Store, error) { return bolt.Open(bolt.Config{Path: path}) }
	})
}

func TestPathIsRequired(t *testing.T) {
	if _, err := bolt.Open(bolt.Config{}); err == nil || err.Error() != "path: is required" {
		t.Errorf("got %v", err)
	}
}

func TestLeasesOfAnEarlierProcessHoldNobodyUp(t *testing.T) {
	path, last := newPath(t), uint64(0)
	for _, holder := range []string{"a", "b", "c"} {
		s := open(t, path)
		lease, err := s.Acquire(t.Context(), store.Lease{Name: "l", Holder: holder}, time.Hour)
		if err != nil || lease.Token <= last {
			t.Fatalf("got %+v, %v, want a token above %d", lease, err, last)
		}
		last = lease.Token
		must(t, s.Close())
	}
}

// version1 returns the path of a copy of the fixture.
func version1(t *testing.T) string {
	packed, err := os.ReadFile("testdata/v1.db.gz")
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	path := newPath(t)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestOpensVersion1(t *testing.T) {
	const lastToken = 1<<36 + 1
	sample.Check(t, open(t, version1(t)), lastToken)
}

func TestRefusesAndLeavesAloneWhatItCannotRead(t *testing.T) {
	edit := func(change func(*bbolt.Tx) error) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := bbolt.Open(path, 0o600, nil)
			must(t, err)
			must(t, errors.Join(db.Update(change), db.Close()))
		}
	}
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, change(data), 0o600))
		}
	}
	const metaPages = 2 * 4096
	for want, spoil := range map[string]func(*testing.T, string){
		"the file has format version 2, but this release reads up to version 1": edit(func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("tocsin")).Put([]byte("version"), []byte{7: 2})
		}),
		"some other program":         edit(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte("tocsin")) }),
		"the file is not a store":    rewrite(func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 9000) }),
		"the file is cut short":      rewrite(func(b []byte) []byte { return b[:2*metaPages] }),
		"the stored data is damaged": rewrite(func(b []byte) []byte { clear(b[metaPages:]); return b }),
	} {
		t.Run(want, func(t *testing.T) {
			path := version1(t)
			spoil(t, path)
			before, _ := os.ReadFile(path)
			_, err := bolt.Open(bolt.Config{Path: path})
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestABacklogIsPackedOnDiskAndItsRoomReused(t *testing.T) {
	const records, size = 20_000, 20_000 * sample.RecordBytes
	s, ids := open(t, newPath(t)), layout.NewSequence()
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	var first store.Usage
	for round := range 2 {
		before := heap()
		for range records / 500 {
			must(t, s.Commit(t.Context(), sample.Backlog(ids, "t", 500)))
		}
		if grown := heap() - before; grown > size/10 {
			t.Errorf("%d bytes of records took %d of heap", size, grown)
		}
		full := usage(t, s)
		if round == 0 {
			first = full
		}
		if full.Used < size || full.Used > size*5/4 || full.Allocated > first.Allocated*9/8 {
			t.Errorf("%d bytes of records take %+v, and at first %+v", size, full, first)
		}
		must(t, s.Commit(t.Context(), &store.Batch{Trims: []store.Trim{{Table: "t", Through: ids.Next(time.Now())}}}))
		if empty := usage(t, s); empty.Used > size/100 {
			t.Errorf("an empty store takes %+v", empty)
		}
	}
}

func TestWhatExpiresIsFreedWhateverTheMixOfLifetimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		s := open(t, path)
		b := store.Batch{Values: []store.Value{{Name: "kept", Data: []byte("x"), For: time.Second}, {Name: "kept", Data: []byte("x")}}}
		var lasting []store.Claim
		for i := range 100_000 {
			seen := store.Seen{Key: sample.Key(i), For: time.Duration(1+i%2000) * 10 * time.Millisecond}
			if i%1000 == 0 {
				seen.For, lasting = 24*time.Hour, append(lasting, store.Claim{Key: seen.Key})
			}
			b.Keys = append(b.Keys, seen)
		}
		for i := range 3000 {
			b.Values = append(b.Values, store.Value{Name: fmt.Sprint(i), Data: make([]byte, 500), For: time.Second})
		}
		must(t, s.Commit(t.Context(), &b))
		full := usage(t, s)

		time.Sleep(time.Minute + time.Second)
		if left := usage(t, s); left.Used > full.Used/40 {
			t.Errorf("%d of %d bytes are still used", left.Used, full.Used)
		}
		must(t, s.Close())
		s = open(t, path)
		answers, err := s.Claim(t.Context(), lasting)
		must(t, err)
		for i, answer := range answers {
			if answer != store.Duplicate {
				t.Fatalf("lasting key %d was forgotten", i)
			}
		}
		if kept, err := s.Value(t.Context(), "kept"); kept == nil {
			t.Errorf("a value went with a lifetime that it no longer had: %v", err)
		}
	})
}

func BenchmarkStore(b *testing.B) { sample.Benchmark(b, open(b, newPath(b))) }
