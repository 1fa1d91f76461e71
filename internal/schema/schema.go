// Package schema writes, as JSON Schema, what package document decodes into a
// type and package check then lets by.
//
// Where the two cannot be matched exactly, a schema errs towards accepting: an
// editor must not mark a file that loads. It is draft 7, which editors know best.
package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tocsin/tocsin/internal/document"
)

// A Schema describes one value.
type Schema = jsonschema.Schema

// A Key is a setting of a struct, as a file spells it.
type Key struct {
	Of   reflect.Type
	Name string
}

// KeyOf returns the key of T with the given name.
func KeyOf[T any](name string) Key { return Key{reflect.TypeFor[T](), name} }

// A Generator makes schemas of types. Each of its fields is optional.
type Generator struct {
	// Describe returns the text for a struct's field, by its name in Go, or with no name for the type.
	Describe func(t reflect.Type, field string) string
	// Mirrors maps a struct to another with the same keys, whose validate tags
	// and descriptions stand in for those that it lacks.
	Mirrors map[reflect.Type]reflect.Type
	// Shapes make the schemas of the keys whose types do not tell, such as a *document.Node.
	Shapes map[Key]func(Generator) *Schema
	// Unchecked leaves out the validate tags, so that only keys and types count.
	Unchecked bool

	within []reflect.Type
}

// Marshal returns root as a document, with the definitions that schemas refer to.
func Marshal(root *Schema) ([]byte, error) {
	root.Schema, root.Definitions = "http://json-schema.org/draft-07/schema#", definitions()
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// For returns the schema of a T.
func For[T any](g Generator) *Schema { return g.Of(reflect.TypeFor[T]()) }

// Of returns the schema of a t, which accepts null.
func (g Generator) Of(t reflect.Type) *Schema { return g.value(t, "dive") }

func (g Generator) value(t reflect.Type, tag string) *Schema {
	t = document.Target(t)
	if t == reflect.TypeFor[document.Node]() || slices.Contains(g.within, t) {
		return &Schema{}
	}
	g.within = append(slices.Clip(g.within), t)
	if g.Unchecked = g.Unchecked || tag == "-"; g.Unchecked {
		tag = ""
	}
	checks := parseTag(tag)
	s := g.byKind(t, checks)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return ref("time")
	case !reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return checks.constrain(s, t)
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return OrText(s)
	default:
		return checks.choices(ref("text"))
	}
}

func (g Generator) byKind(t reflect.Type, checks checks) *Schema {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return ref("duration")
	case t.Kind() == reflect.String:
		return ref("text")
	case t.Kind() == reflect.Bool:
		return ref("boolean")
	case zero.CanInt(), zero.CanUint():
		return ref("integer")
	case zero.CanFloat():
		return ref("number")
	case t.Kind() == reflect.Struct:
		return g.object(t)
	case t.Kind() == reflect.Map:
		return MapOf(g.value(t.Elem(), checks.ofItems))
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return ListOf(g.value(t.Elem(), checks.ofItems))
	case t.Kind() == reflect.Slice:
		return OneOrMore(g.value(t.Elem(), checks.ofItems))
	default: // only Go can set it
		return &Schema{Type: "null"}
	}
}

func (g Generator) object(t reflect.Type) *Schema {
	s := Object()
	settings := g.settingsOf(t)
	for _, setting := range settings {
		var value *Schema
		if shape := g.Shapes[Key{t, setting.key}]; shape != nil {
			value = shape(g)
		} else {
			value = g.amount(setting)
		}
		value.Description = setting.description
		Add(s, setting.key, value)
		if !g.Unchecked {
			parseTag(setting.tag).relate(s, setting, settings)
		}
	}
	return s
}

// amount returns the schema of a setting, with what [document.Amount] adds to its type.
func (g Generator) amount(of setting) *Schema {
	s, a := g.value(of.Type, of.tag), document.AmountOf(of.key, of.StructField)
	if a.IsSize {
		s = parseTag(of.tag).constrain(ref("size"), of.Type)
	}
	if a.Positive {
		s = extensible(s)
		s.AllOf = append(s.AllOf, &Schema{Minimum: new(float64(max(1, a.LeastBare)))})
	}
	return s
}

// A setting is a field that a key sets.
type setting struct {
	reflect.StructField
	key, tag, description string
}

func (g Generator) settingsOf(t reflect.Type) (settings []setting) {
	var mirrored []setting
	if mirror := g.Mirrors[t]; mirror != nil {
		mirrored = g.settingsOf(mirror)
	}
	for key, index := range document.Fields(t) {
		s, owner := setting{StructField: t.FieldByIndex(index), key: key}, t
		if inlined := index[:len(index)-1]; len(inlined) > 0 {
			owner = t.FieldByIndex(inlined).Type
		}
		s.tag, s.description = s.Tag.Get("validate"), g.Description(owner, s.Name)
		if i := slices.IndexFunc(mirrored, func(m setting) bool { return m.key == key }); i >= 0 {
			if s.tag == "" && mirrored[i].tag != "-" { // which there marks a compiled value
				s.tag = mirrored[i].tag
			}
			if s.description == "" {
				s.description = mirrored[i].description
			}
		}
		if held := document.Target(s.Type); s.description == "" && held.Kind() == reflect.Struct {
			s.description = g.Description(held, "")
		}
		settings = append(settings, s)
	}
	return settings
}

// Description calls Describe, if there is one.
func (g Generator) Description(t reflect.Type, field string) string {
	if g.Describe == nil {
		return ""
	}
	return g.Describe(t, field)
}
