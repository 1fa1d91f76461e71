package template

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/compact"
)

// A writer appends a value in the way that its place needs.
type writer func(dst []byte, v event.Value) ([]byte, error)

func asText(dst []byte, v event.Value) ([]byte, error) { return appendText(dst, v), nil }

func asJSON(dst []byte, v event.Value) ([]byte, error) {
	if v.Kind() < event.Array {
		return v.AppendJSON(dst), nil
	}
	return compact.Append(dst, v.Text()), nil
}

// required makes a missing value an error. It is built once, since an absent header is routine.
func required(p piece, write writer) writer {
	missing := fmt.Errorf("%w for %s", ErrMissing, p.name())
	return func(dst []byte, v event.Value) ([]byte, error) {
		if v.IsNull() {
			return dst, missing
		}
		return write(dst, v)
	}
}

func appendText(dst []byte, v event.Value) []byte {
	if v.Kind() < event.Array {
		return v.AppendText(dst)
	}
	return compact.Append(dst, v.Text())
}

// An escaper is a library's escaping function as a table, which works in place
// and so needs no memory of its own.
type escaper struct {
	replacements [256]string // empty for a byte that stays
	keepsUTF8    bool
}

var (
	formEscaper = newEscaper(url.QueryEscape, false)
	// urlEscaper is right in a path, a query and userinfo alike.
	urlEscaper  = newEscaper(func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }, false)
	htmlEscaper = newEscaper(html.EscapeString, true)
	jsonEscaper = newEscaper(escapeJSON, true)
	xmlEscaper  = newEscaper(func(s string) string {
		var b strings.Builder
		_ = xml.EscapeText(&b, []byte(s)) // a Builder does not fail
		return b.String()
	}, true)
)

// escapeJSON returns s as the inside of a JSON string.
func escapeJSON(s string) string {
	quoted := event.AppendQuoted(nil, s)
	return string(quoted[1 : len(quoted)-1])
}

func newEscaper(escape func(string) string, keepsUTF8 bool) *escaper {
	x := &escaper{keepsUTF8: keepsUTF8}
	for c := range 256 {
		if s := string([]byte{byte(c)}); escape(s) != s && (c < utf8.RuneSelf || !keepsUTF8) {
			x.replacements[c] = escape(s)
		}
	}
	return x
}

// asXML also replaces the two characters beyond ASCII that XML cannot hold.
func asXML(dst []byte, v event.Value) ([]byte, error) {
	out, err := xmlEscaper.write(dst, v)
	if bytes.Contains(out[len(dst):], []byte("\uFFFF"[:2])) {
		text := strings.NewReplacer("\uFFFE", "\uFFFD", "\uFFFF", "\uFFFD").Replace(string(out[len(dst):]))
		copy(out[len(dst):], text)
	}
	return out, err
}

func (x *escaper) write(dst []byte, v event.Value) ([]byte, error) {
	return x.escape(appendText(dst, v), len(dst)), nil
}

// escape rewrites dst[from:], working backwards so as not to overrun what is still to be read.
func (x *escaper) escape(dst []byte, from int) []byte {
	if x.keepsUTF8 && !utf8.Valid(dst[from:]) {
		dst = append(dst[:from], bytes.ToValidUTF8(dst[from:], []byte("\uFFFD"))...)
	}
	growth, changes := 0, false
	for _, c := range dst[from:] {
		if r := x.replacements[c]; r != "" {
			growth, changes = growth+len(r)-1, true
		}
	}
	if !changes {
		return dst
	}
	read, written := len(dst), len(dst)+growth
	dst = slices.Grow(dst, growth)[:written]
	for ; read > from; read-- {
		if r := x.replacements[dst[read-1]]; r != "" {
			written -= len(r)
			copy(dst[written:], r)
		} else {
			written--
			dst[written] = dst[read-1]
		}
	}
	return dst
}
