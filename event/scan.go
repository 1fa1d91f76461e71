package event

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// A SyntaxError says where and why data is not JSON.
type SyntaxError struct {
	// Offset counts the bytes before the mistake.
	Offset int
	Cause  string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset+1, e.Cause)
}

// A node locates one value, and its key if it has one. The first node is the
// document, so 0 serves as "none" in the links.
type node struct {
	start, end       int32
	keyStart, keyEnd int32 // without the quotes
	previous, last   int32 // sibling and child
	length           int32 // children
	kind             Kind
	escaped          bool
	keyEscaped       bool
}

// A scanner checks JSON and, in the same pass, can record where each value is.
// Its methods take an offset and return the next one, or failed.
type scanner struct {
	src    string
	record bool
	nodes  []node
	err    *SyntaxError
}

const failed = -1

// document records every value of src, the root first.
func (s *scanner) document() error {
	s.record, s.nodes = true, append(s.nodes[:0], node{})
	var root node
	if err := s.whole(&root); err != nil {
		s.nodes = s.nodes[:0]
		return err
	}
	s.nodes[0] = root
	return nil
}

// whole checks that src is one value and nothing more.
func (s *scanner) whole(root *node) error {
	i := s.value(s.space(0), 0, root)
	if i == failed {
		return s.err
	}
	if i = s.space(i); i < len(s.src) {
		s.fail(i, "the end")
		return s.err
	}
	return nil
}

func (s *scanner) fail(i int, want string) int {
	found := "the end"
	if i < len(s.src) {
		r, _ := utf8.DecodeRuneInString(s.src[i:])
		found = fmt.Sprintf("%q", r)
	}
	s.err = &SyntaxError{Offset: i, Cause: fmt.Sprintf("found %s, want %s", found, want)}
	return failed
}

// peek returns 0, which no rule accepts, past the end.
func (s *scanner) peek(i int) byte {
	if uint(i) < uint(len(s.src)) { // one comparison checks both bounds
		return s.src[i]
	}
	return 0
}

func (s *scanner) space(i int) int {
	for c := s.peek(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.peek(i) {
		i++
	}
	return i
}

// offset is safe because no text longer than MaxSize is scanned.
func offset(i int) int32 { return int32(i) } //nolint:gosec // see above

func (s *scanner) value(i, depth int, n *node) int {
	n.start = offset(i)
	switch s.peek(i) {
	case '"':
		n.kind = String
		i, n.escaped = s.string(i)
	case '{':
		n.kind, i = Object, s.container(i, depth, n, '}')
	case '[':
		n.kind, i = Array, s.container(i, depth, n, ']')
	case 't':
		n.kind, i = Bool, s.word(i, "true")
	case 'f':
		n.kind, i = Bool, s.word(i, "false")
	case 'n':
		n.kind, i = Null, s.word(i, "null")
	default:
		n.kind, i = Number, s.number(i)
	}
	n.end = offset(i)
	return i
}

func (s *scanner) container(i, depth int, parent *node, closer byte) int {
	if depth >= MaxDepth {
		s.err = &SyntaxError{Offset: i, Cause: fmt.Sprintf("nested more than %d levels deep", MaxDepth)}
		return failed
	}
	if i = s.space(i + 1); s.peek(i) == closer {
		return i + 1
	}
	var child node // declared in the loop, it would be allocated
	for {
		child = node{previous: parent.last}
		if i = s.child(i, depth+1, &child, closer == '}'); i == failed {
			return failed
		}
		parent.length++
		if s.record {
			parent.last = offset(len(s.nodes))
			s.nodes = append(s.nodes, child)
		}
		switch i = s.space(i); s.peek(i) {
		case ',':
			i = s.space(i + 1)
		case closer:
			return i + 1
		default:
			return s.fail(i, fmt.Sprintf("',' or '%c'", closer))
		}
	}
}

// child scans an array's element or, if keyed, an object's member.
func (s *scanner) child(i, depth int, n *node, keyed bool) int {
	if keyed {
		if s.peek(i) != '"' {
			return s.fail(i, "a key in double quotes")
		}
		n.keyStart = offset(i + 1)
		if i, n.keyEscaped = s.string(i); i == failed {
			return failed
		}
		n.keyEnd = offset(i - 1)
		if i = s.space(i); s.peek(i) != ':' {
			return s.fail(i, "':'")
		}
		i = s.space(i + 1)
	}
	return s.value(i, depth, n)
}

func (s *scanner) string(i int) (next int, escaped bool) {
	for i++; ; {
		switch i = skipPlain(s.src, i); s.peek(i) {
		case '"':
			return i + 1, escaped
		case '\\':
			escaped = true
			if _, size := unescape(s.src[i:]); size > 0 {
				i += size
				continue
			}
			return s.fail(i+1, `an escape such as \n or \u00e9`), false
		default:
			return s.fail(i, "the rest of a string"), false
		}
	}
}

// skipPlain returns the offset of the next quote, backslash or control
// character, or the end. Most of an event is text, so it reads eight bytes at once.
func skipPlain(s string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		if hits := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && s[i] != '"' && s[i] != '\\' && s[i] >= ' ' {
		i++
	}
	return i
}

func (s *scanner) word(i int, word string) int {
	if !strings.HasPrefix(s.src[i:], word) {
		return s.fail(i, "a value")
	}
	return i + len(word)
}

func (s *scanner) number(i int) int {
	want := "a value"
	if s.peek(i) == '-' {
		i, want = i+1, "a digit"
	}
	if s.peek(i) == '0' {
		i++
	} else {
		i = s.digits(i, want)
	}
	if s.peek(i) == '.' {
		i = s.digits(i+1, "a digit")
	}
	if s.peek(i)|0x20 == 'e' {
		if i++; s.peek(i) == '+' || s.peek(i) == '-' {
			i++
		}
		i = s.digits(i, "a digit")
	}
	return i
}

func (s *scanner) digits(start int, want string) int {
	i := start
	for s.peek(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return s.fail(i, want)
	}
	return i
}

// valueOf returns the value at n. Text that must be unescaped goes into a, if there is one.
func (s *scanner) valueOf(n *node, a *arena) Value {
	text := s.src[n.start:n.end]
	switch n.kind {
	case String:
		return OfString(unquoted(text[1:len(text)-1], n.escaped, a))
	case Bool:
		return OfBool(text[0] == 't')
	case Null:
		return OfNull()
	default:
		return Value{kind: n.kind, text: text, bits: uint64(n.length)} //nolint:gosec // a count
	}
}
