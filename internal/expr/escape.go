package expr

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Unescape resolves \uXXXX, \\, the quotes, and those of \n \r \t \b \f that letters
// lists. Any other backslash stays, so that '\d+' is the regular expression that it looks like.
func Unescape(s, letters string) string {
	const escapes, meanings = `\'"nrtbf`, "\\'\"\n\r\t\b\f"
	if !strings.Contains(s, `\`) {
		return s
	}
	letters += `\'"`
	var text strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		text.WriteString(before)
		if !found {
			return text.String()
		}
		if after != "" && strings.IndexByte(letters, after[0]) >= 0 {
			text.WriteByte(meanings[strings.IndexByte(escapes, after[0])])
			s = after[1:]
		} else if r, rest, ok := CutCodeUnit(s[len(before):]); ok {
			if low, afterPair, ok := CutCodeUnit(rest); ok && utf16.DecodeRune(r, low) != unicode.ReplacementChar {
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

// CutCodeUnit reads the \uXXXX that s starts with, if it does.
func CutCodeUnit(s string) (r rune, rest string, ok bool) {
	const size = len(`\u0000`)
	if len(s) < size || !strings.HasPrefix(s, `\u`) {
		return 0, s, false
	}
	unit, err := strconv.ParseUint(s[2:size], 16, 16)
	return rune(unit), s[size:], err == nil
}
