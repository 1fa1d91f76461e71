package template

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

const pathMarker = "__stream__:"

// findMarker locates the first path marker or run of opening braces. The end is 0 if there is none.
func findMarker(s string) (start, end int) {
	for i := range len(s) {
		switch rest := s[i:]; {
		case strings.HasPrefix(rest, "{{"):
			return i, len(s) - len(strings.TrimLeft(rest, "{"))
		case strings.HasPrefix(rest, pathMarker):
			return i, i + len(pathMarker)
		}
	}
	return 0, 0
}

func hasMarker(s string) bool {
	_, end := findMarker(s)
	return end > 0
}

// A piece is a run of a template's source: literal text, or one value with its marker.
type piece struct {
	kind kind
	text string
	eval expr.Evaluator // of a foreign value, whose text is only its name
}

type kind uint8

const (
	literal kind = iota
	path
	expression
	foreign
)

// split cuts src into pieces. Its errors quote no literal text, which may be a secret.
func split(src string) ([]piece, error) {
	// Alone, a path may hold colons. In longer text they end it, as before a port.
	if rest, ok := strings.CutPrefix(src, pathMarker); ok && rest != "" && pathSize(rest, ".-:") == len(rest) {
		return []piece{{kind: path, text: src}}, nil
	}
	var pieces []piece
	for rest := src; rest != ""; {
		start, end := findMarker(rest)
		if end == 0 {
			return append(pieces, piece{kind: literal, text: rest}), nil
		}
		inside := rest[end:]
		kind, size, mistake := path, 0, ""
		if rest[start] == '{' {
			start = end - len("{{") // any earlier braces are text
			kind, size = expression, sizeThrough(inside, "}}")
			mistake = `"{{" is not closed by "}}"; for the braces themselves write {{ '{{' }}`
		} else {
			size = pathSize(inside, ".-")
			mistake = "want a path right after " + pathMarker + ", such as device.id or items[0]"
		}
		if size <= 0 {
			return nil, fmt.Errorf("character %d: %s", utf8.RuneCountInString(src[:len(src)-len(rest)+start])+1, mistake)
		}
		if start > 0 {
			pieces = append(pieces, piece{kind: literal, text: rest[:start]})
		}
		pieces, rest = append(pieces, piece{kind: kind, text: rest[start : end+size]}), inside[size:]
	}
	return pieces, nil
}

// pathSize measures the path that s starts with, or returns -1 if a bracket is
// left open. Joiners count only between keys, so that a sentence may end in a path.
func pathSize(s, joiners string) (size int) {
	for at := 0; at < len(s) && !strings.HasPrefix(s[at:], pathMarker); {
		r, width := utf8.DecodeRuneInString(s[at:])
		switch {
		case r == '[' && at == size:
			if width = sizeThrough(s[at:], "]"); width < 0 {
				return -1
			}
			size = at + width
		case r == '_' || r == '@' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
			if at > 0 && (s[at-1] == ']' || r == '@' && at == size) {
				return size
			}
			size = at + width
		case at == 0 && r == '.':
			size = 1 // the whole event
		case !strings.ContainsRune(joiners, r):
			return size
		}
		at += width
	}
	return size
}

// sizeThrough measures s up to the end of the first closer outside quotes, or returns -1.
func sizeThrough(s, closer string) int {
	var quote byte
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case strings.HasPrefix(s[i:], closer):
			return i + len(closer)
		}
	}
	return -1
}

// lone returns the value that is all of pieces, if there is one.
func lone(pieces []piece) (piece, bool) {
	if len(pieces) != 1 {
		return piece{}, false
	}
	return pieces[0], pieces[0].kind != literal
}

// outline joins pieces with the one byte standIn for each value, and says where each piece starts.
func outline(pieces []piece, standIn byte) (text string, starts []int) {
	var b strings.Builder
	for _, p := range pieces {
		starts = append(starts, b.Len())
		if p.kind == literal {
			b.WriteString(p.text)
		} else {
			b.WriteByte(standIn)
		}
	}
	return b.String(), starts
}

// name returns a value's path or expression.
func (p piece) name() string {
	if p.kind == expression {
		return strings.TrimSpace(p.text[len("{{") : len(p.text)-len("}}")])
	}
	return strings.TrimPrefix(p.text, pathMarker)
}

// compile returns the step that finds p's value and writes it.
func (p piece) compile(funcs Functions, write writer) (Func, error) {
	name := p.name()
	if p.kind == path {
		at, err := event.ParsePath(name)
		return func(dst []byte, e *event.Event) ([]byte, error) { return write(dst, e.Get(at)) }, err
	}
	if p.kind == foreign {
		return evaluated(name, p.eval, write), nil
	}
	if name == "" {
		return nil, fmt.Errorf("%q holds no expression", p.text)
	}
	program, err := dsl.Compile(name, funcs)
	return evaluated("{{ "+name+" }}", program.Eval, write), err
}

func evaluated(name string, eval expr.Evaluator, write writer) Func {
	return func(dst []byte, e *event.Event) ([]byte, error) {
		v, err := eval(e)
		if err != nil {
			return dst, fmt.Errorf("%s: %w", name, err)
		}
		return write(dst, v)
	}
}
