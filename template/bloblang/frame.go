package bloblang

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/template"
)

// Work is counted in bytes handled, which bounds time and memory alike.
const (
	maxWork   = 16 * event.MaxSize
	stepWork  = 32      // for a call or an element, however small
	parseWork = 1 << 10 // for a pattern, path or time zone that comes from the event
)

var (
	errTooLarge = fmt.Errorf("the result is over the limit of %d bytes or %d levels", event.MaxSize, event.MaxDepth)
	errTooSlow  = fmt.Errorf("the mapping handles more than %d MiB for one event; look for a loop inside a loop", maxWork>>20)
	errNull     = errors.New("null")
)

// Bloblang has two results beyond JSON. Nothing, as from an if with no else, is a
// missing value: a field that is absent reads as null. And deleted() is an error,
// which rises to the assignment, literal or method that has a use for it.
var (
	nothing    event.Value
	errDeleted = template.ErrDropped
)

// isDeleted is on the path of every filtered event, and the error is never wrapped.
func isDeleted(err error) bool { return err == errDeleted } //nolint:errorlint // see above

// A program is one compiled copy of a source, for one goroutine at a time.
type program struct {
	frame  *frame
	eval   expr.Evaluator
	source string
}

func failing(err error) *program {
	return &program{frame: new(frame), eval: func(*event.Event) (event.Value, error) { return nothing, err }}
}

func (p *program) run(e *event.Event) (event.Value, error) {
	f := p.frame
	f.event, f.work, f.dropped = e, 0, false
	f.root.become(nothing)
	for _, variable := range f.variables {
		*variable = nothing
	}
	v, err := p.eval(e)
	if f.work > maxWork { // which catch() cannot hide
		return nothing, errTooSlow
	}
	return v, err
}

// A frame is the state of one run.
type frame struct {
	event     *event.Event
	variables []*event.Value
	root      draft
	dropped   bool
	work      int
}

// spend counts the work of handling v.
func (f *frame) spend(v event.Value) error { return f.spendBytes(f.size(v)) }

func (f *frame) spendBytes(n int) error {
	if f.work = min(f.work+stepWork+min(n, maxWork), maxWork+1); f.work > maxWork {
		return errTooSlow
	}
	return nil
}

func (f *frame) size(v event.Value) int { return len(f.event.Text(v)) }

// operand evaluates something that must have a value.
func (f *frame) operand(n *expr.Node) (event.Value, error) {
	v, err := n.Eval(f.event)
	if isDeleted(err) {
		return v, errors.New("deleted() is not a value")
	} else if err != nil {
		return v, err
	}
	return v, f.spend(v)
}

// text returns the string that write appends.
func (f *frame) text(write func(dst []byte) []byte) event.Value {
	return event.OfString(f.event.Compose(write))
}

// json returns the value whose JSON write appends.
func (f *frame) json(write func(dst []byte) []byte) (event.Value, error) {
	v, err := event.OfJSON(f.event.Compose(write))
	if err != nil {
		return nothing, errTooLarge
	}
	return v, f.spend(v)
}

// collect returns the array or object that has the given children.
func (f *frame) collect(kind event.Kind, children []expr.Child) (event.Value, error) {
	return f.json(func(dst []byte) []byte {
		return appendContainer(dst, kind, len(children), func(dst []byte, i int) []byte {
			return children[i].Value.AppendJSON(appendKey(dst, kind, children[i].Key))
		})
	})
}

// children returns an array's elements, or an object's members in order of key.
func (f *frame) children(v event.Value) []expr.Child {
	f.work += stepWork * v.Len()
	return expr.SortedChildren(make([]expr.Child, 0, v.Len()), f.event, v)
}

func (f *frame) appendRoot(dst []byte) ([]byte, error) {
	switch root := &f.root; {
	case f.dropped:
		return dst, template.ErrDropped
	case !root.open && (root.value == nothing || root.value == f.event.Get(event.Path{})):
		return append(dst, f.event.Data()...), nil
	}
	out := f.root.appendJSON(dst)
	if !fitsEvent(out[len(dst):]) {
		return dst, errTooLarge
	}
	return out, nil
}

// fitsEvent scans json only if it has enough brackets to be too deep.
func fitsEvent(json []byte) bool {
	if len(json) > event.MaxSize {
		return false
	}
	if bytes.Count(json, []byte("["))+bytes.Count(json, []byte("{")) <= event.MaxDepth {
		return true
	}
	_, err := event.OfJSON(string(json))
	return err == nil
}
