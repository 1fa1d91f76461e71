package dsl

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

type tokenKind uint8

const (
	end      tokenKind = iota
	literal            // a number, text, true, false or null
	name               // a path, or a function
	selector           // .name after a call or a literal
	infix              // an operator that follows an operand
	symbol             // a bracket, a comma, or an operator anywhere else
)

type token struct {
	kind tokenKind
	// text is as it was typed. An operator's spelling is the one the grammar knows.
	text, spelling string
	offset         int
	value          event.Value
}

func (t token) endsOperand() bool {
	return t.kind == literal || t.kind == name || t.kind == selector || t.spelling == ")" || t.spelling == "]"
}

const byteOrderMark = '\uFEFF'

// lex appends the tokens of src, the last of which is the end. It stands in for
// gval's scanner, which knows only Go's literals and does not tell its position.
func lex(tokens []token, src string) ([]token, error) {
	if len(src) > MaxLength {
		return nil, expr.Errorf(0, "this is %d bytes long, over the limit of %d; split it", len(src), MaxLength)
	}
	for at, afterOperand := 0, false; ; {
		rest := strings.TrimLeftFunc(src[at:], isSpace)
		if rest == "" {
			return append(tokens, token{kind: end, offset: at}), nil
		}
		at = len(src) - len(rest)
		t, err := lexToken(rest, afterOperand)
		if mistake, ok := errors.AsType[*expr.Error](err); ok {
			mistake.Offset += at
			return nil, mistake
		}
		t.offset = at
		tokens, at, afterOperand = append(tokens, t), at+len(t.text), t.endsOperand()
	}
}

// lexToken reads the token that s starts with. Offsets in its errors count from there.
func lexToken(s string, afterOperand bool) (token, error) {
	r, _ := utf8.DecodeRuneInString(s)
	switch {
	case r == '\'' || r == '"' || r == '`' || strings.HasPrefix(s, "r'") || strings.HasPrefix(s, `r"`):
		return lexText(s)
	case isDigit(s) || r == '.' && isDigit(s[1:]):
		return lexNumber(s)
	case r == '.' && afterOperand:
		return token{kind: selector, text: s[:1+wordLength(s[1:])]}, nil
	case r == '.' || inWord(r):
		return lexName(s, afterOperand)
	default:
		return lexSymbol(s, afterOperand)
	}
}

func isSpace(r rune) bool   { return unicode.IsSpace(r) || r == byteOrderMark }
func isDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '@' || r == '$'
}

func wordLength(s string) int { return len(s) - len(strings.TrimLeftFunc(s, inWord)) }

func lexName(s string, afterOperand bool) (token, error) {
	size := pathLength(s)
	t := token{kind: name, text: s[:size]}
	if rest, hyphen := strings.CutPrefix(s[size:], "-"); hyphen && !isDigit(rest) && wordLength(rest) > 0 && s[size-1] != ']' {
		dot := strings.LastIndexByte(t.text, '.')
		key := s[dot+1 : len(s)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return inWord(r) || r == '-' }))]
		parent := "."
		if dot > 0 {
			parent = s[:dot]
		}
		return t, expr.Errorf(size, `write %s[%q] for a key with a hyphen, or put spaces around "-" to subtract`, parent, key)
	}
	// An operator's word ends before a bracket, as in `x in['a']`.
	if word := s[:wordLength(s)]; afterOperand || strings.EqualFold(word, "not") && !strings.HasPrefix(s[len(word):], ".") {
		if operator, ok := lexWordOperator(s, word, afterOperand); ok {
			return operator, nil
		}
	}
	switch word := strings.ToLower(t.text); word {
	case "true", "false":
		t.kind, t.value = literal, event.OfBool(word == "true")
	case "null", "none", "nil":
		t.kind, t.value = literal, event.OfNull()
	case "and", "or":
		t.kind, t.spelling = symbol, word
	}
	return t, nil
}

