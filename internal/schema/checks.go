package schema

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/document"
)

// checks are a validate tag. Those that a schema cannot express are passed over.
type checks struct {
	params map[string]string
	// ofItems is the tag of each item of a list or mapping.
	ofItems string
}

var (
	// ofKeys is the part of a tag that concerns a mapping's keys.
	ofKeys = regexp.MustCompile(`^keys,.*,endkeys,?`)
	word   = regexp.MustCompile(`'[^']*'|\S+`)
)

func parseTag(tag string) checks {
	c := checks{params: map[string]string{}, ofItems: "-"}
	for rest := tag; rest != ""; {
		var check string
		if check, rest, _ = strings.Cut(rest, ","); check == "dive" {
			c.ofItems = ofKeys.ReplaceAllString(rest, "")
			break
		}
		if name, param, _ := strings.Cut(check, "="); !strings.Contains(check, "|") {
			c.params[name] = param
		}
	}
	return c
}

func (c checks) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := c.params[name]; return ok })
}

func (c checks) allowEmpty() bool { return c.has("omitempty", "omitzero") }

// bound returns the number that the first of the checks has, or nil.
func (c checks) bound(names ...string) *float64 {
	for _, name := range names {
		if n, err := strconv.ParseFloat(c.params[name], 64); err == nil {
			return &n
		}
	}
	return nil
}

func (c checks) length(names ...string) *int {
	if n := c.bound(names...); n != nil {
		return new(int(*n))
	}
	return nil
}

// choices narrows s to the words that the tag lists, if any.
func (c checks) choices(s *Schema) *Schema {
	var words []string
	for _, w := range word.FindAllString(c.params["oneof"]+" "+c.params["oneofci"], -1) {
		words = append(words, strings.Trim(w, "'"))
	}
	if words == nil {
		return s
	}
	if c.allowEmpty() {
		words = append(words, "")
	}
	return Choice(words, c.has("oneofci"))
}

// constrain narrows s, the schema of a t, by the checks of the value itself.
func (c checks) constrain(s *Schema, t reflect.Type) *Schema {
	var limits Schema
	var exempt []*Schema
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return s // text has no range
	case t.Kind() == reflect.String:
		s = c.choices(s)
		limits.MinLength, limits.MaxLength = c.length("min", "gte", "len"), c.length("max", "lte", "len")
		if limits.MinLength != nil || limits.MaxLength != nil {
			exempt = append(exempt, ref("variable"))
		} else if c.has("required") {
			limits.MinLength = new(1)
		}
		if c.allowEmpty() {
			exempt = append(exempt, &Schema{Enum: []any{""}})
		}
	case zero.CanInt(), zero.CanUint(), zero.CanFloat():
		limits.Minimum, limits.ExclusiveMinimum = c.bound("min", "gte"), c.bound("gt")
		limits.Maximum, limits.ExclusiveMaximum = c.bound("max", "lte"), c.bound("lt")
		if zero.CanUint() && limits.Minimum == nil {
			limits.Minimum = new(0.0)
		}
		if c.allowEmpty() {
			exempt = append(exempt, &Schema{Enum: []any{0}})
		}
	case t.Kind() == reflect.Slice:
		limits.MinItems, limits.MaxItems = c.length("min", "gte", "len"), c.length("max", "lte", "len")
	case t.Kind() == reflect.Map:
		limits.MinProperties, limits.MaxProperties = c.length("min", "gte", "len"), c.length("max", "lte", "len")
	}
	if reflect.ValueOf(limits).IsZero() {
		return s
	}
	if s = extensible(s); len(exempt) == 0 {
		s.AllOf = append(s.AllOf, &limits)
	} else {
		s.AllOf = append(s.AllOf, &Schema{AnyOf: append([]*Schema{&limits}, exempt...)})
	}
	return s
}

// refuseZero reports whether leaving the value out fails the checks.
func (c checks) refuseZero() bool {
	least, above := c.bound("min", "gte", "len"), c.bound("gt")
	return !c.allowEmpty() && !c.has("omitnil") && (c.has("required") || least != nil && *least > 0 || above != nil && *above >= 0)
}

// relate adds to an object the checks of whether one of its settings is there.
func (c checks) relate(object *Schema, own setting, all []setting) {
	if c.refuseZero() {
		object.Required = append(object.Required, own.key)
		notNull(object.Properties[own.key])
	}
	for _, other := range all {
		names := func(check string) bool { return slices.Contains(strings.Fields(c.params[check]), other.Name) }
		switch {
		case names("required_with"):
			object.AllOf = append(object.AllOf, &Schema{If: other.isSet(), Then: holds(own.key, notNull(&Schema{}))})
		case names("excluded_with"):
			object.AllOf = append(object.AllOf, &Schema{If: other.isSet(), Then: &Schema{Not: own.isSet()}})
		case names("required_without"):
			object.AllOf = append(object.AllOf, &Schema{AnyOf: []*Schema{{Required: []string{own.key}}, {Required: []string{other.key}}}})
		}
	}
}

// isSet matches a mapping in which the setting is surely not zero. A variable may be empty.
func (s setting) isSet() *Schema {
	value := &Schema{Type: "object"}
	switch document.Target(s.Type).Kind() {
	case reflect.String:
		value = &Schema{Type: "string", MinLength: new(1), Not: ref("variable")}
	case reflect.Bool:
		value = &Schema{Enum: []any{true}}
	case reflect.Slice:
		value = &Schema{Type: "array"}
	default:
		value.MinProperties = new(1)
	}
	set := holds(s.key, value)
	set.Type = "object"
	return set
}
