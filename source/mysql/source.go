// Package mysql turns the changes to MySQL and MariaDB tables into events.
//
// A [Source] follows the binary log, or polls where that is not to be had. Each
// changed row is one message:
//
//	{"op":"update","database":"shop","table":"orders","at":"2026-03-01T09:30:00Z","key":"7","row":{"id":7,"total":19.90}}
//
// The saved position never passes a row that has not settled. After a crash some
// changes come again, in their order and under the same IDs.
package mysql

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tocsin/tocsin/internal/logs"
	"github.com/tocsin/tocsin/source"
)

var (
	errNotOpen = errors.New("mysql: the source is not open")
	errRefused = errors.New("mysql: a change was not settled; going back to the last commit that was")
)

// A Source reads the changes to some tables of one server.
type Source struct {
	cfg     Config
	server  server
	tables  []tableName
	session atomic.Pointer[session]
}

// Traits says that one engine reads at a time, and that each row's changes keep their order.
func (*Source) Traits() source.Traits { return source.Traits{Sole: true, Ordered: true} }

// Open checks the server and starts from the saved position. Where there is none, it
// saves the present one before it returns, so that no later change can be missed.
func (s *Source) Open(ctx context.Context, state source.State) error {
	s.stop()
	state.Log = logs.Throttle(state.Log)
	data, err := state.Position.Load(ctx)
	if err != nil {
		return fmt.Errorf("mysql: load the position: %w", err)
	}
	from, err := decodePosition(data)
	if err != nil {
		return err
	}
	// The last save before a reload may have come too late, or be under another name.
	if last := s.session.Load(); last != nil && source.Resuming(last.opened) && (data == nil || last.hasSaved(data)) {
		from, _ = last.out.progress()
	}
	return s.start(ctx, state, from, data)
}

// start replaces a session that has stopped. The store is known to hold saved.
func (s *Source) start(ctx context.Context, state source.State, from position, saved []byte) error {
	feed, from, err := s.prepare(ctx, state.Log, from)
	if err != nil {
		return err
	}
	var firstHandle uint64
	if last := s.session.Load(); last != nil {
		firstHandle = last.out.nextHandle()
	}
	next := &session{state: state, feed: feed, out: newOutbox(from, firstHandle), opened: ctx, saved: saved}
	if err := next.save(ctx); err != nil {
		return err
	}
	next.life, next.cancel = context.WithCancel(ctx)
	next.workers.Go(next.keepSaving)
	s.session.Store(next)
	return nil
}

// Read implements [source.Source]. After an error, the next call reconnects.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	current := s.session.Load()
	if current == nil {
		return 0, errNotOpen
	}
	// All that followed an unsettled change comes again too, or its row would end on it.
	if current.abandoned {
		current.stop()
		safe, _ := current.out.progress()
		if err := s.start(current.opened, current.state, safe, nil); err != nil {
			return 0, err
		}
		current = s.session.Load()
	}
	return current.read(ctx, dst)
}

// Ack implements [source.Source]. The position is saved in the background while the
// engine reads, and before Ack returns once it has stopped.
func (s *Source) Ack(ctx context.Context, done []source.Result) error {
	current := s.session.Load()
	if current == nil {
		return errNotOpen
	}
	current.out.settle(done)
	if current.opened.Err() != nil {
		return current.save(ctx)
	}
	return nil
}

// Close disconnects, and saves the position.
func (s *Source) Close() error {
	s.stop()
	return nil
}

func (s *Source) stop() {
	if current := s.session.Load(); current != nil {
		current.stop()
	}
}
