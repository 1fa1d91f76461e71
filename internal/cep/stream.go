package cep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A stream carries events to the taps of the statements that read it. A row of
// it has a value for each field or, if its fields are dynamic, the JSON of the event.
type stream struct {
	name   string
	fields []Field
	// paths find the fields in an event from outside, and time its time.
	paths []event.Path
	time  *event.Path

	// derived is set if its fields are those that a statement selects.
	derived       bool
	read, written bool
	window        *namedWindow
	// isInflow marks the unnamed stream of what is inserted into a named window.
	isInflow bool
	users    []*statement
	timeline *timeline

	taps     []*tap
	unrouted []int
	routes   []*route

	// The current event is in row, or in doc if the fields are dynamic.
	row, parsed flow.Row
	doc         event.Event
	wanted      []int
	chosen      []*tap
	// dispatched counts the rows that statements have sent down it.
	dispatched int
}

func (n *network) declare(declared Stream) error {
	s := newStream(declared.Name, declared.Fields)
	for i, field := range declared.Fields {
		if field.Path == "" {
			continue
		}
		var err error
		if s.paths[i], err = event.ParsePath(field.Path); err != nil {
			return err
		}
	}
	if declared.Time != "" {
		path, err := event.ParsePath(declared.Time)
		if err != nil {
			return err
		}
		s.time = &path
	}
	n.streams[s.name] = s
	return nil
}

func newStream(name string, fields []Field) *stream {
	s := &stream{name: name, fields: fields, parsed: make(flow.Row, len(fields))}
	for _, field := range fields {
		s.paths = append(s.paths, event.MustPath(quotedKey(field.Name)))
	}
	return s
}

func quotedKey(name string) string { return "[" + strconv.Quote(name) + "]" }

func (s *stream) isDynamic() bool { return len(s.fields) == 0 }

func (s *stream) isInput() bool { return s.read && s.window == nil && !s.derived }

func (s *stream) field(name string) int {
	return slices.IndexFunc(s.fields, func(f Field) bool { return f.Name == name })
}

func (s *stream) fieldNames() []string {
	names := make([]string, len(s.fields))
	for i, field := range s.fields {
		names[i] = field.Name
	}
	return names
}

// signature is what the state of a statement that uses s depends on.
func (s *stream) signature() string {
	var text strings.Builder
	for _, field := range s.fields {
		fmt.Fprintf(&text, "%q %s,", field.Name, field.Type)
	}
	if s.window != nil {
		text.WriteString(s.window.source.st.fingerprint())
	}
	return text.String()
}

// parse makes an event from outside the current one.
func (s *stream) parse(data []byte) (err error) {
	if err := s.doc.Reset(data); err != nil {
		return err
	}
	if data[0] != '{' {
		if kind := s.doc.Get(event.Path{}).Kind(); kind != event.Object {
			return fmt.Errorf("the event is a JSON %s, and statements read objects", kind)
		}
	}
	for i := range s.fields {
		if s.parsed[i], err = scalar.Convert(s.doc.Get(s.paths[i]), s.fields[i].Type); err != nil {
			return fmt.Errorf("field %q: %w", s.fields[i].Name, err)
		}
	}
	s.row = s.parsed
	return nil
}

func (s *stream) appendJSON(dst []byte, row flow.Row) []byte {
	if s.isDynamic() {
		return append(dst, row[0].Text()...)
	}
	dst = append(dst, '{')
	for i, field := range s.fields {
		dst = scalar.AppendJSON(appendMemberName(dst, field.Name), field.Type, row[i])
	}
	return append(dst, '}')
}

// appendMemberName starts a member of the object that dst ends within.
func appendMemberName(dst []byte, name string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(event.AppendQuoted(dst, name), ':')
}

func (s *stream) dispatchRow(row flow.Row) error {
	s.dispatched++
	if s.row = row; s.isDynamic() {
		if err := s.doc.Reset([]byte(row[0].Text())); err != nil {
			return fmt.Errorf("a row of %s: %w", s.name, err)
		}
	}
	s.dispatch()
	return nil
}

// dispatch gives the current event to the statements that want it. Every filter
// is tested before any statement runs, so none sees what another has just changed.
func (s *stream) dispatch() {
	s.chosen = s.chosen[:0]
	for _, at := range s.wanting() {
		if t := s.taps[at]; t.accepts() {
			s.chosen = append(s.chosen, t)
		}
	}
	chosen := s.chosen
	for i, t := range chosen {
		t.take(t.row)
		if i+1 == len(chosen) || chosen[i+1].st != t.st {
			t.st.settle()
		}
	}
}
