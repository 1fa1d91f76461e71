package document

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A spelling ties a scalar's value to the file that it was read from.
type spelling struct {
	file  *file
	value string
}

type file struct {
	text []byte
	// starts holds the offset of each line, once a mistake has needed one.
	starts []int
}

// from returns the text from a line and column on.
func (f *file) from(line, column int32) []byte {
	if f.starts == nil {
		f.starts = []int{0}
		for i := range f.text {
			if endsLine(f.text[i:]) {
				f.starts = append(f.starts, i+1)
			}
		}
	}
	if line < 1 || int(line) > len(f.starts) {
		return nil
	}
	rest := f.text[f.starts[line-1]:]
	for range column - 1 {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return rest
}

func endsLine(text []byte) bool {
	return text[0] == '\n' || text[0] == '\r' && !bytes.HasPrefix(text, []byte("\r\n"))
}

// Offset counts the bytes of text before a line and column, which count characters from 1.
func Offset(text string, line, column int) (offset int) {
	for ; line > 1 && offset < len(text); offset++ {
		if text[offset] == '\n' {
			line--
		}
	}
	for ; column > 1 && offset < len(text) && text[offset] != '\n'; column-- {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

// Within returns the place in the file of a line and column of the text at p,
// however that is quoted, indented or folded. It returns p if no file spells it there.
func (p Place) Within(line, column int) Place {
	if p.file == nil {
		return p
	}
	// Only white space differs between a value and its spelling, once escapes are
	// read, so the place is found by counting the other characters.
	offset := Offset(p.value, line, column)
	before := utf8.RuneCountInString(strings.Join(strings.Fields(p.value[:offset]), ""))
	next, size := utf8.DecodeRuneInString(p.value[offset:])
	onCharacter := size > 0 && !unicode.IsSpace(next)

	c := cursor{rest: p.file.from(p.Line, p.Column), line: p.Line, column: p.Column}
	quote := c.enterScalar()
	for len(c.rest) > 0 && (before > 0 || onCharacter) {
		r, size := c.peek(quote)
		if !unicode.IsSpace(r) {
			if before--; before < 0 {
				break
			}
		}
		c.skip(size)
	}
	p.Line, p.Column, p.spelling = c.line, c.column, spelling{}
	return p
}

// After returns the rest of the file after the scalar at p, if that has no quotes
// and is no block: then a comment is what may have ended it.
func (p Place) After() []byte {
	if p.file == nil || p.value == "" {
		return nil
	}
	if start := p.file.from(p.Line, p.Column); len(start) == 0 || strings.IndexByte(`"'|>`, start[0]) >= 0 {
		return nil
	}
	end := p.Within(len(p.value)+1, len(p.value)+1)
	return p.file.from(end.Line, end.Column)
}

type cursor struct {
	rest         []byte
	line, column int32
}

func (c *cursor) skip(size int) {
	for range min(size, len(c.rest)) {
		if endsLine(c.rest) {
			c.line, c.column = c.line+1, 1
		} else if utf8.RuneStart(c.rest[0]) {
			c.column++
		}
		c.rest = c.rest[1:]
	}
}

// enterScalar passes any anchor, tag, block header or opening quote, and returns that quote.
func (c *cursor) enterScalar() (quote byte) {
	for len(c.rest) > 0 {
		switch first := c.rest[0]; first {
		case '"', '\'':
			c.skip(1)
			return first
		case '|', '>':
			c.skip(bytes.IndexAny(c.rest, "\r\n"))
			return 0
		case '&', '!':
			c.skip(max(1, bytes.IndexAny(c.rest, " \t\r\n")))
		case '#':
			c.skip(max(1, bytes.IndexAny(c.rest, "\r\n")))
		case ' ', '\t', '\r', '\n':
			c.skip(1)
		default:
			return 0
		}
	}
	return 0
}

// peek returns the next character, or one that is white space if that is, and the size of its spelling.
func (c *cursor) peek(quote byte) (r rune, size int) {
	if quote == '\'' && bytes.HasPrefix(c.rest, []byte("''")) {
		return '\'', 2
	}
	if quote != '"' || c.rest[0] != '\\' || len(c.rest) < 2 {
		return utf8.DecodeRune(c.rest)
	}
	if strings.IndexByte("ntrvfN_LP \t\r\n", c.rest[1]) >= 0 {
		return ' ', 2
	}
	size = min(len(c.rest), 2+map[byte]int{'x': 2, 'u': 4, 'U': 8}[c.rest[1]])
	code, _ := strconv.ParseInt(string(c.rest[2:size]), 16, 32) // 0 if the escape has no digits
	if 0xD800 <= code && code < 0xDC00 {                        // the first of JSON's pair
		size *= 2
	}
	return rune(code), size
}
