package alerting

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/internal/backoff"
)

const housekeepingEvery = time.Second

// A census is what the Store held at one moment.
type census struct {
	Usage
	queues map[string][]layout.Queue // by owner
	tables map[string]bool           // the others
}

// A footprint is the size of the queues that other leases hold.
type footprint struct {
	total         int64
	byDestination map[destinationKey]int64
}

// keepHouse looks after the Store until ctx is done or the lease is lost.
func (s *shift) keepHouse(ctx context.Context) error {
	for round := 1; backoff.Sleep(ctx, housekeepingEvery) == nil; round++ {
		if round%4 == 0 && s.shared {
			s.renewClaims(ctx)
		}
		if round%30 == 0 {
			now := time.Now()
			s.retireDestinations(now)
			s.buried.forgetBefore(slices.MaxFunc([]time.Time{now.Add(-s.cfg.Capacity.DeadFor), s.prunedThrough}, time.Time.Compare))
		}
		if err := s.tidy(ctx); err != nil && ctx.Err() == nil && !s.retryingStore(err) {
			return err
		}
	}
	return nil
}

func (s *shift) tidy(ctx context.Context) error {
	c, err := s.survey(ctx)
	if err != nil {
		return err
	}
	if err = s.loadSilences(ctx, c); c.DeadLetters > 0 && s.post.adopts {
		err = errors.Join(err, s.pruneDead(ctx, c.DeadBytes, time.Now()))
	}
	// After an outage of the Store every lease has lapsed. Let their holders return.
	if time.Since(*s.troubled.Load()) < leaseTime || s.journal.Err() != nil {
		return err
	}
	unmoved := errors.Join(s.moveStrays(ctx), s.adopt(ctx, c))
	if unmoved == nil {
		s.sorted()
	}
	return errors.Join(err, unmoved)
}

// survey measures the Store, for Stats and for the limits that replicas share.
func (s *shift) survey(ctx context.Context) (census, error) {
	tables, err := s.cfg.Store.Tables(ctx)
	if err != nil {
		return census{}, err
	}
	s.storeFault.clear()
	c := census{queues: map[string][]layout.Queue{}, tables: map[string]bool{}}
	others := footprint{byDestination: map[destinationKey]int64{}}
	for _, t := range tables {
		if t.Name == layout.DeadTable {
			c.DeadLetters, c.DeadBytes = int64(t.Records), t.Bytes
		}
		q, ok := layout.QueueOf(t.Name)
		if !ok {
			if c.tables[t.Name] = true; strings.HasPrefix(t.Name, outboxPrefix) {
				c.Waiting, c.WaitingBytes = c.Waiting+int64(t.Records), c.WaitingBytes+t.Bytes
			}
			continue
		}
		c.Waiting, c.WaitingBytes = c.Waiting+int64(t.Records), c.WaitingBytes+t.Bytes
		c.queues[q.Owner] = append(c.queues[q.Owner], q)
		if q.Owner != s.lease.Name {
			others.total += t.Bytes
			others.byDestination[s.destinationOf(q)] += t.Bytes
		}
	}
	s.counts.usage.Store(&c.Usage)
	s.elsewhere.Store(&others)
	return c, nil
}
