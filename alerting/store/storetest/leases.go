package storetest

import (
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

func leaseChecks() []check {
	return []check{
		{"ALeaseIsHeldUntilReleased", heldUntilReleased},
		{"ALeaseIsTakenWhenItsTimeRunsOut", takenInTime},
		{"TheSameHolderTakesOverAtOnce", sameHolderTakesOver},
		{"ALateRenewalKeepsTheToken", lateRenewal},
		{"ALostFenceChangesNothing", lostFence},
		{"TokensRiseAcrossARestart", tokensRise},
		{"FencesSerializeWriters", fencesSerialize},
	}
}

func (s *subject) wantRefused(want store.Lease, refusal error) {
	s.Helper()
	if _, err := s.store.Acquire(s.Context(), want, long); !errors.Is(err, refusal) {
		s.Fatalf("acquiring %+v: got %v, want %v", want, err, refusal)
	}
}

// wantSuccessor checks that next has put an end to old.
func (s *subject) wantSuccessor(old, next store.Lease) {
	s.Helper()
	if next.Token <= old.Token {
		s.Fatalf("token %d follows %d", next.Token, old.Token)
	}
	s.wantRefused(old, store.ErrFenced)
	s.ok(s.store.Release(s.Context(), old))
	s.commit(store.Batch{Fences: []store.Lease{next}})
}

func heldUntilReleased(s *subject) {
	a := s.acquire("l", "a", long)
	if a.Name != "l" || a.Holder != "a" || a.Token == 0 {
		s.Fatalf("acquired %+v", a)
	}
	s.acquire("another", "b", long)
	s.ok(s.store.Release(s.Context(), store.Lease{Name: "l", Holder: "a"}))
	s.wantRefused(store.Lease{Name: "l", Holder: "b"}, store.ErrHeld)
	for range 2 {
		s.ok(s.store.Release(s.Context(), a))
		s.wantRefused(a, store.ErrFenced)
	}
	s.wantSuccessor(a, s.acquire("l", "b", long))
}

func takenInTime(s *subject) {
	var a, b store.Lease
	s.lastsBriefly("a lease", func() { a = s.acquire("l", "a", brief) }, func() bool {
		var err error
		if b, err = s.store.Acquire(s.Context(), store.Lease{Name: "l", Holder: "b"}, long); !errors.Is(err, store.ErrHeld) {
			s.ok(err)
		}
		return err == nil
	})
	s.wantSuccessor(a, b)
}

func sameHolderTakesOver(s *subject) {
	first := s.acquire("l", "a", long)
	s.wantSuccessor(first, s.acquire("l", "a", long))
}

func lateRenewal(s *subject) {
	lease := s.acquire("l", "a", time.Millisecond)
	time.Sleep(brief)
	s.commit(store.Batch{Fences: []store.Lease{lease}})
	renewed, err := s.store.Acquire(s.Context(), lease, long)
	s.ok(err)
	same(s, "the renewed lease", renewed, lease)
	s.wantRefused(store.Lease{Name: "l", Holder: "b"}, store.ErrHeld)
}

func lostFence(s *subject) {
	kept, taken, released := s.acquire("kept", "a", long), s.acquire("taken", "a", long), s.acquire("released", "a", long)
	s.acquire("taken", "a", long)
	s.ok(s.store.Release(s.Context(), released))
	s.write(put("t", 1, "a"), put("t", 2, "b"))
	s.set("v", "old", 0)
	s.claim(key(1), "a", long)

	for _, lost := range []store.Lease{taken, released, {Name: "never acquired", Holder: "a"}, {Name: "kept", Holder: "a"}} {
		err := s.store.Commit(s.Context(), &store.Batch{
			Fences: []store.Lease{kept, lost},
			Writes: []store.Write{remove("t", 2), put("u", 1, "c")},
			Trims:  []store.Trim{{Table: "t", Through: id(1)}},
			Values: []store.Value{{Name: "v", Data: []byte("new")}},
			Keys:   []store.Seen{{Key: key(1), For: long}},
		})
		if !errors.Is(err, store.ErrFenced) {
			s.Fatalf("fenced by %+v: got %v, want %v", lost, err, store.ErrFenced)
		}
		s.wantTable("t", put("t", 1, "a"), put("t", 2, "b"))
		s.wantTables(store.Table{Name: "t", Records: 2, Bytes: 2})
		same(s, "the value", string(s.value("v")), "old")
		same(s, "a claim on the key", s.claim(key(1), "b", long), store.Busy)
	}
}

func tokensRise(s *subject) {
	before := s.acquire("l", "a", long)
	s.reopen()
	if s.store.Shared() {
		s.wantRefused(store.Lease{Name: "l", Holder: "b"}, store.ErrHeld)
	}
	s.wantSuccessor(before, s.acquire("l", "a", long))
}

// fencesSerialize has workers snatch a lease from each other to add one to a
// value. An addition is lost if a commit lands after its lease has passed on.
func fencesSerialize(s *subject) {
	var added atomic.Int64
	s.concurrently(func(st store.Store, _ string) error {
		for range 50 {
			lease, err := st.Acquire(s.Context(), store.Lease{Name: "l", Holder: "same"}, long)
			if err != nil {
				return err
			}
			tally, err := st.Value(s.Context(), "tally")
			if err != nil {
				return err
			}
			n, _ := strconv.Atoi(string(tally)) // missing at first
			err = st.Commit(s.Context(), &store.Batch{
				Fences: []store.Lease{lease},
				Values: []store.Value{{Name: "tally", Data: []byte(strconv.Itoa(n + 1))}},
			})
			if err == nil {
				added.Add(1)
			} else if !errors.Is(err, store.ErrFenced) {
				return err
			}
		}
		return nil
	})
	same(s, "the tally", string(s.value("tally")), strconv.FormatInt(added.Load(), 10))
}
