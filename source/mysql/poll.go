package mysql

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

const (
	defaultInterval = time.Second
	defaultMargin   = 10 * time.Second
	// maxSavedRows bounds a position. A restart repeats a window with more rows than this.
	maxSavedRows = 1 << 14
)

// A pollPlace is where polling stands in one table.
type pollPlace struct {
	// Clock names the column and the unit that From is in.
	Clock string `json:"clock"`
	// From is the start of the window in which rows may yet appear.
	From int64 `json:"from"`
	// Sent has 8 bytes of hash for each row in the window that has been handed out.
	Sent []byte `json:"sent,omitempty"`
	// sent is the same in order, and is there even when it is too much to save.
	sent []uint64
}

func (p pollPlace) hashes() []uint64 {
	if p.sent != nil {
		return p.sent
	}
	var sent []uint64
	for rest := p.Sent; len(rest) >= 8; rest = rest[8:] {
		sent = append(sent, binary.BigEndian.Uint64(rest))
	}
	return sent
}

func (p *pollPlace) setHashes(sent []uint64) {
	slices.Sort(sent)
	p.sent = sent
	if len(sent) <= maxSavedRows {
		for _, hash := range sent {
			p.Sent = binary.BigEndian.AppendUint64(p.Sent, hash)
		}
	}
}

// A poller is the feed of a changed-at column.
//
// Each poll reads a window that reaches back a margin before the newest row of the last
// one, and hands out the rows whose contents it has not seen. So rows that share a time,
// commit late or change twice within one tick are all found.
type poller struct {
	source *Source
	tables []*polledTable
}

// A polledTable is prepared again only when its columns change.
type polledTable struct {
	name    tableName
	columns [][]string
	clock   clock
	rows    *rowReader
}

// prepare checks the tables. Where no snapshot is wanted, it notes the rows of a new one as seen.
func (p *poller) prepare(ctx context.Context, saved position) (position, error) {
	conn, err := p.source.server.connectToScan(ctx)
	if err != nil {
		return saved, err
	}
	defer conn.Close()
	places := map[string]pollPlace{}
	for _, name := range p.source.tables {
		t := &polledTable{name: name}
		p.tables = append(p.tables, t)
		place, known := saved.Poll[name.String()]
		if known || p.source.cfg.Snapshot {
			err = p.describe(conn, t)
		} else {
			place, err = p.poll(conn, t, nil, nil)
			known = true
		}
		if err != nil {
			return saved, p.source.explainRead(name, err)
		}
		if known {
			places[name.String()] = place
		}
	}
	return position{Poll: places}, nil
}

func (p *poller) run(ctx context.Context, out *outbox) error {
	conn, err := p.source.server.connectToScan(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	add := func(m source.Message) error { return out.add(ctx, m) }
	for {
		for _, t := range p.tables {
			at := out.marked()
			var last *pollPlace
			if place, ok := at.Poll[t.name.String()]; ok {
				last = &place
			}
			next, err := p.poll(conn, t, last, add)
			if err != nil {
				return p.source.explainRead(t.name, err)
			}
			if last == nil || last.From != next.From || !slices.Equal(last.sent, next.sent) {
				at.Poll = maps.Clone(at.Poll)
				at.Poll[t.name.String()] = next
				out.mark(at)
			}
		}
		select {
		case <-time.After(p.source.cfg.Interval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// poll hands what has changed since last to add, or with no last every row.
// With no add either, it only finds the present place.
func (p *poller) poll(conn *client.Conn, t *polledTable, last *pollPlace, add func(source.Message) error) (pollPlace, error) {
	if err := execute(conn, "START TRANSACTION READ ONLY"); err != nil {
		return pollPlace{}, err
	}
	if err := p.describe(conn, t); err != nil {
		return pollPlace{}, err
	}
	newest, err := t.clock.newest(conn, t.name) // in the same view of the table as the rows
	if err != nil {
		return pollPlace{}, err
	}
	next := pollPlace{Clock: t.clock.String(), From: max(0, newest-t.clock.ticksIn(p.source.cfg.Margin))}
	op, where := opSnapshot, ""
	var before, sent []uint64
	switch {
	case add == nil:
		where = t.clock.since(next.From)
	case last != nil:
		from := last.From
		if last.Clock != next.Clock {
			from = 0 // the old place says nothing of this column
		}
		next.From, before = max(next.From, from), last.hashes()
		op, where = opUpdate, t.clock.since(from)+" ORDER BY "+t.clock.column
	}
	query := fmt.Sprintf("SELECT %s, %s FROM %s%s", t.rows.table.Select(), t.clock.ticks(t.clock.column), t.name.quoted(), where)
	err = scan(conn, query, func(row []proto.FieldValue) error {
		t.rows.load(row)
		stamp := &row[len(row)-1]
		stamped := stamp.Type != proto.FieldValueTypeNull
		if stamped && stamp.AsInt64() >= next.From {
			sent = append(sent, t.rows.hash)
		}
		if _, seen := slices.BinarySearch(before, t.rows.hash); seen || add == nil || !stamped && op == opUpdate {
			return nil
		}
		if !stamped {
			return add(t.rows.message(op, time.Now()))
		}
		return add(t.rows.message(op, t.clock.time(stamp.AsInt64())))
	})
	if err != nil {
		return pollPlace{}, err
	}
	next.setHashes(sent)
	return next, execute(conn, "COMMIT")
}

func (p *poller) describe(conn *client.Conn, t *polledTable) error {
	if err := pin(conn, t.name); err != nil {
		return err
	}
	columns, err := queryText(conn, "SHOW FULL COLUMNS FROM "+t.name.quoted())
	if err != nil || slices.EqualFunc(columns, t.columns, slices.Equal) {
		return err
	}
	if t.clock, err = newClock(&p.source.cfg, columns); err != nil {
		return source.Fatal(err)
	}
	table, err := column.FromSchema(conn, t.name.database, t.name.table)
	if err != nil {
		return err
	}
	if !table.HasKey() {
		return source.Fatal(errors.New("polling needs a primary key to tell rows apart; add one"))
	}
	t.columns, t.rows = columns, newRowReader(t.name, table, t.clock.String())
	return nil
}
