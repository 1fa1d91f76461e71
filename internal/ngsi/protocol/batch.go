package protocol

import (
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// Limits on one request.
const (
	maxElements = 50_000
	maxFields   = 250_000 // attributes and metadata
)

var errTooMany = fmt.Errorf("a request may hold %d entities, with %d attributes and metadata in all", maxElements, maxFields)

// A batch is what one request holds, in any version, and the memory to answer it.
// Its text points into the body.
type batch struct {
	subscription string
	elements     []element
	overfull     bool
	// fields is the latest block of them, in which those of the next element start at next.
	fields           []field
	next, fieldCount int

	row      []event.Value // by column
	scratch  []byte
	messages []source.Message
}

// An element is one entity as it was sent.
type element struct {
	raw     event.Value
	id, typ string
	pattern bool
	fields  []field // each attribute, and then its metadata
	err     error   // why it makes no event
}

// A field is an attribute or a metadata as it was sent.
type field struct {
	fieldName
	typ   string
	value event.Value
}

// addElement adds e with the fields that were added since the last element.
// It reports whether there is room for more.
func (b *batch) addElement(e element) bool {
	if b.overfull = b.overfull || len(b.elements) == maxElements; !b.overfull {
		e.fields, b.next = b.fields[b.next:], len(b.fields)
		b.elements = append(b.elements, e)
	}
	return !b.overfull
}

func (b *batch) addField(f field) {
	if b.overfull = b.overfull || b.fieldCount == maxFields; b.overfull {
		return
	}
	// Earlier elements keep their block alive, so append's copy of their fields would be a second one.
	if len(b.fields) == cap(b.fields) {
		const leastBlock, usualBlock = 8, 512
		own := b.fields[b.next:]
		size := max(leastBlock, min(2*cap(b.fields), usualBlock), 2*len(own))
		b.fields, b.next = append(make([]field, 0, size), own...), 0
	}
	b.fields, b.fieldCount = append(b.fields, f), b.fieldCount+1
}

// firstFailure returns the first error of type E among the elements.
func firstFailure[E error](b *batch) (first E, ok bool) {
	for i := range b.elements {
		if first, ok = errors.AsType[E](b.elements[i].err); ok {
			break
		}
	}
	return first, ok
}

// reset empties b, and reports whether it is small enough to keep.
func (b *batch) reset() bool {
	clear(b.elements)
	clear(b.fields)
	clear(b.row)
	clear(b.messages)
	*b = batch{elements: b.elements[:0], fields: b.fields[:0], row: b.row[:0], scratch: b.scratch[:0], messages: b.messages[:0]}
	return cap(b.elements)+cap(b.fields) <= 1024 && cap(b.scratch) <= 64<<10
}
