// Package expr is the expression tree, evaluator and function library that
// every language in Tocsin shares.
//
// A parser builds a tree of [Node] and compiles it. Operators are functions like
// any other, so a language takes from [Builtin] those that mean what it means
// and supplies its own [Func] for the rest.
package expr

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/event"
)

// MaxDepth limits the operations that are inside one another, and so the stack that a tree needs.
const MaxDepth = 256

// An Evaluator computes a value. It may be called concurrently, on different events.
type Evaluator func(*event.Event) (event.Value, error)

// A Node is a constant, a field of the event, or a call.
type Node struct {
	// Value is a constant's value.
	Value event.Value
	// Path is set in a field.
	Path *event.Path
	// Func is set in a call.
	Func *Func
	Args []*Node
	// Offset counts the bytes of source before the node.
	Offset int
	// Span is the source that spells the node. It is empty if the parser implied the node.
	Span Span

	// Eval and Effects are set by Compile.
	Eval    Evaluator
	Effects Effects
}

// A Span is a range of bytes in an expression's source.
type Span struct{ From, To int32 }

// IsEmpty reports whether s covers nothing.
func (s Span) IsEmpty() bool { return s.From == s.To }

// An Error is a mistake in an expression's source.
type Error struct {
	// Offset counts the bytes before the mistake.
	Offset int
	Cause  string
}

func (e *Error) Error() string { return e.Cause }

// Errorf returns an [*Error].
func Errorf(offset int, format string, args ...any) error {
	return &Error{Offset: offset, Cause: fmt.Sprintf(format, args...)}
}

// IsConstant reports whether n.Value is all there is to n.
func (n *Node) IsConstant() bool { return n.Path == nil && n.Func == nil }

// Role returns the role of the function that n calls, if it is a call.
func (n *Node) Role() Role {
	if n.Func == nil {
		return Opaque
	}
	return n.Func.Role
}

// Kind returns the kind of n's value when that is not null, or [event.Missing]
// if only the event can tell.
func (n *Node) Kind() event.Kind {
	if n.Func != nil {
		return n.Func.Result
	}
	return n.Value.Kind()
}

// Compile makes n and the nodes under it ready to evaluate, and turns calls that
// depend on nothing into constants. The error is an [*Error].
func (n *Node) Compile() error { return n.compile(0) }

// compile is told how many operations are around n.
func (n *Node) compile(depth int) error {
	switch {
	case n.Eval != nil:
	case n.Func != nil:
		return n.compileCall(depth)
	case n.Path != nil:
		path := n.Path
		n.Eval = func(e *event.Event) (event.Value, error) { return e.Get(*path), nil }
	default:
		n.Eval = func(*event.Event) (event.Value, error) { return n.Value, nil }
	}
	return nil
}

func (n *Node) compileCall(depth int) (err error) {
	if len(n.Args) > 0 && !n.Func.Encloses {
		if depth++; depth > MaxDepth {
			return Errorf(n.Offset, "more than %d operations are nested here; split the expression", MaxDepth)
		}
	}
	if err := n.Func.checkArity(len(n.Args)); err != nil {
		return n.locate(err)
	}
	n.Effects = n.Func.Effects
	constant := true
	for _, arg := range n.Args {
		if err := arg.compile(depth); err != nil {
			return err
		}
		n.Effects |= arg.Effects
		constant = constant && arg.IsConstant()
	}
	if n.Eval, err = n.Func.Build(n); err != nil {
		return n.locate(err)
	}
	if !constant || n.Effects&Varies != 0 {
		return nil
	}
	value, err := n.Eval(new(event.Event))
	if err != nil && n.Effects&Catchable != 0 {
		return nil
	} else if err != nil {
		return n.locate(err)
	}
	*n = Node{Value: detach(value), Offset: n.Offset, Span: n.Span}
	return n.compile(depth)
}

func (n *Node) locate(err error) error {
	if _, located := errors.AsType[*Error](err); located {
		return err
	}
	return Errorf(n.Offset, "%v", err)
}

// detach copies v out of the block of memory that it was computed in, which a
// constant would otherwise keep alive.
func detach(v event.Value) event.Value {
	if v.Kind() >= event.String {
		if copied, err := event.OfJSON(v.String()); err == nil {
			return copied
		}
	}
	return v
}

// AppendKey appends text that two trees share only if they are the same computation.
func (n *Node) AppendKey(dst []byte) []byte {
	switch {
	case n.Path != nil:
		return appendSized(append(dst, '.'), n.Path.String())
	case n.Func == nil:
		return appendSized(append(dst, '0'+byte(n.Value.Kind())), n.Value.Text())
	}
	dst = append(append(dst, n.Func.Name...), '(')
	for _, arg := range n.Args {
		dst = append(arg.AppendKey(dst), ',')
	}
	return append(dst, ')')
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
