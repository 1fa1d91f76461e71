package dsl

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/expr"
)

// Functions are a host's functions by name. One hides a built-in of the same name.
type Functions map[string]Function

func (funcs Functions) call(name string, offset int, args []*expr.Node) (*expr.Node, error) {
	if host, ok := funcs[name]; ok {
		if host.named == nil {
			return nil, expr.Errorf(offset, "the host's function %q is empty; make it with Unary, Binary or the like", name)
		}
		f := host.named(name)
		f.Effects = expr.Varies | expr.MayFail
		return &expr.Node{Func: f, Args: args, Offset: offset}, nil
	}
	f := findBuiltin(name)
	switch {
	case f == nil:
		known := slices.AppendSeq(slices.Collect(maps.Keys(funcs)), maps.Keys(builtinNames()))
		return nil, expr.Errorf(offset, "unknown function %.60q%s", name, check.Suggest(name, slices.Values(known)))
	case f.Role == expr.In && len(args) != 2:
		return nil, expr.Errorf(offset, "contains takes 2 arguments, not %d", len(args))
	case f.Role == expr.In:
		slices.Reverse(args)
	case f.Role == expr.Exists && len(args) == 1 && args[0].IsConstant():
		return nil, expr.Errorf(args[0].Offset, "exists takes a field; write it without quotes")
	}
	return &expr.Node{Func: f, Args: args, Offset: offset}, nil
}

// findBuiltin ignores letter case and underscores: starts_with, startsWith and startswith are one.
func findBuiltin(name string) *expr.Func { return builtinsByLetters()[letters(name)] }

func letters(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

var builtinsByLetters = sync.OnceValue(func() map[string]*expr.Func {
	funcs := make(map[string]*expr.Func)
	for name, f := range builtinNames() {
		funcs[letters(name)] = f
	}
	return funcs
})

// builtinNames returns the functions that can be called by name.
func builtinNames() map[string]*expr.Func {
	funcs := make(map[string]*expr.Func)
	for name := range expr.Builtins() {
		if wordLength(name) > 0 && !slices.Contains([]string{"and", "or", "not", "in", "list", "add_or_concat"}, name) {
			funcs[name] = expr.Builtin(name)
		}
	}
	for alias, name := range map[string]string{
		"contains": "in", "has": "exists", "length": "len", "strip": "trim", "str": "string", "float": "number",
	} {
		funcs[alias] = expr.Builtin(name)
	}
	return funcs
}
