// Package template renders the parts of a notification from an event.
//
// A template is text with values in it, written as __stream__:path or as
// {{ expression }} in the language of package condition. Each constructor knows
// where its result is going and escapes values for that place, so that text from
// an event stays text. To write either marker itself, quote it: {{ '{{' }}.
//
// The templates built here are safe for concurrent use, allocate nothing while
// dst has room, and have a String method that returns their source.
package template

import (
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
)

// A Templater renders one part of a notification.
//
// The engine looks for three more methods. String identifies the template across
// restarts, ContentType gives a body's media type, and FixedHost promises that no
// event can change a URL's scheme, host or port. See also [Lister].
type Templater interface {
	// Render appends to dst and returns the result. It is called concurrently and
	// must not keep e or dst. An error makes a dead letter, but see [ErrMissing].
	Render(dst []byte, e *event.Event) ([]byte, error)
}

// Func lets a plain function be a [Templater].
type Func func(dst []byte, e *event.Event) ([]byte, error)

// Render calls f.
func (f Func) Render(dst []byte, e *event.Event) ([]byte, error) { return f(dst, e) }

// Functions are what a host adds to the expression language, by name.
type Functions = dsl.Functions

// MaxSize is the most bytes that a template of this package renders. It leaves
// room to escape the largest event.
const MaxSize = 4 * event.MaxSize

// ErrTooLarge is the error of a template that would render more than [MaxSize].
var ErrTooLarge = fmt.Errorf("the result is over the limit of %d bytes", MaxSize)

// ErrMissing is wrapped by the error for a value that is null or not in the
// event. The engine leaves out a header or argument that reports it.
var ErrMissing = errors.New("the event has no value")

// ErrDropped is what the template of a map step returns to filter the event out.
var ErrDropped = errors.New("the event is dropped")

// Text returns a template of plain text, in which a missing value is empty and
// an array or object is compact JSON.
func Text(src string, funcs ...Functions) (Templater, error) {
	b := newBuilder(funcs)
	b.embed(src, asText)
	return b.listable(src)
}

// Field returns the template of a header or argument. It is like [Text], but
// reports [ErrMissing] if any of its values is null or missing.
func Field(src string, funcs ...Functions) (Templater, error) {
	b := newBuilder(funcs)
	for _, p := range b.split(src) {
		b.piece(p, required(p, asText))
	}
	return b.listable(src)
}

// Empty returns a template that renders nothing.
func Empty() Templater { return &compiled{} }

// Must returns t, for a template written in the program. It panics if err is not nil.
func Must(t Templater, err error) Templater {
	if err != nil {
		panic(err)
	}
	return t
}
