package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

func listFuncs() []*Func {
	return []*Func{
		{Name: "list", MaxArgs: Many, Result: event.Array, Build: buildList},
		{Name: "in", MinArgs: 2, MaxArgs: 2, Result: event.Bool, Role: In, Operator: isIn, Build: buildIn},
		Unary("len", event.Number, length),
		Binary("at", event.Missing, At),
		Binary("split", event.Array, Split),
		Binary("join", event.String, Join),
		Unary("keys", event.Array, keys),
		Binary("contains_any", event.Bool, containsAny).as(ContainsAny),
		Binary("contains_all", event.Bool, containsAll).as(ContainsAll),
		Binary("pluck", event.Array, pluck),
	}
}

// contains reports whether part is an element of an array, a key of an object or a piece of text.
func contains(e *event.Event, whole, part event.Value) bool {
	if whole.Kind() == event.Array {
		for _, element := range e.Children(whole) {
			if Equal(e, element, part) {
				return true
			}
		}
		return false
	}
	if whole.Kind() == event.Object {
		return At(e, whole, part).Kind() != event.Missing
	}
	text, okText := TextOf(e, whole)
	piece, okPiece := TextOf(e, part)
	return okText && okPiece && strings.Contains(text, piece)
}

func isIn(e *event.Event, part, whole event.Value) event.Value {
	return event.OfBool(contains(e, whole, part))
}

func buildIn(call *Node) (Evaluator, error) {
	whole := call.Args[1]
	if !whole.IsConstant() || whole.Kind() != event.Array {
		return applyAll(call.Args, func(e *event.Event, args Args) (event.Value, error) {
			return isIn(e, args[0], args[1]), nil
		}), nil
	}
	set, scratch := make(map[uint64][]event.Value, whole.Value.Len()), new(event.Event)
	for element := range whole.Value.Elements() {
		hash := Hash(scratch, element)
		set[hash] = append(set[hash], element)
	}
	return apply(call.Args[0], func(e *event.Event, v event.Value) event.Value {
		for _, element := range set[Hash(e, v)] {
			if Equal(e, element, v) {
				return event.OfBool(true)
			}
		}
		return event.OfBool(false)
	}), nil
}

func containsAny(e *event.Event, whole, parts event.Value) event.Value {
	return event.OfBool(parts.Kind() == event.Array && somePart(e, whole, parts, true))
}

func containsAll(e *event.Event, whole, parts event.Value) event.Value {
	return event.OfBool(parts.Kind() == event.Array && !somePart(e, whole, parts, false))
}

// somePart reports whether one of parts is present in whole, or absent from it.
func somePart(e *event.Event, whole, parts event.Value, present bool) bool {
	for _, part := range e.Children(parts) {
		if contains(e, whole, part) == present {
			return true
		}
	}
	return false
}

func length(e *event.Event, v event.Value) event.Value {
	if text, ok := TextOf(e, v); ok {
		return event.OfInt(int64(utf8.RuneCountInString(text)))
	}
	return event.OfInt(int64(v.Len()))
}

// At picks an object's member or an array's element, from the end if the index is negative.
func At(e *event.Event, container, index event.Value) (found event.Value) {
	if container.Kind() == event.Object {
		want, ok := TextOf(e, index)
		for key, value := range e.Children(container) {
			if ok && key == want {
				found = value
			}
		}
		return found
	}
	skip, ok := index.Int()
	if skip < 0 {
		skip += int64(container.Len())
	}
	for _, element := range e.Children(container) {
		if ok && skip == 0 {
			return element
		}
		skip--
	}
	return found
}

// composeList returns the list whose elements write appends with appendElement,
// or null if it is past the limits on an event.
func composeList(e *event.Event, write func(dst []byte) []byte) event.Value {
	list, err := event.OfJSON(e.Compose(func(dst []byte) []byte { return append(write(append(dst, '[')), ']') }))
	if err != nil {
		return event.OfNull()
	}
	return list
}

func appendElement(list []byte, v event.Value) []byte {
	switch {
	case len(list) > event.MaxSize: // refused already
		return list
	case len(list) > len("["):
		list = append(list, ',')
	}
	return v.AppendJSON(list)
}

func buildList(call *Node) (Evaluator, error) {
	elements := call.Args
	return func(e *event.Event) (list event.Value, err error) {
		list = composeList(e, func(dst []byte) []byte {
			for i := 0; i < len(elements) && err == nil; i++ {
				var v event.Value
				v, err = elements[i].Eval(e)
				dst = appendElement(dst, v)
			}
			return dst
		})
		return list, err
	}, nil
}

// Split cuts text at each b. It gives null if the list is too long.
func Split(e *event.Event, a, b event.Value) event.Value {
	text, okText := TextOf(e, a)
	separator, okSeparator := TextOf(e, b)
	if !okText || !okSeparator {
		return event.OfNull()
	}
	return composeList(e, func(dst []byte) []byte {
		for piece := range strings.SplitSeq(text, separator) {
			dst = appendElement(dst, event.OfString(piece))
		}
		return dst
	})
}

// Join writes the elements of a list with b between them. It gives null if that is too long.
func Join(e *event.Event, list, b event.Value) event.Value {
	separator, ok := TextOf(e, b)
	if !ok || list.Kind() != event.Array || int64(list.Len())*int64(len(separator)) > event.MaxSize {
		return event.OfNull()
	}
	return event.OfString(e.Compose(func(dst []byte) []byte {
		before := ""
		for _, element := range e.Children(list) {
			dst, before = element.AppendText(append(dst, before...)), separator
		}
		return dst
	}))
}

func keys(e *event.Event, object event.Value) event.Value {
	return mapChildren(e, object, event.Object, func(key string, _ event.Value) event.Value { return event.OfString(key) })
}

func pluck(e *event.Event, list, key event.Value) event.Value {
	return mapChildren(e, list, event.Array, func(_ string, element event.Value) event.Value { return At(e, element, key) })
}

func mapChildren(e *event.Event, v event.Value, want event.Kind, f func(string, event.Value) event.Value) event.Value {
	if v.Kind() != want {
		return event.OfNull()
	}
	return composeList(e, func(dst []byte) []byte {
		for key, value := range e.Children(v) {
			dst = appendElement(dst, f(key, value))
		}
		return dst
	})
}
