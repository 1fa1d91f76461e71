package alerting_test

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func (b *bench) wantLogged(text string) {
	b.Helper()
	want(b, "logged "+text, strings.Contains(b.log.String(), text), true)
}

func TestFullShareBlocksOnlyTheEventsThatNeedIt(t *testing.T) {
	inBubble(t, func(b *bench) {
		var down, healthy sinktest.Recorder
		flaky := sinktest.FailOnce(errDown)
		mend := down.Break(errDown)
		e := b.startWith(alerting.Config{
			Sinks:    sinks{"down": &down, "healthy": &healthy, "flaky": flaky},
			Rules:    []alerting.Rule{when("to == 0", to("down")), when("to == 1", to("healthy")), when("to == 2", to("flaky"))},
			Capacity: alerting.Capacity{StoreBytes: 100_000},
		})
		b.publishN(5000, `,"to":0`)
		b.publishN(5000, `,"to":1`)
		pass(2 * time.Second)
		want(b, "healthy", len(healthy.Delivered()), 5000)
		if used := e.Stats().Store.WaitingBytes; used < 49_000 || used > 50_500 {
			b.Fatalf("%d bytes wait, want the destination's half", used)
		}
		b.wantAcked(5000 + b.waiting())
		b.wantLogged("destination_bytes")

		b.publishN(1, `,"to":2`)
		pass(moment)
		b.wantAcked(5000 + b.waiting()) // the other half is there for it

		mend()
		pass(5 * time.Second)
		want(b, "delivered", len(down.Delivered()), 5000)
		b.wantAcked(10_001)
	})
}

func TestFullDiskStopsIntakeAndLosesNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		mend := out.Break(errDown)
		b.startWith(alerting.Config{Sinks: sinks{"out": &out}, Rules: []alerting.Rule{to("out")}, Capacity: alerting.Capacity{MemoryBytes: 1 << 20}})
		b.publishN(1000, "")
		pass(time.Second)
		b.disk.full.Store(true)
		b.publishN(9000, "")
		pass(time.Minute)
		inFlight, acked := b.counts()
		want(b, "acknowledged", acked, 1000)
		want(b, "intake stopped", inFlight < 2500, true)
		b.wantLogged(errDisk.Error())

		mend() // the disk stays full: what is in it must still be able to leave
		pass(time.Minute)
		want(b, "delivered", len(out.Delivered()), 10_000)
		want(b, "stored", b.waiting(), 0)
		b.wantAcked(10_000)
	})
}

func TestCallerIsToldWhenItsEventCannotBeStored(t *testing.T) {
	for name, c := range map[string]struct {
		capacity alerting.Capacity
		want     error
	}{
		"full store":   {alerting.Capacity{StoreBytes: 10}, alerting.ErrStoreFull},
		"failing disk": {alerting.Capacity{}, errDisk},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var down, healthy sinktest.Recorder
				mend, in := down.Break(errDown), source.NewPush()
				b.disk.full.Store(errors.Is(c.want, errDisk))
				b.startWith(alerting.Config{
					Sources: map[string]source.Source{"in": in}, Sinks: sinks{"down": &down, "healthy": &healthy},
					Rules: []alerting.Rule{when("to == 0", to("down")), when("to == 1", to("healthy"))}, Capacity: c.capacity,
				})
				for range 50 {
					pass(100 * time.Millisecond)
					if err := in.Submit(b.Context(), []byte(`{"to":0}`)); !errors.Is(err, c.want) {
						b.Fatalf("got %v, want %v", err, c.want)
					}
					want(b, "healthy", in.Submit(b.Context(), []byte(`{"to":1}`)), nil)
				}
				mend()
				pass(time.Minute)
				want(b, "refused events sent anyway", len(down.Delivered()) <= 1, true)
				want(b, "once it is back", in.Submit(b.Context(), []byte(`{"to":0}`)), nil)
			})
		})
	}
}

func TestDeadLettersAreBounded(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.startWith(alerting.Config{Capacity: alerting.Capacity{DeadBytes: 10_000, DeadFor: time.Hour}})
		for i := range 5000 {
			b.publish(`torn %d`, i)
		}
		pass(3 * time.Second)
		letters, stats := deadLetters(b, b.disk), e.Stats()
		want(b, "newest kept", string(letters[len(letters)-1].Delivery.Data), "torn 4999")
		want(b, "counted", stats.Pruned+int64(len(letters)), 5000)
		want(b, "within the quota", stats.Store.DeadBytes > 9500 && stats.Store.DeadBytes <= 10_000, true)
		b.wantLogged("removed the oldest dead letters")
		pass(time.Hour)
		want(b, "after the retention", e.Stats().Pruned, 5000)
	})
}

