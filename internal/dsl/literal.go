package dsl

import (
	"strings"
	"time"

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
		text = expr.Unescape(text, "nrt") // \b is left to regular expressions
	}
	return token{kind: literal, text: s[:len(s)-len(quoted)+size], value: event.OfString(text)}, nil
}
