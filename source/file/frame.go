package file

import "github.com/tocsin/tocsin/event"

// A frame finds where a value ends, a chunk at a time. It knows only enough
// grammar to notice one that was cut short; package event checks the rest.
type frame struct {
	// inArray lets a comma or bracket end a scalar, which otherwise takes its whole line.
	inArray bool
	scalar  bool

	depth             int
	last              byte // outside strings and spaces
	inString, escaped bool

	ended, broken bool
}

// feed returns how much of chunk belongs to the value.
func (f *frame) feed(chunk []byte) int {
	for i, c := range chunk {
		switch {
		case c == '\n' && (f.inString || f.scalar || f.depth > event.MaxDepth):
			f.ended, f.broken = true, !f.scalar
			return i
		case f.inString:
			f.inString, f.escaped = f.escaped || c != '"', !f.escaped && c == '\\'
			continue
		case isSpace(c):
			continue
		case c == '"':
			f.inString = true
		case f.scalar:
			if f.ended = f.inArray && (c == ',' || c == ']'); f.ended {
				return i
			}
		case c == '{' || c == '[':
			if f.depth > 0 && f.last != ':' && f.last != ',' && f.last != '[' {
				f.ended, f.broken = true, true
				return i
			}
			f.depth++
		case c == '}' || c == ']':
			if f.depth--; f.depth == 0 {
				f.ended = true
				return i + 1
			}
		}
		f.last = c
	}
	return len(chunk)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
