package service

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

const (
	// CutMark ends a text that did not fit.
	CutMark = "…"
	// Break is a zero-width space, for syntax that has no escape.
	Break = "\u200b"

	joiner = '\u200d'
)

// A Style is how a service wants text written, and how it counts it.
type Style struct {
	// Escape returns what to write for r, or "" for r itself. It may be nil.
	// before is a line break at the start of a text, and after is the rest of it.
	Escape func(before, r rune, after string) string
	// Unit is the size of a character as written.
	Unit func(rune) int
}

// Characters counts in UTF-16, which is within a limit however a service defines a character.
func Characters(r rune) int { return utf16.RuneLen(r) }

// JSONBytes counts the bytes inside a JSON string. Tabs and line breaks are the only controls left by then.
func JSONBytes(r rune) int {
	if r == '"' || r == '\\' || r == '\n' || r == '\t' {
		return 2
	}
	return utf8.RuneLen(r)
}

// Size measures text that is already escaped.
func (s Style) Size(text string) (size int) {
	for _, r := range text {
		size += s.Unit(r)
	}
	return size
}

// Fit escapes text. If that is larger than limit, it ends in [CutMark] after the
// last whole character and escape that there is room for. It reads no further.
func (s Style) Fit(text string, limit int) string {
	text = strings.TrimSpace(text)
	out := make([]byte, 0, max(0, min(len(text), limit)))
	size, cut, room, before := 0, 0, limit-s.Size(CutMark), '\n'
	for text != "" {
		r, width := utf8.DecodeRuneInString(text)
		if text = text[width:]; r == '\r' && strings.HasPrefix(text, "\n") {
			continue
		}
		if r = printable(r); size <= room && before != joiner && !extends(r) {
			cut = len(out)
		}
		var escaped string
		if s.Escape != nil {
			escaped = s.Escape(before, r, text)
		}
		if escaped == "" {
			out, size = utf8.AppendRune(out, r), size+s.Unit(r)
		} else {
			out, size = append(out, escaped...), size+s.Size(escaped)
		}
		if before = r; size > limit {
			return string(out[:cut]) + CutMark
		}
	}
	return string(out)
}

// printable replaces the controls, and the overrides that would show text backwards.
func printable(r rune) rune {
	switch r {
	case '\n', '\r', '\u2028', '\u2029':
		return '\n'
	case '\t':
		return r
	case '\u202d', '\u202e':
		return utf8.RuneError
	}
	if unicode.IsControl(r) {
		return utf8.RuneError
	}
	return r
}

// extends reports whether r is part of the character before it, as an accent or a skin tone is.
func extends(r rune) bool {
	return r >= utf8.RuneSelf && (r == joiner || unicode.IsMark(r) || '\U0001F3FB' <= r && r <= '\U0001F3FF')
}

// BreakLinks is an escape for text that a service may search for addresses and names.
func BreakLinks(before, r rune, after string) string {
	if r == '@' || r == ':' && strings.HasPrefix(after, "//") || r == '.' && unicode.ToLower(before) == 'w' {
		return string(r) + Break
	}
	return ""
}

// A Layout is the room that a service has for a message.
type Layout struct {
	Style
	// Title, Text, Name and Value limit each such part, and Total all of them together.
	Title, Text, Name, Value, Total int
	// Fields limits how many there are.
	Fields int
}

// Arrange returns m with its texts escaped and fitted, and no field blank.
// If fields are left out, a last one says how many.
func (l Layout) Arrange(m Message) Message {
	const (
		noteSize   = 32
		leastValue = 40
	)
	m.Title, m.Text = l.Fit(m.Title, l.Title), l.Fit(m.Text, l.Text)
	room := l.Total - l.Size(m.Title) - l.Size(m.Text) - noteSize
	all := m.Fields
	m.Fields = nil
	wanted := min(len(all), l.Fields)
	if wanted < len(all)+m.Omitted {
		wanted = min(wanted, l.Fields-1)
	}
	for i, f := range all[:wanted] {
		name := cmp.Or(l.Fit(f.Name, l.Name), `""`)
		if room -= l.Size(name); room < leastValue {
			break
		}
		// A long value leaves a little for each of those to come.
		share := max(leastValue, room-2*leastValue*(wanted-i-1))
		value := cmp.Or(l.Fit(f.Value, min(l.Value, share)), `""`)
		room -= l.Size(value)
		m.Fields = append(m.Fields, event.Field{Name: name, Value: value})
	}
	if m.Omitted += len(all) - len(m.Fields); m.Omitted > 0 {
		m.Fields = append(m.Fields, event.Field{Name: CutMark, Value: fmt.Sprintf("%d more", m.Omitted)})
	}
	return m
}
