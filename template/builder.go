package template

import (
	"errors"
	"fmt"
	"maps"

	"github.com/tocsin/tocsin/event"
)

// A compiled template is a list of steps, each of which appends its part.
type compiled struct {
	source string
	steps  []Func
}

func (t *compiled) Render(dst []byte, e *event.Event) (out []byte, err error) {
	out = dst
	for _, step := range t.steps {
		if out, err = step(out, e); err != nil {
			return dst, err
		}
		if len(out)-len(dst) > MaxSize {
			return dst, ErrTooLarge
		}
	}
	return out, nil
}

func (t *compiled) String() string { return t.source }

// A builder collects a template's steps, and every mistake on the way.
type builder struct {
	funcs   Functions
	steps   []Func
	pending []byte // literal text that is not a step yet
	errs    []error
}

func newBuilder(funcs []Functions) *builder {
	b := &builder{funcs: Functions{}}
	for _, more := range funcs {
		maps.Copy(b.funcs, more)
	}
	return b
}

func (b *builder) failf(format string, args ...any) {
	b.errs = append(b.errs, fmt.Errorf(format, args...))
}

func (b *builder) split(src string) []piece {
	pieces, err := split(src)
	if err != nil {
		b.errs = append(b.errs, err)
	}
	return pieces
}

func (b *builder) literal(text string) { b.pending = append(b.pending, text...) }

func (b *builder) flush() {
	if text := string(b.pending); text != "" {
		b.steps = append(b.steps, func(dst []byte, _ *event.Event) ([]byte, error) { return append(dst, text...), nil })
		b.pending = b.pending[:0]
	}
}

// embed adds src, writing all its values in one way.
func (b *builder) embed(src string, write writer) {
	for _, p := range b.split(src) {
		b.piece(p, write)
	}
}

// piece adds literal text as it is, and a value through write.
func (b *builder) piece(p piece, write writer) {
	if p.kind == literal {
		b.literal(p.text)
		return
	}
	step, err := p.compile(b.funcs, write)
	if err != nil {
		b.errs = append(b.errs, err)
		return
	}
	b.flush()
	b.steps = append(b.steps, step)
}

// rewritten adds what build adds, and has rewrite change that part once it is rendered.
func (b *builder) rewritten(rewrite func(dst []byte, from int) []byte, build func()) {
	b.flush()
	outer := b.steps
	b.steps = nil
	build()
	b.flush()
	inner := &compiled{steps: b.steps}
	b.steps = outer
	b.steps = append(b.steps, func(dst []byte, e *event.Event) ([]byte, error) {
		out, err := inner.Render(dst, e)
		return rewrite(out, len(dst)), err
	})
}

func (b *builder) finish(src string) (compiled, error) {
	b.flush()
	return compiled{source: src, steps: b.steps}, errors.Join(b.errs...)
}

func (b *builder) template(src string) (Templater, error) {
	t, err := b.finish(src)
	if err != nil {
		return nil, err
	}
	return &t, nil
}
