package alerting

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// adopt takes over the queues whose lease nobody holds: those of a replica that
// is gone, and the one in which replays are left.
func (s *shift) adopt(ctx context.Context, c census) error {
	for owner, queues := range c.queues {
		if owner == s.lease.Name || !s.post.adopts {
			continue
		}
		// Under the instance's plain name, this would take the lease of its other post.
		lease, err := s.cfg.Store.Acquire(ctx, store.Lease{Name: owner, Holder: s.cfg.Instance + " adopting"}, leaseTime)
		if errors.Is(err, store.ErrHeld) {
			continue
		}
		if err == nil {
			err = s.empty(ctx, queues, lease)
			_ = s.cfg.Store.Release(ctx, lease) // or else it lapses
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shift) empty(ctx context.Context, queues []layout.Queue, lease store.Lease) error {
	moved := 0
	for _, q := range queues {
		err := s.scan(ctx, q.Table(), func(records []store.Record) error {
			_, _ = s.cfg.Store.Acquire(ctx, lease, leaseTime) // the commit's fence is the real check
			moved += len(records)
			return s.move(ctx, q, records, lease)
		})
		if err != nil {
			return err
		}
	}
	s.log.Info("took over waiting deliveries", "from", lease.Name, "deliveries", moved)
	return nil
}

// move puts each record where the configuration now says that it belongs: in one
// of this shift's queues, or among the dead letters.
func (s *shift) move(ctx context.Context, from layout.Queue, records []store.Record, lease store.Lease) error {
	if len(records) == 0 {
		return nil
	}
	now, r := time.Now(), router{plan: s.plan()}
	b := store.Batch{Fences: []store.Lease{s.lease, lease}}
	var arrivals []*delivery
	for _, record := range records {
		s.ids.Follow(record.ID)
		b.Delete(from.Table(), record.ID)
		deliveries, err := s.reroute(ctx, &r, from, record, now)
		if err != nil {
			return err
		}
		for _, d := range deliveries {
			if arrivals = append(arrivals, d); d.reason != "" {
				b.Writes = append(b.Writes, s.deadLetter(d, now).Writes...)
				continue
			}
			data := d.encode()
			d.size = int64(len(data))
			b.Put(s.tableOf(destinationKey{d.action.outlet, d.host}), d.ID, data)
		}
	}
	if err := s.commitMove(ctx, &b); err != nil {
		return err
	}
	for _, d := range arrivals {
		if d.reason != "" {
			s.noteDead(d)
		} else if s.retrying.Load() { // or else resume finds it in its queue
			q := s.lock(destinationKey{d.action.outlet, d.host})
			q.index(&d.Delivery, int(d.size), now)
			q.kick(time.Now())
			q.mu.Unlock()
		}
	}
	return nil
}

// commitMove fails only if nothing moved. A commit that reports an error may yet
// have been applied, so it looks for the first record that b deletes.
func (s *shift) commitMove(ctx context.Context, b *store.Batch) error {
	failure := s.cfg.Store.Commit(ctx, b)
	if failure == nil || errors.Is(failure, store.ErrFenced) {
		return failure
	}
	var found [][]byte
	err := s.insist(ctx, func() (err error) {
		found, err = s.cfg.Store.Get(ctx, b.Writes[0].Table, []store.ID{b.Writes[0].ID})
		return err
	})
	if err == nil && found[0] != nil {
		return failure
	}
	// Gone by this commit, unless a lease was lost and another replica took it.
	return cmp.Or(err, s.insist(ctx, func() error { return s.cfg.Store.Commit(ctx, &store.Batch{Fences: b.Fences}) }))
}

// reroute returns what becomes of a record under the rules of today.
func (s *shift) reroute(ctx context.Context, r *router, from layout.Queue, record store.Record, now time.Time) ([]*delivery, error) {
	stored, err := layout.DecodeDelivery(record.Data)
	switch {
	case err != nil:
		return []*delivery{damaged(record, err)}, nil
	case from == layout.ReplayQueue(from.Destination):
		return s.replay(ctx, r.replay(stored, from.Destination), &stored, now)
	default:
		return []*delivery{r.restore(stored)}, nil
	}
}
