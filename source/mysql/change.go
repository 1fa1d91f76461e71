package mysql

import (
	"bytes"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// An op is what happened to a row.
type op string

const (
	opInsert   op = "insert"
	opUpdate   op = "update"
	opDelete   op = "delete"
	opSnapshot op = "snapshot"
)

// A change is one row's, with row and before already written as JSON.
type change struct {
	id          string
	op          op
	at          time.Time
	key         []byte
	row, before []byte
}

// A changeWriter makes one table's messages.
type changeWriter struct {
	names       []byte // the members that name the table
	orderPrefix string
	buffer      []byte
}

func newChangeWriter(name tableName) *changeWriter {
	names := event.AppendQuoted([]byte(`","database":`), name.database)
	names = event.AppendQuoted(append(names, `,"table":`...), name.table)
	return &changeWriter{names: names, orderPrefix: name.String() + "/"}
}

// message keeps none of c's bytes.
func (w *changeWriter) message(c change) source.Message {
	order := w.orderPrefix + string(c.key)
	b := append(append(append(w.buffer[:0], `{"op":"`...), c.op...), w.names...)
	b = c.at.UTC().AppendFormat(append(b, `,"at":"`...), time.RFC3339Nano)
	b = event.AppendQuoted(append(b, `","key":`...), order[len(w.orderPrefix):])
	b = append(append(b, `,"row":`...), c.row...)
	if len(c.before) > 0 {
		b = append(append(b, `,"before":`...), c.before...)
	}
	b = append(b, '}')
	w.buffer = b
	return source.Message{ID: c.id, Data: bytes.Clone(b), Headers: event.Fields{{Name: source.OrderKey, Value: order}}}
}