func lexWordOperator(s, word string, afterOperand bool) (token, bool) {
	first := strings.ToLower(word)
	if !afterOperand {
		return token{kind: symbol, text: word, spelling: first}, true
	}
	rest := strings.TrimLeftFunc(s[len(word):], isSpace)
	second := rest[:wordLength(rest)]
	if pair := first + "_" + strings.ToLower(second); precedenceOf(pair) != 0 {
		return token{kind: infix, text: s[:len(s)-len(rest)+len(second)], spelling: pair}, true
	}
	return token{kind: infix, text: word, spelling: first}, precedenceOf(first) != 0
}

// pathLength measures keys, [0] and ["key"]. Any other subscript is an expression.
func pathLength(s string) int {
	size := wordLength(s)
	if s[0] == '.' {
		size = 1 + wordLength(s[1:])
	}
	for {
		rest, step := s[size:], 0
		switch {
		case strings.HasPrefix(rest, ".") && wordLength(rest[1:]) > 0:
			size += 1 + wordLength(rest[1:])
			continue
		case strings.HasPrefix(rest, `["`), strings.HasPrefix(rest, `['`):
			step = quotedLength(rest[1:])
		case strings.HasPrefix(rest, "["):
			step = len(rest) - 1 - len(strings.TrimLeft(rest[1:], "0123456789"))
		}
		if step == 0 || !strings.HasPrefix(rest[1+step:], "]") {
			return size
		}
		size += step + len("[]")
	}
}

// symbols lists each way to type a symbol, before any that it starts with, and
// its spelling in the grammar or else what is wrong with it.
var symbols = [...]struct{ typed, spelling, mistake string }{
	{typed: "===", mistake: `"===" is not an operator; write "=="`},
	{typed: "!==", mistake: `"!==" is not an operator; write "!="`},
	{typed: "=>", mistake: `"=>" is not an operator; write ">="`},
	{typed: "=<", mistake: `"=<" is not an operator; write "<="`},
	{typed: "==", spelling: "=="},
	{typed: "!=", spelling: "!="},
	{typed: "<>", spelling: "!="},
	{typed: "<=", spelling: "<="},
	{typed: ">=", spelling: ">="},
	{typed: "=~", spelling: "matches"},
	{typed: "!~", spelling: "not_matches"},
	{typed: "&&", spelling: "and"},
	{typed: "||", spelling: "or"},
	{typed: "??", spelling: "??"},
	{typed: "!", spelling: "not"},
	{typed: "=", mistake: `a single "=" does not compare; write "=="`},
	{typed: "&", mistake: `a single "&" does not join clauses; write "&&" or AND`},
	{typed: "|", mistake: `a single "|" does not join clauses; write "||" or OR`},
	{typed: "?", mistake: `there is no "?" operator; write if(test, a, b)`},
	{typed: "{", mistake: `"{" has no meaning here; write a field without braces, and a list as ['a', 'b']`},
}

func lexSymbol(s string, afterOperand bool) (token, error) {
	r, size := utf8.DecodeRuneInString(s)
	t := token{kind: symbol, text: s[:size], spelling: s[:size]}
	known := strings.ContainsRune("<>+-*/%()[],", r)
	for _, sym := range symbols {
		if strings.HasPrefix(s, sym.typed) {
			if sym.mistake != "" {
				return t, expr.Errorf(0, "%s", sym.mistake)
			}
			t.text, t.spelling, known = sym.typed, sym.spelling, true
			break
		}
	}
	switch {
	case strings.ContainsRune("‘’“”«»„", r):
		return t, expr.Errorf(0, `%c is a typographic quote; write ' or "`, r)
	case !known:
		return t, expr.Errorf(0, `%q has no meaning here; put text in quotes, and write an unusual key as a["my key"]`, t.text)
	case afterOperand && precedenceOf(t.spelling) != 0:
		t.kind = infix
	}
	return t, nil
}
