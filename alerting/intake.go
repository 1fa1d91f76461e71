package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/source"
)

const (
	firstBatch = 16 // small, since the size of a burst's messages is not known
	fullBatch  = 1000
	// minWindow is how many of a source's deliveries may be under way before its
	// reading slows. It also bounds the connections that many destinations open.
	minWindow = 512
)

// An intake reads one source and hands what its messages cause to destinations.
type intake struct {
	feed
	shift  *shift
	log    *slog.Logger
	ledger ledger

	flushing sync.Mutex
	acking   []source.Result // what flush has taken from the ledger

	window     *gauge // deliveries that are expected to settle soon
	windowSize int64
	inRead     atomic.Bool

	// The reading goroutine's own.
	batch     []source.Message
	router    router
	unmatched []source.Result
}

// A feed is a source and what the plan says of it.
type feed struct {
	name    string
	source  source.Source
	traits  source.Traits
	ordered bool
	outlets []*outlet // that its messages may reach
}

func newIntake(s *shift, f feed) *intake {
	in := &intake{
		feed: f, shift: s, log: s.log.With("source", f.name), router: router{plan: s.plan},
		window: newGauge(), windowSize: minWindow, batch: make([]source.Message, firstBatch, fullBatch),
		ledger: ledger{inOrder: f.ordered && !f.traits.Interactive, bytes: newGauge(), due: newSignal()},
	}
	for _, out := range f.outlets {
		in.windowSize = max(in.windowSize, 4*int64(out.limits.Concurrency))
	}
	return in
}

// run reads until ctx is done or the source ends. It returns only a fatal error.
func (in *intake) run(ctx context.Context) error {
	if in.ordered {
		select {
		case <-in.shift.inPlace.Done():
		case <-ctx.Done():
			return nil
		}
	}
	err := in.open(ctx)
	read, retrying := func() error { return in.read(ctx) }, in.retrying("cannot read; trying again")
	again := func(err error) bool { return err != io.EOF && retrying(err) } //nolint:errorlint // a wrapped EOF is a dropped connection
	for err == nil {
		err = backoff.Reconnect().Retry(ctx, read, again)
	}
	if source.IsFatal(err) {
		return fmt.Errorf("source %s: %w", in.name, err)
	}
	return nil
}

func (in *intake) open(ctx context.Context) error {
	opener, ok := in.source.(source.Opener)
	if !ok {
		return nil
	}
	s := in.shift
	state := source.State{
		Sole: in.ordered || in.traits.Sole, Leased: s.cfg.Store.Shared(),
		Position: position{s, "position " + in.name}, Log: in.log,
		Lost: func(events int) { s.counts.lost.Add(int64(events)) },
	}
	if s.named {
		state.Instance = s.cfg.Instance
	}
	return backoff.Reconnect().Retry(ctx, func() error { return opener.Open(ctx, state) }, in.retrying("cannot open the source; trying again"))
}

// retrying logs an error of the source, and reports whether to try again.
func (in *intake) retrying(message string) func(error) bool {
	return func(err error) bool {
		if source.IsFatal(err) {
			return false
		}
		in.log.Warn(message, "error", err)
		return true
	}
}

// read handles one batch, and fits the next one's size to the memory allowed.
func (in *intake) read(ctx context.Context) error {
	limit := in.shift.cfg.Capacity.MemoryBytes
	if in.ledger.bytes.level.Load() >= limit {
		in.log.Warn("reading waits until earlier events are settled", "memory_bytes", limit)
		if err := in.ledger.bytes.await(ctx, limit-limit/8); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in.inRead.Store(true)
	n, err := in.source.Read(ctx, in.batch)
	in.inRead.Store(false)
	if n == 0 && err == nil { // a source that polls in place of waiting must not spin
		return backoff.Sleep(ctx, 10*time.Millisecond)
	} else if n == 0 {
		return err
	}
	batch := in.batch[:n]
	var bytes int64
	for i := range batch {
		bytes += weight(&batch[i])
	}
	in.ledger.bytes.add(bytes)
	in.handle(batch)
	clear(batch)
	in.batch = in.batch[:max(1, min(fullBatch, max(firstBatch, 4*int64(n)), limit/8*int64(n)/bytes))]
	return err
}

func (in *intake) handle(batch []source.Message) {
	s := in.shift
	s.counts.read.Add(int64(len(batch)))
	defer in.settleUnmatched()
	now := time.Now()
	for i := range batch {
		if in.window.level.Load() >= in.windowSize {
			in.settleUnmatched()
			// What has been read is finished even in a shutdown, so this is not the reading's context.
			if err := in.window.await(s.ctx, in.windowSize*3/4); err != nil {
				for _, m := range batch[i:] {
					in.newReceipt(&m)
				}
				return
			}
			now = time.Now()
		}
		in.admit(&batch[i], now)
	}
}

func (in *intake) admit(m *source.Message, now time.Time) {
	s := in.shift
	origin := store.Delivery{
		Source: in.name, Stream: cmp.Or(m.Stream, in.name), EventID: m.ID,
		Headers: m.Headers, Data: m.Data, Received: now,
	}
	if m.ID == "" {
		origin.EventID = s.ids.Next(now).String()
	}
	var verdicts []verdict
	if m.Err != nil {
		verdicts = in.router.unreadable(&origin, m.Err)
	} else {
		verdicts = in.router.route(&origin)
	}
	if len(verdicts) == 0 {
		s.counts.unmatched.Add(1)
		if !in.ledger.inOrder {
			in.unmatched = append(in.unmatched, source.Result{Message: *m})
			return
		}
	}
	r := in.newReceipt(m)
	for _, v := range verdicts {
		if v.untimed {
			s.counts.untimed.Add(1)
		}
		if v.delivery == nil {
			s.counts.expired.Add(1)
			continue
		}
		d := v.delivery
		d.ID, d.receipt, d.inWindow = s.ids.Next(now), r, true
		r.waiting.Add(1)
		in.window.add(1)
		s.dispatch(d, now)
	}
	r.release()
}

// newReceipt returns a receipt that stays open until the caller releases it.
func (in *intake) newReceipt(m *source.Message) *receipt {
	r := &receipt{intake: in, result: source.Result{Message: *m}}
	r.waiting.Store(1)
	in.ledger.track(r)
	return r
}

func (in *intake) settleUnmatched() {
	in.ledger.settle(in.unmatched)
	clear(in.unmatched)
	in.unmatched = in.unmatched[:0]
}

// crowded reports whether reading has slowed or is about to.
func (in *intake) crowded() bool {
	return in.window.level.Load() >= in.windowSize/2 ||
		in.ledger.bytes.level.Load() >= in.shift.cfg.Capacity.MemoryBytes/2
}

var errStopped = errors.New("the engine stopped before the event was settled")

// A position is a source's bookmark in the Store.
type position struct {
	shift *shift
	name  string
}

func (p position) Load(ctx context.Context) ([]byte, error) {
	return p.shift.cfg.Store.Value(ctx, p.name)
}

func (p position) Save(ctx context.Context, data []byte) error {
	return p.shift.journal.Commit(ctx, store.Batch{Values: []store.Value{{Name: p.name, Data: append([]byte(nil), data...)}}})
}
