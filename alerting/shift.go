package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/expiry"
)

// grace is how long a shutdown waits for a driver that has been told to stop,
// and for the last acknowledgements.
const grace = time.Second

// A shift is a post from getting its lease to giving it up or losing it.
// Nothing in memory outlives it: the next starts from the Store and the sources.
type shift struct {
	*Engine
	cfg     *Config // of which only the parts that a shift does not use can change
	term    *term
	post    post
	journal *journal.Journal
	intakes []*intake // those of the keepers last
	keepers []*keeper
	gates   gates

	// ctx outlives the engine's, so that a shutdown can finish what was read.
	ctx   context.Context
	abort context.CancelCauseFunc
	tasks *gauge // goroutines
	// retrying is set from when the Store has been read until shutdown begins.
	retrying, draining atomic.Bool

	lease       store.Lease
	shared      bool
	leasedUntil atomic.Pointer[time.Time]
	troubled    atomic.Pointer[time.Time] // when a renewal last failed

	mu           sync.RWMutex
	destinations map[destinationKey]*destination
	idle         chan *delivery // to the workers that wait for one
	attempts     atomic.Pointer[context.Context]
	idlers       atomic.Int32
	sending      *gauge
	waiting      *gauge       // deliveries in this shift's queues in the Store
	bytes        atomic.Int64 // their size
	loaded       atomic.Int64 // how many of them are in memory, ready to send
	elsewhere    atomic.Pointer[footprint]
	buried       buried

	// inPlace ends, by sorted, once no stored delivery is outside its queue. Until
	// then a new event could overtake a stored one of its key.
	inPlace context.Context
	sorted  context.CancelFunc
	// These belong to resume, and then to keepHouse.
	strays        map[layout.Queue]bool
	prunedThrough time.Time
	compiled      map[store.ID]expiry.Silence
}

func newShift(ctx context.Context, e *Engine, t *term, p post, lease store.Lease, until time.Time) *shift {
	s := &shift{
		Engine: e, cfg: &e.plan().cfg, term: t, post: p, lease: lease, shared: e.store.Shared(),
		journal:      journal.New(e.store, lease, e.log),
		destinations: map[destinationKey]*destination{}, idle: make(chan *delivery),
		gates: newGates(),
		tasks: newGauge(), sending: newGauge(), waiting: newGauge(),
	}
	s.ctx, s.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	s.inPlace, s.sorted = context.WithCancel(context.Background())
	s.leasedUntil.Store(&until)
	s.troubled.Store(new(time.Time))
	s.elsewhere.Store(new(footprint))
	for _, f := range p.feeds {
		if f.source != nil {
			s.intakes = append(s.intakes, newIntake(s, f))
		}
	}
	return s
}

// spawn runs a task that ends with ctx. Its error ends the shift at once.
func (s *shift) spawn(ctx context.Context, task func(context.Context) error) {
	s.tasks.add(1)
	go func() {
		defer s.tasks.add(-1)
		if err := task(ctx); err != nil && ctx.Err() == nil {
			s.abort(err)
		}
	}()
}

// run works until ctx is done, the sources have ended or the lease is lost.
func (s *shift) run(ctx context.Context) error {
	reading, stopReading := context.WithCancelCause(s.ctx)
	defer stopReading(nil)
	defer context.AfterFunc(ctx, func() { stopReading(context.Cause(ctx)) })()
	s.spawn(s.ctx, s.journal.Run)
	s.spawn(s.ctx, s.renew)

	var fatal atomic.Pointer[error]
	readers := newGauge()
	if err := s.resume(reading); err == nil {
		s.shifts.Store(s, nil)
		defer s.shifts.Delete(s)
		s.spawn(reading, s.keepHouse)
		s.spawn(s.ctx, s.reclaim)
		for _, in := range s.intakes {
			s.spawn(s.ctx, in.acknowledge)
			if in.keeper != nil { // it is read on through the shutdown
				s.spawn(s.ctx, in.run)
				continue
			}
			readers.add(1)
			go func() {
				defer readers.add(-1)
				if err := in.run(reading); err != nil {
					fatal.CompareAndSwap(nil, &err)
					stopReading(nil)
				}
			}()
		}
		s.awaitEnd(reading)
	} else if s.intakes = nil; reading.Err() == nil {
		s.abort(err)
	}
	stopReading(nil)

	err := s.stop(s.drain(readers), readers)
	if cause := fatal.Load(); cause != nil {
		return *cause
	}
	return err
}

