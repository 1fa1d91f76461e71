package column

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

// appendJSON writes a document without the spaces and needless escapes in which the
// log and a query differ. One that is not JSON, as MariaDB allows, becomes a string.
func appendJSON(dst []byte, document string) []byte {
	if document == "" {
		return append(dst, "null"...)
	}
	if _, err := event.OfJSON(document); err != nil || !utf8.ValidString(document) {
		return event.AppendQuoted(dst, document)
	}
	quoted := false
	for i := 0; i < len(document); i++ {
		switch b := document[i]; {
		case b == '\\':
			if r, ok := needlessEscape(document[i:]); ok {
				dst = utf8.AppendRune(dst, r)
				i += len(`u0000`)
			} else {
				i++
				dst = append(dst, b, document[i])
			}
		case b == '"':
			quoted = !quoted
			dst = append(dst, b)
		case quoted || b > ' ':
			dst = append(dst, b)
		}
	}
	return dst
}

func needlessEscape(s string) (rune, bool) {
	if s[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	r := rune(unit)
	return r, err == nil && r >= ' ' && r != '"' && r != '\\' && !utf16.IsSurrogate(r)
}
