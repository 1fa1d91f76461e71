package dsl

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/timetext"
)

func lexNumber(s string) (token, error) {
	size := 0
	for {
		size += wordLength(s[size:])
		rest := s[size:]
		signedExponent := size > 0 && s[size-1]|0x20 == 'e' && strings.IndexAny(rest[:min(1, len(rest))], "+-") == 0
		if !signedExponent && !strings.HasPrefix(rest, ".") {
			break
		}
		size++
	}
	t := token{kind: literal, text: s[:size]}
	if t.value = expr.NumberOf(event.OfString(strings.ReplaceAll(t.text, "_", ""))); t.value.IsNull() {
		if _, ok := timetext.Duration(t.text); ok {
			return t, expr.Errorf(0, "%s is not a number; write duration('%[1]s')", t.text)
		}
		return t, expr.Errorf(0, "%.60s is not a number; put text in quotes", t.text)
	}
	// Read as arithmetic, a date would quietly become a number near 2000.
	if date := s[:min(len(s), len(time.DateOnly))]; size == len("2006") && strings.Count(date, "-") == 2 {
		if _, ok := timetext.Date(date); ok {
			return t, expr.Errorf(0, "a date needs quotes; write time('%s')", date)
		}
	}
	return t, nil
}

// quotedLength measures the quoted text that s starts with. It is 0 if the quote is not closed.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == s[0]:
			return i + 1
		case s[i] == '\\' && s[0] != '`':
			i++
		}
	}
	return 0
}

func lexText(s string) (token, error) {
	quoted, raw := strings.CutPrefix(s, "r")
	size := quotedLength(quoted)
	if size == 0 {
		return token{}, expr.Errorf(0, "this text is never closed; end it with %c", quoted[0])
	}
	text := quoted[1 : size-1]
	if !raw && quoted[0] != '`' {
		text = unescape(text)
	}
	return token{kind: literal, text: s[:len(s)-len(quoted)+size], value: event.OfString(text)}, nil
}

// unescape keeps a backslash that starts no escape, so that '\d+\b' is the
// regular expression that it looks like.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var text strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		text.WriteString(before)
		if !found {
			return text.String()
		}
		if at := strings.IndexByte(`\'"nrt`, after[0]); at >= 0 {
			text.WriteByte("\\'\"\n\r\t"[at])
			s = after[1:]
		} else if r, rest, ok := cutCodeUnit(s[len(before):]); ok {
			if low, afterPair, ok := cutCodeUnit(rest); ok && utf16.IsSurrogate(r) {
				r, rest = utf16.DecodeRune(r, low), afterPair
			}
			text.WriteRune(r)
			s = rest
		} else {
			text.WriteByte('\\')
			s = after
		}
	}
}

func cutCodeUnit(s string) (r rune, rest string, ok bool) {
	const size = len(`\u0000`)
	if len(s) < size || !strings.HasPrefix(s, `\u`) {
		return 0, s, false
	}
	unit, err := strconv.ParseUint(s[2:size], 16, 16)
	return rune(unit), s[size:], err == nil
}
