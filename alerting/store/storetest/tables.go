package storetest

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
)

func tableChecks() []check {
	return []check{
		{"StartsEmpty", startsEmpty},
		{"ChangesApplyInOrder", changesApplyInOrder},
		{"TablesAreListedByNameWithTheirSizes", tablesAreListed},
		{"NamesAndDataAreAnyBytes", anyBytes},
		{"ScanFollowsAnID", scanFollowsAnID},
		{"ScanStopsAtPageBytes", scanStopsAtPageBytes},
		{"TrimIncludesItsID", trimIncludesItsID},
		{"LargeBatches", largeBatches},
		{"RepeatingABatchIsHarmless", repeatingIsHarmless},
		{"TheCallerKeepsItsBatchAndResults", callerKeeps},
		{"ABadBatchChangesNothing", badBatch},
		{"ACancelledCommitChangesNothing", cancelledCommit},
	}
}

func startsEmpty(s *subject) {
	s.commit(store.Batch{})
	s.commit(store.Batch{
		Writes: []store.Write{remove("t", 1)},
		Trims:  []store.Trim{{Table: "t", Through: id(9)}},
		Values: []store.Value{{Name: "v"}},
	})
	s.wantTables()
	s.wantTable("t")
	same(s, "a missing record", s.get("t", id(1)), [][]byte{nil})
	sameList(s, "no records", s.get("t"), nil)
	same(s, "a missing value", s.value("v"), nil)
}

func changesApplyInOrder(s *subject) {
	s.commit(store.Batch{
		Writes: []store.Write{
			put("t", 1, "trimmed"),
			put("t", 2, "first"), put("t", 2, "last"),
			put("t", 3, "deleted"), remove("t", 3),
			remove("t", 4), put("t", 4, "back"),
			put("gone", 1, "x"), remove("gone", 1),
		},
		Trims: []store.Trim{{Table: "t", Through: id(1)}},
	})
	s.wantTable("t", put("t", 2, "last"), put("t", 4, "back"))
	s.wantTables(store.Table{Name: "t", Records: 2, Bytes: 8})
	same(s, "the records asked for", s.get("t", id(4), id(3), id(2), id(4)),
		[][]byte{[]byte("back"), nil, []byte("last"), []byte("back")})
}

func tablesAreListed(s *subject) {
	s.write(put("b", 1, "123"), put("a", 1, "1"), put("b", 2, "45"), put("ab", 1, "12"))
	s.wantTables(
		store.Table{Name: "a", Records: 1, Bytes: 1},
		store.Table{Name: "ab", Records: 1, Bytes: 2},
		store.Table{Name: "b", Records: 2, Bytes: 5})
	s.write(put("b", 1, "1234567"), remove("b", 2), remove("b", 3), remove("a", 1))
	s.wantTables(store.Table{Name: "ab", Records: 1, Bytes: 2}, store.Table{Name: "b", Records: 1, Bytes: 7})
}

func anyBytes(s *subject) {
	const data = "\x00\xff\r\n%d'\""
	names := []string{
		"meta", "sizes", "leases", "wait a b:80", "{x}", "}", "*", "\x00", "\xff\xfe", "é\n",
		strings.Repeat("n", store.MaxTableName),
	}
	last := store.Record{ID: store.ID([]byte(strings.Repeat("\xff", 16))), Data: []byte(data)}
	for _, name := range names {
		s.commit(store.Batch{
			Fences: []store.Lease{s.acquire(name, name+" 1 2", long)},
			Writes: []store.Write{put(name, 1, name), {Table: name, Record: last}},
			Values: []store.Value{{Name: name, Data: []byte(name + data)}},
		})
	}
	for _, name := range names {
		s.wantTable(name, put(name, 1, name), store.Write{Record: last})
		same(s, "a value", string(s.value(name)), name+data)
		s.acquire(name, name+" 1 2", long)
	}
}

func scanFollowsAnID(s *subject) {
	a, b, c := put("t", 2, "a"), put("t", 4, "b"), put("t", 1024, "c")
	s.write(c, a, put("u", 3, "elsewhere"), b)
	for _, test := range []struct {
		after, limit int
		want         []store.Write
	}{
		{0, 9, []store.Write{a, b, c}}, {0, 2, []store.Write{a, b}}, {2, 1, []store.Write{b}},
		{3, 9, []store.Write{b, c}}, {1024, 9, nil}, {2000, 9, nil}, {0, 0, nil},
	} {
		sameList(s, "the page after "+strconv.Itoa(test.after), s.scan("t", id(test.after), test.limit), recordsOf(test.want))
	}
}

func scanStopsAtPageBytes(s *subject) {
	third := strings.Repeat("x", store.PageBytes/3+1)
	s.write(put("t", 1, third), put("t", 2, third), put("t", 3, third), put("t", 4, third+third+third), put("t", 5, "end"))
	same(s, "the records of a full page", len(s.scan("t", store.ID{}, 9)), 3)
	same(s, "the records of a page that one overflows", len(s.scan("t", id(3), 9)), 1)
	sameList(s, "the last page", s.scan("t", id(4), 9), []store.Record{put("t", 5, "end").Record})
	same(s, "a record asked for after large ones", string(s.get("t", id(4), id(1), id(5))[2]), "end")
}

