package mysql

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// tableIDSize is the length of the number that begins a table map, and changes whenever
// the server opens the table anew.
const tableIDSize = 6

var (
	errPartialRow  = errors.New("the row was logged without all its columns; every session needs binlog_row_image = 'FULL'")
	errPartialJSON = errors.New("the row was logged with only the changes to its JSON; every session needs binlog_row_value_options = ''")
)

// A loggedTable is a table that is wanted, as the log last described it.
type loggedTable struct {
	name   tableName
	writer *changeWriter

	description []byte // the table map that the next four came from
	unsigned    unsignedColumns
	compressed  bool
	columns     *column.Table
	fault       error // in place of columns

	// images counts its row images in the numbered transaction, which makes IDs that
	// depend neither on the settings nor on how a server divides rows among events.
	transaction, images int

	id, key, oldKey, row, before []byte // scratch
}

func (r *logReader) tableOf(e *replication.TableMapEvent) *loggedTable {
	return r.tables[r.survey.fold(tableName{string(e.Schema), string(e.Table)})]
}

// mapTable takes the names from the log itself, since the server's schema may be newer than the rows.
func (r *logReader) mapTable(raw []byte, e *replication.TableMapEvent) error {
	t := r.tableOf(e)
	if t == nil || !r.to.wantsRows(&r.current) {
		return nil
	}
	if description := r.events.body(raw)[tableIDSize:]; !bytes.Equal(description, t.description) {
		if err := r.describe(t, raw); err != nil {
			return err
		}
		t.description = bytes.Clone(description)
	}
	if t.compressed {
		column.MaskCompressed(e.ColumnType) // which is part of raw
		_, err := r.events.parse(raw)
		return err
	}
	return nil
}

func (r *logReader) describe(t *loggedTable, raw []byte) error {
	full, compressed, err := r.events.describe(raw)
	if err != nil {
		return err
	}
	conn, err := r.source.server.connect(r.ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	t.unsigned, t.compressed, t.fault = findUnsigned(full), len(compressed) > 0, nil
	t.columns, err = column.FromLog(conn, full, compressed)
	if fault, ok := errors.AsType[column.Fault](err); ok {
		t.fault, err = fault, nil
	}
	return err
}

// handOut makes messages of the rows in an event.
func (r *logReader) handOut(header *replication.EventHeader, e *replication.RowsEvent) error {
	t := r.tableOf(e.Table)
	if t == nil || !r.to.wantsRows(&r.current) {
		return nil
	}
	if t.transaction != r.transactions {
		t.transaction, t.images = r.transactions, 0
	}
	kind, step := opOf(e), 1
	if err := r.events.decodeRows(e); err != nil {
		// Reading it again would end the same way, so it must not hold up the rest.
		t.images++
		return r.unreadable(t, kind, t.images, cmp.Or(t.fault, err))
	}
	if kind == opUpdate {
		step = 2 // before, then after
	}
	fault := t.ready(header, e)
	for images := range slices.Chunk(e.Rows, step) {
		first := t.images + 1
		t.images += step
		var err error
		switch {
		case kind == opDelete && !r.source.cfg.Deletes:
		case fault != nil:
			err = r.unreadable(t, kind, t.images, fault)
		case t.columns.IsHistory(images[0]):
		case kind == opUpdate && t.columns.IsHistory(images[1]): // how a system-versioned table deletes
			if r.source.cfg.Deletes {
				err = r.to.add(&r.current, r.message(t, opDelete, first, images[0], nil))
			}
		case kind == opUpdate:
			err = r.update(t, first, images[0], images[1])
		default:
			err = r.to.add(&r.current, r.message(t, kind, first, images[0], nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ready finishes the decoding of e's rows, or says why they make no messages.
func (t *loggedTable) ready(header *replication.EventHeader, e *replication.RowsEvent) error {
	switch {
	case t.fault != nil:
		return t.fault
	case header.EventType == replication.PARTIAL_UPDATE_ROWS_EVENT:
		return errPartialJSON
	case slices.ContainsFunc(e.SkippedColumns, func(skipped []int) bool { return len(skipped) > 0 }):
		return errPartialRow
	}
	for _, row := range e.Rows {
		t.unsigned.mend(row)
		if err := t.columns.Inflate(row); err != nil {
			return err
		}
	}
	return nil
}

func opOf(e *replication.RowsEvent) op {
	switch e.Type() {
	case replication.EnumRowsEventTypeInsert:
		return opInsert
	case replication.EnumRowsEventTypeDelete:
		return opDelete
	default:
		return opUpdate
	}
}

// update also deletes the old key, if the update has changed it.
func (r *logReader) update(t *loggedTable, image int, before, after []any) error {
	if r.source.cfg.Deletes {
		t.oldKey, t.key = t.columns.AppendKey(t.oldKey[:0], before), t.columns.AppendKey(t.key[:0], after)
		if !bytes.Equal(t.oldKey, t.key) {
			if err := r.to.add(&r.current, r.message(t, opDelete, image, before, nil)); err != nil {
				return err
			}
		}
	}
	t.before = t.before[:0]
	if r.source.cfg.Before {
		t.before = t.columns.AppendRow(t.before, before)
	}
	return r.to.add(&r.current, r.message(t, opUpdate, image+1, after, t.before))
}

func (r *logReader) message(t *loggedTable, kind op, image int, row []any, before []byte) source.Message {
	t.key, t.row = t.columns.AppendKey(t.key[:0], row), t.columns.AppendRow(t.row[:0], row)
	return t.writer.message(change{id: r.id(t, image), op: kind, at: r.current.at, key: t.key, row: t.row, before: before})
}

// unreadable hands out a dead letter, which says what changed and when but not how.
func (r *logReader) unreadable(t *loggedTable, kind op, image int, cause error) error {
	m := t.writer.message(change{id: r.id(t, image), op: kind, at: r.current.at, row: []byte("null")})
	m.Err = fmt.Errorf("mysql: table %s: %w", t.name, cause)
	return r.to.add(&r.current, m)
}

func (r *logReader) id(t *loggedTable, image int) string {
	t.id = append(append(append(t.id[:0], r.current.id...), '/'), t.writer.orderPrefix...)
	t.id = strconv.AppendInt(t.id, int64(image), 10)
	return string(t.id)
}
