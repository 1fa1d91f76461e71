package scalar

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

func concat(x, y Expr) (Expr, error) { return borrowText("concat", 2).build([]Expr{x, y}) }

// borrowText returns a function of the shared library from strings to a string.
func borrowText(name string, count int) function {
	return function{count, count, func(args []Expr) (Expr, error) {
		if err := allAs(String, args); err != nil {
			return Expr{}, err
		}
		return borrow(String, expr.Builtin(name), args...)
	}}
}

func textMethods() library {
	return library{
		"toLowerCase":      borrowText("lower", 1),
		"toUpperCase":      borrowText("upper", 1),
		"concat":           borrowText("concat", 2),
		"replace":          borrowText("replace", 3),
		"startsWith":       textTest(strings.HasPrefix),
		"endsWith":         textTest(strings.HasSuffix),
		"contains":         textTest(strings.Contains),
		"equalsIgnoreCase": textTest(strings.EqualFold),
		"indexOf":          textSearch(strings.Index),
		"lastIndexOf":      textSearch(strings.LastIndex),
		"length":           ofText(Int, func(s string) event.Value { return event.OfInt(length(s)) }),
		"isEmpty":          ofText(Bool, func(s string) event.Value { return event.OfBool(s == "") }),
		"trim": ofText(String, func(s string) event.Value { // of control characters too, and not of Unicode's spaces
			return event.OfString(strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }))
		}),
		"substring": fixed(String, []Type{String, Long, Long}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			text := args[0].Text()
			if args[2].IsNull() {
				return substring(text, IntOf(args[1]), length(text))
			}
			return substring(text, IntOf(args[1]), IntOf(args[2]))
		}).optional(),
		"charAt": fixed(String, []Type{String, Long}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			return substring(args[0].Text(), IntOf(args[1]), IntOf(args[1])+1)
		}),
		"replaceAll": {3, 3, replaceAll},
		"matches":    {2, 2, func(args []Expr) (Expr, error) { return matching(args[0], args[1], false, wholePattern) }},
	}
}

func ofText(result Type, f func(string) event.Value) function {
	return fixed(result, []Type{String}, func(_ *event.Event, args expr.Args) (event.Value, error) { return f(args[0].Text()), nil })
}

func textTest(f func(text, part string) bool) function {
	return fixed(Bool, []Type{String, String}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		return event.OfBool(f(args[0].Text(), args[1].Text())), nil
	})
}

func textSearch(find func(text, part string) int) function {
	return fixed(Int, []Type{String, String}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		text := args[0].Text()
		if at := find(text, args[1].Text()); at >= 0 {
			return event.OfInt(length(text[:at])), nil
		}
		return event.OfInt(-1), nil
	})
}

// length counts UTF-16 units, as Java's lengths and positions do.
func length(text string) (units int64) {
	for _, r := range text {
		units += int64(utf16.RuneLen(r))
	}
	return units
}

// substring fails outside the text, where the built-in stops at its ends.
func substring(text string, from, to int64) (event.Value, error) {
	if size := length(text); from < 0 || from > to || to > size {
		return event.Value{}, fmt.Errorf("text of length %d has no part from %d to %d", size, from, to)
	}
	return event.OfString(text[byteOffset(text, from):byteOffset(text, to)]), nil
}

func byteOffset(text string, units int64) int {
	for offset, r := range text {
		if units <= 0 {
			return offset
		}
		units -= int64(utf16.RuneLen(r))
	}
	return len(text)
}

// matching tests x, which may be a number, against the regular expression that parse makes of pattern.
func matching(x, pattern Expr, negated bool, parse func(string) (*regexp.Regexp, error)) (_ Expr, err error) {
	if x.Type.IsNumber() {
		x, err = Cast(x, String)
	} else {
		x, err = x.As(String)
	}
	if err != nil {
		return Expr{}, err
	}
	if pattern, err = pattern.As(String); err != nil {
		return Expr{}, err
	}
	compiled, err := prepare(pattern, func(v event.Value) (*regexp.Regexp, error) { return parse(v.Text()) })
	if err != nil {
		return Expr{}, err
	}
	return dyadic(Bool, x, pattern, func(_ *event.Event, text, pattern event.Value) (event.Value, error) {
		re, err := compiled(pattern)
		if err != nil {
			return event.Value{}, err
		}
		return event.OfBool(re.MatchString(text.Text()) != negated), nil
	})
}

func replaceAll(args []Expr) (Expr, error) {
	pattern, err := prepare(args[1], func(v event.Value) (*regexp.Regexp, error) { return expr.CompilePattern(v.Text()) })
	if err != nil {
		return Expr{}, err
	}
	template, err := prepare(args[2], func(v event.Value) (string, error) { return goTemplate(v.Text()), nil })
	if err != nil {
		return Expr{}, err
	}
	return fixed(String, []Type{String, String, String}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		re, err := pattern(args[1])
		if err != nil {
			return event.Value{}, err
		}
		text := args[0].Text()
		with, _ := template(args[2])
		if int64(len(text)+1)*int64(len(with)) > 4*event.MaxSize {
			return event.Value{}, errors.New("the result of replaceAll could be too long for an event")
		}
		return event.OfString(re.ReplaceAllString(text, with)), nil
	}).build(args)
}

var replacementPart = regexp.MustCompile(`\\.|\$\d`)

// goTemplate respells a Java replacement, in which "$1x" is a group and an x, and a backslash escapes.
func goTemplate(replacement string) string {
	return replacementPart.ReplaceAllStringFunc(replacement, func(part string) string {
		if part[0] == '$' {
			return "${" + part[1:] + "}"
		}
		return strings.ReplaceAll(part[1:], "$", "$$")
	})
}

func wholePattern(pattern string) (*regexp.Regexp, error) {
	if _, err := expr.CompilePattern(pattern); err != nil { // alone first, or "a)(b" would pass
		return nil, err
	}
	return expr.CompilePattern(`\A(?:` + pattern + `)\z`)
}

// like takes the text, the pattern and perhaps the escape character.
func like(operands []Expr, negated bool) (Expr, error) {
	escape := '\\'
	if len(operands) == 3 {
		given := []rune(operands[2].Value.Text())
		if operands[2].Type != String || len(given) != 1 {
			return Expr{}, operands[2].errorf("the escape must be one character in quotes")
		}
		escape = given[0]
	}
	return matching(operands[0], operands[1], negated, func(pattern string) (*regexp.Regexp, error) {
		return expr.CompilePattern(`(?s)\A` + likeToRegexp([]rune(pattern), escape) + `\z`)
	})
}

func likeToRegexp(pattern []rune, escape rune) string {
	var re strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch r := pattern[i]; {
		case r == escape && i+1 < len(pattern) && strings.ContainsRune("%_"+string(escape), pattern[i+1]):
			i++
			re.WriteString(regexp.QuoteMeta(string(pattern[i])))
		case r == '%':
			re.WriteString(".*")
		case r == '_':
			re.WriteString(".")
		default:
			re.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return re.String()
}
