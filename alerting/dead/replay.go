package dead

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// ErrBusy says that another replay is under way.
var ErrBusy = errors.New("another replay is under way; try again when it has ended")

// Options change what a replay does.
type Options struct {
	// To sends the events to another action, named by its identity, or to all the
	// actions of the rule of this name. If the engine knows neither, they become
	// dead letters again.
	To string
	// Force also replays what a later delivery of the same key has superseded.
	Force bool
}

// A Tally counts what a replay did.
type Tally struct {
	// Queued letters are no longer dead. Superseded ones were left as they are.
	Queued, Superseded int
}

// Replay hands the letters that f picks back to the engine. They are rendered by
// the templates of the day, get a fresh set of attempts and do not expire for
// their event's age. One that fails again is a new dead letter. The tally holds
// even after an error.
func Replay(ctx context.Context, s store.Store, f Filter, opts Options) (Tally, error) {
	// Two replays of one letter would send it twice.
	const leaseTime = 30 * time.Second
	lease, err := s.Acquire(ctx, store.Lease{Name: "replaying", Holder: rand.Text()}, leaseTime)
	if errors.Is(err, store.ErrHeld) {
		return Tally{}, ErrBusy
	} else if err != nil {
		return Tally{}, err
	}
	defer func() { _ = s.Release(context.WithoutCancel(ctx), lease) }() // or else it lapses

	var total Tally
	for letters, err := range pages(ctx, s, f) {
		var page Tally
		if err == nil {
			_, err = s.Acquire(ctx, lease, leaseTime)
		}
		if err == nil {
			page, err = requeue(ctx, s, lease, letters, opts)
		}
		if err != nil {
			return total, err
		}
		total.Queued, total.Superseded = total.Queued+page.Queued, total.Superseded+page.Superseded
	}
	return total, nil
}

func requeue(ctx context.Context, s store.Store, lease store.Lease, letters []store.DeadLetter, opts Options) (t Tally, err error) {
	b := store.Batch{Fences: []store.Lease{lease}}
	for _, l := range letters {
		d := l.Delivery
		if d.OrderKey != "" && !opts.Force {
			mark, err := s.Value(ctx, layout.SupersededMark(d.ID))
			if err != nil {
				return t, err
			}
			if mark != nil || l.Reason == store.Superseded {
				t.Superseded++
				continue
			}
		}
		d.Attempts, d.Error, d.Due, d.Replayed, d.Forced = 0, "", time.Time{}, true, opts.Force
		b.Delete(layout.DeadTable, l.ID)
		b.Put(layout.ReplayQueue(opts.To).Table(), d.ID, layout.EncodeDelivery(&d))
		t.Queued++
	}
	if t.Queued == 0 {
		return t, nil
	}
	return t, s.Commit(ctx, &b)
}
