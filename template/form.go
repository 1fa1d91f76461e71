package template

import (
	"fmt"
	"iter"
	"net/url"
	"slices"

	"github.com/tocsin/tocsin/event"
)

// Form returns the template of an application/x-www-form-urlencoded body, given
// a JSON object like that of [JSON]. A field that is null or missing is left
// out, an array repeats its field, and an object is sent as JSON text.
func Form(src string, funcs ...Functions) (Templater, error) {
	root, err := parseJSON(src)
	if err != nil {
		return nil, err
	}
	b := newBuilder(funcs)
	b.form(root)
	return b.body(src, formType)
}

// form starts every field with an ampersand, since only the event decides which comes first.
func (b *builder) form(root event.Value) {
	switch root.Kind() {
	case event.Object:
		b.rewritten(dropAmpersand, func() {
			for name, field := range root.Members() {
				if hasMarker(name) {
					b.failf("the name of a form's field cannot hold a value: %q", name)
				}
				for v := range repeats(field) {
					b.formField(name, v)
				}
			}
		})
	case event.String:
		if p, ok := lone(b.split(root.Text())); ok {
			b.rewritten(dropAmpersand, func() { b.piece(p, required(p, asFields(p))) })
		} else if len(b.errs) == 0 {
			b.embed(root.Text(), formEscaper.write)
		}
	default:
		b.failf("a form is an object of fields, not a JSON %v", root.Kind())
	}
}

func (b *builder) formField(name string, v event.Value) {
	var pieces []piece
	switch v.Kind() {
	case event.Null:
		return
	case event.String:
		pieces = b.split(v.Text())
	default:
	}
	if p, ok := lone(pieces); ok {
		b.piece(p, func(dst []byte, v event.Value) ([]byte, error) { return appendField(dst, len(dst), name, v) })
		return
	}
	b.literal("&" + url.QueryEscape(name) + "=")
	if v.Kind() == event.String {
		b.escaped(pieces, formEscaper)
	} else {
		b.rewritten(formEscaper.escape, func() { b.json(v) })
	}
}

// asFields writes an object of the event's as a whole form.
func asFields(p piece) writer {
	return func(dst []byte, v event.Value) (out []byte, err error) {
		if v.Kind() != event.Object {
			return dst, fmt.Errorf("%s is a JSON %v, but a form needs an object", p.name(), v.Kind())
		}
		out = dst
		for name, field := range v.Members() {
			if out, err = appendField(out, len(dst), name, field); err != nil {
				return dst, err
			}
		}
		return out, nil
	}
}

// appendField bounds dst[from:] as it goes, since an array repeats a name that the event may have chosen.
func appendField(dst []byte, from int, name string, field event.Value) ([]byte, error) {
	for v := range repeats(field) {
		if !v.IsNull() {
			dst = append(dst, '&')
			dst = append(formEscaper.escape(append(dst, name...), len(dst)), '=')
			dst = formEscaper.escape(appendText(dst, v), len(dst))
		}
		if len(dst)-from > MaxSize {
			return dst, ErrTooLarge
		}
	}
	return dst, nil
}

// repeats yields an array's elements, or any other value once.
func repeats(field event.Value) iter.Seq[event.Value] {
	return func(yield func(event.Value) bool) {
		if field.Kind() == event.Array {
			field.Elements()(yield)
		} else {
			yield(field)
		}
	}
}

func dropAmpersand(dst []byte, from int) []byte {
	return slices.Delete(dst, from, min(from+1, len(dst)))
}
