package redis

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/source"
)

// auditAfter is the longest pause after which a reader that had caught up takes it
// that the stream has not been trimmed past it.
const auditAfter = 2 * time.Millisecond

// readOnce makes one request, which may find nothing to hand out.
func (s *Source) readOnce(ctx context.Context, dst []source.Message) (int, error) {
	if failures := s.flight.land(); failures {
		s.sweep.soon()
	}
	if s.keeper.Load().claimed.Swap(false) || !s.sweep.active() && time.Until(s.sweep.next) <= 0 {
		s.sweep.start()
	}
	if s.sweep.active() {
		return s.readPending(ctx, dst)
	}
	return s.readNew(ctx, dst)
}

func (s *Source) readNew(ctx context.Context, dst []source.Message) (int, error) {
	block := min(s.cfg.Block, time.Until(s.sweep.next))
	if !s.flight.empty() {
		block = min(block, retryDelay) // one of them may fail meanwhile
	}
	audited := time.Since(s.caughtUp) > auditAfter
	if audited {
		block = 0 // the findings would wait with it
	}
	entries, err := s.xreadgroup(ctx, ">", len(dst), block, audited)
	if err != nil {
		return 0, err
	}
	s.caughtUp = time.Time{}
	if len(entries) < len(dst) {
		s.caughtUp = time.Now()
	}
	if len(entries) == 0 {
		s.history.endReplay()
	}
	if s.keeper.Load().claimed.Load() {
		return 0, nil // older entries were claimed meanwhile, and the sweep finds these after them
	}
	entries = entries[:min(len(entries), len(dst))]
	fresh := slices.DeleteFunc(entries, func(e entry) bool { return !s.flight.add(e.id) })
	if len(fresh) < len(entries) {
		// The group has gone back, as after a failover. Those entries are pending
		// anew, and their acknowledgement may have come too early to count.
		s.sweep.soon()
	}
	s.fill(dst, fresh)
	return len(fresh), nil
}

// readPending reads the sweep's next page.
func (s *Source) readPending(ctx context.Context, dst []source.Message) (int, error) {
	count := max(len(dst), s.sweep.stride)
	entries, err := s.xreadgroup(ctx, s.sweep.after, count, 0, false)
	if err != nil {
		return 0, err
	}
	var (
		n, seen int
		trimmed []any
	)
	for ; seen < len(entries) && n < len(dst); seen++ {
		switch e := entries[seen]; {
		case len(e.fields) > 0:
			if s.flight.add(e.id) {
				s.fill(dst[n:], entries[seen:seen+1])
				n++
			}
		case !s.flight.has(e.id):
			trimmed = append(trimmed, e.id)
		}
	}
	if seen == len(entries) && seen < count {
		s.sweep.finish()
	} else {
		s.sweep.advance(entries[seen-1].id, seen-n)
	}
	return n, s.writeOff(ctx, trimmed)
}

// fill makes a message of each entry. Redis has nothing to do meanwhile, so a
// large batch is shared between cores.
func (s *Source) fill(dst []source.Message, entries []entry) {
	const share = 256
	if half := len(entries) / 2; half >= share {
		var other sync.WaitGroup
		other.Go(func() { s.fill(dst[half:], entries[half:]) })
		s.fill(dst, entries[:half])
		other.Wait()
		return
	}
	for i, e := range entries {
		dst[i] = source.Message{ID: e.id, Headers: traceheader.Only(e.fields), Handle: s.flight.term}
		dst[i].Data, dst[i].Err = s.decoder.decode(e.fields)
	}
}

// dropRepeats acknowledges the messages that were settled before the group was created
// again, and returns how many others there are. It passes on the error of their reading.
func (s *Source) dropRepeats(ctx context.Context, messages []source.Message, readErr error) (int, error) {
	n, repeats := s.history.sift(messages)
	ids := make([]any, len(repeats))
	for i, id := range repeats {
		s.flight.remove(id)
		ids[i] = id
	}
	_, err := s.xack(ctx, s.reads, ids)
	return n, cmp.Or(readErr, err)
}

// writeOff acknowledges pending entries that the stream no longer holds.
func (s *Source) writeOff(ctx context.Context, ids []any) error {
	lost, err := s.xack(ctx, s.reads, ids)
	s.cfg.reportTrimmedPending(s.state, lost)
	return err
}

// xreadgroup returns entries whose fields are valid until its next call.
// Redis blocks only for new entries. A read wipes out the traces of a gap, so an audit
// goes just ahead of it, in the same packet.
func (s *Source) xreadgroup(ctx context.Context, after string, count int, block time.Duration, audited bool) ([]entry, error) {
	const streamArg = 9
	s.reply.reset()
	cmd := redis.NewRawWriteToCmd(ctx, &s.reply, "xreadgroup", "group", s.cfg.Group, s.consumer,
		"count", count, "block", max(block.Milliseconds(), 1), // 0 would wait for ever
		"streams", s.cfg.Stream, after)
	cmd.SetFirstKeyPos(streamArg)
	err := s.reads.Do(ctx, func(c redis.UniversalClient) error {
		if !audited {
			return c.Process(ctx, cmd)
		}
		pipe, audit := c.Pipeline(), s.audit.command(ctx, false)
		_ = pipe.BatchProcess(ctx, audit, cmd) // only queues them
		_, err := pipe.Exec(ctx)
		_ = s.audit.conclude(audit, false, s.state) // the keeper reports an audit that cannot be made
		if s.reply.Len() > 0 {
			return cmd.Err()
		}
		return cmp.Or(cmd.Err(), err)
	})
	if err != nil {
		return nil, err
	}
	return s.reply.parse()
}
