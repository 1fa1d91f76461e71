// Package reloadtest runs a source through reloads that pause its engine.
package reloadtest

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

const reloads = 5

// A counter is a slow sink that counts each body.
type counter struct {
	mu   sync.Mutex
	sent map[string]int
}

func (c *counter) Send(_ context.Context, n sink.Notification) error {
	time.Sleep(2 * time.Millisecond)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent[string(n.Body)]++
	return nil
}

func (c *counter) distinct() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.sent)
}

// Run fails t unless each of the events that wait in src, all different, is sent once.
// Stream is empty for the source's own. Drained reports whether the server has none left.
func Run(t *testing.T, src source.Source, stream string, events int, drained func() bool) {
	t.Helper()
	out := &counter{sent: map[string]int{}}
	cfg := alerting.Config{
		Store: memory.New(), Logger: slog.New(slog.DiscardHandler),
		Capacity: alerting.Capacity{MemoryBytes: 16 << 10}, // so that a pause finds most unread
		Sources:  map[string]source.Source{"in": src},
		Sinks:    map[string]sink.Sink{"out": out},
		Rules:    []alerting.Rule{{From: cmp.Or(stream, "in"), Send: []alerting.Action{{To: "out"}}}},
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- engine.Run(ctx) }()
	await := func(done func() bool) {
		for !done() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}
	for i := range reloads {
		await(func() bool { return out.distinct() > i*events/(2*reloads) })
		cfg.Capacity.MemoryBytes++
		if err := engine.Reload(ctx, cfg); err != nil {
			t.Error(err)
		}
	}
	await(func() bool { return out.distinct() >= events && drained() })
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	total := 0
	for _, n := range out.sent {
		total += n
	}
	if len(out.sent) != events || total != events || !drained() {
		t.Errorf("sent %d of %d events in %d notifications; drained: %v", len(out.sent), events, total, drained())
	}
}
