package cassandra

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/source"
)

// keyHeader is the header that holds a row's key. The parts of a compound key are joined by slashes.
const keyHeader = "Row-Key"

// A row is one version of one message, in either layout.
type row struct {
	table *table
	// cells starts with the key.
	cells []cell
	// written is the latest write time among the cells, in microseconds. It is zero
	// for a row that is only a key.
	written int64
}

func (r *row) key() []cell { return r.cells[:r.table.keys] }

func (r *row) id() string {
	return r.joinKey(url.QueryEscape) + "@" + strconv.FormatInt(r.written, 10)
}

func (r *row) joinKey(escape func(string) string) string {
	parts := make([]string, 0, 4)
	for _, c := range r.key() {
		parts = append(parts, escape(c.text()))
	}
	return strings.Join(parts, "/")
}

// find prefers the exact name, and settles for another letter case. A missing column is null.
func (r *row) find(name string) cell {
	var found cell
	for _, c := range slices.Backward(r.cells) {
		if c.name == name && c.data != nil {
			return c
		} else if found.data == nil && strings.EqualFold(c.name, name) {
			found = c
		}
	}
	return found
}

const streamID = "streamId"

func isStreamID(name string) bool { return strings.EqualFold(name, streamID) }

// definitions has each stream's fields, by its "name:version".
type definitions map[string][]Field

func (d definitions) message(id string, r *row) source.Message {
	key := r.joinKey(func(part string) string { return strings.ToValidUTF8(part, "\uFFFD") })
	m := source.Message{ID: id, Headers: event.Fields{{Name: keyHeader, Value: key}}}
	named := r.find(streamID)
	stream := strings.TrimSpace(named.text())
	switch fields, ok := d[stream]; {
	case stream == "":
		m.Err = errors.New("it has no streamId")
	case !ok:
		m.Err = fmt.Errorf("its streamId %.100q is not among the source's streams%s", stream, check.Suggest(stream, maps.Keys(d)))
	case len(fields) == 0:
		m.Stream = stream
		m.Data, m.Err = encode(slices.DeleteFunc(slices.Clone(r.cells[r.table.keys:]), func(c cell) bool { return isStreamID(c.name) }))
	default:
		m.Stream = stream
		m.Data, m.Err = convert(r, fields)
	}
	if m.Err != nil {
		m.Err = fmt.Errorf("row %.100q: %w", key, m.Err)
		m.Data, _ = encode(r.cells) // the dead letter is all that will be left of the row
	}
	return m
}

// convert returns the payload that fields define.
func convert(r *row, fields []Field) ([]byte, error) {
	data := append(make([]byte, 0, 32*len(fields)), '{')
	for _, field := range fields {
		data = appendName(data, field.Name)
		c := r.find(field.Name)
		v, err := c.value()
		if err == nil && v.IsNull() {
			data = v.AppendJSON(data)
		} else if err == nil {
			data, err = appendAs(data, field.Type, v.Text())
		}
		if err != nil {
			return nil, fmt.Errorf("column %q %w", c.name, err)
		}
	}
	return append(data, '}'), nil
}

// encode returns cells as they are. One that is unreadable is reported, and kept in base64.
func encode(cells []cell) (data []byte, failure error) {
	data = append(data, '{')
	for _, c := range cells {
		v, err := c.value()
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("column %q %w", c.name, err))
			v = event.OfString(base64.StdEncoding.EncodeToString(c.data))
		}
		data = v.AppendJSON(appendName(data, c.name))
	}
	return append(data, '}'), failure
}

// appendName starts a member of the object that data has begun.
func appendName(data []byte, name string) []byte {
	if len(data) > 1 {
		data = append(data, ',')
	}
	return append(event.AppendQuoted(data, name), ':')
}
