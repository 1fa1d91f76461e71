package alerting

import (
	"context"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// deadLetter returns the write that makes d, which has its reason, a dead letter.
func (s *shift) deadLetter(d *delivery, now time.Time) (b store.Batch) {
	d.nameDestination()
	letter := store.DeadLetter{ID: s.ids.Next(now), Reason: d.reason, Delivery: d.Delivery}
	b.Put(layout.DeadTable, letter.ID, layout.EncodeDeadLetter(&letter))
	return b
}

func (s *shift) noteDead(d *delivery) {
	s.note(Dead, d)
	s.log.Error("a delivery became a dead letter", about(d), "reason", d.reason, "error", d.Error)
	s.buried.add(s.chainKeyOf(&d.Delivery), d.ID, time.Now())
}

func (s *shift) chainKeyOf(d *store.Delivery) uint64 {
	if a := s.plan().actionOf(d); a != nil {
		return chainKey(a.outlet, d)
	}
	return 0
}

// cannotBury tells a waiting caller, if d has one, that the Store is failing.
func (s *shift) cannotBury(d *delivery) bool {
	err := s.journal.Err()
	if err == nil || d.size > 0 || !d.awaited() {
		return false
	}
	d.holdUp(err)
	return true
}

// buryNew makes a dead letter of a delivery that reached no destination.
func (s *shift) buryNew(d *delivery, now time.Time) {
	if s.cannotBury(d) {
		return
	}
	s.noteDead(d)
	s.journal.Submit(&journal.Change{Batch: s.deadLetter(d, now), Done: func(err error) {
		if err != nil {
			d.holdUp(err)
		} else {
			d.release()
		}
	}})
}

// suspect counts a record that the Store did not have as lost, once a commit has
// shown that the lease still stands. Otherwise another replica has taken it over.
func (s *shift) suspect(id store.ID, table string) {
	change := &journal.Change{Done: func(err error) {
		if err == nil {
			s.counts.lost.Add(1)
			s.log.Error("a waiting delivery has vanished from the store; does its server evict or forget data?", "id", id)
		}
	}}
	change.Delete(table, id)
	s.journal.Submit(change)
}

// pruneDead removes the oldest dead letters while they are too old or too many.
func (s *shift) pruneDead(ctx context.Context, bytes int64, now time.Time) error {
	limit := s.cfg.Capacity
	for page := 1; ; page = scanPage { // usually a look at the oldest is enough
		records, err := s.cfg.Store.Scan(ctx, layout.DeadTable, store.ID{}, page)
		if err != nil {
			return err
		}
		b := store.Batch{Fences: []store.Lease{s.lease}}
		for _, r := range records {
			if bytes <= limit.DeadBytes && now.Sub(r.ID.Time()) <= limit.DeadFor {
				break
			}
			bytes -= int64(len(r.Data))
			b.Delete(layout.DeadTable, r.ID)
		}
		if len(b.Writes) == 0 {
			return nil
		}
		if err := s.cfg.Store.Commit(ctx, &b); err != nil {
			return err
		}
		s.prunedThrough = b.Writes[len(b.Writes)-1].ID.Time()
		s.log.Warn("removed the oldest dead letters", "removed", len(b.Writes), "in_all", s.counts.pruned.Add(int64(len(b.Writes))),
			"dead_bytes", limit.DeadBytes, "dead_for", limit.DeadFor)
	}
}
