// Package event reads JSON events in place.
//
// An [Event] is checked once, when it is given its data. A [Path] then names a
// [Value] inside it, which points into the same bytes: nothing is decoded into
// maps, and numbers keep their digits.
package event

import (
	"fmt"
	"iter"
	"time"
)

// Limits on an event. One that is past either is unreadable.
const (
	MaxSize  = 16 << 20 // bytes
	MaxDepth = 256      // levels of arrays and objects
)

// An Event is a JSON document and what is known of its origin.
//
// It remembers its look-ups, so only one goroutine may use it at a time. The
// engine reuses the Event that it passes to a matcher or template: keep its
// Values, which never change, and not the Event.
type Event struct {
	// ID is the same each time that a source delivers this event.
	ID string
	// Stream names the stream that carries it.
	Stream string
	// Headers is the metadata that came with it.
	Headers Fields
	// Received is when the engine read it. Conditions take it as the present.
	Received time.Time

	data      []byte
	index     scanner
	seen      memo
	text      arena
	directory directory
	// drafts are the buffers that Compose is not using.
	drafts [][]byte
}

// Parse returns the event that data holds. See [Event.Reset].
func Parse(data []byte) (*Event, error) {
	e := new(Event)
	if err := e.Reset(data); err != nil {
		return nil, err
	}
	return e, nil
}

// Reset makes e the event that data holds, reusing its memory. The bytes are not
// copied and must never change again. If they are not JSON, the error is a
// [*SyntaxError] and e is left empty.
func (e *Event) Reset(data []byte) error {
	e.ID, e.Stream, e.Headers, e.Received, e.data = "", "", nil, time.Time{}, nil
	e.seen.reset()
	e.directory.reset()
	e.index = scanner{src: view(data), nodes: e.index.nodes[:0]}
	if len(data) > MaxSize {
		return fmt.Errorf("event is %d bytes, over the limit of %d", len(data), MaxSize)
	}
	if err := e.index.document(); err != nil {
		return err
	}
	e.data = data
	return nil
}

// Data returns the event's JSON. Do not change it.
func (e *Event) Data() []byte { return e.data }

// Get returns the value at p, whose kind is [Missing] if there is none.
func (e *Event) Get(p Path) Value {
	if len(e.index.nodes) == 0 {
		return Value{}
	}
	slot, known := e.seen.find(p)
	if !known {
		slot.value = Value{}
		if at := e.find(0, p.steps); at >= 0 {
			slot.value = e.index.valueOf(&e.index.nodes[at], &e.text)
		}
	}
	return slot.value
}

// Keep copies text into memory that e hands out in large blocks, which saves
// an allocation for each string that an expression computes.
func (e *Event) Keep(text []byte) string { return e.text.keep(text) }

// Compose keeps, as [Event.Keep] does, what write appends to an empty buffer
// that e reuses. Calls may nest.
func (e *Event) Compose(write func(dst []byte) []byte) string {
	var draft []byte
	if last := len(e.drafts) - 1; last >= 0 {
		draft, e.drafts = e.drafts[last], e.drafts[:last]
	}
	draft = write(draft[:0])
	e.drafts = append(e.drafts, draft)
	return e.Keep(draft)
}

// Text is [Value.Text], with a computed number written into e's memory.
func (e *Event) Text(v Value) string {
	if v.form == asDigits {
		return v.Text()
	}
	var room [32]byte
	return e.Keep(v.AppendText(room[:0]))
}

// Children yields an object's members, or an array's elements with empty keys.
// Unlike [Value.Members], it unescapes text into e's memory.
func (e *Event) Children(v Value) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) { v.children(&e.text, yield) }
}

// Keys yields the key of every member of every object in e, in no set order.
func (e *Event) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range e.index.nodes {
			if e.index.nodes[i].keyStart > 0 && !yield(e.key(offset(i))) {
				return
			}
		}
	}
}
