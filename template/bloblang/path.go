package bloblang

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A reference is a path into a node's value, into the result so far, or else into the event.
type reference struct {
	node   *expr.Node
	inRoot bool
	offset int
	path   []string
}

// held refers to what context holds, or to the event if it is nil.
func held(offset int, context *event.Value) reference {
	if context == nil {
		return reference{offset: offset}
	}
	return reference{node: form("this", offset, expr.Varies, func(*event.Event) (event.Value, error) { return *context, nil })}
}

func (p *parser) resolve(ref reference) *expr.Node {
	f := p.frame
	switch {
	case p.err != nil:
		return constant(0, nothing)
	case ref.inRoot:
		return form("root", ref.offset, expr.Varies, func(*event.Event) (event.Value, error) {
			if f.dropped && ref.path == nil {
				return nothing, errDeleted
			}
			return f.root.get(f, ref.path)
		})
	case ref.node == nil:
		return p.field(ref.offset, ref.path)
	case ref.path == nil:
		return ref.node
	}
	return form(".", ref.node.Offset, 0, func(e *event.Event) (event.Value, error) {
		v, err := ref.node.Eval(e)
		if err == nil || isDeleted(err) {
			v, err = f.lookUp(v, ref.path)
		}
		return orNull(v), err
	}, ref.node)
}

// field reads the event through its index. Keys go in brackets, where a dot is only a dot.
func (p *parser) field(offset int, keys []string) *expr.Node {
	var text strings.Builder
	for i, key := range keys {
		switch {
		case !isIndex(key):
			text.WriteString("[" + strconv.Quote(key) + "]")
		case strings.HasSuffix(text.String(), "]"):
			text.WriteString("." + key)
		default:
			return p.resolve(reference{node: p.field(offset, keys[:i]), path: keys[i:]})
		}
	}
	var path event.Path
	if len(keys) > 0 {
		var err error
		if path, err = event.ParsePath(text.String()); err != nil {
			p.failf(offset, "this path has more than %d steps", event.MaxDepth)
		}
	}
	return form("field", offset, expr.Varies, func(e *event.Event) (event.Value, error) { return orNull(e.Get(path)), nil })
}

func isIndex(key string) bool {
	return key != "" && strings.Trim(key, "0123456789") == ""
}

// lookUp returns the value at a path within v, or nothing.
func (f *frame) lookUp(v event.Value, path []string) (event.Value, error) {
	for _, key := range path {
		if err := f.spend(v); err != nil {
			return nothing, err
		}
		if v.Kind() == event.Array && !isIndex(key) {
			return nothing, nil
		}
		v = expr.At(f.event, v, event.OfString(key))
	}
	return v, nil
}

func orNull(v event.Value) event.Value {
	if v.Kind() == event.Missing {
		return event.OfNull()
	}
	return v
}

// splitPath reads a path given as a string, in which ~1 is a dot and ~0 a tilde.
func splitPath(path string) []string {
	keys := strings.Split(path, ".")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "."), "~0", "~")
	}
	return keys
}

// keysOf is splitPath for a path that must not hold Bento's wildcard.
func keysOf(path string) ([]string, error) {
	keys := splitPath(path)
	if slices.Contains(keys, "*") {
		return nil, errors.New("a * in a path is not supported; use map_each")
	}
	return keys, nil
}
