package storetest

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

func valueAndKeyChecks() []check {
	return []check{
		{"ValuesAreSetAndDeleted", valuesAreSet},
		{"ValuesExpire", valuesExpire},
		{"ClaimsAreTriedInTurn", claimsInTurn},
		{"ClaimsExpire", claimsExpire},
		{"SeenKeysEndClaimsAndExpire", seenKeysExpire},
		{"TheLongerMarkStands", longerMarkStands},
		{"OneOfManyClaimsIsGranted", oneClaimIsGranted},
	}
}

func (s *subject) set(name, data string, lifetime time.Duration) {
	s.Helper()
	s.commit(store.Batch{Values: []store.Value{{Name: name, Data: []byte(data), For: lifetime}}})
}

func (s *subject) mark(k store.Key, lifetime time.Duration) {
	s.Helper()
	s.commit(store.Batch{Keys: []store.Seen{{Key: k, For: lifetime}}})
}

func valuesAreSet(s *subject) {
	huge := strings.Repeat("n", 100_000)
	s.commit(store.Batch{Values: []store.Value{
		{Name: "a", Data: []byte("first")}, {Name: "a", Data: []byte("last")},
		{Name: "b", Data: []byte("deleted")}, {Name: "b"},
		{Name: "", Data: []byte{}},
		{Name: huge + "1", Data: []byte("1"), For: math.MaxInt64}, {Name: huge + "2", Data: []byte("2")},
	}})
	same(s, "the value set twice", string(s.value("a")), "last")
	same(s, "the deleted value", s.value("b"), nil)
	same(s, "the empty value", s.value(""), []byte{})
	same(s, "the values with long names", string(s.value(huge+"1"))+string(s.value(huge+"2")), "12")
}

func valuesExpire(s *subject) {
	s.set("for ever", "old", brief)
	s.set("for ever", "new", 0)
	s.set("shortened", "old", long)
	s.lastsBriefly("a value", func() { s.set("shortened", "new", brief) }, func() bool { return s.value("shortened") == nil })
	same(s, "the value whose lifetime was lifted", string(s.value("for ever")), "new")
}

func claimsInTurn(s *subject) {
	s.mark(key(2), long)
	var claims []store.Claim
	var want []store.Answer
	for _, step := range []struct {
		key      int
		owner    string
		lifetime time.Duration
		want     store.Answer
	}{
		{1, "a", long, store.Granted},
		{1, "b", long, store.Busy},
		{1, "a", long, store.Granted},
		{1, "b", 0, store.Busy}, // only the owner can give it up
		{1, "", long, store.Busy},
		{1, "a", 0, store.Granted},
		{1, "1", long, store.Granted},
		{1, "a", long, store.Busy},
		{2, "a", 0, store.Duplicate},
		{2, "a", long, store.Duplicate},
	} {
		claims, want = append(claims, store.Claim{Key: key(step.key), Owner: step.owner, For: step.lifetime}), append(want, step.want)
	}
	answers, err := s.store.Claim(s.Context(), claims)
	s.ok(err)
	same(s, "the answers", answers, want)
}

func claimsExpire(s *subject) {
	s.claim(key(1), "a", brief)
	s.claim(key(1), "a", long)
	s.lastsBriefly("a claim",
		func() { s.claim(key(2), "a", brief) },
		func() bool { return s.claim(key(2), "b", long) == store.Granted })
	same(s, "a claim on one that was restarted", s.claim(key(1), "b", long), store.Busy)
	same(s, "the first owner's claim on one that was inherited", s.claim(key(2), "a", long), store.Busy)
}

func seenKeysExpire(s *subject) {
	s.claim(key(1), "a", long)
	s.mark(key(1), long)
	same(s, "the owner's claim on a seen key", s.claim(key(1), "a", long), store.Duplicate)

	s.claim(key(2), "a", long)
	s.lastsBriefly("a key",
		func() { s.mark(key(2), brief) },
		func() bool { return s.claim(key(2), "b", long) == store.Granted })

	s.claim(key(3), "a", long)
	s.mark(key(3), 0)
	same(s, "a claim on a key marked for no time", s.claim(key(3), "b", long), store.Granted)
}

func longerMarkStands(s *subject) {
	s.mark(key(1), math.MaxInt64)
	s.mark(key(1), brief)
	s.mark(key(1), 0)
	s.mark(key(2), brief)
	s.mark(key(2), long)
	time.Sleep(brief + brief/4)
	for range 2 {
		same(s, "the key marked again for less", s.claim(key(1), "a", long), store.Duplicate)
		same(s, "the key marked again for more", s.claim(key(2), "a", long), store.Duplicate)
		s.reopen()
	}
}

func oneClaimIsGranted(s *subject) {
	const keys = 50
	var granted atomic.Int32
	s.concurrently(func(st store.Store, worker string) error {
		for i := range keys {
			answers, err := st.Claim(s.Context(), []store.Claim{{Key: key(i), Owner: worker, For: long}})
			if err != nil {
				return err
			}
			if answers[0] == store.Granted {
				granted.Add(1)
			}
		}
		return nil
	})
	same(s, "the claims granted", granted.Load(), keys)
}

// concurrently runs several workers, each a replica if the store is shared.
func (s *subject) concurrently(work func(st store.Store, worker string) error) {
	var wg sync.WaitGroup
	defer wg.Wait()
	for i := range 4 {
		st := s.store
		if st.Shared() {
			st = newSubject(s.T, s.open).store
		}
		wg.Go(func() {
			if err := work(st, strconv.Itoa(i)); err != nil {
				s.Error(err)
			}
		})
	}
}
