//go:build unix

package survey_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A driverLoad is so many events of a size.
type driverLoad struct {
	name        string
	size, count int
}

var driverLoads = []driverLoad{{"100B", 100, 20_000}, {"10KB", 10_000, 2000}, {"1MB", 1_000_000, 100}}

// text is prose, with a little to escape, that makes an event about as long as the load says.
func (l driverLoad) text() string {
	const line = "The link on port 7 of edge-router-17 went down after 3 retries, and the standby took over its traffic at the café.\n"
	return strings.ToValidUTF8(strings.Repeat(line, l.size/len(line)+1)[:l.size*98/100-40], "")
}

func (l driverLoad) event() []byte {
	return fmt.Appendf(nil, `{"id":"R17","level":3,"text":%q}`, l.text())
}

// driverCPU is the processor time that the process has used.
func driverCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// driverHeap returns the bytes that objects take now, and those ever allocated.
func driverHeap() (held, allocated float64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64())
}

// A driverRun takes events from a source to a sink, through an engine with the default settings.
type driverRun struct {
	in     source.Source
	stream string
	out    sink.Sink
	action alerting.Action
	limits alerting.Limits
	// statements, if set, stand between the source and the stream.
	statements condition.Program
	// meanwhile, if set, makes the events come once the engine runs.
	meanwhile func()
}

// measure reports the cost of each of so many events. It includes that of the doubles in this process.
func (r driverRun) measure(b *testing.B, events int) {
	db, err := bolt.Open(bolt.Config{Path: filepath.Join(b.TempDir(), "store.db")})
	driverMust(b, err)
	defer db.Close()
	r.action.To = "out"
	engine, err := alerting.New(alerting.Config{
		Store: db, Logger: slog.New(slog.DiscardHandler), Statements: r.statements,
		Sources: map[string]source.Source{"in": r.in}, Sinks: map[string]sink.Sink{"out": r.out},
		Limits: map[string]alerting.Limits{"out": r.limits},
		Rules:  []alerting.Rule{{From: r.stream, Send: []alerting.Action{r.action}}},
	})
	driverMust(b, err)

	runtime.GC()
	base, allocatedBefore := driverHeap()
	peak, allocated, cpu, start := base, allocatedBefore, driverCPU(), time.Now()
	ctx, stop := context.WithTimeout(b.Context(), 20*time.Second)
	stopped := make(chan error, 1)
	go func() { stopped <- engine.Run(ctx) }()
	if r.meanwhile != nil {
		go r.meanwhile()
	}
	var stats alerting.Stats
	for ; stats.Delivered+stats.Dead < int64(events) && ctx.Err() == nil; stats = engine.Stats() {
		time.Sleep(2 * time.Millisecond)
		var held float64
		held, allocated = driverHeap()
		peak = max(peak, held)
	}
	took, cpu := time.Since(start), driverCPU()-cpu
	stop()
	driverMust(b, <-stopped)
	if stats.Delivered < int64(events) {
		b.Fatalf("of %d events: %+v", events, stats)
	}
	b.ReportMetric(float64(took)/float64(events), "ns/op")
	b.ReportMetric(float64(cpu)/float64(events), "cpu-ns/op")
	b.ReportMetric((allocated-allocatedBefore)/float64(events), "allocated-B/op")
	b.ReportMetric((peak-base)/(1<<20), "peak-MiB")
}

func driverDiscard(context.Context, sink.Notification) error { return nil }

func driverMust(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
