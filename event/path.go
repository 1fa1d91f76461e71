package event

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// A Path names a value in an event: a.b, a[0], a["x.y"], @timestamp, or a lone
// dot for the whole event, as the zero Path does.
//
// A dotted path also finds keys that hold dots, so a.b finds {"a.b": 1}. Where
// both readings exist, the nested one wins.
type Path struct {
	text  string
	hash  uint64
	steps []step
}

type step struct {
	// keys are this step's key, then that key joined with the next, and so on.
	keys []string
	// index is negative unless the step can pick an array's element.
	index int
}

// A PathError says where and why text is not a path.
type PathError struct {
	Path string
	// Offset counts the bytes before the mistake.
	Offset int
	Cause  string
}

func (e *PathError) Error() string {
	return fmt.Sprintf("path %q, character %d: %s", e.Path, len([]rune(e.Path[:e.Offset]))+1, e.Cause)
}

// ParsePath parses a path of up to [MaxDepth] keys and indexes. The error is a [*PathError].
func ParsePath(text string) (Path, error) {
	if text == "." {
		return Path{}, nil
	}
	p := Path{text: text, hash: xxhash.Sum64String(text)}
	dotted := make([]int, 0, 8) // where each key of the current dotted run starts
	for at := 0; at < len(text) || at == 0; {
		fail := func(cause string) (Path, error) { return Path{}, &PathError{text, at, cause} }
		if len(p.steps) == MaxDepth {
			return fail(fmt.Sprintf("more than %d steps", MaxDepth))
		}
		if strings.HasPrefix(text[at:], "[") {
			s, size, cause := parseBracket(text[at:])
			if cause != "" {
				return fail(cause)
			}
			p.steps, dotted, at = append(p.steps, s), dotted[:0], at+size
			continue
		}
		if at > 0 {
			if text[at] != '.' {
				return fail(`want "." or "["; write an unusual key as ["my key"]`)
			}
			at++
		}
		end := len(text)
		if size := strings.IndexFunc(text[at:], endsKey); size >= 0 {
			end = at + size
		}
		if end == at {
			return fail("want a key")
		}
		p.steps, dotted = append(p.steps, step{index: parseIndex(text[at:end])}), append(dotted, at)
		for i, start := range dotted {
			s := &p.steps[len(p.steps)-len(dotted)+i]
			s.keys = append(s.keys, text[start:end])
		}
		at = end
	}
	return p, nil
}

// MustPath is [ParsePath] for a path written in the program. It panics on a mistake.
func MustPath(text string) Path {
	p, err := ParsePath(text)
	if err != nil {
		panic(err)
	}
	return p
}

// String returns the path as it was written.
func (p Path) String() string {
	if p.text == "" {
		return "."
	}
	return p.text
}

// Keys yields the steps of p that only an object's member can satisfy.
func (p Path) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range p.steps {
			if s.index < 0 && !yield(s.keys[0]) {
				return
			}
		}
	}
}

func endsKey(r rune) bool {
	return r == '.' || r == '[' || r == ']' || r == '"' || r == '\'' || unicode.IsSpace(r)
}

func parseIndex(s string) int {
	if n, ok := parseInt(s); ok && countDigits(s) == len(s) && n <= math.MaxInt {
		return int(n)
	}
	return -1
}

// parseBracket reads [0], ["key"] or ['key'] from the start of text.
func parseBracket(text string) (s step, size int, cause string) {
	if len(text) < 2 || text[1] != '"' && text[1] != '\'' {
		digits, _, closed := strings.Cut(text[1:], "]")
		if index := parseIndex(digits); closed && index >= 0 {
			return step{index: index}, len(digits) + 2, ""
		}
		return s, 0, `want an index such as [0] or a quoted key such as ["a.b"]`
	}
	var key strings.Builder
	for quote, rest := text[1], text[2:]; rest != ""; {
		if rest[0] == quote {
			if !strings.HasPrefix(rest[1:], "]") {
				break
			}
			return step{keys: []string{key.String()}, index: -1}, len(text) - len(rest) + 2, ""
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return s, 0, `bad escape in the key; write a backslash as \\`
		}
		key.WriteRune(r)
		rest = tail
	}
	return s, 0, "the quoted key is not closed by its quote and ]"
}
