package redis

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tocsin/tocsin/event"
)

// maxIdleBuffer is the most that a buffer keeps after a run of large entries.
const maxIdleBuffer = 4 << 20

// An entry has no fields if it was trimmed while it was pending.
type entry struct {
	id     string
	fields event.Fields
}

// A reply receives the raw RESP2 answer to XREADGROUP, and parses it in place.
// go-redis's own parsing makes a map for each entry, which loses the order of its
// fields and costs more than all the rest of a read.
type reply struct {
	bytes.Buffer
	entries []entry
	fields  event.Fields
}

func (r *reply) reset() {
	if r.Cap() > maxIdleBuffer && r.Len() < r.Cap()/8 {
		*r = reply{}
	}
	r.Reset()
}

// Write turns an error reply into an error, which go-redis does not do for a raw
// command. It can then follow a Cluster's redirections and drop a demoted master.
func (r *reply) Write(p []byte) (int, error) {
	if r.Len() == 0 && bytes.HasPrefix(p, []byte("-")) {
		return 0, replyError(p[1:])
	}
	return r.Buffer.Write(p)
}

type replyError string

func (e replyError) Error() string { return string(e) }

// RedisError tells go-redis that the connection is sound.
func (replyError) RedisError() {}

var errMalformed = errors.New("the reply to XREADGROUP is malformed")

// parse reads [[stream, [[id, [name, value, ...]], ...]]], or the nil of a wait
// that timed out. The fields point into the buffer, and the IDs are copies.
func (r *reply) parse() ([]entry, error) {
	p := parser{rest: unsafe.String(unsafe.SliceData(r.Bytes()), r.Len())} //nolint:gosec // not kept past reset
	r.entries, r.fields = r.entries[:0], r.fields[:0]
	if streams := p.length('*'); streams > 0 {
		p.pair()
		p.bulk()
		for n := p.length('*'); n > 0 && !p.failed; n-- {
			p.pair()
			id, first := strings.Clone(p.bulk()), len(r.fields)
			for n := p.length('*'); n > 0 && !p.failed; n -= 2 {
				r.fields = append(r.fields, event.Field{Name: p.bulk(), Value: p.bulk()})
			}
			r.entries = append(r.entries, entry{id, r.fields[first:]})
		}
	}
	if p.failed || p.rest != "" {
		return nil, errMalformed
	}
	return r.entries, nil
}

const crlf = "\r\n"

// A parser returns zero values once it has failed.
type parser struct {
	rest   string
	failed bool
}

func (p *parser) fail() { p.rest, p.failed = "", true }

// length reads the header of an array or a string. That of a nil is -1.
func (p *parser) length(kind byte) int {
	if end := strings.IndexByte(p.rest, '\n'); end > len("*\r") && p.rest[0] == kind && p.rest[end-1] == '\r' {
		if n, err := strconv.Atoi(p.rest[1 : end-1]); err == nil {
			p.rest = p.rest[end+1:]
			return n
		}
	}
	p.fail()
	return 0
}

func (p *parser) pair() {
	if p.length('*') != 2 {
		p.fail()
	}
}

func (p *parser) bulk() string {
	n := p.length('$')
	if n < 0 || n > len(p.rest)-len(crlf) {
		p.fail()
		return ""
	}
	text := p.rest[:n]
	p.rest = p.rest[n+len(crlf):]
	return text
}
