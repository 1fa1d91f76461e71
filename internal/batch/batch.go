// Package batch merges concurrent calls into one round trip.
//
// There is no timer. A lone call is flushed at once, and calls pile up only while
// the previous flush is busy, so batches grow with the load and add no delay.
package batch

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A Flush handles items, which are in the order of their calls. It fails one item
// by setting errs at the same index, and all the others by returning an error.
// Its context ends once no caller is waiting for it. It must not keep the slices.
type Flush[T any] func(ctx context.Context, items []T, errs []error) error

// A Batcher runs one [Flush] at a time. It holds no goroutine while idle,
// so there is nothing to close.
type Batcher[T any] struct {
	limit int
	flush Flush[T]

	mu       sync.Mutex
	queue    []*call[T]
	flushing bool
}

type call[T any] struct {
	item   T
	done   chan error
	flight *flight // nil while the call is queued
}

// A flight is a flush in progress.
type flight struct {
	waiting int
	cancel  context.CancelFunc
}

// New returns a Batcher that gives flush at most limit items at a time.
func New[T any](limit int, flush Flush[T]) *Batcher[T] {
	return &Batcher[T]{limit: max(limit, 1), flush: flush}
}

// Do has item flushed and returns its outcome, or ctx's error as soon as ctx ends.
// An item that is still queued then is never flushed. One whose flush has begun may
// yet take effect, and be read after Do has returned.
func (b *Batcher[T]) Do(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := &call[T]{item: item, done: make(chan error, 1)}
	b.mu.Lock()
	b.queue = append(b.queue, c)
	if !b.flushing {
		b.flushing = true
		go b.drain()
	}
	b.mu.Unlock()

	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		b.abandon(c)
		return ctx.Err()
	}
}

func (b *Batcher[T]) abandon(c *call[T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.flight == nil {
		b.queue = slices.DeleteFunc(b.queue, func(queued *call[T]) bool { return queued == c })
	} else if c.flight.waiting--; c.flight.waiting == 0 {
		c.flight.cancel()
	}
}

func (b *Batcher[T]) drain() {
	for b.flushNext() {
	}
}

// flushNext flushes the oldest calls, and reports whether there were any.
func (b *Batcher[T]) flushNext() bool {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	calls := b.take(cancel)
	if len(calls) == 0 {
		return false
	}
	items, errs := make([]T, len(calls)), make([]error, len(calls))
	for i, c := range calls {
		items[i] = c.item
	}
	err := b.flush(ctx, items, errs)
	for i, c := range calls {
		c.done <- cmp.Or(errs[i], err)
	}
	return true
}

func (b *Batcher[T]) take(cancel context.CancelFunc) []*call[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.queue), b.limit)
	calls := slices.Clone(b.queue[:n])
	b.queue = slices.Delete(b.queue, 0, n)
	b.flushing = n > 0
	f := &flight{waiting: n, cancel: cancel}
	for _, c := range calls {
		c.flight = f
	}
	return calls
}
