//go:build linux

package survey_test

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/template"
)

// BenchmarkDedupeKeys delivers events that each have a new key, restarts, and sends twins.
func BenchmarkDedupeKeys(b *testing.B) {
	rule := alerting.Rule{Dedupe: &expiry.Dedupe{Key: template.MustKey("n"), For: time.Hour}}
	for _, c := range []struct {
		kind  string
		usual int
	}{{"bolt", 1_000_000}, {"redis", 100_000}} {
		tenfold(b, c.kind, c.usual, func(b *testing.B, p *perItem) {
			site := newSite(b, c.kind)
			s := site.open()
			feed := func() alerting.Stats {
				e := startEngine(b, oneRule(s, &serial{events: p.n, keys: 1, size: 100}, acceptAll, rule))
				e.awaitSettled(p.n)
				e.stop()
				return e.Stats()
			}
			p.time("new", func() { feed() })
			p.weigh()
			p.report("stored-B", site.bytes())
			succeed(b, s.Close())
			p.time("restart", func() { s = site.open() })
			p.time("twin", func() {
				if twins := feed().Duplicates; twins != int64(p.n) {
					b.Fatalf("%d of %d keys outlived the restart", twins, p.n)
				}
			})
		})
	}
}

// BenchmarkKeyExpiry waits for the embedded store to free keys that have expired.
// The clock's figure is mostly the wait for its janitor.
func BenchmarkKeyExpiry(b *testing.B) {
	tenfold(b, "bolt", 1_000_000, func(b *testing.B, p *perItem) {
		s, end := newSite(b, "bolt").open(), time.Now().Add(time.Duration(p.n)*time.Microsecond)
		keys := make([]store.Seen, p.n)
		for i := range keys {
			binary.BigEndian.PutUint64(keys[i].Key[:], uint64(i))
		}
		for chunk := range slices.Chunk(keys, 10_000) {
			for i, left := 0, max(time.Until(end), time.Second); i < len(chunk); i++ {
				chunk[i].For = left
			}
			succeed(b, s.Commit(b.Context(), &store.Batch{Keys: chunk}))
		}
		p.time("expire", func() {
			pollUntil(b, func() bool {
				time.Sleep(100 * time.Millisecond)
				usage, err := s.(store.Meter).Usage(b.Context())
				succeed(b, err)
				return usage.Used < 1<<20
			})
		})
	})
}

// BenchmarkNoiseKeys gives a rule that remembers two events for each key, and restarts it.
func BenchmarkNoiseKeys(b *testing.B) {
	key := template.MustKey("key")
	for _, c := range []struct {
		name string
		rule alerting.Rule
	}{
		{"throttle", alerting.Rule{Throttle: &expiry.Throttle{Key: key, Per: time.Hour}}},
		{"digest", alerting.Rule{Digest: &expiry.Digest{Key: key, For: time.Hour}}},
		{"resolve", alerting.Rule{Resolve: &expiry.Resolve{Key: key, When: condition.MustCompile("n < 0")}}},
	} {
		for _, usual := range []int{1000, 100_000} {
			tenfold(b, c.name, usual, func(b *testing.B, p *perItem) {
				s := newSite(b, "bolt").open()
				feed := func(from, to int) liveEngine {
					e := startEngine(b, oneRule(s, &serial{next: from, events: to, keys: p.n, size: 100}, acceptAll, c.rule))
					e.awaitSettled(to - from)
					return e
				}
				var e liveEngine
				p.time("feed", func() { e = feed(0, 2*p.n) })
				p.weigh()
				e.stop()
				p.time("restart", func() { feed(2*p.n, 2*p.n+1) })
			})
		}
	}
}
