package eplparse

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	backquoted
	number
	quoted
	symbol
)

type token struct {
	ast.Pos
	end  int
	kind tokenKind
	text string // without quotes or escapes
	key  string // a symbol, or a word in lower case; otherwise empty
}

func (t token) isName() bool { return t.kind == word || t.kind == backquoted }

func (t token) ident() ast.Ident { return ast.Ident{Pos: t.Pos, Name: t.text} }

const byteOrderMark = '\uFEFF'

func scan(text string) ([]token, error) {
	var tokens []token
	last := 0
	for at := 0; ; {
		rest := strings.TrimLeftFunc(text[at:], func(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark })
		at = len(text) - len(rest)
		switch {
		case rest == "":
			return append(tokens, token{Pos: ast.Pos(last), end: last}), nil
		case strings.HasPrefix(rest, "//"):
			at += span(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				return nil, ast.Errorf(ast.Pos(at), "this comment is never closed")
			}
			at += len(comment) + len("/**/")
		default:
			t, err := scanToken(ast.Pos(at), rest)
			if err != nil {
				return nil, err
			}
			tokens, at, last = append(tokens, t), t.end, t.end
		}
	}
}

// scanToken reads the token that rest, which is at pos, starts with.
func scanToken(pos ast.Pos, rest string) (token, error) {
	plain := func(kind tokenKind, length int) token {
		return token{Pos: pos, end: int(pos) + length, kind: kind, text: rest[:length], key: strings.ToLower(rest[:length])}
	}
	first, _ := utf8.DecodeRuneInString(rest)
	pair := rest[:min(2, len(rest))]
	switch {
	case isDigit(first) || first == '.' && span(pair[1:], isDigit) > 0:
		return plain(number, numberLength(rest)), nil
	case isWordPart(first):
		return plain(word, span(rest, isWordPart)), nil
	case first == '\'' || first == '"':
		return scanString(pos, rest)
	case first == '`':
		name, _, closed := strings.Cut(rest[1:], "`")
		if !closed || name == "" {
			return token{}, ast.Errorf(pos, "want a name between two backquotes")
		}
		return token{Pos: pos, end: int(pos) + len(name) + 2, kind: backquoted, text: name}, nil
	}
	switch pair {
	case "->", "<=", ">=", "<>", "!=", "||", "=>":
		return plain(symbol, 2), nil
	case "==":
		return token{}, ast.Errorf(pos, `EPL has no "=="; write "="`)
	case "&&":
		return token{}, ast.Errorf(pos, `EPL has no "&&"; write "and"`)
	}
	switch {
	case strings.ContainsRune("()[]{},.:;=<>+-*/%&|^#@?", first):
		return plain(symbol, 1), nil
	case first == '!':
		return token{}, ast.Errorf(pos, `EPL has no "!"; write "not"`)
	case strings.ContainsRune("‘’“”", first):
		return token{}, ast.Errorf(pos, "%c is a typographic quote; write a straight one", first)
	}
	return token{}, ast.Errorf(pos, "unexpected character %q", first)
}

// span returns the length of the start of s that is made of such runes.
func span(s string, such func(rune) bool) int { return len(s) - len(strings.TrimLeftFunc(s, such)) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordPart(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func isHex(s string) bool { return strings.HasPrefix(s, "0x") || strings.HasPrefix(s, "0X") }

// numberLength takes in a suffix such as the L of 1L, but not the unit of 1day.
func numberLength(s string) int {
	if isHex(s) {
		return span(s, isWordPart)
	}
	n := span(s, isDigit)
	if strings.HasPrefix(s[n:], ".") {
		n++
		n += span(s[n:], isDigit)
	}
	if n+1 < len(s) && (s[n] == 'e' || s[n] == 'E') {
		exponent := n + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if digits := span(s[exponent:], isDigit); digits > 0 {
			n = exponent + digits
		}
	}
	if span(s[n:], isWordPart) == 1 && strings.ContainsRune("lLfFdD", rune(s[n])) {
		n++
	}
	return n
}

// scanString resolves Java's escapes. Any other keeps its backslash, so that
// '\d+' is the regular expression that it looks like.
func scanString(pos ast.Pos, rest string) (token, error) {
	const escapes, meanings = `nrtbf\'"`, "\n\r\t\b\f\\'\""
	var units []uint16 // UTF-16, since two \u escapes may spell one character
	for at := 1; at < len(rest); {
		r, size := utf8.DecodeRuneInString(rest[at:])
		switch {
		case r == rune(rest[0]):
			return token{Pos: pos, end: int(pos) + at + 1, kind: quoted, text: string(utf16.Decode(units))}, nil
		case strings.HasPrefix(rest[at:], `\u`):
			digits := rest[at+2 : min(at+6, len(rest))]
			unit, err := strconv.ParseUint(digits, 16, 16)
			if err != nil {
				return token{}, ast.Errorf(pos+ast.Pos(at), `want four hexadecimal digits after \u`)
			}
			units, at = append(units, uint16(unit)), at+6
			continue
		case r == '\\' && at+1 < len(rest):
			if i := strings.IndexByte(escapes, rest[at+1]); i >= 0 {
				r, size = rune(meanings[i]), 2
			}
		}
		units, at = utf16.AppendRune(units, r), at+size
	}
	return token{}, ast.Errorf(pos, "this text is never closed")
}
