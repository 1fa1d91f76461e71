package alerting_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

var (
	errDown = errors.New("503 Service Unavailable")
	errDisk = errors.New("no space left on device")
)

// A broker is a log of messages with a consumer group.
type broker struct {
	mu       sync.Mutex
	messages []source.Message
	owner    []*consumer // of each message that has been read and not acknowledged
	acked    []bool
	next     int
	ended    bool
	changed  chan struct{}
	onAck    func(source.Message)
}

func newBroker() *broker { return &broker{changed: make(chan struct{})} }

func (b *broker) change(apply func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *broker) add(m source.Message) {
	b.change(func() {
		m.ID, m.Handle = strconv.Itoa(len(b.messages)), uint64(len(b.messages))
		b.messages, b.owner, b.acked = append(b.messages, m), append(b.owner, nil), append(b.acked, false)
	})
}

func (b *broker) publish(format string, args ...any) {
	b.add(source.Message{Data: fmt.Appendf(nil, format, args...)})
}

// publishN adds the events {"n":0} and on, with further fields if given.
func (b *broker) publishN(n int, fields string) {
	for i := range n {
		b.publish(`{"n":%d%s}`, i, fields)
	}
}

func (b *broker) end() { b.change(func() { b.ended = true }) }

// requeue makes what c has read and not acknowledged due again.
func (b *broker) requeue(c *consumer) {
	b.change(func() {
		for i, owner := range b.owner {
			if owner == c {
				b.owner[i], b.next = nil, min(b.next, i)
			}
		}
	})
}

func (b *broker) counts() (inFlight, acked int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, owner := range b.owner {
		if b.acked[i] {
			acked++
		} else if owner != nil {
			inFlight++
		}
	}
	return inFlight, acked
}

// A consumer is one engine's connection to a broker.
type consumer struct {
	*broker
	fault  func() error // of each call
	closed atomic.Bool
}

func (b *broker) consumer() *consumer {
	return &consumer{broker: b, fault: func() error { return nil }}
}

// Open takes back what c had read or, if it is to be the only reader, what anyone had.
func (c *consumer) Open(_ context.Context, state source.State) error {
	if err := c.fault(); err != nil {
		return err
	}
	if c.requeue(c); state.Sole {
		c.change(func() { c.owner, c.next = make([]*consumer, len(c.owner)), 0 })
	}
	return nil
}

func (c *consumer) Close() error {
	c.closed.Store(true)
	c.requeue(c)
	return nil
}

