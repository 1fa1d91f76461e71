package alerting

import (
	"context"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

// noiseKeeper names the keeper of the rules' memory, and the source of what they held.
const noiseKeeper = "@rules"

var remarkOf = [...]remark{noise.Duplicate: duplicate, noise.Throttled: throttled, noise.Digested: digested, noise.Forgotten: forgotten}

// startKeepers recovers the machines of the shift's post. The rules' memory is also
// run where no rule has one any more, so that what it held becomes dead letters.
func (s *shift) startKeepers(ctx context.Context, c census) error {
	i := slices.IndexFunc(s.post.feeds, func(f feed) bool { return f.name == noiseKeeper })
	if i < 0 && !c.tables[stateTable(noiseKeeper)] {
		return nil
	}
	if s.lease.Name != leaderLease {
		if s.post.adopts {
			s.log.Warn("the store holds the memory of rules that no longer throttle, digest or resolve; it is left as it is")
		}
		return nil
	}
	machine := s.plan.newNoise(s.cfg.Capacity.StateBytes)
	s.noise = newKeeper(s, noiseKeeper, machine)
	f := feed{name: noiseKeeper}
	if i >= 0 {
		f = s.post.feeds[i]
	}
	if err := s.keep(ctx, s.noise, f); err != nil {
		return err
	}
	s.noise.mu.Lock()
	defer s.noise.mu.Unlock()
	machine.Note = func(o noise.Outcome) {
		if s.counts.remarks[remarkOf[o]].Add(1); o == noise.Forgotten {
			s.log.Warn("the rules' memory is full; the keys due soonest are sent early or forgotten", "state_bytes", s.cfg.Capacity.StateBytes)
		}
	}
	return nil
}

func (s *shift) keep(ctx context.Context, k *keeper, f feed) error {
	f.source = k.outbox
	in := newIntake(s, f)
	in.keeper = k
	s.keepers, s.intakes = append(s.keepers, k), append(s.intakes, in)
	return k.recover(ctx)
}

func (s *shift) flushKeepers() {
	for _, k := range s.keepers {
		k.flush()
	}
}

// awaitOutboxes slows an intake while a keeper that it feeds is ahead of its own readers.
func (in *intake) awaitOutboxes(ctx context.Context) error {
	for _, k := range slices.Backward(in.shift.keepers) {
		if k == in.keeper || !in.ordered {
			break
		}
		for k.outbox.full() {
			if err := backoff.Sleep(ctx, 10*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

// windUp ends a keeper's outbox, once nothing more can reach the keeper. Rules
// send what they hold, rather than leave it for a run that may never come.
func (k *keeper) windUp(ctx context.Context) error {
	err := k.applyNow(ctx, &input{data: noise.Input{Kind: noise.Flush}.Encode()}, 0, store.Delivery{})
	if err == nil {
		k.outbox.end()
	}
	return err
}
