package cassandra

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// errTombstones is in the error of a read that replicas gave up. The protocol need not
// say why they did, but in a table that is polled and emptied this is the usual cause.
var errTombstones = errors.New("too many tombstones is the likely cause: lower the table's gc_grace_seconds and compact it")

// A scan is one pass over a table, a page at a time.
type scan struct {
	table *table
	size  *pageSize
	// next is the paging state. Only its absence ends a scan, never a short page.
	next []byte
	// reread is the key of the partition that the last page may have cut in two.
	reread []cell
	// warning is what a node last said of tombstones.
	warning string
}

// page returns the next rows, and whether they are the last.
func (s *scan) page(ctx context.Context, session *gocql.Session) (rows []row, last bool, err error) {
	iter := session.Query(s.table.selectAll).PageSize(s.size.rows).PageState(s.next).IterContext(ctx)
	s.next = bytes.Clone(iter.PageState())
	for _, warning := range iter.Warnings() {
		if mentionsTombstones(warning) {
			s.warning = warning
		}
	}
	fetched := iter.NumRows()
	if rows, err = s.table.collect(iter); err != nil {
		return nil, false, err
	}
	s.size.fit(fetched, rows)
	last = len(s.next) == 0
	if len(rows) > 0 && sameKey(rows[0].key(), s.reread) {
		rows = rows[1:]
	}
	if last || len(rows) == 0 || s.table.layout != Cells {
		return rows, last, nil
	}
	// Pages are no snapshot. Joining two halves could mix two versions of a message,
	// and deleting by the later time would then erase cells that were never read.
	s.reread = rows[len(rows)-1].key()
	again := session.Query(s.table.selectOne, bind(nil, s.reread)...).PageSize(wholePartition)
	whole, err := s.table.collect(again.IterContext(ctx))
	return append(rows[:len(rows)-1], whole...), false, err
}

const (
	firstPage = 16 // rows, whose size is not yet known
	pageBytes = 4 << 20
)

// A pageSize follows the size of the rows, since a node counts a page only in rows.
type pageSize struct{ rows, most int }

// fit learns from a page of so many of the table's rows.
func (p *pageSize) fit(fetched int, page []row) {
	if fetched == 0 {
		return
	}
	bytes := 1
	for _, r := range page {
		for _, c := range r.cells {
			bytes += len(c.data)
		}
	}
	p.rows = max(1, min(p.most, max(p.rows, 8*fetched), pageBytes/(1+bytes/fetched)))
}

// wholePartition is a page size past the cells of any real message.
const wholePartition = 10_000

// collect reads iter to its end and closes it.
func (t *table) collect(iter *gocql.Iter) ([]row, error) {
	cells, stamps := make([]cell, len(t.names)), make([]int64, t.stamps)
	for i, name := range t.names {
		cells[i].name = name
	}
	targets := bind(nil, cells)
	for i := range stamps {
		targets = append(targets, &stamps[i])
	}
	rows := make([]row, 0, iter.NumRows())
	for iter.Scan(targets...) {
		written := slices.Max(stamps)
		if t.layout != Cells {
			rows = append(rows, row{t, slices.Clone(cells), written})
			continue
		}
		key, name, value := cells[:t.keys], cells[t.keys], cells[t.keys+1]
		if len(rows) == 0 || !sameKey(rows[len(rows)-1].key(), key) {
			rows = append(rows, row{table: t, cells: slices.Clone(key)})
		}
		r := &rows[len(rows)-1]
		value.name = name.text()
		r.cells, r.written = append(r.cells, value), max(r.written, written)
	}
	return rows, blameTombstones(iter.Close())
}

// bind appends cells to a statement's arguments.
func bind(args []any, cells []cell) []any {
	for i := range cells {
		args = append(args, &cells[i])
	}
	return args
}

func sameKey(a, b []cell) bool {
	return slices.EqualFunc(a, b, func(a, b cell) bool { return bytes.Equal(a.data, b.data) })
}

func blameTombstones(err error) error {
	if _, failed := errors.AsType[*gocql.RequestErrReadFailure](err); failed || err != nil && mentionsTombstones(err.Error()) {
		return fmt.Errorf("%w; %w", err, errTombstones)
	}
	return err
}

func mentionsTombstones(text string) bool {
	return strings.Contains(strings.ToLower(text), "tombstone")
}
