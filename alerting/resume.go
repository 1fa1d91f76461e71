package alerting

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

const scanPage = 2048

// resume picks up what waits in the Store. No source is read before it returns.
func (s *shift) resume(ctx context.Context) error {
	if advisor, ok := s.cfg.Store.(store.Advisor); ok && s.post.adopts {
		for _, warning := range advisor.Warnings(ctx) {
			s.log.Warn("the store may lose data", "risk", warning)
		}
	}
	if err := s.recallBuried(ctx); err != nil {
		return err
	}
	c, err := s.surveyNow(ctx)
	if err != nil {
		return err
	}
	if err := s.startKeepers(ctx, c); err != nil {
		return err
	}
	if err := s.loadSilences(ctx, c); err != nil {
		s.retryingStore(err) // as housekeeping will
	}
	// A full disk refuses these moves. Housekeeping tries again, while deliveries make room.
	unmoved := s.adopt(ctx, c)
	if err := s.indexQueues(ctx); err != nil {
		return err
	}
	if len(s.strays) > 0 {
		unmoved = errors.Join(unmoved, s.moveStrays(ctx))
		if err := s.indexQueues(ctx); err != nil {
			return err
		}
	}
	if unmoved == nil {
		s.sorted()
	} else if ctx.Err() != nil || !s.retryingStore(unmoved) {
		return unmoved
	}
	if n := s.waiting.level.Load(); n > 0 {
		s.log.Info("resuming stored deliveries", "waiting", n, "bytes", s.bytes.Load())
	}
	s.retrying.Store(true)
	s.wakeDestinations()
	return nil
}

func (s *shift) surveyNow(ctx context.Context) (c census, err error) {
	err = s.insist(ctx, func() (err error) {
		c, err = s.survey(ctx)
		return err
	})
	return c, err
}

// indexQueues starts afresh, and gives a ticket to each delivery in the shift's own
// queues. It notes the queues with strays, which the configuration now sends elsewhere.
func (s *shift) indexQueues(ctx context.Context) error {
	s.mu.Lock()
	clear(s.destinations)
	s.mu.Unlock()
	s.bytes.Store(0)
	s.waiting.level.Store(0)
	s.strays = map[layout.Queue]bool{}

	c, err := s.surveyNow(ctx)
	for _, from := range c.queues[s.lease.Name] {
		key := s.destinationOf(from)
		err = cmp.Or(err, s.scan(ctx, from.Table(), func(records []store.Record) error {
			now := time.Now()
			for _, r := range records {
				s.ids.Follow(r.ID)
				if d, ok := s.belongs(r, key); ok {
					q := s.lock(key)
					q.index(&d, len(r.Data), now)
					q.mu.Unlock()
				} else {
					s.strays[from] = true
				}
			}
			return nil
		}))
	}
	return err
}

func (s *shift) belongs(r store.Record, to destinationKey) (store.Delivery, bool) {
	d, err := layout.DecodeDelivery(r.Data)
	a := s.plan().actionOf(&d)
	return d, err == nil && a != nil && a.outlet == to.outlet
}

func (s *shift) moveStrays(ctx context.Context) error {
	for from := range s.strays {
		err := s.scan(ctx, from.Table(), func(records []store.Record) error {
			return s.move(ctx, from, slices.DeleteFunc(records, func(r store.Record) bool {
				_, ok := s.belongs(r, s.destinationOf(from))
				return ok
			}), s.lease)
		})
		if err != nil {
			return err
		}
		delete(s.strays, from)
	}
	return nil
}

// recallBuried finds the keys that have dead letters.
func (s *shift) recallBuried(ctx context.Context) error {
	if !slices.ContainsFunc(s.post.feeds, func(f feed) bool { return f.ordered }) {
		return nil
	}
	return s.scan(ctx, layout.DeadTable, func(records []store.Record) error {
		for _, r := range records {
			if letter, err := layout.DecodeDeadLetter(r); err == nil {
				s.ids.Follow(letter.Delivery.ID)
				s.buried.add(s.chainKeyOf(&letter.Delivery), letter.Delivery.ID, letter.ID.Time())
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
