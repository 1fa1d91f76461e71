package document

import (
	"cmp"
	"encoding"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tocsin/tocsin/internal/check"
)

// Decode fills dst from n by yaml tags, and returns an [*Error] for each mistake,
// joined. An unknown key is a mistake. What n leaves out, or sets to null, keeps
// the value that it had; so does everything if n is nil.
//
// Numbers and booleans may be quoted, a duration is text such as 1h30m or 7d, and
// a lone scalar is a list of one. A field may also be a *Node, a [Located] or an
// [encoding.TextUnmarshaler]. See [Amount] for sizes and zeros.
func Decode[T any](n *Node, dst *T) error {
	var d decoder
	d.decode(n, reflect.ValueOf(dst).Elem())
	return errors.Join(d.mistakes...)
}

// Located is a decoded value and the node that it came from, which is nil if it
// was left out.
type Located[T any] struct {
	Value T
	Node  *Node
}

// Or returns the value, or fallback if it was left out.
func (l Located[T]) Or(fallback T) T {
	if l.Node == nil {
		return fallback
	}
	return l.Value
}

func (l *Located[T]) locate(n *Node) reflect.Value {
	l.Node = n
	return reflect.ValueOf(&l.Value).Elem()
}

type locator interface{ locate(*Node) reflect.Value }

// Accepts reports whether T is a struct that [Decode] would fill from the key.
func Accepts[T any](key string) bool {
	t := reflect.TypeFor[T]()
	return t.Kind() == reflect.Struct && fieldsOf(t)[key] != nil
}

// Keys returns, in order, the keys that the struct T has.
func Keys[T any]() []string { return slices.Sorted(maps.Keys(fieldsOf(reflect.TypeFor[T]()))) }

type decoder struct{ mistakes []error }

func (d *decoder) report(at Place, err error) {
	if err != nil {
		d.mistakes = append(d.mistakes, at.errorAt("", err))
	}
}

func (d *decoder) expect(n *Node, kind Kind) bool {
	if n.Kind != kind {
		d.mistakes = append(d.mistakes, n.Errorf("must be %v, not %v", kind, n.Kind))
	}
	return n.Kind == kind
}

func (d *decoder) decode(n *Node, v reflect.Value) {
	if n == nil || n.Kind == Null {
		return
	}
	isScalar := n.Kind != List && n.Kind != Map
	switch dst := v.Addr().Interface().(type) {
	case **Node:
		*dst = n
		return
	case locator:
		d.decode(n, dst.locate(n))
		return
	case *time.Time:
		d.report(n.Place, setTime(dst, n))
		return
	case encoding.TextUnmarshaler:
		if isScalar {
			d.report(n.Place, dst.UnmarshalText([]byte(n.Text)))
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.decode(n, v.Elem())
	case reflect.Struct:
		if d.expect(n, Map) {
			d.fields(n, v)
		}
	case reflect.Map:
		if d.expect(n, Map) {
			d.entries(n, v)
		}
	case reflect.Slice:
		if isScalar && v.Type().Elem().Kind() != reflect.Struct {
			d.items([]*Node{n}, v)
		} else if d.expect(n, List) {
			d.items(n.Children, v)
		}
	default:
		d.report(n.Place, setScalar(v, n))
	}
}

func (d *decoder) fields(n *Node, v reflect.Value) {
	fields := fieldsOf(v.Type())
	for _, child := range n.Children {
		switch f := fields[child.Key]; {
		case f == nil:
			d.mistakes = append(d.mistakes, child.Unknown("key", slices.Sorted(maps.Keys(fields))))
		case f.amount != Amount{} && child.Kind != Null:
			d.report(child.Place, f.amount.set(v.FieldByIndex(f.index), child))
		default:
			d.decode(child, v.FieldByIndex(f.index))
		}
	}
}

// Unknown reports that n's key is none of the known ones, and says which was
// probably meant. What says what such a key names.
func (n *Node) Unknown(what string, known []string) error {
	hint := check.Suggest(n.Key, slices.Values(known))
	if hint == "" && len(known) > 0 {
		hint = "; use one of " + strings.Join(known, ", ")
	}
	return n.AtKey().Errorf("unknown %s%s", what, hint)
}

func (d *decoder) entries(n *Node, v reflect.Value) {
	t := v.Type()
	if t.Key().Kind() != reflect.String {
		d.report(n.Place, errNotSettable)
		return
	}
	v.Set(reflect.MakeMapWithSize(t, len(n.Children)))
	for _, child := range n.Children {
		value := reflect.New(t.Elem()).Elem()
		d.decode(child, value)
		v.SetMapIndex(reflect.ValueOf(child.Key).Convert(t.Key()), value)
	}
}

func (d *decoder) items(items []*Node, v reflect.Value) {
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Kind == Null {
			d.report(item.Place, errors.New("is empty"))
		}
		d.decode(item, v.Index(i))
	}
}

type field struct {
	index  []int
	amount Amount
}

// fieldCache holds the result of fieldsOf for each reflect.Type.
var fieldCache sync.Map

// fieldsOf returns the field that each key sets.
func fieldsOf(t reflect.Type) map[string]*field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]*field)
	}
	fields := map[string]*field{}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline") && f.Type.Kind() == reflect.Struct:
			for key, inner := range fieldsOf(f.Type) {
				fields[key] = &field{slices.Concat(f.Index, inner.index), inner.amount}
			}
		case name == "-" || !f.IsExported():
		default:
			key := cmp.Or(name, strings.ToLower(f.Name))
			fields[key] = &field{f.Index, AmountOf(key, f)}
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
