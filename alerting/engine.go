// Package alerting turns events into notifications.
//
// An [Engine] reads each source into a named stream, matches the stream's rules
// against every event, renders the actions of those that match and hands the
// results to sinks:
//
//	source -> stream -> [steps or statements] -> rule -> action -> sink
//
// Delivery is at least once. A message is acknowledged to its source only when
// all that it causes is delivered, durably in the Store, or dropped by a rule.
// A delivery that succeeds at the first try writes nothing. One that fails waits
// in the Store, and ends delivered or as a dead letter.
package alerting

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/logs"
)

// ErrStoreFull is what a waiting caller is told when its event would have to be
// stored and there is no room.
var ErrStoreFull = errors.New("the store is full")

// An Engine runs rules. Its methods are safe for concurrent use.
type Engine struct {
	current atomic.Pointer[plan]
	store   store.Store
	log     *slog.Logger
	ids     *layout.Sequence
	named   bool // the host chose the instance's name
	started atomic.Bool
	// stopping is set from when Run's context ends.
	stopping atomic.Bool

	observers  []Observer
	tracer     Tracer
	counts     counters
	storeFault fault
	keysFault  fault       // which a store that is otherwise well does not clear
	refused    atomic.Bool // see ReportReload
	shifts     sync.Map    // of *shift, from when each has resumed until it stops

	// changing is held to replace the plan, to start a term and to end for good.
	changing sync.Mutex
	term     *term // the latest, or nil while a Duty has the engine stand by
	closed   bool
}

// New checks cfg and returns an engine for it. It does no I/O, and reports every
// mistake at once.
func New(cfg Config) (*Engine, error) {
	e := &Engine{
		store: cfg.Store, log: logs.Throttle(cmp.Or(cfg.Logger, slog.Default())), ids: layout.NewSequence(),
		named: cfg.Instance != "", observers: slices.Clone(cfg.Observers), tracer: cfg.Tracer,
	}
	cfg.Instance = cmp.Or(cfg.Instance, rand.Text())
	p, err := newPlan(cfg, new(plan))
	if err != nil {
		return nil, err
	}
	e.current.Store(p)
	return e, nil
}

func (e *Engine) plan() *plan { return e.current.Load() }

// Config returns the configuration in force, with its defaults filled in. Its maps
// and slices are the engine's own: to change one for [Engine.Reload], copy it.
func (e *Engine) Config() Config { return e.plan().cfg }

// Run reads and delivers until ctx is done. It then stops reading, finishes what
// it has read, acknowledges it and closes the sources and sinks. Deliveries that
// wait in the Store stay there for the next run. Run also ends once every source
// has ended and nothing is left to deliver.
//
// A source, store or destination that is down is tried again and is no error.
// Run fails if a source reports a fatal error, or if events are still unsettled
// when Config.DrainTimeout has passed. It can be called once.
func (e *Engine) Run(ctx context.Context) error {
	if e.started.Swap(true) {
		return errors.New("alerting: the engine has already been run")
	}
	defer context.AfterFunc(ctx, func() { e.stopping.Store(true) })()
	err := e.serve(ctx)

	e.stopping.Store(true)
	e.changing.Lock()
	defer e.changing.Unlock()
	e.closed = true
	last := e.plan()
	last.mark(Stopped)
	return errors.Join(err, closeAll("source", last.cfg.Sources), closeAll("sink", last.cfg.Sinks))
}

func (e *Engine) serve(ctx context.Context) error {
	duty := e.plan().cfg.Duty
	if duty == nil {
		return e.work(ctx)
	}
	e.changing.Lock()
	err := e.standBy(ctx)
	e.changing.Unlock()
	if err != nil {
		return err
	}
	return duty.Run(ctx, func(turn context.Context) error {
		err := e.work(turn)
		e.changing.Lock()
		defer e.changing.Unlock()
		if e.term = nil; ctx.Err() == nil {
			e.keepStandingBy(ctx)
		}
		return err
	})
}

// standBy leaves all sources to a Duty's peer. The caller holds e.changing.
func (e *Engine) standBy(ctx context.Context) error {
	p := e.plan()
	p.mark(StandingBy)
	return e.listen(ctx, slices.Collect(maps.Values(p.feeds)))
}

// keepStandingBy is standBy for an engine that runs on, and tries again when it takes over.
func (e *Engine) keepStandingBy(ctx context.Context) {
	if err := e.standBy(ctx); err != nil {
		e.log.Warn("cannot listen while standing by", "error", err)
	}
}

// running returns the shifts that are at work.
func (e *Engine) running() (shifts []*shift) {
	for s := range e.shifts.Range {
		shifts = append(shifts, s.(*shift))
	}
	return shifts
}

func closeAll[T any](kind string, drivers map[string]T) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(drivers)) {
		if c, ok := any(drivers[name]).(io.Closer); ok {
			if err := c.Close(); err != nil {
				errs = append(errs, fmt.Errorf("closing %s %s: %w", kind, name, err))
			}
		}
	}
	return errors.Join(errs...)
}
