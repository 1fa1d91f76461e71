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
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/logs"
)

// ErrStoreFull is what a waiting caller is told when its event would have to be
// stored and there is no room.
var ErrStoreFull = errors.New("the store is full")

// An Engine runs rules. Its methods are safe for concurrent use.
type Engine struct {
	cfg      Config
	plan     *plan
	log      *slog.Logger
	ids      *store.Sequence
	named    bool // the host chose cfg.Instance
	started  atomic.Bool
	counts   counters
	silences atomic.Pointer[[]expiry.Silence] // configured and stored
}

// New checks cfg and returns an engine for it. It does no I/O, and reports every
// mistake at once.
func New(cfg Config) (*Engine, error) {
	p, err := newPlan(cfg)
	if err := errors.Join(check.Struct(cfg), err); err != nil {
		return nil, err
	}
	named := cfg.Instance != ""
	cfg.Instance = cmp.Or(cfg.Instance, rand.Text())
	cfg.DrainTimeout = cmp.Or(cfg.DrainTimeout, 10*time.Second)
	cfg.Sources, cfg.Sinks, cfg.Silences = maps.Clone(cfg.Sources), maps.Clone(cfg.Sinks), slices.Clone(cfg.Silences)

	c := &cfg.Capacity
	c.MemoryBytes = cmp.Or(c.MemoryBytes, 64<<20)
	c.StateBytes = cmp.Or(c.StateBytes, 256<<20)
	c.StoreBytes = cmp.Or(c.StoreBytes, 4<<30)
	c.DestinationBytes = cmp.Or(c.DestinationBytes, c.StoreBytes/2)
	c.DeadBytes = cmp.Or(c.DeadBytes, 2<<30)
	c.DeadFor = cmp.Or(c.DeadFor, 30*24*time.Hour)

	log := logs.Throttle(cmp.Or(cfg.Logger, slog.Default()))
	e := &Engine{cfg: cfg, plan: p, log: log, ids: store.NewSequence(), named: named}
	e.silences.Store(&cfg.Silences)
	return e, nil
}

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
	return errors.Join(e.serve(ctx), closeAll("source", e.cfg.Sources), closeAll("sink", e.cfg.Sinks))
}

func (e *Engine) serve(ctx context.Context) error {
	if e.cfg.Duty == nil {
		return e.work(ctx)
	}
	for _, p := range e.posts() {
		if err := e.listen(ctx, p); err != nil {
			return err
		}
	}
	return e.cfg.Duty.Run(ctx, e.work)
}

func (e *Engine) work(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	posts := e.posts()
	var finished atomic.Int32
	for _, p := range posts {
		p.finished = sync.OnceFunc(func() {
			if int(finished.Add(1)) == len(posts) {
				cancel()
			}
		})
		group.Go(func() error { return e.hold(ctx, p) })
	}
	return group.Wait()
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
