// Package journal turns many small changes into few commits.
package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

// The most that goes into one commit, unless a single change is larger.
const (
	commitChanges = 2048
	commitBytes   = 4 << 20
)

// commitTimeout makes a store that hangs count as one that fails.
const commitTimeout = 10 * time.Second

// A Change is committed whole, after those submitted before it. While the store
// is failing, changes that only delete may overtake, since they make room.
type Change struct {
	store.Batch
	// Done, if set, is called with the error of each commit that fails, and at
	// last with nil. It must not block.
	Done func(error)

	cancelled atomic.Bool
}

// Cancel withdraws a change that a later one replaces. It may still be
// committed, and Done may still be called, but never after that later one.
func (c *Change) Cancel() { c.cancelled.Store(true) }

// overhead is roughly what a change and its callback keep alive besides its data.
const overhead = 1 << 10

func (c *Change) bytes() int {
	n := overhead
	for _, w := range c.Writes {
		n += len(w.Data)
	}
	for _, v := range c.Values {
		n += len(v.Data)
	}
	return n
}

func (c *Change) onlyDeletes() bool {
	return len(c.Writes) > 0 && len(c.Keys) == 0 && c.bytes() == overhead
}

// A Journal commits changes under a lease. They pile up only while the previous
// commit is busy, so it needs no timer.
type Journal struct {
	store store.Store
	lease store.Lease
	log   *slog.Logger
	wake  chan struct{}

	mu      sync.Mutex
	waiting []*Change

	pending atomic.Int64 // bytes
	failure atomic.Pointer[error]
}

// New returns a journal that commits once [Journal.Run] is called.
func New(s store.Store, lease store.Lease, log *slog.Logger) *Journal {
	return &Journal{store: s, lease: lease, log: log, wake: make(chan struct{}, 1)}
}

// Submit queues a change. It never blocks: callers bound their own work.
func (j *Journal) Submit(c *Change) {
	j.pending.Add(int64(c.bytes()))
	j.mu.Lock()
	j.waiting = append(j.waiting, c)
	j.mu.Unlock()
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// Commit submits b and waits until it and all earlier changes are committed.
func (j *Journal) Commit(ctx context.Context, b store.Batch) error {
	committed := make(chan struct{})
	j.Submit(&Change{Batch: b, Done: func(err error) {
		if err == nil {
			close(committed)
		}
	}})
	select {
	case <-committed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Err returns why changes are held up, if they are.
func (j *Journal) Err() error {
	if err := j.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// PendingBytes returns the size of the changes not yet committed.
func (j *Journal) PendingBytes() int64 { return j.pending.Load() }

// Run commits until ctx is done or the lease is lost, and returns why.
func (j *Journal) Run(ctx context.Context) error {
	for failures := 0; ; {
		var err error
		changes := j.take(func(*Change) bool { return true })
		if len(changes) > 0 {
			err = j.commit(ctx, changes)
		}
		if err != nil {
			failures++
			if err := j.recover(ctx, err, failures); err != nil {
				return err
			}
			continue
		}
		if failures > 0 {
			failures = 0
			j.failure.Store(nil)
			j.log.Info("the store is no longer holding up writes")
		}
		if len(changes) == 0 {
			select {
			case <-j.wake:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
}

// recover tells of a failed commit, makes what room it can and waits.
func (j *Journal) recover(ctx context.Context, cause error, failures int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(cause, store.ErrFenced) {
		return cause
	}
	err := fmt.Errorf("cannot write to the store: %w", cause)
	j.failure.Store(&err)
	j.log.Error("cannot write to the store; events that need it stay unacknowledged and intake may stop", "error", cause)
	j.mu.Lock()
	held := slices.Clone(j.waiting)
	j.mu.Unlock()
	for _, c := range held {
		if c.Done != nil {
			c.Done(err)
		}
	}
	for {
		if deletes := j.take((*Change).onlyDeletes); len(deletes) == 0 || j.commit(ctx, deletes) != nil {
			return backoff.Sleep(ctx, backoff.Reconnect().After(failures))
		}
	}
}

// take removes one commit's worth of the wanted changes, and any cancelled on the way.
func (j *Journal) take(wanted func(*Change) bool) (changes []*Change) {
	j.mu.Lock()
	defer j.mu.Unlock()
	size := 0
	j.waiting = slices.DeleteFunc(j.waiting, func(c *Change) bool {
		switch {
		case len(changes) == commitChanges || size >= commitBytes:
			return false
		case c.cancelled.Load():
			j.pending.Add(-int64(c.bytes()))
			return true
		case wanted(c):
			changes, size = append(changes, c), size+c.bytes()
			return true
		default:
			return false
		}
	})
	return changes
}

// commit puts the changes back in front if it fails.
func (j *Journal) commit(ctx context.Context, changes []*Change) error {
	b := store.Batch{Fences: []store.Lease{j.lease}, Writes: make([]store.Write, 0, len(changes))}
	for _, c := range changes {
		b.Writes = append(b.Writes, c.Writes...)
		b.Trims = append(b.Trims, c.Trims...)
		b.Values = append(b.Values, c.Values...)
		b.Keys = append(b.Keys, c.Keys...)
	}
	if len(b.Writes)+len(b.Trims)+len(b.Values)+len(b.Keys) > 0 {
		ctx, cancel := context.WithTimeout(ctx, commitTimeout)
		defer cancel()
		if err := j.store.Commit(ctx, &b); err != nil {
			j.mu.Lock()
			j.waiting = append(changes, j.waiting...)
			j.mu.Unlock()
			return err
		}
	}
	for _, c := range changes {
		j.pending.Add(-int64(c.bytes()))
		if c.Done != nil {
			c.Done(nil)
		}
	}
	return nil
}