// awaitEnd returns when ctx is done, which the engine sees to once no post has
// anything more to read or deliver.
func (s *shift) awaitEnd(ctx context.Context) {
	for _, in := range s.intakes {
		if in.keeper != nil && len(s.cfg.Sources) > 0 && ctx.Err() == nil {
			_ = in.keeper.windUp(ctx) // the shutdown deals with what fails here
		}
		_ = in.awaitSettled(ctx)
	}
	if len(s.intakes) > 0 && s.waiting.await(ctx, 0) == nil && ctx.Err() == nil {
		s.term.finish(s.post)
	}
	<-ctx.Done()
}

// awaitAcks waits for the sources' messages, and then for what keepers have made of them.
func (s *shift) awaitAcks(ctx context.Context) (err error) {
	for _, in := range s.intakes {
		if in.keeper == nil {
			err = cmp.Or(err, in.ledger.bytes.await(ctx, 0))
		} else {
			err = cmp.Or(err, in.keeper.endOutbox(ctx), in.awaitSettled(ctx))
		}
	}
	return err
}

var errDrainTimeout = errors.New("the drain timeout passed")

// drain finishes what has been read, and returns what kept it from that.
func (s *shift) drain(readers *gauge) error {
	ctx, cancel := context.WithTimeoutCause(s.ctx, s.cfg.DrainTimeout, errDrainTimeout)
	defer cancel()
	s.retrying.Store(false)
	s.draining.Store(true)
	s.wakeDestinations()
	// cmp.Or evaluates each step, in order. After one fails, the rest return at once.
	return cmp.Or(
		s.awaitReaders(ctx, readers), s.awaitAcks(ctx), s.sending.await(ctx, 0),
		s.compactStatements(), s.commitAll(ctx), context.Cause(s.ctx),
	)
}

func (s *shift) commitAll(ctx context.Context) error {
	s.writeSeen(nil)
	return s.journal.Commit(ctx, store.Batch{})
}

// awaitReaders does not wait for a source whose Read ignores its context.
// Closing that source is what frees it.
func (s *shift) awaitReaders(ctx context.Context, readers *gauge) error {
	for stuck := int64(0); ; {
		soon, cancel := context.WithTimeout(ctx, grace/4)
		err := readers.await(soon, stuck)
		cancel()
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		stuck = 0
		for _, in := range s.intakes {
			if in.keeper == nil && in.inRead.Load() {
				stuck++
			}
		}
	}
}

// stop ends every goroutine, tells the sources what was not settled, and gives up the lease.
func (s *shift) stop(cause error, readers *gauge) error {
	s.abort(errStopped)
	for _, k := range s.keepers {
		k.stop()
	}
	s.wakeDestinations()
	last, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 2*grace)
	defer cancel()
	soon, cancelSoon := context.WithTimeout(last, grace)
	defer cancelSoon()
	if cause != nil {
		_ = s.awaitReaders(soon, readers) // so that what they had read is accounted for
	}
	if s.tasks.await(soon, 0) != nil {
		s.log.Warn("a driver did not return when its context ended")
	}

	unsettled := 0
	for _, in := range s.intakes {
		unsettled += in.ledger.abandon(errStopped)
		if err := cmp.Or(in.flush(last), in.flush(last)); err != nil { // a failed batch, then the rest
			in.log.Warn("cannot acknowledge; these events will be read again", "error", err)
		}
	}
	if !s.term.keep(s.lease) && s.cfg.Store.Release(last, s.lease) == nil {
		_, _ = s.survey(last) // only for the final Stats
	}
	switch {
	case !errors.Is(cause, errDrainTimeout):
		return cause
	case unsettled > 0:
		return fmt.Errorf("%w with %d events unsettled; they were not acknowledged", cause, unsettled)
	default:
		return nil
	}
}
