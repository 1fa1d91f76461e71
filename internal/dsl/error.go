package dsl

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/tocsin/tocsin/internal/expr"
)

// An Error is a mistake in an expression. Its text ends with the line in
// question and a caret under the place.
type Error struct {
	// Line and Column count from 1, in characters.
	Line, Column int
	// Cause says what is wrong and how to put it right.
	Cause string

	what, excerpt string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s\n%s", e.what, e.Line, e.Column, e.Cause, e.excerpt)
}

// Locate turns an [*expr.Error] in src, which is a condition or whatever else what says, into an [*Error].
func Locate(what, src string, err error) error {
	mistake, ok := errors.AsType[*expr.Error](err)
	if !ok {
		return err
	}
	before := strings.TrimPrefix(src[:mistake.Offset], string(byteOrderMark))
	line := 1 + strings.Count(before, "\n")
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ := strings.Cut(src[mistake.Offset:], "\n")
	return &Error{
		Line: line, Column: 1 + utf8.RuneCountInString(before), Cause: mistake.Cause,
		what: what, excerpt: excerpt(before, after),
	}
}

// excerpt shows a line, or the middle of a long one, with a caret between before and after.
func excerpt(before, after string) string {
	const reach = 60
	if runes := []rune(before); len(runes) > reach {
		before = "..." + string(runes[len(runes)-reach:])
	}
	if runes := []rune(after); len(runes) > reach {
		after = string(runes[:reach]) + "..."
	}
	indent := 0
	for _, r := range before {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			indent += 2
		case !unicode.Is(unicode.Mn, r):
			indent++
		}
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, before+after)
	return "  " + strings.TrimRight(line, " ") + "\n  " + strings.Repeat(" ", indent) + "^"
}
