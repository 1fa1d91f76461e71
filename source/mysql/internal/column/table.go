// Package column writes a table's rows as JSON, with the same result
// whether they come from the binary log or from a query.
package column

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/event"
)

// A Table is prepared once, by [FromLog] or [FromSchema], and then writes rows
// without allocating. It is not safe for concurrent use.
type Table struct {
	columns []column
	key     []int
	// Only MariaDB's log has these columns.
	compressed []int
	rowEnd     *int
}

type column struct {
	name string
	// member is the name as JSON with its colon, and empty for a column of the server's own.
	member  string
	kind    kind
	charset charset
	// width is the length of a BINARY value, whose trailing zeros the log leaves out.
	width  int
	labels []string
	buffer []byte
}

func newColumn(name string, k kind) column {
	return column{name: name, kind: k, member: string(event.AppendQuoted(nil, name)) + ":"}
}

// HasKey reports whether the table has a primary key.
func (t *Table) HasKey() bool { return len(t.key) > 0 }

// AppendRow appends as a JSON object a full row of a log read with [Configure]'s settings.
func (t *Table) AppendRow(dst []byte, row []any) []byte {
	return t.appendRow(dst, func(i int) value { return logged(row[i]) })
}

// AppendKey appends a row's primary key as plain text, or nothing if the table has none.
// The parts of a compound key are joined by commas, with a backslash before their own
// commas and backslashes.
func (t *Table) AppendKey(dst []byte, row []any) []byte {
	return t.appendKey(dst, func(i int) value { return logged(row[i]) })
}

// AppendSelected is [Table.AppendRow] for a row of [Table.Select].
func (t *Table) AppendSelected(dst []byte, row []mysql.FieldValue) []byte {
	return t.appendRow(dst, func(i int) value { return selected(&row[i]) })
}

// AppendSelectedKey is [Table.AppendKey] for a row of [Table.Select].
func (t *Table) AppendSelectedKey(dst []byte, row []mysql.FieldValue) []byte {
	return t.appendKey(dst, func(i int) value { return selected(&row[i]) })
}

func (t *Table) appendRow(dst []byte, at func(int) value) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i := range t.columns {
		c := &t.columns[i]
		if c.member == "" {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = c.append(append(dst, c.member...), at(i))
	}
	return append(dst, '}')
}

func (t *Table) appendKey(dst []byte, at func(int) value) []byte {
	for n, i := range t.key {
		if n > 0 {
			dst = append(dst, ',')
		}
		start := len(dst)
		dst = t.columns[i].append(dst, at(i))
		part := dst[start:]
		if part[0] == '"' {
			part = unquote(part)
		}
		if len(t.key) > 1 && bytes.ContainsAny(part, `\,`) {
			part = []byte(strings.ReplaceAll(strings.ReplaceAll(string(part), `\`, `\\`), ",", `\,`))
		}
		dst = append(dst[:start], part...)
	}
	return dst
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // this package quoted it
	return []byte(text)
}
