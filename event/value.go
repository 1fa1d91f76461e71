package event

import (
	"fmt"
	"iter"
	"math"
	"strconv"
)

// A Kind is the JSON type of a [Value].
type Kind uint8

// The kinds of value. Missing is what a path finds where there is nothing.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"missing", "null", "boolean", "number", "string", "array", "object"}[k]
}

// A Value is a piece of an event, or the result of an expression. It never
// changes. The zero Value is [Missing].
type Value struct {
	text string // a string's text, or the JSON of a number, array or object
	bits uint64 // a boolean, a computed number, or a container's length
	kind Kind
	form form
}

// A form says where a number is held.
type form uint8

const (
	asDigits form = iota
	asInt
	asFloat
)

// OfNull returns null.
func OfNull() Value { return Value{kind: Null} }

// OfBool returns b as a Value.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, bits: 1}
	}
	return Value{kind: Bool}
}

// OfString returns s as a Value.
func OfString(s string) Value { return Value{kind: String, text: s} }

// OfInt returns n as a Value.
func OfInt(n int64) Value { return Value{kind: Number, form: asInt, bits: uint64(n)} } //nolint:gosec // Int undoes it

// OfFloat returns f as a Value. NaN and the infinities are written as null in JSON.
func OfFloat(f float64) Value { return Value{kind: Number, form: asFloat, bits: math.Float64bits(f)} }

// OfJSON returns the value that a JSON text holds.
func OfJSON(text string) (Value, error) {
	if len(text) > MaxSize {
		return Value{}, fmt.Errorf("value is %d bytes, over the limit of %d", len(text), MaxSize)
	}
	var root node
	s := scanner{src: text}
	if err := s.whole(&root); err != nil {
		return Value{}, err
	}
	return s.valueOf(&root, nil), nil
}

// Kind returns v's type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null or missing.
func (v Value) IsNull() bool { return v.kind <= Null }

// Bool reports whether v is the boolean true.
func (v Value) Bool() bool { return v.kind == Bool && v.bits != 0 }

// Len returns the number of elements or members in an array or object, and otherwise 0.
func (v Value) Len() int {
	if v.kind < Array {
		return 0
	}
	return int(v.bits) //nolint:gosec // at most MaxSize
}

// Elements yields an array's elements, and nothing for other kinds.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.kind == Array {
			v.children(nil, func(_ string, element Value) bool { return yield(element) })
		}
	}
}

// Members yields an object's keys and values in order, and nothing for other kinds.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.kind == Object {
			v.children(nil, yield)
		}
	}
}

func (v Value) children(a *arena, yield func(string, Value) bool) {
	s, i := scanner{src: v.text}, 0
	for range v.Len() {
		var n node
		i = s.space(s.child(s.space(i+1), 0, &n, v.kind == Object))
		if !yield(unquoted(s.src[n.keyStart:n.keyEnd], n.keyEscaped, a), s.valueOf(&n, a)) {
			return
		}
	}
}

// Text returns a string without its quotes, nothing for null or a missing
// value, and the JSON of anything else.
func (v Value) Text() string {
	switch {
	case v.kind == Bool:
		return strconv.FormatBool(v.Bool())
	case v.form != asDigits:
		return string(v.AppendText(nil))
	default:
		return v.text
	}
}

// AppendText appends what [Value.Text] returns.
func (v Value) AppendText(dst []byte) []byte {
	switch v.form {
	case asInt:
		return strconv.AppendInt(dst, int64(v.bits), 10) //nolint:gosec // see OfInt
	case asFloat:
		return appendFloat(dst, math.Float64frombits(v.bits))
	default:
		if v.kind == Bool {
			return strconv.AppendBool(dst, v.Bool())
		}
		return append(dst, v.text...)
	}
}

// AppendJSON appends v as JSON. A missing value is null.
func (v Value) AppendJSON(dst []byte) []byte {
	switch {
	case v.kind == String:
		return AppendQuoted(dst, v.text)
	case v.IsNull(), v.form == asFloat && !finite(math.Float64frombits(v.bits)):
		return append(dst, "null"...)
	default:
		return v.AppendText(dst)
	}
}

// String returns v as JSON.
func (v Value) String() string { return string(v.AppendJSON(nil)) }
