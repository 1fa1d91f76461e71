package expr

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// Limits on a regular expression, which may come from an event.
const (
	maxPattern  = 16 << 10 // bytes
	maxUnrolled = 32_000   // parts, with counted repeats written out
)

func regexpFuncs() []*Func {
	return []*Func{
		patternFunc("matches", event.OfBool(false), event.Bool, func(re *regexp.Regexp, text string) event.Value {
			return event.OfBool(re.MatchString(text))
		}).as(Matches),
		patternFunc("extract", event.OfNull(), event.String, func(re *regexp.Regexp, text string) event.Value {
			groups := re.FindStringSubmatch(text)
			if groups == nil {
				return event.OfNull()
			}
			return event.OfString(groups[min(1, len(groups)-1)])
		}),
	}
}

// patternFunc takes text and a regular expression, and gives otherwise if either is not text.
func patternFunc(name string, otherwise event.Value, result event.Kind, f func(*regexp.Regexp, string) event.Value) *Func {
	return &Func{Name: name, MinArgs: 2, MaxArgs: 2, Result: result, Build: func(call *Node) (Evaluator, error) {
		pattern, err := Prepare(call, 1, CompilePattern)
		return applyAll(call.Args, func(e *event.Event, args Args) (event.Value, error) {
			text, ok := TextOf(e, args[0])
			if !ok || args[1].Kind() != event.String {
				return otherwise, nil
			}
			re, err := pattern(args[1].Text())
			if err != nil {
				return event.Value{}, err
			}
			return f(re, text), nil
		}), err
	}}
}

// CompilePattern compiles a regular expression of limited length.
func CompilePattern(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the regular expression is %d bytes, over the limit of %d", len(pattern), maxPattern)
	}
	if strings.Contains(pattern, "{") {
		if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil && unrolled(tree) > maxUnrolled {
			return nil, fmt.Errorf("with its counted repeats written out, the regular expression is over the limit of %d parts", maxUnrolled)
		}
	}
	re, err := regexp.Compile(pattern)
	mistake, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return re, err
	}
	for _, opening := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(mistake.Expr, opening) {
			return nil, fmt.Errorf("regular expressions here have no %s...); test that part in a clause of its own", opening)
		}
	}
	return nil, fmt.Errorf("bad regular expression: %s in `%.60s`", mistake.Code, mistake.Expr)
}

// unrolled counts the parts that compiling re would make, each of which costs memory and time at every character.
func unrolled(re *syntax.Regexp) (parts int) {
	for _, sub := range re.Sub {
		parts += unrolled(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpRepeat:
		return parts * max(re.Min, re.Max, 1)
	case syntax.OpConcat:
		return parts
	default:
		return parts + 1
	}
}
