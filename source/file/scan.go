package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/tocsin/tocsin/event"
)

const (
	chunkSize = 64 << 10
	// keptOfOversized is enough to recognise the event in its dead letter.
	keptOfOversized = 4 << 10

	spaces        = " \t\r\n"
	byteOrderMark = "\uFEFF"
)

var (
	errOversized = fmt.Errorf("the event is over the limit of %d bytes", event.MaxSize)
	errUnclosed  = errors.New("the input ends before its array is closed")
)

// A record is one event, or a stretch of input that is not one.
type record struct {
	data []byte
	line uint64 // where it starts, or where err was found
	err  error
}

// A scanner cuts its input into records. Unlike json.Decoder it holds no more
// than one event, and finds its footing again after a mistake.
type scanner struct {
	input  io.Reader
	err    error
	unread []byte

	line    uint64
	indent  int // of the current line
	started bool
	inArray bool
	lastBad bool
}

func newScanner(input io.Reader) *scanner { return &scanner{input: input, line: 1} }

// failure returns what ended the input early, if anything did.
func (s *scanner) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *scanner) next() (r record, ok bool) {
	for s.skipSeparators() {
		switch first := s.unread[0]; {
		case first == ']' && s.inArray, first == '[' && !s.inArray && s.opensArray():
			s.inArray, s.started = first == '[', true
			s.advance(1)
		default:
			r = s.value()
			s.started, s.lastBad = true, r.err != nil
			return r, true
		}
	}
	unclosed := s.inArray && !s.lastBad && s.failure() == nil
	s.inArray = false
	return record{line: s.line, err: errUnclosed}, unclosed
}

// opensArray tells a list of events from a later line that merely starts with a bracket.
func (s *scanner) opensArray() bool {
	return !s.started || strings.IndexByte("{]\n", s.peek(s.skip(1, " \t\r"))) >= 0
}

func (s *scanner) value() record {
	first := s.unread[0]
	f := frame{inArray: s.inArray, scalar: first != '{' && first != '['}
	end := 0
	for !f.ended && s.has(end) {
		if end += f.feed(s.unread[end:]); end > event.MaxSize+len("\r") {
			return s.oversized(&f, end)
		}
	}
	whole := f.scalar || f.ended && !f.broken
	if whole && (f.scalar || s.inArray || s.endsCleanly(end)) {
		if r := s.record(end); r.err == nil || f.scalar || s.inArray {
			s.advance(end)
			return r
		}
	}
	return s.damaged(whole && bytes.IndexByte(s.unread[:end], '\n') < 0)
}

// endsCleanly reports whether only another value follows on the line. Anything
// else suggests a stray brace, and that the value is part of an event.
func (s *scanner) endsCleanly(end int) bool {
	return strings.IndexByte("\n{["+byteOrderMark[:1], s.peek(s.skip(end, " \t\r,"))) >= 0
}

// damaged takes the current line and, unless that is known to be all, those that
// continue it, so that no part of a broken event passes for an event itself.
func (s *scanner) damaged(oneLine bool) record {
	end := s.lineEnd(0)
	for !oneLine && end <= event.MaxSize && s.has(end+1) {
		text := s.skip(end+1, " \t\r")
		indent, first := text-end-1, s.peek(text)
		if indent <= s.indent && first != '\n' && (indent < s.indent || strings.IndexByte(`"}],`, first) < 0) {
			break
		}
		end = s.lineEnd(text)
	}
	if end > event.MaxSize {
		return s.oversized(&frame{scalar: true}, end)
	}
	r := s.record(end)
	s.advance(end)
	return r
}

// oversized skips the rest of a value whose first end bytes f has seen.
func (s *scanner) oversized(f *frame, end int) record {
	r := record{data: bytes.Clone(s.unread[:keptOfOversized]), line: s.line, err: errOversized}
	for s.advance(end); !f.ended && s.has(0); {
		s.advance(f.feed(s.unread))
	}
	return r
}

// record copies and checks the next size bytes.
func (s *scanner) record(size int) record {
	r := record{data: bytes.Clone(bytes.TrimRight(s.unread[:size], spaces)), line: s.line}
	text := unsafe.String(unsafe.SliceData(r.data), len(r.data)) //nolint:gosec // the copy never changes
	offset := 0
	if !utf8.ValidString(text) {
		for c, size := utf8.DecodeRuneInString(text); c != utf8.RuneError || size > 1; c, size = utf8.DecodeRuneInString(text[offset:]) {
			offset += size
		}
		r.err = errors.New("the text is not UTF-8; save the file as UTF-8")
	} else if _, r.err = event.OfJSON(text); r.err != nil {
		if syntax, ok := errors.AsType[*event.SyntaxError](r.err); ok {
			offset, r.err = syntax.Offset, errors.New("invalid JSON: "+syntax.Cause)
		}
	}
	if r.line += lines(r.data[:offset]); r.err == nil && strings.Contains(text, "\n") {
		r.data = tidy(r.data)
	}
	return r
}

// tidy drops blank lines and the space at each line's end, so that neither an event's
// ID nor a body that passes it on depends on the editor. No string in JSON spans lines.
func tidy(value []byte) []byte {
	tidied := make([]byte, 0, len(value)+1)
	for line := range bytes.Lines(value) {
		if line = bytes.TrimRight(line, spaces); len(line) > 0 {
			tidied = append(append(tidied, line...), '\n')
		}
	}
	return tidied[:len(tidied)-1]
}

// skipSeparators moves to the next value, and reports whether there is one.
// Files that were joined together may each have brought a byte order mark.
func (s *scanner) skipSeparators() bool {
	for startsLine := !s.started; s.has(0); {
		switch c := s.unread[0]; {
		case c == '\n':
			s.line++
			s.indent, startsLine = 0, true
		case isSpace(c):
			if startsLine {
				s.indent++
			}
		case c == ',':
			startsLine = false
		case c == byteOrderMark[0] && s.has(2) && string(s.unread[:3]) == byteOrderMark:
			s.unread = s.unread[2:]
		default:
			return true
		}
		s.unread = s.unread[1:]
	}
	return false
}

// skip returns the offset of the first byte from i on that is not among chars.
func (s *scanner) skip(i int, chars string) int {
	for i <= event.MaxSize && s.has(i) && strings.IndexByte(chars, s.unread[i]) >= 0 {
		i++
	}
	return i
}

// lineEnd returns the offset of the newline that follows i. It gives up past the size of an event.
func (s *scanner) lineEnd(i int) int {
	for i <= event.MaxSize && s.has(i) {
		if n := bytes.IndexByte(s.unread[i:], '\n'); n >= 0 {
			return i + n
		}
		i = len(s.unread)
	}
	return i
}

// peek takes the end of the input for the end of a line.
func (s *scanner) peek(i int) byte {
	if s.has(i) {
		return s.unread[i]
	}
	return '\n'
}

// has reads until there is an unread byte at offset i, and reports whether there is.
func (s *scanner) has(i int) bool {
	for i >= len(s.unread) && s.err == nil {
		size := len(s.unread)
		if size == cap(s.unread) {
			s.unread = slices.Grow(s.unread, max(size, chunkSize))
		}
		var n int
		n, s.err = s.input.Read(s.unread[size:cap(s.unread)])
		s.unread = s.unread[:size+n]
	}
	return i < len(s.unread)
}

func (s *scanner) advance(n int) {
	s.line += lines(s.unread[:n])
	s.unread = s.unread[n:]
}

func lines(text []byte) uint64 { return uint64(bytes.Count(text, []byte{'\n'})) } //nolint:gosec // a count
