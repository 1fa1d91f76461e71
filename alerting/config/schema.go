package config

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/schema"
)

// Schema returns a JSON Schema of the native format with r's drivers, for editors.
// It checks keys, types and what validate tags say. As a job may be spread over
// several files, it requires no top-level key.
//
// Doc comments are not compiled in, so descriptions come from describe, which may be nil.
// It is given a struct and the name of one of its fields, or no name for the struct itself.
func (r *Registry) Schema(describe func(t reflect.Type, field string) string) ([]byte, error) {
	root := schema.For[jobSpec](schema.Generator{Describe: describe, Mirrors: mirrors(), Shapes: r.shapes()})
	root.Title, root.Type, root.Types = "Tocsin job", "object", nil
	root.PatternProperties = map[string]*schema.Schema{"^x-": {}}
	return schema.Marshal(root)
}

// mirrors pairs each part of the format with what the engine checks in its place.
func mirrors() map[reflect.Type]reflect.Type {
	return map[reflect.Type]reflect.Type{
		reflect.TypeFor[jobSpec]():      reflect.TypeFor[alerting.Config](),
		reflect.TypeFor[streamSpec]():   reflect.TypeFor[alerting.Stream](),
		reflect.TypeFor[stepSpec]():     reflect.TypeFor[alerting.Step](),
		reflect.TypeFor[ruleSpec]():     reflect.TypeFor[alerting.Rule](),
		reflect.TypeFor[actionSpec]():   reflect.TypeFor[alerting.Action](),
		reflect.TypeFor[dedupeSpec]():   reflect.TypeFor[expiry.Dedupe](),
		reflect.TypeFor[throttleSpec](): reflect.TypeFor[expiry.Throttle](),
		reflect.TypeFor[digestSpec]():   reflect.TypeFor[expiry.Digest](),
		reflect.TypeFor[resolveSpec]():  reflect.TypeFor[expiry.Resolve](),
		reflect.TypeFor[silenceSpec]():  reflect.TypeFor[expiry.Silence](),
	}
}

// shapes are for the keys that the builder reads by hand.
func (r *Registry) shapes() map[schema.Key]func(schema.Generator) *schema.Schema {
	return map[schema.Key]func(schema.Generator) *schema.Schema{
		schema.KeyOf[jobSpec]("sources"): func(g schema.Generator) *schema.Schema {
			return schema.MapOf(r.sources.schema(g, schema.For[besideSource](g)))
		},
		schema.KeyOf[jobSpec]("sinks"): func(g schema.Generator) *schema.Schema {
			return schema.MapOf(r.sinks.schema(g, schema.For[besideSink](g)))
		},
		schema.KeyOf[jobSpec]("store"):      r.storeSchema,
		schema.KeyOf[jobSpec]("redundancy"): schema.For[Redundancy],
		schema.KeyOf[jobSpec]("rules"):      rulesSchema,
		schema.KeyOf[jobSpec]("statements"): func(g schema.Generator) *schema.Schema {
			return schema.OneOrMore(schema.OrText(schema.For[statementSpec](g)))
		},
		schema.KeyOf[statementSpec]("language"): r.languageSchema,
		schema.KeyOf[streamSpec]("fields"): func(g schema.Generator) *schema.Schema {
			return schema.MapOf(schema.OrText(schema.For[fieldSpec](g)))
		},
		schema.KeyOf[streamSpec]("steps"): func(g schema.Generator) *schema.Schema {
			return schema.ListOf(schema.ExactlyOne(schema.For[stepSpec](g), document.Keys[stepSpec](), false))
		},
		schema.KeyOf[actionSpec]("template"): r.templateSchema,
	}
}

// schema adds the drivers to the keys that may stand beside one. A driver's keys
// that are named as defaulted need not be written.
func (ds drivers[T]) schema(g schema.Generator, beside *schema.Schema, defaulted ...string) *schema.Schema {
	kinds := slices.Sorted(maps.Keys(ds))
	for _, kind := range kinds {
		settings := g.Of(ds[kind].config)
		for _, key := range defaulted {
			schema.Waive(settings, key)
		}
		settings.Description = g.Description(ds[kind].config, "")
		schema.Add(beside, kind, schema.Settings(settings))
	}
	return schema.ExactlyOne(beside, kinds, true)
}

func (r *Registry) storeSchema(g schema.Generator) *schema.Schema {
	stores := drivers[struct{}]{memoryStore: {config: reflect.TypeFor[struct{}]()}}
	for name, d := range r.stores {
		stores[name] = driver[struct{}]{config: d.config}
	}
	return &schema.Schema{AnyOf: []*schema.Schema{
		stores.schema(g, schema.Object(), "path", "namespace"),
		{Types: []string{"string", "null"}},
	}}
}

func (r *Registry) templateSchema(g schema.Generator) *schema.Schema {
	if g.Unchecked {
		return &schema.Schema{}
	}
	return &schema.Schema{AnyOf: []*schema.Schema{
		r.templates.schema(g, schema.Object()),
		schema.Choice(slices.Sorted(maps.Keys(r.templates)), false),
	}}
}

func (r *Registry) languageSchema(schema.Generator) *schema.Schema {
	var names []string
	for _, d := range r.dialects {
		names = append(names, d.name)
	}
	return schema.Choice(append(names, ""), true)
}

// rulesSchema checks only the keys and types of a rule that may be switched off.
func rulesSchema(g schema.Generator) *schema.Schema {
	unchecked := g
	unchecked.Unchecked = true
	rule := schema.For[ruleSpec](unchecked)
	rule.If, rule.Then = schema.IsOn("enabled"), schema.For[ruleSpec](g)
	return schema.ListOf(rule)
}
