package bloblang

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// rebuild returns a container of what change makes of each of the target's
// children, without those for which it gives nothing.
func (c *site) rebuild(kind event.Kind, change func(i int, child expr.Child) (event.Value, error)) (event.Value, error) {
	children := c.children(c.args[0])
	kept := children[:0]
	for i, child := range children {
		v, err := change(i, child)
		if err != nil {
			return nothing, err
		}
		if v != nothing {
			kept = append(kept, expr.Child{Key: child.Key, Value: v})
		}
	}
	return c.collect(kind, kept)
}

func (f *frame) pair(firstKey string, first event.Value, secondKey string, second event.Value) (event.Value, error) {
	return f.collect(event.Object, []expr.Child{{Key: firstKey, Value: first}, {Key: secondKey, Value: second}})
}

// visit applies the lambda to an element, or to a member as {"key": ..., "value": ...}.
func (c *site) visit(child expr.Child) (v event.Value, err error) {
	if v = child.Value; c.args[0].Kind() == event.Object {
		if v, err = c.pair("key", event.OfString(child.Key), "value", v); err != nil {
			return nothing, err
		}
	}
	return c.apply(v)
}

// ask is apply for a result that must be of the given kinds.
func (c *site) ask(v event.Value, want kinds) (event.Value, error) {
	answer, err := c.apply(v)
	if isDeleted(err) || err == nil && !want.has(answer) {
		err = mismatch("the query of "+c.name, want, answer)
	}
	return answer, err
}

func mapEach(c *site) (event.Value, error) {
	return c.rebuild(c.args[0].Kind(), func(_ int, child expr.Child) (event.Value, error) {
		v, err := c.visit(child)
		if isDeleted(err) {
			return nothing, nil
		}
		return cmp.Or(v, child.Value), err
	})
}

func filter(c *site) (event.Value, error) {
	return c.rebuild(c.args[0].Kind(), func(_ int, child expr.Child) (event.Value, error) {
		switch v, err := c.visit(child); {
		case err != nil && !isDeleted(err):
			return nothing, err
		case v.Bool():
			return child.Value, nil
		default:
			return nothing, nil
		}
	})
}

// quantifier stops at the first decisive answer. As in Bento, both any and all are false of an empty array.
func quantifier(decisive bool) runner {
	return func(c *site) (event.Value, error) {
		for _, element := range c.event.Children(c.args[0]) {
			if v, err := c.ask(element, booleans); err != nil || v.Bool() == decisive {
				return v, err
			}
		}
		return event.OfBool(!decisive && c.args[0].Len() > 0), nil
	}
}

// keyOf returns the string or number that an element is sorted or told apart by.
func (c *site) keyOf(element event.Value) (event.Value, error) {
	if c.given(1) {
		return c.ask(element, numbers|texts)
	}
	if !(numbers | texts).has(element) {
		return nothing, mismatch("each element for "+c.name, numbers|texts, element)
	}
	return element, nil
}

func sortByKey(c *site) (event.Value, error) {
	return c.sorted(func(a, b event.Value) (bool, error) {
		x, errX := c.keyOf(a)
		y, errY := c.keyOf(b)
		if err := cmp.Or(errX, errY, c.spendBytes(min(c.size(x), c.size(y)))); err != nil {
			return false, err
		}
		if x.Kind() != y.Kind() {
			return false, mismatch("each element for "+c.name, 1<<x.Kind(), y)
		}
		order, _ := expr.Compare(x, y)
		return order < 0, nil
	})
}

func sortElements(c *site) (event.Value, error) {
	if !c.given(1) {
		return sortByKey(c)
	}
	return c.sorted(func(a, b event.Value) (bool, error) {
		both, err := c.pair("left", a, "right", b)
		if err != nil {
			return false, err
		}
		less, err := c.ask(both, booleans)
		return less.Bool(), err
	})
}

func (c *site) sorted(less func(a, b event.Value) (bool, error)) (_ event.Value, err error) {
	children := c.children(c.args[0])
	sort.SliceStable(children, func(i, j int) (before bool) {
		if err == nil {
			before, err = less(children[i].Value, children[j].Value)
		}
		return before
	})
	if err != nil {
		return nothing, err
	}
	return c.collect(event.Array, children)
}

func unique(c *site) (event.Value, error) {
	type bucket struct {
		hash uint64
		text string // expr.Hash takes "1" and "01" for the same
	}
	seen := make(map[bucket][]event.Value)
	return c.rebuild(event.Array, func(_ int, child expr.Child) (event.Value, error) {
		key, err := c.keyOf(child.Value)
		if err != nil {
			return nothing, err
		}
		b := bucket{text: key.Text()}
		if key.Kind() == event.Number {
			b = bucket{hash: expr.Hash(c.event, key)}
		}
		if err := c.spendBytes(c.size(key) + stepWork*len(seen[b])); err != nil {
			return nothing, err
		}
		if slices.ContainsFunc(seen[b], func(v event.Value) bool { return c.equal(v, key) }) {
			return nothing, nil
		}
		seen[b] = append(seen[b], key)
		return child.Value, nil
	})
}
