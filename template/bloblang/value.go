package bloblang

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// valueMethods convert, check and round single values.
func valueMethods() map[string]routine {
	return map[string]routine{
		"or":        {on: lazy, params: []param{{"fallback", lazy}}, run: or},
		"catch":     {on: lazy, params: []param{{"fallback", lambda}}, run: catch},
		"not":       {on: booleans, builtin: "not"},
		"not_null":  {on: values, run: itself},
		"not_empty": {on: texts | arrays | objects, run: notEmpty},
		"type":      {on: anything, run: typeName},
		"string":    {on: anything, run: func(c *site) (event.Value, error) { return event.OfString(c.textOf(c.args[0])), nil }},
		"number":    conversion(numbers, numbers|texts, expr.NumberOf),
		"bool":      conversion(booleans, booleans|numbers|texts, boolOf),
		"int64":     {on: numbers | texts, run: integer},
		"abs":       {on: numbers, builtin: "abs"},
		"ceil":      {on: numbers, builtin: "ceil"},
		"floor":     {on: numbers, builtin: "floor"},
		"round":     {on: numbers, builtin: "round"},
	}
}

func itself(c *site) (event.Value, error) { return c.args[0], nil }

func notEmpty(c *site) (event.Value, error) {
	if lengthOf(c.args[0]) == 0 {
		return nothing, errors.New("not_empty() found an empty value")
	}
	return c.args[0], nil
}

func typeName(c *site) (event.Value, error) {
	return event.OfString([...]string{"nothing", "null", "bool", "number", "string", "array", "object"}[c.args[0].Kind()]), nil
}

// conversion makes a method whose optional argument stands in for any failure,
// its target's included. Convert gives null for a string that it cannot read.
func conversion(to, from kinds, convert func(event.Value) event.Value) routine {
	return routine{on: lazy, params: []param{{"default", to | omitted}}, run: func(c *site) (event.Value, error) {
		v, err := c.operand(c.nodes[0])
		if err == nil && !from.has(v) {
			err = mismatch(c.name, from, v)
		} else if err == nil {
			if v = convert(v); v.IsNull() {
				err = fmt.Errorf("%s cannot read this string", c.name)
			}
		}
		if err != nil && c.given(1) {
			return c.args[1], nil
		}
		return v, err
	}}
}

// boolOf also reads 1, t, 0 and f, as Go does and a condition does not.
func boolOf(v event.Value) event.Value {
	if v.Kind() != event.String {
		return event.OfBool(expr.Truthy(v))
	}
	if b, err := strconv.ParseBool(v.Text()); err == nil {
		return event.OfBool(b)
	}
	return event.OfNull()
}

func integer(c *site) (event.Value, error) {
	n, ok := c.args[0].Int()
	if c.args[0].Kind() == event.String {
		parsed, err := strconv.ParseInt(c.arg(0), 0, 64)
		n, ok = parsed, err == nil
	}
	if !ok {
		return nothing, errors.New("int64() needs a whole number that fits 64 bits; use round() first")
	}
	return event.OfInt(n), nil
}
