// Package bloblang runs the part of Bloblang, the mapping language of Benthos
// and Bento, that notification jobs use.
//
// Whatever is outside that part is refused when a template is built, by name and
// place. The templates are safe for concurrent use, and have a String method
// that returns their source.
package bloblang

import (
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/template"
)

// An Error is a mistake in a mapping or an interpolation. Its Line and Column
// count from 1 within the source, and its text ends with a caret under the place.
type Error = dsl.Error

// Mapping returns the template that renders a mapping's result as JSON, or returns
// [template.ErrDropped] if that is deleted(). A result that is the event itself
// keeps its bytes. A mistake in src is an [*Error].
func Mapping(src string) (template.Templater, error) {
	programs, err := newPool(func() (*program, error) {
		p := newParser(src, 0, forText)
		return p.finish(p.mapping())
	})
	if err != nil {
		return nil, dsl.Locate("mapping", src, err)
	}
	return &named{source: src, Func: func(dst []byte, e *event.Event) ([]byte, error) {
		p := programs.get()
		defer programs.put(p)
		if _, err := p.run(e); err != nil {
			return dst, err
		}
		return p.frame.appendRoot(dst)
	}}, nil
}

// Content returns the template of an event as Bento sends it: a string as its
// bare text, and anything else as JSON.
func Content() template.Templater {
	return &named{source: "${! content() }", Func: func(dst []byte, e *event.Event) ([]byte, error) {
		if whole := e.Get(event.Path{}); whole.Kind() == event.String {
			return whole.AppendText(dst), nil
		}
		return append(dst, e.Data()...), nil
	}}
}

type named struct {
	template.Func
	source string
}

func (t *named) String() string { return t.source }

// A pool gives each goroutine its own copy of a program. An evaluator is passed
// only the event, so variables and the result live in the closures of the copy.
type pool struct{ idle sync.Pool }

func newPool(compile func() (*program, error)) (*pool, error) {
	first, err := compile()
	if err != nil {
		return nil, err
	}
	p := new(pool)
	p.idle.New = func() any {
		another, err := compile()
		if err != nil { // a time zone has left the disk since
			return failing(err)
		}
		return another
	}
	p.put(first)
	return p, nil
}

func (p *pool) get() *program     { return p.idle.Get().(*program) }
func (p *pool) put(done *program) { p.idle.Put(done) }
