package alerting

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/statelog"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
)

// A keeper runs a machine so that its state survives a kill.
//
// Each input is committed, with its clock reading and the events that it gave
// rise to, before its message is acknowledged. Those events wait in an outbox,
// which is read as a source, so that they reach their rules at least once.
type keeper struct {
	shift  *shift
	name   string
	outbox *outbox

	mu      sync.Mutex
	log     *statelog.Log
	machine condition.Machine
	emit    condition.Emit
	timer   *time.Timer
	remark  remark // on the latest input

	// What the next flush commits.
	batch    store.Batch
	emitted  int64 // bytes
	receipts []*receipt
}

func newKeeper(s *shift, name string, m condition.Machine) *keeper {
	k := &keeper{shift: s, name: name, machine: m, log: statelog.New(stateTable(name), m, s.ids), outbox: newOutbox(s, name)}
	k.emit = func(stream string, data []byte) {
		if name == statementKeeper && !s.plan().isRead(stream) {
			return
		}
		record := encodeOutput(stream, data)
		k.emitted += int64(len(record))
		k.batch.Put(k.outbox.table, s.ids.Next(k.log.Clock()), record)
	}
	return k
}

func stateTable(keeper string) string { return "state " + keeper }

// recover brings the machine to where the last shift left it, and to today's configuration.
func (k *keeper) recover(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.shift.scan(ctx, stateTable(k.name), k.log.Replay)
	if err == nil {
		err = k.log.Start(time.Now(), &k.batch, k.emit)
	}
	if err != nil {
		return fmt.Errorf("recovering the state of %s: %w", k.name, k.shift.plan().veiled(err))
	}
	k.commit()
	return nil
}

// take applies those of r's verdicts that are inputs for k, unless their message
// has been here before. Nothing is committed until flush.
func (k *keeper) take(verdicts []verdict, r *receipt, now time.Time) {
	s, root := k.shift, r.root()
	if err := s.journal.Err(); err != nil && r.intake.traits.Interactive {
		r.fail(err)
		return
	}
	var id uint64
	if root.result.ID != "" { // an ID that the engine made never comes again
		id = inputID(r.intake.name, root.eventID, r.gateKey())
	}
	r.waiting.Add(1)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.receipts = append(k.receipts, r); k.log.Knows(id) { // it still waits for the first one's commit
		s.counts.remarks[redelivered].Add(1)
		return
	}
	for _, v := range verdicts {
		if v.input != nil && v.input.keeper == k.name {
			if k.apply(v.input, id, store.Delivery{Source: r.intake.name, EventID: root.eventID}, now) {
				s.remark(k.remark, v.rule, r)
			}
			id = 0
		}
	}
}

// inputID names the inputs that one part of a message brings to a keeper at once.
func inputID(source, event string, part []byte) uint64 {
	return max(1, xxhash.Sum64String(source)^xxhash.Sum64String(event)*3^xxhash.Sum64(part)*5)
}

// apply reports false if the input became a dead letter.
func (k *keeper) apply(in *input, id uint64, from store.Delivery, now time.Time) bool {
	k.remark = taken
	err := k.log.Apply(now, id, in.stream, in.data, k.emit)
	if err == nil {
		return true
	}
	d := &delivery{Delivery: from}
	d.ID, d.Stream, d.Data, d.Received, d.Rule = k.shift.ids.Next(now), in.stream, in.data, now, k.name
	d.giveUp(store.RuleFailed, k.shift.plan().veiled(err))
	k.shift.noteDead(d)
	k.batch.Writes = append(k.batch.Writes, k.shift.deadLetter(d, now).Writes...)
	return false
}

// applyNow applies an input that has no message, and waits until it is committed.
func (k *keeper) applyNow(ctx context.Context, in *input, id uint64, from store.Delivery) error {
	k.mu.Lock()
	if !k.log.Knows(id) && k.apply(in, id, from, time.Now()) {
		k.shift.counts.remarks[k.remark].Add(1)
	}
	k.commit()
	k.mu.Unlock()
	return cmp.Or(k.shift.journal.Err(), k.shift.journal.Commit(ctx, store.Batch{}))
}

func (k *keeper) flush() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.receipts) > 0 {
		k.commit()
	}
}

func (k *keeper) commit() {
	s := k.shift
	if err := k.log.Flush(&k.batch); err != nil {
		s.abort(fmt.Errorf("saving the state of %s: %w", k.name, err))
		return
	}
	receipts, emitted := k.receipts, k.emitted
	s.journal.Submit(&journal.Change{Batch: k.batch, Done: func(err error) {
		for _, r := range receipts {
			if err == nil {
				r.release()
			} else if r.intake.traits.Interactive {
				r.fail(err)
			}
		}
		if err == nil && emitted > 0 {
			k.outbox.filled(emitted)
		}
	}})
	k.batch, k.emitted, k.receipts = store.Batch{}, 0, nil
	k.setTimer()
}

func (k *keeper) setTimer() {
	if k.timer != nil {
		k.timer.Stop()
	}
	if at, ok := k.machine.Next(); ok && k.shift.ctx.Err() == nil {
		k.timer = time.AfterFunc(time.Until(at), k.tick)
	}
}

func (k *keeper) tick() {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.shift
	switch {
	case s.draining.Load() || s.ctx.Err() != nil: // the next shift finds it due
	case s.journal.Err() != nil || k.outbox.full():
		k.timer = time.AfterFunc(recheck, k.tick)
	default:
		if err := k.log.Advance(time.Now(), k.emit); err != nil {
			s.log.Error("a timer failed", "of", k.name, "error", s.plan().veiled(err))
		}
		k.commit()
	}
}

// compactStatements leaves the next start nothing to replay. A snapshot does not hold
// the variables in statements, and that start may have other values for them.
func (s *shift) compactStatements() error {
	k := s.keeper(statementKeeper)
	if k == nil || len(s.plan().cfg.Variables) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.log.Compact(&k.batch)
	k.commit()
	return err
}

func (k *keeper) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.setTimer()
}
