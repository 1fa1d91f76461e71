package bloblang

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

func objectMethods() map[string]routine {
	path, with := []param{{"path", texts}}, []param{{"with", anything}}
	return map[string]routine{
		"get":     {on: anything, params: path, prepare: prepared(1, keysOf, get)},
		"exists":  {on: anything, params: path, prepare: prepared(1, keysOf, exists)},
		"without": {on: objects, rest: texts, run: without},
		"merge":   {on: arrays | objects, params: with, run: merging((*frame).concatenate)},
		"assign":  {on: arrays | objects, params: with, run: merging(func(_ *frame, _, later event.Value) (event.Value, error) { return later, nil })},
		"keys":    listing(func(_ *site, member expr.Child) (event.Value, error) { return event.OfString(member.Key), nil }),
		"values":  listing(func(_ *site, member expr.Child) (event.Value, error) { return member.Value, nil }),
		"key_values": listing(func(c *site, member expr.Child) (event.Value, error) {
			return c.pair("key", event.OfString(member.Key), "value", member.Value)
		}),
	}
}

func get(c *site, path []string) (event.Value, error) {
	v, err := c.lookUp(c.args[0], path)
	return orNull(v), err
}

func exists(c *site, path []string) (event.Value, error) {
	v, err := c.lookUp(c.args[0], path)
	return event.OfBool(v != nothing), err
}

func listing(element func(*site, expr.Child) (event.Value, error)) routine {
	return routine{on: objects, run: func(c *site) (event.Value, error) {
		return c.rebuild(event.Array, func(_ int, member expr.Child) (event.Value, error) { return element(c, member) })
	}}
}

func without(c *site) (event.Value, error) {
	var object draft
	object.become(c.args[0])
	for _, path := range c.args[1:] {
		object.remove(c.frame, splitPath(path.Text()), false)
	}
	return object.get(c.frame, nil)
}

// A resolver settles a key that both sides of a merge have.
type resolver func(f *frame, earlier, later event.Value) (event.Value, error)

func merging(resolve resolver) runner {
	return func(c *site) (event.Value, error) {
		switch {
		case c.args[0].Kind() == event.Array:
			return c.concatenate(c.args[0], c.args[1])
		case c.args[1].Kind() != event.Object:
			return c.args[0], nil
		default:
			return c.merge(c.args[0], c.args[1], resolve)
		}
	}
}

func (f *frame) concatenate(a, b event.Value) (event.Value, error) {
	return f.collect(event.Array, append(f.spread(a), f.spread(b)...))
}

func (f *frame) merge(a, b event.Value, resolve resolver) (_ event.Value, err error) {
	if a.Kind() != event.Object || b.Kind() != event.Object {
		return resolve(f, a, b)
	}
	members := append(f.children(a), f.children(b)...)
	slices.SortStableFunc(members, func(x, y expr.Child) int { return strings.Compare(x.Key, y.Key) })
	merged := members[:0]
	for _, member := range members {
		if last := len(merged) - 1; last < 0 || merged[last].Key != member.Key {
			merged = append(merged, member)
		} else if merged[last].Value, err = f.merge(merged[last].Value, member.Value, resolve); err != nil {
			return nothing, err
		}
	}
	return f.collect(event.Object, merged)
}
