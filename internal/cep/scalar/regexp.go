package scalar

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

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
