package schema

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/internal/document"
)

// Patterns keep to what Go and JavaScript both read. Any text that holds a
// variable passes, since its value is not known.
const (
	variable = `\$\{[A-Za-z_]`
	decimal  = `(\d+\.?\d*|\.\d+)`
	units    = `[-+]?(0|(` + decimal + `(ns|us|µs|μs|ms|s|m|h))+)`
)

func definitions() map[string]*Schema {
	spelled := func(pattern, hint string, types ...string) *Schema {
		return &Schema{
			Types:   append(types, "string", "null"),
			Pattern: `^\s*(` + pattern + `)\s*$|` + variable,
			Extra:   map[string]any{"patternErrorMessage": "Must be " + hint + "."},
		}
	}
	boolean := spelled(anyCase("true", "false", "yes", "no", "on", "off", "1", "0"), "true or false", "boolean", "integer")
	boolean.Minimum, boolean.Maximum = new(0.0), new(1.0)
	duration := spelled(`\d+d|(\d+d)?`+units, "a duration with its unit, such as 500ms, 10s, 1h30m or 7d")
	return map[string]*Schema{
		"text":     {Types: append(scalars(), "null")},
		"variable": {Type: "string", Pattern: variable},
		"boolean":  boolean,
		"integer":  spelled(`[-+]?\d+(\.0)?`, "a whole number", "integer"),
		"size":     spelled(`[-+]?\d+(\.0)?|`+document.SizePattern, "a size, such as 512KiB, 64MiB or 2GB", "integer"),
		"number":   spelled(`[-+]?(`+decimal+`([eE][-+]?\d+)?|0[xX][\w.]+[pP][-+]?\d+)`, "a number", "number"),
		"duration": {AnyOf: []*Schema{duration, {Enum: []any{0}}}},
		"time": spelled(`\d{4}-\d\d-\d\d[Tt ]\d\d?:\d\d(:\d\d([.,]\d+)?)?([Zz]|[-+]\d\d:\d\d)`,
			"a date and time with its zone, such as 2027-03-01T22:00:00Z"),
	}
}

func scalars() []string { return []string{"string", "number", "boolean"} }

func ref(definition string) *Schema { return &Schema{Ref: "#/definitions/" + definition} }

// extensible returns s in a form that takes more keywords, which beside a $ref are ignored.
func extensible(s *Schema) *Schema {
	if s.Ref != "" {
		s.AllOf, s.Ref = []*Schema{{Ref: s.Ref}}, ""
	}
	return s
}

// notNull narrows s in place.
func notNull(s *Schema) *Schema {
	if s.Types != nil {
		s.Types = slices.DeleteFunc(s.Types, func(t string) bool { return t == "null" })
	} else {
		extensible(s).Not = &Schema{Type: "null"}
	}
	return s
}

// Object returns a mapping that has no keys but those given to [Add].
func Object() *Schema {
	s := MapOf(&Schema{Not: &Schema{}})
	s.Properties = map[string]*Schema{}
	return s
}

// Add gives an [Object] a key.
func Add(object *Schema, key string, value *Schema) {
	object.Properties[key], object.PropertyOrder = value, append(object.PropertyOrder, key)
}

// Waive lets an [Object] do without a key that its tags require.
func Waive(object *Schema, key string) {
	if i := slices.Index(object.Required, key); i >= 0 {
		object.Required, object.Properties[key].Not = slices.Delete(object.Required, i, i+1), nil
	}
}

// ExactlyOne makes an [Object] need one of the keys and refuse a second. A key
// with no value counts only if bare is set.
func ExactlyOne(object *Schema, keys []string, bare bool) *Schema {
	if len(keys) == 0 {
		return &Schema{Not: &Schema{}}
	}
	for _, key := range keys {
		has := &Schema{Required: []string{key}}
		if !bare {
			has = holds(key, notNull(&Schema{}))
		}
		object.OneOf = append(object.OneOf, has)
	}
	return notNull(object)
}

// Settings narrows an [Object] whose checks run even if it has no value.
func Settings(object *Schema) *Schema {
	if len(object.Required) > 0 {
		return notNull(object)
	}
	return object
}

func holds(key string, value *Schema) *Schema {
	return &Schema{Required: []string{key}, Properties: map[string]*Schema{key: value}}
}

// MapOf returns a mapping with any keys.
func MapOf(value *Schema) *Schema {
	return &Schema{Types: []string{"object", "null"}, AdditionalProperties: value}
}

// ListOf returns a list, in which no item may be null.
func ListOf(item *Schema) *Schema {
	return &Schema{Types: []string{"array", "null"}, Items: notNull(item)}
}

// OneOrMore returns a list for which a lone scalar may stand.
func OneOrMore(item *Schema) *Schema {
	lone := item.CloneSchemas()
	s := OrText(ListOf(item))
	if lone.Ref != ref("text").Ref && lone.Properties == nil {
		s.If, s.Then = &Schema{Types: scalars()}, lone
	}
	return s
}

// OrText lets a scalar stand for a mapping or list.
func OrText(s *Schema) *Schema {
	s.Types = append(s.Types, scalars()...)
	return s
}

// Choice accepts one of the words, a variable or null. An editor offers the words as they are given.
func Choice(words []string, ignoreCase bool) *Schema {
	var listed []any
	for _, word := range words {
		listed = append(listed, word)
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			listed = append(listed, n)
		}
	}
	s := &Schema{AnyOf: []*Schema{{Enum: append(listed, nil)}, ref("variable")}}
	if ignoreCase {
		s.AnyOf = append(s.AnyOf, &Schema{Type: "string", Pattern: `^\s*(` + anyCase(words...) + `)\s*$`})
	}
	return s
}

// IsOn matches a mapping in which the key, a switch that is on by default, is surely on.
func IsOn(key string) *Schema {
	return &Schema{Properties: map[string]*Schema{key: {AnyOf: []*Schema{
		{Enum: []any{true, 1, nil}},
		{Type: "string", Pattern: `^\s*(` + anyCase("true", "yes", "on", "1") + `)\s*$`},
	}}}}
}

// anyCase spells out both cases of each letter, as a pattern can have no flags.
func anyCase(words ...string) string {
	var b strings.Builder
	for i, word := range words {
		if i > 0 {
			b.WriteByte('|')
		}
		for _, r := range word {
			if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper {
				b.WriteString("[" + string(lower) + string(upper) + "]")
			} else {
				b.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
	}
	return b.String()
}
