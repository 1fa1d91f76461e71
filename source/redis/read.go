package redis

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
)

// readOnce makes one request, which may find nothing to hand out.
func (s *Source) readOnce(ctx context.Context, dst []source.Message) (int, error) {
	if failures := s.flight.land(); failures {
		s.sweep.soon()
	}
	if !s.sweep.active() && time.Until(s.sweep.next) <= 0 {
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
	entries, err := s.xreadgroup(ctx, ">", len(dst), block)
	if err != nil {
		return 0, err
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
	entries, err := s.xreadgroup(ctx, s.sweep.after, count, 0)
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
	*m = source.Message{ID: e.id, Handle: s.flight.term}
	m.Data, m.Err = s.decoder.decode(e.fields)
	return true
}

// writeOff acknowledges pending entries that the stream no longer holds.
func (s *Source) writeOff(ctx context.Context, ids []any) error {
	lost, err := s.xack(ctx, s.reads, ids)
	if lost > 0 {
		s.state.Lost(lost)
		s.state.Log.Warn("pending entries were trimmed from the Redis stream before they were settled",
			"stream", s.cfg.Stream, "group", s.cfg.Group, "lost", lost)
	}
	return err
}

// xreadgroup returns entries whose fields are valid until its next call.
// Redis blocks only for new entries.
func (s *Source) xreadgroup(ctx context.Context, after string, count int, block time.Duration) ([]entry, error) {
	const streamArg = 9
	s.reply.reset()
	cmd := redis.NewRawWriteToCmd(ctx, &s.reply, "xreadgroup", "group", s.cfg.Group, s.consumer,
		"count", count, "block", max(block.Milliseconds(), 1), // 0 would wait for ever
		"streams", s.cfg.Stream, after)
	cmd.SetFirstKeyPos(streamArg)
	if err := s.reads.Do(ctx, func(c redis.UniversalClient) error { return c.Process(ctx, cmd) }); err != nil {
		return nil, err
	}
	return s.reply.parse()
}
