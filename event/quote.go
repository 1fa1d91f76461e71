package event

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The two-character escapes, from the letter after the backslash and back.
var (
	escapedChars  = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escapeLetters = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// AppendQuoted appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(dst []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	dst = append(dst, '"')
	for {
		i := skipPlain(text, 0)
		dst = append(dst, text[:i]...)
		if i == len(text) {
			return append(dst, '"')
		}
		const hex = "0123456789abcdef"
		if letter := escapeLetters[text[i]]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[text[i]>>4], hex[text[i]&0xf])
		}
		text = text[i+1:]
	}
}

// unquoted returns the text that the inside of a checked JSON string stands for.
func unquoted(inside string, escaped bool, a *arena) string {
	if !escaped {
		return inside
	}
	// No escape is shorter than what it stands for.
	return a.commit(appendUnescaped(a.reserve(len(inside)), inside))
}

func appendUnescaped(dst []byte, inside string) []byte {
	for {
		i := strings.IndexByte(inside, '\\')
		if i < 0 {
			return append(dst, inside...)
		}
		r, size := unescape(inside[i:])
		dst = utf8.AppendRune(append(dst, inside[:i]...), r)
		inside = inside[i+size:]
	}
}

// unescape decodes the escape that s starts with. The size is 0 if it is not one.
func unescape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	if c := escapedChars[s[1]]; c != 0 {
		return rune(c), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if low, ok := codeUnit(s[6:]); ok {
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			return r, 12
		}
	}
	return utf8.RuneError, 6
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit := hexDigit(s[2])<<12 | hexDigit(s[3])<<8 | hexDigit(s[4])<<4 | hexDigit(s[5])
	return unit, unit >= 0
}

// hexDigit returns -1 for anything else.
func hexDigit(c byte) rune {
	switch {
	case c-'0' <= 9:
		return rune(c - '0')
	case (c|0x20)-'a' < 6:
		return rune(c|0x20) - 'a' + 10
	default:
		return -1
	}
}