func (c *consumer) Read(ctx context.Context, dst []source.Message) (n int, err error) {
	for {
		if err := c.fault(); err != nil {
			return 0, err
		}
		c.mu.Lock()
		for ; c.next < len(c.messages) && n < len(dst); c.next++ {
			if !c.acked[c.next] && c.owner[c.next] == nil {
				dst[n], c.owner[c.next] = c.messages[c.next], c
				n++
			}
		}
		ended, changed := c.ended, c.changed
		c.mu.Unlock()
		if n > 0 {
			return n, nil
		}
		if ended {
			return 0, io.EOF
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func (c *consumer) Ack(_ context.Context, done []source.Result) error {
	if err := c.fault(); err != nil {
		return err
	}
	for _, r := range done {
		if r.Err == nil {
			if c.onAck != nil {
				c.onAck(r.Message)
			}
			c.mu.Lock()
			c.acked[r.Handle], c.owner[r.Handle] = true, nil
			c.mu.Unlock()
		}
	}
	return nil
}

// A disk is a store whose commits are counted and can be made to fail.
type disk struct {
	store.Store
	commits atomic.Int64
	full    atomic.Bool // only deletes succeed
	down    atomic.Bool // nothing that writes does
}

func (d *disk) Commit(ctx context.Context, b *store.Batch) error {
	if d.down.Load() || d.full.Load() && slices.ContainsFunc(b.Writes, func(w store.Write) bool { return w.Data != nil }) {
		return errDisk
	}
	d.commits.Add(1)
	return d.Store.Commit(ctx, b)
}

func (d *disk) Acquire(ctx context.Context, want store.Lease, ttl time.Duration) (store.Lease, error) {
	if d.down.Load() {
		return store.Lease{}, errDisk
	}
	return d.Store.Acquire(ctx, want, ttl)
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// A bench is an engine's surroundings: a broker that feeds the source "in", and a store.
type bench struct {
	*testing.T
	*broker
	disk *disk
	log  logBuffer
}

// inBubble runs a test on a virtual clock.
func inBubble(t *testing.T, test func(b *bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(&bench{T: t, broker: newBroker(), disk: &disk{Store: memory.New()}})
	})
}

type sinks = map[string]sink.Sink

// to is a rule that sends every event of "in" to a sink.
func to(name string) alerting.Rule {
	return alerting.Rule{Name: name, From: "in", Send: []alerting.Action{{To: name}}}
}

func when(text string, r alerting.Rule) alerting.Rule {
	r.When = condition.MustCompile(text)
	return r
}

func with(r alerting.Rule, edit func(*alerting.Action)) alerting.Rule {
	edit(&r.Send[0])
	return r
}

func ordered(r alerting.Rule) alerting.Rule {
	return with(r, func(a *alerting.Action) { a.OrderBy = template.Must(template.Field("{{key}}")) })
}

func attempts(n int, r alerting.Rule) alerting.Rule {
	return with(r, func(a *alerting.Action) { a.Retry.Attempts = n })
}

// A running is an engine that has been started.
type running struct {
	*alerting.Engine
	cfg    alerting.Config
	cancel context.CancelFunc
	wait   func() error
}

func (r *running) stop() error {
	r.cancel()
	return r.wait()
}

func (b *bench) start(s sinks, rules ...alerting.Rule) *running {
	b.Helper()
	return b.startWith(alerting.Config{Sinks: s, Rules: rules})
}

func (b *bench) startWith(cfg alerting.Config) *running {
	b.Helper()
	if cfg.Store == nil {
		cfg.Store = b.disk
	}
	if cfg.Sources == nil {
		cfg.Sources = map[string]source.Source{"in": b.consumer()}
	}
	cfg.Logger = slog.New(slog.NewTextHandler(&b.log, nil))
	engine, err := alerting.New(cfg)
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- engine.Run(ctx) }()
	r := &running{Engine: engine, cfg: cfg, cancel: cancel, wait: sync.OnceValue(func() error { return <-done })}
	b.Cleanup(func() {
		_ = r.stop() // tests that care have checked it
		if b.Failed() {
			b.Log(b.log.String())
		}
	})
	return r
}

// pass lets time go by and everything that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

const moment = 10 * time.Millisecond

func want[T comparable](b testing.TB, what string, got, want T) {
	b.Helper()
	if got != want {
		b.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantAll[T comparable](b testing.TB, what string, got []T, want ...T) {
	b.Helper()
	if !slices.Equal(got, want) {
		b.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (b *bench) wantAcked(n int) {
	b.Helper()
	_, acked := b.counts()
	want(b, "acknowledged", acked, n)
}

func records(tb testing.TB, s store.Store, table string) (all []store.Record) {
	tb.Helper()
	for after := (store.ID{}); ; after = all[len(all)-1].ID {
		page, err := s.Scan(context.Background(), table, after, 1000)
		if err != nil {
			tb.Fatal(err)
		}
		if len(page) == 0 {
			return all
		}
		all = append(all, page...)
	}
}

func deadLetters(tb testing.TB, s store.Store) (letters []store.DeadLetter) {
	tb.Helper()
	for _, r := range records(tb, s, layout.DeadTable) {
		letter, err := layout.DecodeDeadLetter(r)
		if err != nil {
			tb.Fatal(err)
		}
		letters = append(letters, letter)
	}
	return letters
}

func (b *bench) onlyDeadLetter(reason store.Reason) store.Delivery {
	b.Helper()
	letters := deadLetters(b, b.disk)
	want(b, "dead letters", len(letters), 1)
	want(b, "reason", letters[0].Reason, reason)
	return letters[0].Delivery
}

// waiting counts the deliveries in the store's queues.
func (b *bench) waiting() (n int) {
	tables, err := b.disk.Tables(context.Background())
	if err != nil {
		b.Fatal(err)
	}
	for _, t := range tables {
		if _, ok := layout.QueueOf(t.Name); ok {
			n += t.Records
		}
	}
	return n
}

// slow makes each of a sink's attempts take time.
func slow(d time.Duration, s sink.Sink) sink.Sink {
	return sink.Func(func(ctx context.Context, n sink.Notification) error {
		select {
		case <-time.After(d):
			return s.Send(ctx, n)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}
