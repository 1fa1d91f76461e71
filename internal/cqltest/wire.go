package cqltest

import (
	"encoding/binary"
	"fmt"
)

// The opcodes of the native protocol.
const (
	opError     = 0x00
	opStartup   = 0x01
	opReady     = 0x02
	opChallenge = 0x03
	opOptions   = 0x05
	opSupported = 0x06
	opQuery     = 0x07
	opResult    = 0x08
	opPrepare   = 0x09
	opExecute   = 0x0A
	opRegister  = 0x0B
	opBatch     = 0x0D
	opLogin     = 0x0F
	opLoggedIn  = 0x10
)

// The kinds of result.
const (
	kindVoid = 1 + iota
	kindRows
	kindKeyspace
	kindPrepared
)

// A reader takes a request's body apart. Past the end it yields zeros and
// sets truncated.
type reader struct {
	rest      []byte
	truncated bool
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.rest, r.truncated = nil, true
		return make([]byte, 8)
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) short() int { return int(binary.BigEndian.Uint16(r.take(2))) }
func (r *reader) int() int   { return int(signed(r.take(4))) }

// value reads bytes, which are nil for null, and reports whether they are set.
func (r *reader) value() ([]byte, bool) {
	n := r.int()
	if n < 0 {
		return nil, n == -1
	}
	return r.take(n), true
}

func (r *reader) bytes() []byte {
	b, _ := r.value()
	return b
}

func (r *reader) terms() []term {
	terms := make([]term, r.short())
	for i := range terms {
		terms[i].value, terms[i].set = r.value()
	}
	return terms
}

// params are what a request says besides its statement.
type params struct {
	consistency int
	values      []term
	pageSize    int
	pageState   []byte
	time        int64
}

// options reads what follows the statement of a query, or those of a batch.
func (r *reader) options(now int64) params {
	p := params{consistency: r.short(), time: now}
	flags := r.take(1)[0]
	if flags&0x01 != 0 {
		p.values = r.terms()
	}
	if flags&0x04 != 0 {
		p.pageSize = r.int()
	}
	if flags&0x08 != 0 {
		p.pageState = r.bytes()
	}
	if flags&0x10 != 0 {
		r.short() // one node is serial at any level
	}
	if flags&0x20 != 0 {
		p.time = signed(r.take(8))
	}
	return p
}

// A body is a response being built.
type body []byte

func (b body) short(n int) body     { return append(b, bigEndian(int64(n))[6:]...) }
func (b body) int(n int) body       { return append(b, bigEndian(int64(n))[4:]...) }
func (b body) string(s string) body { return append(b.short(len(s)), s...) }

func (b body) bytes(v []byte) body {
	if v == nil {
		return b.int(-1)
	}
	return append(b.int(len(v)), v...)
}

func (b body) columns(t *table, columns []Column) body {
	b = b.string(t.Keyspace).string(t.Name)
	for _, c := range columns {
		b = b.string(c.Name).short(int(c.Type))
		if c.Type == textSet {
			b = b.short(int(Text))
		}
	}
	return b
}

func (b body) metadata(t *table, columns []Column, pageState []byte) body {
	switch {
	case len(columns) == 0:
		return b.int(4).int(0)
	case pageState != nil:
		return b.int(3).int(len(columns)).bytes(pageState).columns(t, columns)
	}
	return b.int(1).int(len(columns)).columns(t, columns)
}

func (b body) rows(t *table, columns []Column, cells [][]byte, pageState []byte) body {
	b = b.int(kindRows).metadata(t, columns, pageState).int(len(cells) / len(columns))
	for _, c := range cells {
		b = b.bytes(c)
	}
	return b
}

func void() body { return body{}.int(kindVoid) }

// A refusal is an error as the protocol carries it.
type refusal struct {
	code    int
	message string
	detail  body
}

func (r *refusal) Error() string { return r.message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(0x2200, format, args...) }
func malformed(message string) error           { return refuse(0x000A, "%s", message) }