func trimIncludesItsID(s *subject) {
	trim := func(n int) { s.commit(store.Batch{Trims: []store.Trim{{Table: "t", Through: id(n)}}}) }
	s.write(put("t", 2, "a"), put("t", 4, "b"), put("t", 6, "c"), put("u", 1, "d"))
	trim(1)
	trim(3)
	s.wantTable("t", put("t", 4, "b"), put("t", 6, "c"))
	trim(4)
	s.wantTable("t", put("t", 6, "c"))
	trim(6)
	s.wantTables(store.Table{Name: "u", Records: 1, Bytes: 1})
	s.write(put("t", 1, "a trim leaves no floor"))
	s.wantTable("t", put("t", 1, "a trim leaves no floor"))
}

// largeBatches passes the sizes at which a store cuts its work into pages.
func largeBatches(s *subject) {
	const n = 10_000
	var (
		fill, thin store.Batch
		kept       []store.Write
		ids        []store.ID
		claims     []store.Claim
	)
	for i := 1; i <= n; i++ {
		fill.Writes = append(fill.Writes, put("t", i, strconv.Itoa(n+i)))
		fill.Keys = append(fill.Keys, store.Seen{Key: key(2 * i), For: long})
		ids, claims = append(ids, id(i)), append(claims, store.Claim{Key: key(i), Owner: "a", For: long})
		if i%10 != 0 {
			thin.Delete("t", id(i))
		} else if i > n/2 {
			kept = append(kept, fill.Writes[i-1])
		}
	}
	s.commit(fill)
	s.wantTable("t", fill.Writes...)
	same(s, "the records of a limited page", len(s.scan("t", id(1), 2500)), 2500)
	answers, err := s.store.Claim(s.Context(), claims)
	s.ok(err)
	found := s.get("t", ids...)
	for i, w := range fill.Writes {
		same(s, "a record", found[i], w.Data)
		same(s, "whether a key was seen", answers[i] == store.Duplicate, i%2 == 1)
	}

	s.commit(store.Batch{Trims: []store.Trim{{Table: "t", Through: id(n / 2)}}})
	s.wantTables(store.Table{Name: "t", Records: n / 2, Bytes: 5 * n / 2})
	s.commit(thin)
	s.wantTable("t", kept...)
	s.wantTables(store.Table{Name: "t", Records: len(kept), Bytes: 5 * int64(len(kept))})
}

func repeatingIsHarmless(s *subject) {
	s.write(put("t", 1, "trimmed"), put("t", 2, "deleted"), put("t", 3, "old"))
	b := store.Batch{
		Fences: []store.Lease{s.acquire("l", "a", long)},
		Writes: []store.Write{remove("t", 2), put("t", 3, "newer"), put("t", 4, "new")},
		Trims:  []store.Trim{{Table: "t", Through: id(1)}},
		Values: []store.Value{{Name: "v", Data: []byte("x")}},
		Keys:   []store.Seen{{Key: key(1), For: long}},
	}
	for range 3 {
		s.commit(b)
		s.wantTable("t", put("t", 3, "newer"), put("t", 4, "new"))
		s.wantTables(store.Table{Name: "t", Records: 2, Bytes: 8})
		same(s, "the value", string(s.value("v")), "x")
		same(s, "the key", s.claim(key(1), "a", long), store.Duplicate)
	}
}

func callerKeeps(s *subject) {
	b := store.Batch{Writes: []store.Write{put("t", 1, "record")}, Values: []store.Value{{Name: "v", Data: []byte("value")}}}
	s.commit(b)
	clear(b.Writes)
	clear(b.Values)
	page, found, value := s.scan("t", store.ID{}, 1), s.get("t", id(1)), s.value("v")
	for i := range 5 {
		filler := strings.Repeat("z", 1<<(4*i))
		s.commit(store.Batch{Writes: []store.Write{put("t", 1, filler)}, Values: []store.Value{{Name: "v", Data: []byte(filler)}}})
	}
	s.reopen()
	sameList(s, "an earlier page", page, []store.Record{put("t", 1, "record").Record})
	same(s, "an earlier record and value", string(found[0])+" "+string(value), "record value")
}

func badBatch(s *subject) {
	for _, bad := range []store.Write{
		put("t", 2, ""), put("t", 0, "x"), put("", 2, "x"), put(strings.Repeat("n", store.MaxTableName+1), 2, "x"),
	} {
		if s.store.Commit(s.Context(), &store.Batch{Writes: []store.Write{put("t", 1, "good"), bad}}) == nil {
			s.Errorf("committed %q as %s, in a table whose name has %d bytes", bad.Data, bad.ID, len(bad.Table))
		}
	}
	s.wantTables()
}

func cancelledCommit(s *subject) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if err := s.store.Commit(ctx, &store.Batch{Writes: []store.Write{put("t", 1, "x")}}); !errors.Is(err, context.Canceled) {
		s.Errorf("got %v, want %v", err, context.Canceled)
	}
	s.wantTables()
}
