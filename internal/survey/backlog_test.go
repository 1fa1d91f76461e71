//go:build linux

package survey_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

var (
	errUnavailable = errors.New("unavailable")
	refuseAll      = sink.Func(func(context.Context, sink.Notification) error { return sink.Permanent(errUnavailable) })
	failAll        = sink.Func(func(context.Context, sink.Notification) error { return errUnavailable })
)

// orderedBy returns a rule whose deliveries keep the order of a field, unless that is "none".
func orderedBy(field string) alerting.Rule {
	if field == "none" {
		return alerting.Rule{}
	}
	return alerting.Rule{Send: []alerting.Action{{To: "out", OrderBy: template.MustKey(field)}}}
}

// BenchmarkBacklog stores deliveries for a destination that is down, restarts, and
// drains them. They are in no order, in that of one key or 1,000, or each of its own key.
func BenchmarkBacklog(b *testing.B) {
	for _, kind := range []string{"bolt", "redis", "memory"} {
		for _, c := range []struct {
			name, order       string
			keys, size, usual int
		}{
			{"small", "none", 1, 100, 100_000},
			{"10KB", "none", 1, 10_000, 10_000},
			{"oneKey", "key", 1, 100, 100_000},
			{"1000Keys", "key", 1000, 100, 100_000},
			{"ownKeys", "n", 1, 100, 100_000},
		} {
			tenfold(b, kind+"/"+c.name, c.usual, func(b *testing.B, p *perItem) {
				site, rule := newSite(b, kind), orderedBy(c.order)
				p.time("store", func() {
					s := site.open()
					e := startEngine(b, oneRule(s, &serial{events: p.n, keys: c.keys, size: c.size}, failAll, rule))
					e.awaitSettled(p.n)
					e.stop()
					succeed(b, s.Close())
				})
				p.report("stored-B", site.bytes())

				var e liveEngine
				var tried atomic.Bool
				back := make(chan struct{})
				p.time("restart", func() {
					e = startEngine(b, oneRule(site.open(), new(serial), sink.Func(func(context.Context, sink.Notification) error {
						tried.Store(true)
						<-back
						return nil
					}), rule))
					pollUntil(b, tried.Load)
				})
				p.weigh()
				p.time("drain", func() {
					close(back)
					e.awaitDelivered(p.n)
					e.stop()
				})
			})
		}
	}
}

// BenchmarkDeadLetters makes dead letters, lists them, replays them until they are
// dead again, and purges them.
func BenchmarkDeadLetters(b *testing.B) {
	for _, kind := range []string{"bolt", "redis", "memory"} {
		for _, order := range []string{"none", "key"} {
			tenfold(b, fmt.Sprintf("%s/order=%s", kind, order), 100_000, func(b *testing.B, p *perItem) {
				ctx, s, all := b.Context(), newSite(b, kind).open(), dead.Filter{}
				expectAll := func(n int, err error) {
					if succeed(b, err); n != p.n {
						b.Fatalf("got %d letters, want %d", n, p.n)
					}
				}
				count := func(letters func(func(store.DeadLetter, error) bool)) (n int) {
					for _, err := range letters {
						succeed(b, err)
						n++
					}
					return n
				}
				start := func(events int) liveEngine {
					return startEngine(b, oneRule(s, &serial{events: events, keys: 1000, size: 100}, refuseAll, orderedBy(order)))
				}
				p.time("bury", func() {
					e := start(p.n)
					e.awaitSettled(p.n)
					e.stop()
				})
				p.time("list", func() { expectAll(count(dead.List(ctx, s, all)), nil) })
				p.time("newest", func() { expectAll(count(dead.Newest(ctx, s, all, store.ID{})), nil) })
				p.time("replay", func() {
					tally, err := dead.Replay(ctx, s, all, dead.Options{})
					expectAll(tally.Queued, err)
				})
				p.time("resend", func() {
					e := start(0)
					pollUntil(b, func() bool { return e.Stats().Dead == int64(p.n) })
					e.stop()
				})
				p.time("purge", func() { expectAll(dead.Purge(ctx, s, all)) })
			})
		}
	}
}
