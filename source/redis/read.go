package redis

import (
	"cmp"
	"context"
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
	n := 0
	for _, e := range entries[:min(len(entries), len(dst))] {
		if s.handOut(e, &dst[n]) {
			n++
		} else {
			// The group has gone back, as after a failover. The entry is pending
			// anew, and its acknowledgement may have come too early to count.
			s.sweep.soon()
		}
	}
	return n, nil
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
			if s.handOut(e, &dst[n]) {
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

// handOut fills m unless the entry is already in flight.
func (s *Source) handOut(e entry, m *source.Message) bool {
	if !s.flight.add(e.id) {
		return false
	}
	*m = source.Message{ID: e.id, Headers: traceheader.Only(e.fields), Handle: s.flight.term}
	m.Data, m.Err = s.decoder.decode(e.fields)
	return true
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
