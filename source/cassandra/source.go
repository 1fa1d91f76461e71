// Package cassandra polls a Cassandra table for messages, as WSO2 BAM polls
// bam_notification_messages.
//
// A row's streamId column names its stream, and the others are its payload. The row is
// deleted once it is settled, as of its own write time, so that a later write to the
// same key survives and is delivered too.
package cassandra

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/internal/chosen"
)

// deleters is how many deletes may be under way at once.
const deleters = 128

// A Source reads one table. It must be opened before it is read, as the engine does.
type Source struct {
	cfg     Config
	streams definitions
	link    link
	flights flights

	// The rest belongs to Open and Read.
	log      *slog.Logger
	scan     *scan // nil between scans
	pageSize pageSize
	nextScan time.Time
	ready    []source.Message
	warned   bool
}

// Traits says that only one replica at a time may poll.
func (*Source) Traits() source.Traits { return source.Traits{Sole: true} }

// Streams returns "name:version" for each of the configured streams.
func (s *Source) Streams() []string { return slices.Sorted(maps.Keys(s.streams)) }

// Choose implements [source.Chooser], for a sample event that has a row's streamId beside its payload.
func (s *Source) Choose(data []byte) (string, error) { return chosen.By(streamID, data, s.Streams()) }

// Open connects and checks the table. Every row that is still there is then due.
func (s *Source) Open(ctx context.Context, state source.State) error {
	s.flights.reset()
	s.log, s.scan, s.nextScan, s.ready = state.Log, nil, time.Time{}, nil
	s.pageSize = pageSize{rows: min(firstPage, s.cfg.PageSize), most: s.cfg.PageSize}
	return s.use(ctx, "open", func(session *gocql.Session) error {
		_, err := describe(ctx, session, &s.cfg)
		return err
	})
}

// Read implements [source.Source]. It holds one page of the table at a time.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	for len(s.ready) == 0 {
		if s.scan == nil {
			if err := backoff.Sleep(ctx, time.Until(s.nextScan)); err != nil {
				return 0, err
			}
			s.ready = s.flights.takeReturned()
		}
		if err := s.use(ctx, "read", func(session *gocql.Session) error { return s.fetch(ctx, session) }); err != nil {
			s.scan = nil
			return 0, err
		}
	}
	n := copy(dst, s.ready)
	clear(s.ready[:n])
	s.ready = s.ready[n:]
	return n, nil
}

// fetch makes the new rows of the next page ready.
func (s *Source) fetch(ctx context.Context, session *gocql.Session) error {
	if s.scan == nil {
		// Each scan reads the schema, lest a column that was added be deleted unread.
		t, err := describe(ctx, session, &s.cfg)
		if err != nil {
			return err
		}
		s.scan = &scan{table: t, size: &s.pageSize}
	}
	s.flights.forgetDeleted()
	asked := time.Now().UnixMicro() // stands in where a row has no write time
	rows, last, err := s.scan.page(ctx, session)
	if err != nil {
		return err
	}
	s.ready = slices.Grow(s.ready, len(rows))
	for i := range rows {
		r := &rows[i]
		if id := r.id(); s.flights.add(removal{id, r.table.deleteOne, r.key(), cmp.Or(r.written, asked)}) {
			s.ready = append(s.ready, s.streams.message(id, r))
		}
	}
	if last {
		s.endScan()
	}
	return nil
}

func (s *Source) endScan() {
	warning := s.scan.warning
	if warning != "" && !s.warned {
		s.log.Warn("tombstones are piling up, and will in the end fail reads", "table", s.cfg.Table, "warning", warning)
	}
	s.scan, s.nextScan, s.warned = nil, time.Now().Add(s.cfg.Period), warning != ""
}

// Ack deletes the rows that are settled. The others are handed out again with the next scan.
func (s *Source) Ack(ctx context.Context, done []source.Result) error {
	due := s.flights.settle(done)
	if len(due) == 0 {
		return nil
	}
	return s.use(ctx, "delete from", func(session *gocql.Session) error {
		// One queue, not a share for each, so that a slow delete holds up no other.
		queue := make(chan *removal, len(due))
		for i := range due {
			queue <- &due[i]
		}
		close(queue)
		var group errgroup.Group
		for range min(len(due), deleters) {
			group.Go(func() error { return s.delete(ctx, session, queue) })
		}
		return group.Wait()
	})
}

func (s *Source) delete(ctx context.Context, session *gocql.Session, queue <-chan *removal) error {
	for r := range queue {
		if err := session.Query(r.statement, bind([]any{r.timestamp}, r.key)...).ExecContext(ctx); err != nil {
			return err
		}
		s.flights.markDeleted(r.id)
	}
	return nil
}

// use is [link.use], with errors that name the table.
func (s *Source) use(ctx context.Context, verb string, work func(*gocql.Session) error) error {
	if err := s.link.use(ctx, work); err != nil {
		return fmt.Errorf("%s %s.%s: %w", verb, s.cfg.Keyspace, s.cfg.Table, err)
	}
	return nil
}

// Close disconnects. Rows that are not settled stay in the table.
func (s *Source) Close() error {
	s.link.close()
	return nil
}
