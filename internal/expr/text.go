package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

func textFuncs() []*Func {
	return []*Func{
		Transform("lower", RuneMapper(unicode.ToLower)),
		Transform("upper", RuneMapper(unicode.ToUpper)),
		Transform("trim", func(_ *event.Event, text string) string { return strings.TrimSpace(text) }),
		Unary("string", event.String, func(e *event.Event, v event.Value) event.Value {
			if v.IsNull() {
				return event.OfNull()
			}
			return event.OfString(e.Text(v))
		}),
		textTest("starts_with", strings.HasPrefix).as(StartsWith),
		textTest("ends_with", strings.HasSuffix).as(EndsWith),
		Binary("concat", event.String, Concat),
		Binary("add_or_concat", event.Missing, func(e *event.Event, a, b event.Value) event.Value {
			if sum := Add(e, a, b); !sum.IsNull() || a.Kind() != event.String && b.Kind() != event.String {
				return sum
			}
			return Concat(e, a, b)
		}),
		Fixed("replace", 3, 3, event.String, replace),
		Fixed("substring", 2, 3, event.String, substring),
	}
}

// TextOf returns v's text, and whether v is a string, number or boolean.
func TextOf(e *event.Event, v event.Value) (string, bool) {
	return e.Text(v), !v.IsNull() && v.Kind() < event.Array
}

// Transform returns a function from text to text, which gives null for anything else.
func Transform(name string, f func(*event.Event, string) string) *Func {
	return Unary(name, event.String, func(e *event.Event, v event.Value) event.Value {
		text, ok := TextOf(e, v)
		if !ok {
			return event.OfNull()
		}
		return event.OfString(f(e, text))
	})
}

// RuneMapper returns [strings.Map] with its result in the event's memory. To must keep ASCII within ASCII.
func RuneMapper(to func(rune) rune) func(*event.Event, string) string {
	var ascii [utf8.RuneSelf]byte
	for r := range rune(utf8.RuneSelf) {
		ascii[r] = byte(to(r)) //nolint:gosec // see above
	}
	return func(e *event.Event, text string) string {
		first := 0
		for first < len(text) && text[first] < utf8.RuneSelf && ascii[text[first]] == text[first] {
			first++
		}
		skipped := strings.IndexFunc(text[first:], func(r rune) bool { return to(r) != r })
		if skipped < 0 {
			return text
		}
		return e.Compose(func(dst []byte) []byte {
			dst = append(dst, text[:first+skipped]...)
			for _, r := range text[first+skipped:] {
				if r < utf8.RuneSelf {
					dst = append(dst, ascii[r])
				} else {
					dst = utf8.AppendRune(dst, to(r))
				}
			}
			return dst
		})
	}
}

// textTest passes if its first argument passes with the second, or with any
// element of the second.
func textTest(name string, f func(text, part string) bool) *Func {
	return Binary(name, event.Bool, func(e *event.Event, a, b event.Value) event.Value {
		text, ok := TextOf(e, a)
		if !ok {
			return event.OfBool(false)
		}
		if b.Kind() != event.Array {
			part, ok := TextOf(e, b)
			return event.OfBool(ok && f(text, part))
		}
		return event.OfBool(passesAny(e, f, text, b))
	})
}

func passesAny(e *event.Event, f func(text, part string) bool, text string, parts event.Value) bool {
	for _, element := range e.Children(parts) {
		if part, ok := TextOf(e, element); ok && f(text, part) {
			return true
		}
	}
	return false
}

// Concat joins two pieces of text. It gives null if that is too long.
func Concat(e *event.Event, a, b event.Value) event.Value {
	left, okLeft := TextOf(e, a)
	right, okRight := TextOf(e, b)
	if !okLeft || !okRight || len(left)+len(right) > event.MaxSize {
		return event.OfNull()
	}
	return event.OfString(e.Compose(func(dst []byte) []byte { return append(append(dst, left...), right...) }))
}

func replace(e *event.Event, args Args) (event.Value, error) {
	text, okText := TextOf(e, args[0])
	old, okOld := TextOf(e, args[1])
	with, okWith := TextOf(e, args[2])
	switch {
	case !okText || !okOld || !okWith:
		return event.OfNull(), nil
	case old == "":
		return event.OfString(text), nil
	default:
		return Replace(e, text, old, with), nil
	}
}

// Replace is [strings.ReplaceAll] with its result in the event's memory. It gives null if that is too long.
func Replace(e *event.Event, text, old, with string) event.Value {
	switch count := strings.Count(text, old); {
	case count == 0:
		return event.OfString(text)
	case int64(count)*int64(len(with)-len(old)) > int64(event.MaxSize-len(text)):
		return event.OfNull()
	case old == "":
		return event.OfString(strings.ReplaceAll(text, old, with))
	}
	return event.OfString(e.Compose(func(dst []byte) []byte {
		for {
			before, after, found := strings.Cut(text, old)
			if dst = append(dst, before...); !found {
				return dst
			}
			dst, text = append(dst, with...), after
		}
	}))
}

func substring(e *event.Event, args Args) (event.Value, error) {
	text, okText := TextOf(e, args[0])
	start, okStart := args[1].Int()
	end, okEnd := args[2].Int()
	if args[2].Kind() == event.Missing {
		end, okEnd = int64(len(text)), true
	}
	if !okText || !okStart || !okEnd {
		return event.OfNull(), nil
	}
	return event.OfString(Substring(text, start, end)), nil
}

// Substring cuts text between two characters, found as by [ByteOffset]. It is empty if they cross.
func Substring(text string, start, end int64) string {
	from := ByteOffset(text, start)
	return text[from:max(from, ByteOffset(text, end))]
}

// ByteOffset finds a character, counting from the end if its index is negative.
func ByteOffset(text string, index int64) int {
	if index < 0 {
		index += int64(utf8.RuneCountInString(text))
	}
	for offset := range text {
		if index <= 0 {
			return offset
		}
		index--
	}
	return len(text)
}
