package alerting

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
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
)

// An intake reads one source and hands what its messages cause to destinations.
type intake struct {
	feed
	shift  *shift
	keeper *keeper       // whose outbox it reads, if any
	ended  chan struct{} // closed when the reading is over
	log    *slog.Logger
	ledger ledger

	flushing sync.Mutex
	acking   tally // what flush has taken from the ledger

	window    window
	caused    *gauge // bytes of the deliveries that its messages wait for
	inRead    atomic.Bool
	unsettled atomic.Int64 // messages

	clerks sync.Pool // for direct

	// The reading goroutine's own.
	batch, spare []source.Message
	clerk        *clerk
	handling     sync.WaitGroup // the batch before, which is in spare
}

func newIntake(s *shift, f feed) *intake {
	in := &intake{
		feed: f, shift: s, log: s.log.With("source", f.name),
		ended: make(chan struct{}), caused: newGauge(),
		batch:  make([]source.Message, firstBatch),
		ledger: ledger{inOrder: f.ordered && !f.traits.Interactive, bytes: newGauge(), due: newSignal()},
	}
	in.window.gauge = newGauge()
	in.window.size.Store(f.windowSize())
	in.clerk, in.clerks.New = in.newClerk(), func() any { return in.newClerk() }
	return in
}

// run reads until ctx is done or the source ends. It returns only a fatal error.
func (in *intake) run(ctx context.Context) error {
	defer close(in.ended)
	defer in.handling.Wait()
	if in.ordered {
		select {
		case <-in.shift.inPlace.Done():
		case <-ctx.Done():
			return nil
		}
	}
	if in.keeper == nil {
		select {
		case in.reader <- struct{}{}:
			defer func() { <-in.reader }()
		case <-ctx.Done():
			return nil
		}
	}
	err := in.open(ctx)
	if err == nil {
		in.meter.enter(Reading)
	}
	read, retrying := func() error { return in.read(ctx) }, in.retrying("cannot read; trying again")
	again := func(err error) bool { return err != io.EOF && retrying(err) } //nolint:errorlint // a wrapped EOF is a dropped connection
	for err == nil {
		err = backoff.Reconnect().Retry(ctx, read, again)
	}
	if source.IsFatal(err) {
		return fmt.Errorf("source %s: %w", in.name, err)
	} else if err == io.EOF { //nolint:errorlint // as above
		in.meter.enter(Ended)
	}
	return nil
}

// awaitSettled returns once the source has ended and all that it gave is acknowledged.
func (in *intake) awaitSettled(ctx context.Context) error {
	select {
	case <-in.ended:
		return in.ledger.bytes.await(ctx, 0)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (in *intake) open(ctx context.Context) error {
	opener, ok := in.source.(source.Opener)
	if !ok {
		return nil
	}
	s := in.shift
	state := source.State{
		Sole: in.ordered || in.traits.Sole, Leased: s.cfg.Store.Shared(), Deduped: in.gated,
		Position: position{s, "position " + in.name}, Log: in.log,
		Lost: func(events int) {
			s.counts.lost.Add(int64(events))
			in.meter.lost.Add(int64(events))
		},
	}
	if in.traits.Interactive && (!in.gated || !s.shared) { // claims over a network are better made in batches
		state.Direct = in.direct
	}
	if s.cfg.Duty != nil {
		state.Position = s.cfg.Duty.Position(in.name, state.Position)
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
		in.meter.fault.note(err)
		in.log.Warn(message, "error", err)
		return true
	}
}

// read handles one batch, and fits the next one's size to the memory allowed.
func (in *intake) read(ctx context.Context) error {
	limit := in.shift.cfg.Capacity.MemoryBytes
	if in.ledger.bytes.level.Load() >= limit {
		if err := in.awaitMemory(ctx, in.ledger.bytes); err != nil {
			return err
		}
	}
	for in.isAheadOfOutboxes() && ctx.Err() == nil {
		_ = backoff.Sleep(ctx, 10*time.Millisecond)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in.inRead.Store(true)
	n, err := in.source.Read(ctx, in.batch)
	if in.inRead.Store(false); err == nil {
		in.meter.fault.clear()
	}
	if n == 0 && err == nil { // a source that polls in place of waiting must not spin
		return backoff.Sleep(ctx, 10*time.Millisecond)
	} else if n == 0 {
		return err
	}
	batch, backlog := in.batch[:n], n == len(in.batch)
	var bytes int64
	for i := range batch {
		bytes += weight(&batch[i])
	}
	in.ledger.bytes.add(bytes)
	in.handling.Wait()
	handle := func() {
		in.clerk.handle(batch)
		clear(batch)
	}
	// The next batch is fetched meanwhile if there is one, unless destinations set the pace.
	if backlog && !in.crowded() {
		in.handling.Go(handle)
		in.batch, in.spare = in.spare, in.batch
	} else {
		handle()
	}
	size := int(max(1, min(fullBatch, max(firstBatch, 4*int64(n)), limit/8*int64(n)/bytes)))
	in.batch = slices.Grow(in.batch[:0], size)[:size]
	return err
}

// crowded reports whether reading has slowed or is about to.
func (in *intake) crowded() bool {
	return in.window.level.Load() >= in.window.size.Load()/2 ||
		max(in.ledger.bytes.level.Load(), in.caused.level.Load()) >= in.shift.cfg.Capacity.MemoryBytes/2
}

var (
	errStopped       = errors.New("the engine stopped before the event was settled")
	errTooLateToSave = errors.New("the engine has stopped reading the source")
	errNotLeading    = errors.New("its stream needs a single reader; list it among the streams that sources may use")
)

// A position is a source's bookmark in the Store.
type position struct {
	shift *shift
	name  string
}

func (p position) Load(ctx context.Context) ([]byte, error) {
	return p.shift.cfg.Store.Value(ctx, p.name)
}

func (p position) Save(ctx context.Context, data []byte) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.shift.ctx, func() { cancel(errTooLateToSave) })() // the journal ends with the shift
	return p.shift.journal.Commit(ctx, store.Batch{Values: []store.Value{{Name: p.name, Data: append([]byte(nil), data...)}}})
}
