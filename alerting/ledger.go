package alerting

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/queue"
	"github.com/tocsin/tocsin/source"
)

// ackLinger lets a broker's acknowledgements gather, which saves round trips
// and adds a millisecond's worth of duplicates to a crash.
const ackLinger = time.Millisecond

// A tally is results on their way to the source. It sums when the settled ones were
// read, which gives their total time with one look at the clock.
type tally struct {
	results       []source.Result
	settled, read int64 // the sum may wrap, as the difference taken from it is still right
}

func (t *tally) add(r source.Result, read int64) {
	if t.results = append(t.results, r); r.Err == nil {
		t.settled, t.read = t.settled+1, t.read+read
	}
}

func (t *tally) reset() {
	clear(t.results)
	*t = tally{results: t.results[:0]}
}

// countSettled notes so many messages, given the sum of the times at which they were read.
func (in *intake) countSettled(n, read int64) {
	if in.keeper == nil {
		in.shift.counts.settled.Add(n)
		in.shift.counts.settleTime.Add(n*time.Now().UnixNano() - read)
	}
}

// A ledger follows one source's messages from being read to being acknowledged.
type ledger struct {
	// inOrder holds a result back until those of earlier messages are known. What
	// a crash brings back is then a suffix, and each key ends on its latest event.
	inOrder bool
	bytes   *gauge // of the messages not yet acknowledged
	due     signal

	mu        sync.Mutex
	open      queue.List[receipt]
	closed    tally
	abandoned error
}

func (l *ledger) track(r *receipt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.Push(r, &r.link); l.abandoned != nil {
		l.fail(r, l.abandoned)
	}
}

// close gives a receipt its result, unless it has one.
func (l *ledger) close(r *receipt, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.closed {
		return
	}
	r.closed, r.result.Err = true, cause
	if l.inOrder {
		r = l.open.Front()
	}
	for ; r != nil && r.closed; r = l.open.Front() {
		l.report(r)
	}
}

func (l *ledger) report(r *receipt) {
	r.refundAll()
	if r.link.Leave(); r.traced != nil {
		r.traced(r.result.Err)
	}
	if r.settled != nil {
		r.intake.unsettled.Add(-1)
		if r.result.Err == nil {
			r.intake.countSettled(1, r.read)
		}
		r.settled(r.result.Err)
		l.bytes.add(-weight(&r.result.Message))
		return
	}
	l.closed.add(r.result, r.read)
	l.due.raise()
}

func (l *ledger) fail(r *receipt, cause error) {
	r.closed, r.result.Err = true, cause
	l.report(r)
}

// settle records messages that caused nothing.
func (l *ledger) settle(t *tally) {
	if t.settled == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = tally{append(l.closed.results, t.results...), l.closed.settled + t.settled, l.closed.read + t.read}
	l.due.raise()
}

// abandon fails every receipt, open or yet to come, and returns how many there were.
func (l *ledger) abandon(cause error) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := l.open.Len()
	for r := range l.open.All() {
		l.fail(r, cause)
	}
	l.abandoned = cause
	return n
}

// acknowledge passes results to the source until ctx is done or the source fails for good.
func (in *intake) acknowledge(ctx context.Context) error {
	for in.ledger.due.await(ctx) == nil {
		if !in.traits.Interactive {
			time.Sleep(ackLinger)
		}
		err := backoff.Reconnect().Retry(ctx, func() error { return in.flush(ctx) }, in.retrying("cannot acknowledge; trying again"))
		if source.IsFatal(err) {
			return fmt.Errorf("source %s: %w", in.name, err)
		}
	}
	return nil
}

// flush makes one try at the results so far.
func (in *intake) flush(ctx context.Context) error {
	if !in.flushing.TryLock() {
		return errors.New("an earlier call of Ack has not returned")
	}
	defer in.flushing.Unlock()
	l, t := &in.ledger, &in.acking
	l.mu.Lock()
	if len(t.results) == 0 {
		*t, l.closed = l.closed, *t
	} else if len(l.closed.results) > 0 {
		l.due.raise() // they follow once the failed ones are through
	}
	l.mu.Unlock()
	if len(t.results) == 0 {
		return nil
	}
	if err := in.source.Ack(ctx, t.results); err != nil {
		return err
	}
	var freed int64
	for i := range t.results {
		freed += weight(&t.results[i].Message)
	}
	in.countSettled(t.settled, t.read)
	in.unsettled.Add(-int64(len(t.results)))
	t.reset()
	l.bytes.add(-freed)
	return nil
}
