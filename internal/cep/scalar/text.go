package scalar

import (
	"fmt"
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
