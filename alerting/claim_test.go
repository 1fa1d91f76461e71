package alerting_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

// withKeys gives b a store that has room for so many dedupe keys.
func (b *bench) withKeys(most int) {
	s, err := bolt.Open(bolt.Config{Path: filepath.Join(b.TempDir(), "store.db"), MaxKeys: most})
	want(b, "opening the store", err, nil)
	b.Cleanup(func() { _ = s.Close() })
	b.disk.Store = s
}

// dedupedFor is a rule for the events that have a field of its name, which is their key.
func dedupedFor(name string, period time.Duration) alerting.Rule {
	r := named(name, when("exists("+name+")", to("out")))
	r.Dedupe = &expiry.Dedupe{Key: template.MustKey(name), For: period}
	return r
}

func TestEventsThatWaitForRoomKeepTheirOwnPeriods(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.withKeys(1)
		b.start(sinks{"out": &out}, dedupedFor("long", 10*time.Minute), dedupedFor("short", time.Minute))
		b.each(`{"long":1}`)
		pass(time.Second)
		b.each(`{"short":1,"n":1}`, `{"short":1,"n":"twin"}`)
		pass(3 * time.Minute)
		b.each(`{"short":1,"n":2}`, `{"short":1,"n":"twin"}`)
		b.wantAcked(1)
		pass(8 * time.Minute)
		wantAll(b, "sent", out.Bodies(), `{"long":1}`, `{"short":1,"n":1}`, `{"short":1,"n":2}`)
		b.wantAcked(5)
	})
}

func TestFullKeysHoldUpOnlyNewOnes(t *testing.T) {
	for name, inOrder := range map[string]bool{"in any order": false, "in order": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out sinktest.Recorder
				plain := when("plain", to("out"))
				if inOrder {
					plain = ordered(plain)
				}
				b.withKeys(1)
				rules := []alerting.Rule{dedupedFor("id", 5*time.Minute), plain}
				e := b.start(sinks{"out": &out}, rules...)
				b.each(`{"id":1}`)
				want(b, "stop", e.stop(), nil)
				b.publish(`{"id":1}`) // in one batch
				b.publish(`{"id":2}`)
				b.publish(`{"plain":true,"key":1}`)
				e = b.start(sinks{"out": &out}, rules...)
				pass(4 * time.Minute)
				want(b, "others have passed", len(out.Bodies()) == 2, !inOrder)
				want(b, "a problem", strings.Contains(fmt.Sprint(e.Problems()), "max_keys"), true)

				pass(2 * time.Minute)
				wantAll(b, "sent", slices.Sorted(slices.Values(out.Bodies())), `{"id":1}`, `{"id":2}`, `{"plain":true,"key":1}`)
				want(b, "problems", len(e.Problems()), 0)
			})
		})
	}
}

func TestCallerIsRefusedOnlyWhileKeysAreAlive(t *testing.T) {
	inBubble(t, func(b *bench) {
		in := source.NewPush()
		b.withKeys(20)
		b.startWith(alerting.Config{
			Sources: sources{"in": in}, Sinks: sinks{"out": new(sinktest.Recorder)},
			Rules: []alerting.Rule{dedupedFor("brief", time.Second), dedupedFor("lasting", time.Hour)},
		})
		submit := func(field string, n int) error {
			pass(100 * time.Millisecond)
			return in.Submit(b.Context(), fmt.Appendf(nil, `{%q:%d}`, field, n))
		}
		for n := range 100 {
			want(b, "a brief key", submit("brief", n), nil)
		}
		for n := range 20 {
			want(b, "a lasting key", submit("lasting", n), nil)
		}
		want(b, "one too many", errors.Is(submit("lasting", 20), alerting.ErrStoreFull), true)
	})
}

func TestDuplicatesBehindAWaitingEventTakeNoRoom(t *testing.T) {
	inBubble(t, func(b *bench) {
		var down, out sinktest.Recorder
		down.Break(errDown)
		large := with(dedupedFor("id", time.Hour), func(a *alerting.Action) { a.Body = rendering(50_000, new(atomic.Int64)) })
		b.startWith(alerting.Config{
			Sinks: sinks{"out": &out, "down": &down}, Rules: []alerting.Rule{ordered(when("key", to("down"))), large},
			Capacity: alerting.Capacity{MemoryBytes: 1 << 20, StoreBytes: 10},
		})
		b.each(`{"key":1}`)
		b.each(slices.Repeat([]string{`{"id":1}`}, 50)...)
		b.each(`{"id":2}`)
		want(b, "sent", len(out.Bodies()), 2)
	})
}
