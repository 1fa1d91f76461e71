//go:build linux

package survey_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/memory"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// BenchmarkPush submits events through the Go API to a sink that does nothing.
func BenchmarkPush(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprintf("goroutines=%d", callers), func(b *testing.B) {
			push, data := source.NewPush(), (&serial{keys: 1, size: 100}).event(0)
			startEngine(b, oneRule(memory.New(), push, acceptAll, alerting.Rule{}))
			var submitted atomic.Int64
			var wg sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range callers {
				wg.Go(func() {
					for submitted.Add(1) <= int64(b.N) {
						if err := push.Submit(b.Context(), data); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			wg.Wait()
		})
	}
}

var acceptAll = sink.Func(func(context.Context, sink.Notification) error { return nil })

// A serial source gives so many events, each with a number and a key, and then stays open.
type serial struct{ events, keys, size, next int }

var serialPadding = strings.Repeat("lorem ipsum ", 100_000)

func (s *serial) event(n int) []byte {
	e := strconv.AppendInt(append(make([]byte, 0, s.size), `{"n":`...), int64(n), 10)
	e = strconv.AppendInt(append(e, `,"key":`...), int64(n%s.keys), 10)
	e = append(e, `,"text":"`...)
	return append(append(e, serialPadding[:s.size-len(e)-2]...), `"}`...)
}

func (s *serial) Read(ctx context.Context, dst []source.Message) (int, error) {
	if s.next == s.events {
		<-ctx.Done()
		return 0, ctx.Err()
	}
	dst = dst[:min(len(dst), s.events-s.next)]
	for i := range dst {
		dst[i] = source.Message{ID: strconv.Itoa(s.next), Data: s.event(s.next)}
		s.next++
	}
	return len(dst), nil
}

func (*serial) Ack(context.Context, []source.Result) error { return nil }

// oneRule joins a source to a sink by r, whose action may be left out.
func oneRule(s store.Store, from source.Source, to sink.Sink, r alerting.Rule) alerting.Config {
	if r.Name, r.From = "all", "in"; r.Send == nil {
		r.Send = []alerting.Action{{To: "out"}}
	}
	return alerting.Config{
		Store: s, Sources: map[string]source.Source{"in": from}, Sinks: map[string]sink.Sink{"out": to},
		Rules: []alerting.Rule{r},
	}
}

type liveEngine struct {
	*alerting.Engine
	b    *testing.B
	stop func()
}

func startEngine(b *testing.B, cfg alerting.Config) liveEngine {
	b.Helper()
	cfg.Instance, cfg.Logger = "survey", slog.New(slog.DiscardHandler)
	cfg.Capacity = alerting.Capacity{StoreBytes: 32 << 30, StateBytes: 2 << 30}
	e, err := alerting.New(cfg)
	succeed(b, err)
	ctx, cancel := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- e.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		succeed(b, <-ended)
	})
	b.Cleanup(stop)
	return liveEngine{e, b, stop}
}

func (e liveEngine) awaitSettled(n int) {
	pollUntil(e.b, func() bool { return e.Stats().Settled >= int64(n) })
}

func (e liveEngine) awaitDelivered(n int) {
	pollUntil(e.b, func() bool { return e.Stats().Delivered >= int64(n) })
}

func pollUntil(b *testing.B, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("gave up waiting")
		}
	}
}

func succeed(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// A site is where a store of some kind keeps its data, from one opening to the next.
type site struct {
	open func() store.Store
	// bytes is what the data takes outside this process.
	bytes func() int64
}

func newSite(b *testing.B, kind string) site {
	b.Helper()
	opened := func(s store.Store, err error) store.Store {
		succeed(b, err)
		b.Cleanup(func() { _ = s.Close() })
		return s
	}
	switch kind {
	case "bolt":
		path := filepath.Join(b.TempDir(), "store.db")
		return site{func() store.Store { return opened(bolt.Open(bolt.Config{Path: path})) }, func() int64 {
			info, err := os.Stat(path)
			succeed(b, err)
			return info.Size()
		}}
	case "redis":
		server := redistest.Start(b)
		return site{func() store.Store { return opened(redisstore.New(redisstore.Config{Connection: server.Config()})) }, func() int64 {
			n, err := strconv.ParseInt(server.Client.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"), 10, 64)
			succeed(b, err)
			return n
		}}
	default:
		s := memory.New()
		return site{func() store.Store { return s }, func() int64 { return 0 }}
	}
}

// tenfold runs a job once at its usual size and, with TOCSIN_LARGE=1, once at ten
// times that. The second run also reports each figure as a multiple of the first's.
// Use -benchtime 1x.
func tenfold(b *testing.B, name string, usual int, job func(*testing.B, *perItem)) {
	b.Helper()
	var before map[string]float64
	for _, n := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprintf("%s/n=%d", name, n), func(b *testing.B) {
			if n > usual && os.Getenv("TOCSIN_LARGE") != "1" {
				b.Skip("set TOCSIN_LARGE=1")
			}
			p := newPerItem(b, n)
			job(b, p)
			for unit, was := range before {
				if was > 0 {
					b.ReportMetric(p.figures[unit]/was, "x-"+unit)
				}
			}
			before = p.figures
		})
	}
}

// perItem reports the costs of a job, divided by its n items.
type perItem struct {
	b       *testing.B
	n       int
	heap    int64 // at the start
	figures map[string]float64
}

func newPerItem(b *testing.B, n int) *perItem {
	b.ReportMetric(0, "ns/op")
	return &perItem{b, n, reachableBytes(), map[string]float64{}}
}

func (p *perItem) report(unit string, total int64) {
	p.figures[unit] = float64(total) / float64(p.n)
	p.b.ReportMetric(p.figures[unit], unit)
}

// time reports a step's time by the clock, and this process's on the processors.
func (p *perItem) time(step string, do func()) {
	began, used := time.Now(), driverCPU()
	do()
	p.report(step+"-ns", int64(time.Since(began)))
	p.report(step+"-cpu-ns", int64(driverCPU()-used))
}

func (p *perItem) weigh() { p.report("heap-B", reachableBytes()-p.heap) }

func reachableBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}
