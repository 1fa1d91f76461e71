package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

// key returns nil if none was written. After a mistake it returns a stand-in, or
// the key would be reported as missing too.
func (b *builder) key(spec keySpec) template.Templater {
	parts := spec.Key.Value
	if spec.Key.Node == nil || len(parts) == 1 && strings.TrimSpace(parts[0]) == "" {
		return nil
	}
	var key template.Templater
	var err error
	switch {
	case spec.Syntax == nativeSyntax && slices.ContainsFunc(parts, isInterpolated):
		err = errors.New("holds ${! ...}, which needs syntax: bloblang beside it")
	case spec.Syntax == nativeSyntax:
		key, err = template.Key(parts, b.Functions)
	case len(parts) == 1:
		key, err = bloblang.Key(parts[0])
	default:
		err = errors.New("must be one text in Bloblang, which may hold several ${! ...}")
	}
	if err != nil {
		b.report(b.inTemplate(spec.Key.Node, err))
		return template.Empty()
	}
	return b.discreetKey(spec.Key.Node, key)
}

func isInterpolated(text string) bool { return strings.Contains(text, "${!") }

// varyingKey is key for one that must tell events apart. Effect says what would happen otherwise.
func (b *builder) varyingKey(spec keySpec, effect string) template.Templater {
	key := b.key(spec)
	if key == nil || !b.isConstant(spec) {
		return key
	}
	spelling := `id, with no quotes inside, or as __stream__:["device id"]`
	if spec.Syntax == bloblangSyntax {
		spelling = "${! this.id }"
	}
	b.report(spec.Key.Node.Errorf("reads nothing of the event, so %s; a field is written as %s", effect, spelling))
	return key
}

// groupKey is for a throttle, digest or resolve.
func (b *builder) groupKey(spec keySpec) template.Templater {
	return b.varyingKey(spec, "it is the same as no key")
}

// bareQuery matches Bloblang that lacks its ${! }.
var bareQuery = regexp.MustCompile(`^\s*(this\.|json\(|content\()`)

// orderKey may be constant, which asks for one order, but not by a slip.
func (b *builder) orderKey(spec keySpec) template.Templater {
	if spec.Syntax == bloblangSyntax && slices.ContainsFunc(spec.Key.Value, bareQuery.MatchString) {
		return b.varyingKey(spec, "all notifications would go one at a time")
	}
	return b.key(spec)
}

// isConstant is false of a key with a mistake.
func (b *builder) isConstant(spec keySpec) bool {
	varies := func(src string) bool {
		program, err := b.expressions.get(src)
		return err != nil || !program.Tree().IsConstant()
	}
	return len(spec.Key.Value) > 0 && !slices.ContainsFunc(spec.Key.Value, func(part string) bool {
		if spec.Syntax == bloblangSyntax {
			return !bloblang.IsConstant(part)
		}
		paths, expressions := template.Values(part)
		if expressions == nil {
			expressions = []string{part}
		}
		return paths != nil || slices.ContainsFunc(expressions, varies)
	})
}
