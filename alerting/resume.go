package alerting

import (
	"context"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

const scanPage = 2048

// resume picks up what waits in the Store. No source is read before it returns,
// so that a new event cannot overtake a stored one of its key.
func (s *shift) resume(ctx context.Context) error {
	if advisor, ok := s.cfg.Store.(store.Advisor); ok && s.post.adopts {
		for _, warning := range advisor.Warnings(ctx) {
			s.log.Warn("the store may lose data", "risk", warning)
		}
	}
	if err := s.recallBuried(ctx); err != nil {
		return err
	}
	// Whatever moves between queues calls for another round, which finds all in order.
	for moved := true; moved; {
		s.mu.Lock()
		clear(s.destinations)
		s.mu.Unlock()
		s.bytes.Store(0)
		s.waiting.level.Store(0)

		var c census
		err := s.insist(ctx, func() (err error) {
			c, err = s.survey(ctx)
			return err
		})
		if err != nil {
			return err
		}
		before := s.moved.Load()
		if s.post.adopts {
			if err := s.insist(ctx, func() error { return s.adopt(ctx, c) }); err != nil {
				return err
			}
		}
		for _, q := range c.queues[s.lease.Name] {
			if s.moved.Load() == before {
				if err := s.indexQueue(ctx, q); err != nil {
					return err
				}
			}
		}
		moved = s.moved.Load() != before
	}
	if n := s.waiting.level.Load(); n > 0 {
		s.log.Info("resuming stored deliveries", "waiting", n, "bytes", s.bytes.Load())
	}
	s.retrying.Store(true)
	s.wakeDestinations()
	return nil
}

// indexQueue gives a ticket to each delivery of one of the shift's own queues,
// and moves out those that the configuration now sends elsewhere.
func (s *shift) indexQueue(ctx context.Context, from store.Queue) error {
	key := s.destinationOf(from)
	return s.scan(ctx, from.Table(), func(records []store.Record) error {
		now := time.Now()
		strays := slices.DeleteFunc(records, func(r store.Record) bool {
			s.ids.Follow(r.ID)
			d, err := store.DecodeDelivery(r.Data)
			if a := s.plan.actionOf(&d); err != nil || a == nil || a.outlet != key.outlet {
				return false
			}
			q := s.lock(key)
			defer q.mu.Unlock()
			q.index(&d, len(r.Data), now)
			return true
		})
		return s.move(ctx, from, strays, s.lease)
	})
}

// recallBuried finds the keys that have dead letters.
func (s *shift) recallBuried(ctx context.Context) error {
	if !slices.ContainsFunc(s.post.feeds, func(f feed) bool { return f.ordered }) {
		return nil
	}
	return s.scan(ctx, store.DeadTable, func(records []store.Record) error {
		for _, r := range records {
			if letter, err := store.DecodeDeadLetter(r); err == nil {
				s.ids.Follow(letter.Delivery.ID)
				s.noteBuried(&letter.Delivery)
			}
		}
		return nil
	})
}

// scan passes a table to visit a page at a time, waiting out the Store's failures.
func (s *shift) scan(ctx context.Context, table string, visit func([]store.Record) error) error {
	for after := (store.ID{}); ; {
		var records []store.Record
		err := s.insist(ctx, func() (err error) {
			records, err = s.cfg.Store.Scan(ctx, table, after, scanPage)
			return err
		})
		if err != nil || len(records) == 0 {
			return err
		}
		after = records[len(records)-1].ID
		if err := visit(records); err != nil {
			return err
		}
	}
}

// insist calls the Store until it succeeds, a lease is lost or ctx is done.
func (s *shift) insist(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return backoff.Reconnect().Retry(ctx, call, s.retryingStore)
}
