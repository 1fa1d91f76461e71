package bloblang

import (
	"github.com/tocsin/tocsin/event"
)

// appendContainer appends an array or object of count children. It stops once
// past the limit on size, which its caller checks.
func appendContainer(dst []byte, kind event.Kind, count int, child func(dst []byte, i int) []byte) []byte {
	brackets, limit := "[]", len(dst)+event.MaxSize
	if kind == event.Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := 0; i < count && len(dst) <= limit; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = child(dst, i)
	}
	return append(dst, brackets[1])
}

func appendKey(dst []byte, container event.Kind, key string) []byte {
	if container != event.Object {
		return dst
	}
	return append(event.AppendQuoted(dst, key), ':')
}

// appendText appends a string as it is, and anything else as compact JSON with
// its keys in order, so that equal objects make equal keys.
func (f *frame) appendText(dst []byte, v event.Value) []byte {
	if v.Kind() == event.String {
		return v.AppendText(dst)
	}
	return f.appendSorted(dst, v)
}

func (f *frame) appendSorted(dst []byte, v event.Value) []byte {
	if v.Kind() < event.Array || f.spend(v) != nil { // out of work, the run fails anyway
		return v.AppendJSON(dst)
	}
	children := f.children(v)
	return appendContainer(dst, v.Kind(), len(children), func(dst []byte, i int) []byte {
		return f.appendSorted(appendKey(dst, v.Kind(), children[i].Key), children[i].Value)
	})
}

// textOf is appendText as a string.
func (f *frame) textOf(v event.Value) string {
	if v.Kind() == event.String {
		return v.Text()
	}
	return f.event.Compose(func(dst []byte) []byte { return f.appendSorted(dst, v) })
}
