package alerting

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
)

// StatementsRule is the rule that a dead letter or a [Trial] names when a statement fails on an event.
const StatementsRule = "@statements"

// The names of the keepers, which are also those of the sources of what they emit.
const (
	statementKeeper = StatementsRule
	noiseKeeper     = "@rules"
)

var remarkOf = [...]remark{noise.Duplicate: duplicate, noise.Throttled: throttled, noise.Digested: digested, noise.Forgotten: forgotten}

// startKeepers recovers the machines of the shift's post, in the order that events pass them.
func (s *shift) startKeepers(ctx context.Context, c census) error {
	for _, name := range []string{statementKeeper, noiseKeeper} {
		f := feed{name: name, meter: new(sourceMeter)}
		switch i := slices.IndexFunc(s.post.feeds, func(f feed) bool { return f.name == name }); {
		case i >= 0:
			f = s.post.feeds[i]
		case !c.tables[stateTable(name)] || !s.post.adopts:
			continue
		case name == statementKeeper || s.lease.Name != leaderLease:
			s.log.Warn("the store holds state that nothing in the configuration uses; it is left as it is", "of", name)
			continue
		default: // no rule has a memory any more, and what they held is to be let go
		}
		if err := s.startKeeper(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *shift) startKeeper(ctx context.Context, f feed) error {
	if f.name == statementKeeper {
		return s.keep(ctx, newKeeper(s, f.name, s.cfg.Statements.NewMachine()), f)
	}
	machine := s.plan().newNoise()
	k := newKeeper(s, f.name, machine)
	err := s.keep(ctx, k, f)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(machine.Abandoned)) {
		s.log.Warn("a rule with open incidents is gone or no longer resolves; close them at their destinations",
			"rule", strings.TrimPrefix(name, outputPrefix), "incidents", machine.Abandoned[name])
	}
	machine.Note = func(o noise.Outcome) { // only now, or the replay would be counted
		if o != noise.Forgotten {
			k.remark = remarkOf[o]
			return
		}
		s.counts.remarks[forgotten].Add(1)
		s.log.Warn("the rules' memory is full; old keys are sent early or forgotten", "state_bytes", s.cfg.Capacity.StateBytes)
	}
	return err
}

func (s *shift) keep(ctx context.Context, k *keeper, f feed) error {
	f.source = k.outbox
	in := newIntake(s, f)
	in.keeper = k
	s.keepers, s.intakes = append(s.keepers, k), append(s.intakes, in)
	return k.recover(ctx)
}

// keeper returns nil if another post runs it.
func (s *shift) keeper(name string) *keeper {
	if i := slices.IndexFunc(s.keepers, func(k *keeper) bool { return k.name == name }); i >= 0 {
		return s.keepers[i]
	}
	return nil
}

func (s *shift) flushKeepers() {
	for _, k := range s.keepers {
		k.flush()
	}
}

// isAheadOfOutboxes reports whether a keeper that the intake feeds has made more than has been read.
func (in *intake) isAheadOfOutboxes() bool {
	for _, k := range slices.Backward(in.shift.keepers) {
		if k == in.keeper || !in.ordered {
			break
		}
		if k.outbox.full() {
			return true
		}
	}
	return false
}

// windUp ends a keeper's outbox, once every source has ended and is acknowledged.
// Rules send what they hold, rather than leave it for a run that may never come,
// and such a run may give the same IDs to other events.
func (k *keeper) windUp(ctx context.Context) error {
	k.mu.Lock()
	if k.name == noiseKeeper {
		k.apply(flushInput(), 0, store.Delivery{}, time.Now())
	} else if at, ok := k.machine.Next(); ok {
		k.shift.log.Warn("the sources have ended before the statements' next window or timer, which the next run on this store will see to",
			"due_in", max(0, time.Until(at)).Round(time.Millisecond))
	}
	err := k.log.ForgetIDs(&k.batch)
	k.commit()
	k.mu.Unlock()
	return cmp.Or(err, k.endOutbox(ctx))
}

// endOutbox lets the outbox end once all that has been emitted so far is read.
func (k *keeper) endOutbox(ctx context.Context) error {
	defer k.outbox.end()
	return k.shift.journal.Commit(ctx, store.Batch{})
}

func flushInput() *input {
	return &input{keeper: noiseKeeper, data: noise.Input{Kind: noise.Flush}.Encode()}
}
