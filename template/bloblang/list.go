package bloblang

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

func listMethods() map[string]routine {
	test, query := []param{{"test", lambda}}, []param{{"query", lambda}}
	return map[string]routine{
		"length":     {on: texts | arrays | objects, run: length},
		"contains":   {on: texts | arrays | objects, params: []param{{"value", anything}}, prepare: prepareContains},
		"index":      {on: arrays, params: []param{{"index", numbers}}, run: index},
		"slice":      {on: texts | arrays, params: []param{{"low", numbers}, {"high", numbers | omitted}}, run: slice},
		"join":       {on: arrays, params: []param{{"delimiter", texts | omitted}}, run: join},
		"append":     {on: arrays, rest: anything, run: appendAll},
		"flatten":    {on: arrays, run: flatten},
		"enumerated": {on: arrays, run: enumerated},
		"sum":        {on: arrays | numbers, builtin: "sum", guard: holdsOnly(numbers, 0)},
		"min":        {on: arrays, builtin: "min", guard: holdsOnly(numbers, 1)},
		"max":        {on: arrays, builtin: "max", guard: holdsOnly(numbers, 1)},
		"map_each":   {on: arrays | objects, params: query, run: mapEach},
		"filter":     {on: arrays | objects, params: test, run: filter},
		"any":        {on: arrays, params: test, run: quantifier(true)},
		"all":        {on: arrays, params: test, run: quantifier(false)},
		"sort":       {on: arrays, params: []param{{"compare", lambda | omitted}}, run: sortElements},
		"sort_by":    {on: arrays, params: query, run: sortByKey},
		"unique":     {on: arrays, params: []param{{"emit", lambda | omitted}}, run: unique},
	}
}

// lengthOf counts a string's bytes, as Bento does.
func lengthOf(v event.Value) int {
	if v.Kind() == event.String {
		return len(v.Text())
	}
	return v.Len()
}

func length(c *site) (event.Value, error) {
	if c.args[0].Kind() == event.Object { // which may repeat a key
		return event.OfInt(int64(len(c.children(c.args[0])))), nil
	}
	return event.OfInt(int64(lengthOf(c.args[0]))), nil
}

// prepareContains takes a constant array apart once.
func prepareContains(call *expr.Node) (runner, error) {
	target := call.Args[0]
	if !target.IsConstant() || target.Kind() != event.Array {
		return contains, nil
	}
	elements := slices.Collect(target.Value.Elements())
	return func(c *site) (event.Value, error) {
		return event.OfBool(slices.ContainsFunc(elements, func(v event.Value) bool { return c.equal(c.args[1], v) })), nil
	}, nil
}

func contains(c *site) (event.Value, error) {
	if c.args[0].Kind() == event.String {
		return event.OfBool(strings.Contains(c.arg(0), c.textOf(c.args[1]))), nil
	}
	for _, v := range c.event.Children(c.args[0]) {
		if c.equal(c.args[1], v) {
			return event.OfBool(true), nil
		}
	}
	return event.OfBool(false), nil
}

func index(c *site) (event.Value, error) {
	i, count := whole(c.args[1]), int64(lengthOf(c.args[0]))
	if i < -count || i >= count {
		return nothing, fmt.Errorf("index %d is outside a length of %d", i, count)
	}
	if i < 0 {
		i += count
	}
	if c.args[0].Kind() == event.String {
		return c.between(int(i), int(i+1))
	}
	return expr.At(c.event, c.args[0], event.OfInt(i)), nil
}

// bound returns an end of a slice, which counts from the back if it is negative.
func (c *site) bound(arg, otherwise, count int) int {
	if !c.given(arg) {
		return otherwise
	}
	i := whole(c.args[arg])
	if i < 0 {
		i += int64(count)
	}
	return int(min(max(i, 0), int64(count)))
}

// cut is target[low:high], which counts a string's characters and is empty where slice fails.
func cut(c *site) (event.Value, error) {
	if c.args[0].Kind() == event.String {
		high := int64(len(c.arg(0)))
		if c.given(2) {
			high = whole(c.args[2])
		}
		return event.OfString(expr.Substring(c.arg(0), whole(c.args[1]), high)), nil
	}
	count := c.args[0].Len()
	low := c.bound(1, 0, count)
	return c.between(low, max(low, c.bound(2, count, count)))
}

func slice(c *site) (event.Value, error) {
	count := lengthOf(c.args[0])
	low, high := c.bound(1, 0, count), c.bound(2, count, count)
	if from, to := whole(c.args[1]), whole(c.args[2]); low > high || from > int64(high) || to > 0 && from >= to {
		return nothing, errors.New("slice() needs a start before its end, and within the length")
	}
	return c.between(low, high)
}

// between cuts a string by bytes, but leaves out a character that a cut would split.
func (c *site) between(low, high int) (event.Value, error) {
	if c.args[0].Kind() == event.Array {
		return c.collect(event.Array, c.children(c.args[0])[low:high])
	}
	text := c.arg(0)
	for low < high && !utf8.RuneStart(text[low]) {
		low++
	}
	for low < high && high < len(text) && !utf8.RuneStart(text[high]) {
		high--
	}
	return event.OfString(text[low:high]), nil
}

func holdsOnly(want kinds, atLeast int) func(*site) error {
	return func(c *site) error {
		if c.args[0].Len() < atLeast {
			return fmt.Errorf("%s needs an array that is not empty", c.name)
		}
		for _, v := range c.event.Children(c.args[0]) {
			if !want.has(v) {
				return mismatch("each element for "+c.name, want, v)
			}
		}
		return nil
	}
}

func join(c *site) (event.Value, error) {
	if err := holdsOnly(texts, 0)(c); err != nil {
		return nothing, err
	}
	return withinLimit(expr.Join(c.event, c.args[0], event.OfString(c.arg(1))))
}

func splitArray(c *site) (event.Value, error) {
	var runs []expr.Child
	for rest := c.children(c.args[0]); ; {
		end := slices.IndexFunc(rest, func(child expr.Child) bool { return c.equal(c.args[1], child.Value) })
		if end < 0 {
			end = len(rest)
		}
		run, err := c.collect(event.Array, rest[:end])
		if err != nil {
			return nothing, err
		}
		if runs = append(runs, expr.Child{Value: run}); end == len(rest) {
			return c.collect(event.Array, runs)
		}
		rest = rest[end+1:]
	}
}

func appendAll(c *site) (event.Value, error) {
	children := c.children(c.args[0])
	for _, v := range c.args[1:] {
		children = append(children, expr.Child{Value: v})
	}
	return c.collect(event.Array, children)
}

// spread returns an array's elements, or any other value alone.
func (f *frame) spread(v event.Value) []expr.Child {
	if v.Kind() == event.Array {
		return f.children(v)
	}
	return []expr.Child{{Value: v}}
}

func flatten(c *site) (event.Value, error) {
	var flat []expr.Child
	for _, child := range c.children(c.args[0]) {
		flat = append(flat, c.spread(child.Value)...)
	}
	return c.collect(event.Array, flat)
}

func enumerated(c *site) (event.Value, error) {
	return c.rebuild(event.Array, func(i int, child expr.Child) (event.Value, error) {
		return c.pair("index", event.OfInt(int64(i)), "value", child.Value)
	})
}
