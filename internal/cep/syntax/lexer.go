package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Dialect is how a language is spelled.
type Dialect struct {
	// Comments each start one that runs to the end of the line.
	Comments []string
	// Symbols are its operators and punctuation, of one byte or two.
	Symbols []string
	// Mistakes gives the error for each symbol that is brought from other languages.
	Mistakes map[string]string
	// Escapes is set if a backslash in quotes means what it does in Java.
	Escapes bool
}

// Kind is a kind of token.
type Kind uint8

// The kinds of token. End follows the last of a text.
const (
	End Kind = iota
	Word
	Backquoted
	Number
	Quoted
	Symbol
)

// A Token is the bytes of a text from Pos to End.
type Token struct {
	ast.Pos
	End  int
	Kind Kind
	Text string // without quotes or escapes
	Key  string // a symbol, or a word in lower case; otherwise empty
}

// IsName reports whether t is a word, reserved or not, or is in backquotes.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Backquoted }

// Ident returns t as a name.
func (t Token) Ident() ast.Ident { return ast.Ident{Pos: t.Pos, Name: t.Text} }

const byteOrderMark = '\uFEFF'

// Scan returns the tokens of a text, and then its [End]. Its error is an [*ast.Error].
func (d Dialect) Scan(text string) ([]Token, error) {
	if len(text) > MaxLength {
		return nil, ast.Errorf(ast.Pos(0), "the statement is %d bytes long; the limit is %d", len(text), MaxLength)
	}
	var tokens []Token
	last := 0
	for at := 0; ; {
		rest := strings.TrimLeftFunc(text[at:], func(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark })
		at = len(text) - len(rest)
		switch {
		case rest == "":
			return append(tokens, Token{Pos: ast.Pos(last), End: last}), nil
		case slices.ContainsFunc(d.Comments, func(mark string) bool { return strings.HasPrefix(rest, mark) }):
			at += span(rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				return nil, ast.Errorf(ast.Pos(at), "this comment is never closed")
			}
			at += len(comment) + len("/**/")
		default:
			t, err := d.scanToken(ast.Pos(at), rest)
			if err != nil {
				return nil, err
			}
			tokens, at, last = append(tokens, t), t.End, t.End
		}
	}
}

// scanToken reads the token that rest, which is at pos, starts with.
func (d Dialect) scanToken(pos ast.Pos, rest string) (Token, error) {
	plain := func(kind Kind, length int) Token {
		return Token{Pos: pos, End: int(pos) + length, Kind: kind, Text: rest[:length], Key: strings.ToLower(rest[:length])}
	}
	first, _ := utf8.DecodeRuneInString(rest)
	pair := rest[:min(2, len(rest))]
	switch {
	case isDigit(first) || first == '.' && span(pair[1:], isDigit) > 0:
		return plain(Number, numberLength(rest)), nil
	case isWordPart(first):
		return plain(Word, span(rest, isWordPart)), nil
	case first == '\'' || first == '"':
		return d.scanString(pos, rest)
	case first == '`':
		name, _, closed := strings.Cut(rest[1:], "`")
		if !closed || name == "" {
			return Token{}, ast.Errorf(pos, "want a name between two backquotes")
		}
		return Token{Pos: pos, End: int(pos) + len(name) + 2, Kind: Backquoted, Text: name}, nil
	}
	for _, symbol := range []string{pair, rest[:1]} {
		if slices.Contains(d.Symbols, symbol) {
			return plain(Symbol, len(symbol)), nil
		}
		if cause, wrong := d.Mistakes[symbol]; wrong {
			return Token{}, &ast.Error{Pos: pos, Cause: cause}
		}
	}
	if strings.ContainsRune("‘’“”", first) {
		return Token{}, ast.Errorf(pos, "%c is a typographic quote; write a straight one", first)
	}
	return Token{}, ast.Errorf(pos, "unexpected character %q", first)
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

func (d Dialect) scanString(pos ast.Pos, rest string) (Token, error) {
	for at := 1; at < len(rest); at++ {
		switch {
		case rest[at] == rest[0]:
			text := strings.ToValidUTF8(rest[1:at], "\uFFFD")
			if d.Escapes {
				text = expr.Unescape(text, "nrtbf")
			}
			return Token{Pos: pos, End: int(pos) + at + 1, Kind: Quoted, Text: text}, nil
		case d.Escapes && rest[at] == '\\':
			if _, _, ok := expr.CutCodeUnit(rest[at:]); !ok && strings.HasPrefix(rest[at:], `\u`) {
				return Token{}, ast.Errorf(pos+ast.Pos(at), `want four hexadecimal digits after \u`)
			}
			at++
		}
	}
	return Token{}, ast.Errorf(pos, "this text is never closed")
}

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }
