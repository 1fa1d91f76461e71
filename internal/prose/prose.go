// Package prose fits numbers and other people's text into messages.
package prose

import (
	"strconv"
	"unicode/utf8"
)

// Count returns "1 rule" or "2 rules".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Shorten returns text if it has at most limit bytes, and otherwise as many whole
// characters as fit in them, and "…".
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
