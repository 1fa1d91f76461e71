package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

// A syntax is how the templates of one block are written.
type syntax int

const (
	nativeSyntax syntax = iota
	bloblangSyntax
)

func (s *syntax) UnmarshalText(name []byte) error {
	i := slices.Index([]string{"native", "bloblang"}, strings.ToLower(string(name)))
	if i < 0 {
		return errors.New("must be native or bloblang")
	}
	*s = syntax(i)
	return nil
}

// A compiler compiles each distinct text once, since large files repeat themselves.
type compiler struct {
	conditions cache[string, condition.Matcher]
	mappings   cache[string, template.Templater]
	bodies     cache[bodySource, template.Templater]
	languages  map[syntax]language
	// expressions are those inside templates, for the checks that look at what they read.
	expressions cache[string, *dsl.Program]
}

type language struct {
	fields, urls cache[string, template.Templater]
}

type bodySource struct{ json, contentType string }

func newCompiler(funcs condition.Functions) compiler {
	return compiler{
		conditions:  newProgramCache(func(src string) (condition.Matcher, error) { return condition.Compile(src, funcs) }),
		expressions: newCache(func(src string) (*dsl.Program, error) { return dsl.Compile(src, funcs) }),
		mappings:    newProgramCache(bloblang.Mapping),
		bodies: newCache(func(src bodySource) (template.Templater, error) {
			return template.Body(src.json, src.contentType, funcs)
		}),
		languages: map[syntax]language{
			nativeSyntax: {
				fields: newCache(func(src string) (template.Templater, error) { return template.Field(src, funcs) }),
				urls:   newCache(func(src string) (template.Templater, error) { return template.URL(src, funcs) }),
			},
			bloblangSyntax: {fields: newCache(bloblang.Interpolation), urls: newCache(bloblang.URL)},
		},
	}
}

// condition returns nil for a blank one.
func (b *builder) condition(src text) condition.Matcher {
	if strings.TrimSpace(src.Value) == "" {
		return nil
	}
	return b.discreetCondition(src)
}

func (b *builder) jsonTemplate(written *document.Node, contentType string) template.Templater {
	b.scratch = written.AppendJSON(b.scratch[:0])
	src := bodySource{json: string(b.scratch), contentType: contentType}
	return compileTemplate(b, b.bodies, document.Located[bodySource]{Value: src, Node: written})
}

type cache[K comparable, V any] struct {
	compile func(K) (V, error)
	done    map[K]V
	// ofPrograms says that a mistake's line and column count from the start of the text.
	ofPrograms bool
}

func newCache[K comparable, V any](compile func(K) (V, error)) cache[K, V] {
	return cache[K, V]{compile: compile, done: map[K]V{}}
}

func newProgramCache[V any](compile func(string) (V, error)) cache[string, V] {
	c := newCache(compile)
	c.ofPrograms = true
	return c
}

func compileTemplate[K comparable](b *builder, c cache[K, template.Templater], src document.Located[K]) template.Templater {
	return b.discreet(src.Node, compile(b, c, src))
}

// compile returns the zero V after reporting a mistake.
func compile[K comparable, V any](b *builder, c cache[K, V], src document.Located[K]) V {
	locate := b.inTemplate
	if c.ofPrograms {
		locate = b.inProgram
	}
	made, err := c.get(src.Value)
	if err != nil {
		b.report(locate(src.Node, err))
	}
	return made
}

// get returns the zero V with an error.
func (c cache[K, V]) get(src K) (V, error) {
	done, ok := c.done[src]
	if ok {
		return done, nil
	}
	made, err := c.compile(src)
	if err != nil {
		return done, err
	}
	c.done[src] = made
	return made, nil
}
