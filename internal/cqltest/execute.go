package cqltest

import (
	"bytes"
	"math"
	"slices"
	"time"
)

func (p *params) resolve(t term) term {
	if t.marker > 0 {
		return p.values[t.marker-1]
	}
	return t
}

// number returns an integer term's value, or otherwise where there is none.
func (p *params) number(t term, otherwise int64) int64 {
	if v := p.resolve(t).value; v != nil {
		return signed(v)
	}
	return otherwise
}

// check refuses values that do not suit the statement's markers and keys.
func (s *statement) check(p *params) error {
	if len(p.values) != len(s.markers) {
		return invalid("There were %d markers(?) in CQL but %d bound variables", len(s.markers), len(p.values))
	}
	for i, c := range s.markers {
		if n, width := len(p.values[i].value), c.Type.width(); n > 0 && width > 0 && n != width {
			return invalid("Expected %d or 0 bytes for %s (%d)", width, c.Name, n)
		}
	}
	for _, part := range append([]*statement{s}, s.batch...) {
		for _, r := range part.where {
			for _, t := range r.terms {
				if v := p.resolve(t).value; v == nil {
					return invalid("Invalid null value in condition for column %s", part.table.all[r.column].Name)
				} else if len(v) == 0 && r.column == 0 && len(part.table.Partition) == 1 {
					return invalid("Key may not be empty")
				}
			}
		}
	}
	return nil
}

// execute runs a checked statement. The caller holds the node's lock.
func (n *Node) execute(s *statement, p *params) (body, error) {
	switch s.verb {
	case "SELECT":
		return s.read(p), nil
	case "USE":
		return body{}.int(kindKeyspace).string(s.keyspace), nil
	case "CREATE":
		return void(), n.schema.define(s)
	case "DROP":
		return void(), n.drop(s)
	case "ALTER":
		return void(), n.alter(s)
	case "BATCH":
		for _, part := range s.batch {
			part.change(p, p.number(s.time, p.time))
		}
	default:
		if s.conditional() {
			// A lightweight transaction goes by the server's clock.
			return s.compareAndSet(p, n.now()), nil
		}
		s.change(p, p.time)
	}
	return void(), nil
}

// keys lists the keys, or their leading parts, that WHERE names.
func (s *statement) keys(p *params) [][][]byte {
	keys := [][][]byte{nil}
	for column := range s.fixed() {
		r := s.where[slices.IndexFunc(s.where, func(r relation) bool { return r.pins(column) })]
		var longer [][][]byte
		for _, key := range keys {
			for _, t := range r.terms {
				longer = append(longer, append(slices.Clip(key), p.resolve(t).value))
			}
		}
		keys = longer
	}
	return keys
}

func (s *statement) change(p *params, at int64) {
	t := s.table
	stamp := cell{value: []byte{}, time: p.number(s.time, at), written: true}
	if ttl := p.number(s.ttl, 0); ttl > 0 {
		stamp.expires = time.Now().Add(time.Duration(ttl) * time.Second)
	}
	for _, key := range s.keys(p) {
		if s.verb == "DELETE" && len(s.assign) == 0 {
			t.erase(t.key(key), stamp.time)
			continue
		}
		cells := make([]cell, len(t.all)+1)
		if s.verb == "INSERT" {
			cells[len(t.all)] = stamp
		}
		for _, a := range s.assign {
			if v := p.resolve(a.terms[0]); v.set {
				cells[a.column] = stamp
				cells[a.column].value = v.value
			}
		}
		t.write(key, cells, stamp.time)
	}
}

// compareAndSet answers whether it applied and, if not, what stood in the way.
func (s *statement) compareAndSet(p *params, at int64) body {
	t := s.table
	current, exists := &row{cells: make([]cell, len(t.all))}, false
	for r := range t.scan(t.key(s.keys(p)[0]), "") {
		current, exists = r, true
	}
	columns, cells := []Column{{"[applied]", Boolean}}, [][]byte{{0}}
	switch {
	case (!s.ifNew || !exists) && (!s.ifExists || exists) && t.matches(current, s.conditions, p):
		s.change(p, at)
		cells[0][0] = 1
	case exists:
		for i, c := range t.all {
			if s.ifNew || slices.ContainsFunc(s.conditions, func(r relation) bool { return r.column == i }) {
				columns, cells = append(columns, c), append(cells, current.cells[i].read())
			}
		}
	}
	return body{}.rows(t, columns, cells, nil)
}

func (t *table) matches(r *row, relations []relation, p *params) bool {
	for _, rel := range relations {
		have := r.cells[rel.column].read()
		if !slices.ContainsFunc(rel.terms, func(want term) bool {
			return t.all[rel.column].Type.holds(have, rel.op, p.resolve(want).value)
		}) {
			return false
		}
	}
	return true
}

func (t Type) holds(a []byte, op string, b []byte) bool {
	if op == "=" || op == "IN" || op == "!=" {
		return (bytes.Equal(a, b) && (a == nil) == (b == nil)) != (op == "!=")
	}
	if a == nil || b == nil {
		return false
	}
	order := bytes.Compare(t.appendOrdered(nil, a), t.appendOrdered(nil, b))
	return order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2
}

// read returns one page. Its paging state is the count of rows so far and the
// key to go on from. Like Cassandra it does not look ahead, so a full page may
// be followed by an empty one.
func (s *statement) read(p *params) body {
	t := s.table
	prefixes := []string{""}
	if s.fixed() >= len(t.Partition) {
		prefixes = nil
		for _, key := range s.keys(p) {
			prefixes = append(prefixes, t.key(key))
		}
		slices.Sort(prefixes)
	}
	var sent, count int64
	var from string
	if len(p.pageState) > 8 {
		sent, from = signed(p.pageState[:8]), string(p.pageState[8:])
	}
	limit, counting := p.number(s.limit, math.MaxInt64), s.selectors[0].function == "count"
	var cells [][]byte
	for _, prefix := range slices.Compact(prefixes) {
		for r := range t.scan(prefix, from) {
			if !t.matches(r, s.where, p) {
				continue
			}
			if count++; counting {
				continue
			}
			for _, sel := range s.selectors {
				cells = append(cells, sel.of(r))
			}
			switch {
			case sent+count >= limit:
				return body{}.rows(t, s.results, cells, nil)
			case count == int64(p.pageSize):
				return body{}.rows(t, s.results, cells, append(bigEndian(sent+count), r.key+"\x00"...))
			}
		}
	}
	if counting {
		return body{}.rows(t, s.results[:1], [][]byte{bigEndian(count)}, nil)
	}
	return body{}.rows(t, s.results, cells, nil)
}

func (s selector) of(r *row) []byte {
	switch c := r.cells[s.column]; {
	case c.read() == nil, s.function == "ttl" && c.expires.IsZero():
		return nil
	case s.function == "ttl":
		return body{}.int(int(math.Ceil(time.Until(c.expires).Seconds())))
	case s.function == "writetime":
		return bigEndian(c.time)
	default:
		return c.value
	}
}