func TestRecordsThatVanishOrRotAreAccountedFor(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errDown, errDown, errDown)
		e := b.start(sinks{"out": out}, to("out"))
		b.publishN(3, "")
		pass(moment)
		tables, err := b.disk.Tables(b.Context())
		want(b, "tables", err, nil)
		var harm store.Batch
		stored := records(b, b.disk, tables[0].Name)
		harm.Delete(tables[0].Name, stored[0].ID)
		harm.Put(tables[0].Name, stored[1].ID, []byte("rot"))
		want(b, "commit", b.disk.Commit(b.Context(), &harm), nil)
		b.end()
		want(b, "run", e.wait(), nil)
		want(b, "lost", e.Stats().Lost, 1)
		want(b, "kept", string(b.onlyDeadLetter(store.Unreadable).Data), "rot")
		want(b, "delivered", len(out.Delivered()), 1)
	})
}

func TestStartsOnAFullDiskWithRecordsToMove(t *testing.T) {
	inBubble(t, func(b *bench) {
		var kept, removed sinktest.Recorder
		mend := kept.Break(errDown)
		removed.Break(errDown)
		e := b.start(sinks{"kept": &kept, "removed": &removed}, to("kept"), to("removed"))
		b.publishN(10, "")
		pass(moment)
		want(b, "stop", e.stop(), nil)

		mend()
		b.disk.full.Store(true)
		e = b.start(sinks{"kept": &kept}, to("kept"))
		b.publishN(10, "")
		pass(time.Minute)
		want(b, "delivered", len(kept.Delivered()), 20)
		b.disk.full.Store(false)
		pass(2 * time.Second)
		want(b, "orphans", len(deadLetters(b, b.disk)), 10)
		want(b, "counted once", e.Stats().Dead, 10)
	})
}

func TestSlowDestinationNeedsNoStoreToFinish(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.publishN(300, "")
		e := b.startWith(alerting.Config{
			Sinks: sinks{"out": slow(600*time.Millisecond, &out)}, Rules: []alerting.Rule{to("out")}, Capacity: alerting.Capacity{StoreBytes: 10},
		})
		pass(moment)
		want(b, "stop", e.stop(), nil)
		b.wantAcked(300)
	})
}

// rendering is a template that gives so many bytes, and counts its calls.
func rendering(size int, calls *atomic.Int64) template.Templater {
	return template.Func(func(dst []byte, _ *event.Event) ([]byte, error) {
		calls.Add(1)
		return append(dst, make([]byte, size)...), nil
	})
}

func TestDeliveriesCountTowardsMemory(t *testing.T) {
	const events, memory = 300, 1 << 20
	for name, c := range map[string]struct {
		rules, bodyBytes int
		dedupe           *expiry.Dedupe
	}{
		"many rules":      {rules: 40, bodyBytes: 1},
		"large bodies":    {rules: 1, bodyBytes: 50_000},
		"behind a dedupe": {rules: 1, bodyBytes: 50_000, dedupe: &expiry.Dedupe{Key: template.MustKey("n"), For: time.Hour}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var (
					out      sinktest.Recorder
					rendered atomic.Int64
					rules    []alerting.Rule
				)
				for i := range c.rules {
					rule := with(to("out"), func(a *alerting.Action) { a.Body = rendering(c.bodyBytes, &rendered) })
					rule.Name, rule.Dedupe = strconv.Itoa(i), c.dedupe
					rules = append(rules, rule)
				}
				mend := out.Break(errDown)
				b.startWith(alerting.Config{Sinks: sinks{"out": &out}, Rules: rules, Capacity: alerting.Capacity{MemoryBytes: memory, StoreBytes: 10}})
				b.publishN(events, "")
				pass(time.Minute)
				const leastOverhead = 500
				if most := int64(memory/(c.bodyBytes+leastOverhead) + c.rules); rendered.Load() > most {
					b.Fatalf("%d deliveries are in memory, want at most %d", rendered.Load(), most)
				}
				b.wantLogged("memory_bytes")

				mend()
				pass(time.Minute)
				want(b, "delivered", len(out.Delivered()), events*c.rules)
				b.wantAcked(events)
			})
		})
	}
}

func TestDuplicatesGiveTheirMemoryBack(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		rule := with(to("out"), func(a *alerting.Action) { a.Body = rendering(50_000, new(atomic.Int64)) })
		rule.Dedupe = &expiry.Dedupe{Key: template.MustKey("id"), For: time.Hour}
		b.startWith(alerting.Config{Sinks: sinks{"out": &out}, Rules: []alerting.Rule{rule}, Capacity: alerting.Capacity{MemoryBytes: 1 << 20}})
		b.publishN(500, `,"id":1`)
		pass(time.Second)
		want(b, "delivered", len(out.Delivered()), 1)
		b.wantAcked(500)
	})
}
