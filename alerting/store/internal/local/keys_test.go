package local

import (
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
)

func (k *Keys) bytes() (n int) {
	const slotBytes = 16
	for i := range k.seen.shards {
		n += slotBytes * len(k.seen.shards[i].slots)
	}
	return n
}

func TestKeysAreCompactAndFreedWhateverTheMixOfLifetimes(t *testing.T) {
	const n = 100_000
	lifetimes := []time.Duration{3 * time.Hour, time.Hour, 2 * time.Hour, time.Hour}
	start, keys := time.Unix(1e9, 0), NewKeys(DefaultMaxKeys)
	for i := range n {
		keys.Mark(start, []store.Seen{{Key: sample.Key(i), For: lifetimes[i%4]}})
	}
	keys.Claim(start, []store.Claim{{Key: sample.Key(-1), Owner: "gone", For: time.Minute}})

	for age := time.Duration(0); age <= 3*time.Hour; age += time.Hour {
		now, live := start.Add(age), 0
		keys.Sweep(now)
		for i := range n + 1000 {
			want := i < n && age < lifetimes[i%4]
			if got := keys.Claim(now, []store.Claim{{Key: sample.Key(i)}})[0]; (got == store.Duplicate) != want {
				t.Fatalf("after %v, key %d got the answer %v", age, i, got)
			}
			if want {
				live++
			}
		}
		if keys.bytes() > 28*live {
			t.Errorf("after %v, %d keys take %d bytes", age, live, keys.bytes())
		}
	}
	if len(keys.claims.entries) > 0 {
		t.Error("an expired claim is still kept")
	}
}

func TestChurnTakesBoundedMemoryWithoutSweeps(t *testing.T) {
	now, keys := time.Unix(1e9, 0), NewKeys(DefaultMaxKeys)
	for i := range 100_000 {
		now = now.Add(time.Millisecond)
		keys.Mark(now, []store.Seen{{Key: sample.Key(i), For: time.Second}})
		keys.Claim(now, []store.Claim{{Key: sample.Key(-i), For: time.Second}})
	}
	if keys.bytes() > 100_000 || len(keys.claims.entries) > 4000 {
		t.Errorf("a thousand live keys take %d bytes, and a thousand claims %d entries", keys.bytes(), len(keys.claims.entries))
	}
}

// With -benchtime=10000000x it holds ten million keys.
func BenchmarkMark(b *testing.B) {
	now, keys := time.Now(), NewKeys(DefaultMaxKeys)
	for i := 0; b.Loop(); i++ {
		keys.Mark(now, []store.Seen{{Key: sample.Key(i), For: time.Hour}})
	}
	b.ReportMetric(float64(keys.bytes())/float64(b.N), "B/key")
}

func TestFullSetRefusesOnlyNewKeysUntilSomeExpire(t *testing.T) {
	const limit = 1000
	start, keys := time.Unix(1e9, 0), NewKeys(limit)
	claim := func(age time.Duration, key int) store.Answer {
		return keys.Claim(start.Add(age), []store.Claim{{Key: sample.Key(key), Owner: "a", For: time.Minute}})[0]
	}
	for i := range limit {
		if i == limit-1 && claim(0, -1) != store.Granted {
			t.Fatal("the last key is refused")
		}
		keys.Mark(start, slices.Repeat([]store.Seen{{Key: sample.Key(i), For: time.Duration(1+i) * time.Hour}}, 2))
	}
	for _, c := range []struct {
		what string
		age  time.Duration
		key  int
		want store.Answer
	}{
		{"a new key", 0, limit, store.Full},
		{"a duplicate", 0, 5, store.Duplicate},
		{"a claim's renewal", 0, -1, store.Granted},
		{"a new key, later", time.Hour - time.Millisecond, limit, store.Full},
		{"a new key, once one has expired", time.Hour, limit, store.Granted},
	} {
		if got := claim(c.age, c.key); got != c.want {
			t.Errorf("%s: got %v, want %v", c.what, got, c.want)
		}
	}
}
