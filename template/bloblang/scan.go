package bloblang

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A scanner reads source without tokens, since in Bloblang a space or a line's end
// often decides the meaning. After a mistake it is at the end, and stays there.
type scanner struct {
	src string
	at  int
	err error
	// reached is how far it had read at the mistake.
	reached int
}

func (s *scanner) failf(offset int, format string, args ...any) {
	if s.err == nil {
		s.err, s.reached = expr.Errorf(offset, format, args...), s.at
	}
	s.at = len(s.src)
}

// want reports that what comes next is not what is described.
func (s *scanner) want(what string) {
	found := "the end"
	if r, size := utf8.DecodeRuneInString(s.src[s.at:]); r == '\n' || r == '\r' {
		found = "the end of the line"
	} else if size > 0 {
		found = fmt.Sprintf("%q", string(r))
	}
	s.failf(s.at, "found %s, want %s", found, what)
}

func (s *scanner) done() bool { return s.err != nil || s.at == len(s.src) }
func (s *scanner) sees(text string) bool {
	return s.err == nil && strings.HasPrefix(s.src[s.at:], text)
}

func (s *scanner) take(text string) bool {
	if !s.sees(text) {
		return false
	}
	s.at += len(text)
	return true
}

func (s *scanner) expect(text string) {
	if !s.take(text) {
		s.want(strconv.Quote(text))
	}
}

func (s *scanner) takeWhile(accept func(byte) bool) string {
	start := s.at
	for !s.done() && accept(s.src[s.at]) {
		s.at++
	}
	return s.src[start:s.at]
}

// spaces skips to the next thing on this line.
func (s *scanner) spaces() {
	s.takeWhile(func(c byte) bool { return c == ' ' || c == '\t' || c == '\r' })
}

// blank skips spaces, comments and the ends of lines, and reports whether it left the line.
func (s *scanner) blank() (newLine bool) {
	for {
		if s.spaces(); s.sees("#") {
			s.takeWhile(func(c byte) bool { return c != '\n' })
		}
		if !s.take("\n") {
			return newLine
		}
		newLine = true
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) word() string {
	start := s.at
	rest := strings.TrimLeftFunc(s.src[start:], func(r rune) bool {
		return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	s.at = len(s.src) - len(rest)
	return s.src[start:s.at]
}

// attempt keeps what read consumes only if it reports true.
func (s *scanner) attempt(read func() bool) bool {
	start := s.at
	ok := read()
	if !ok && s.err == nil {
		s.at = start
	}
	return ok
}

func (s *scanner) keyword(word string) bool {
	return s.attempt(func() bool { return s.word() == word })
}

// wordBefore takes a word and the mark after it, if both are there.
func (s *scanner) wordBefore(mark string) (word string, ok bool) {
	ok = s.attempt(func() bool {
		word = s.word()
		s.spaces()
		return word != "" && s.take(mark)
	})
	return word, ok
}

// name reads a word or a quoted string.
func (s *scanner) name() string {
	if s.sees(`"`) {
		return s.quoted()
	}
	word := s.word()
	if word == "" {
		s.want("a name")
	}
	return word
}

func (s *scanner) quoted() string {
	start := s.at
	if s.take(`"""`) {
		text, _, closed := strings.Cut(s.src[s.at:], `"""`)
		if s.at += len(text); !closed {
			s.failf(start, `this string is not closed by """`)
		}
		s.take(`"""`)
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	literal, err := strconv.QuotedPrefix(s.src[start:])
	if err != nil {
		s.failf(start, `this string is not closed, or has a bad escape; write a backslash as \\, or use """triple quotes"""`)
		return ""
	}
	s.at += len(literal)
	text, _ := strconv.Unquote(literal) // checked above
	return text
}

func (s *scanner) number() event.Value {
	start := s.at
	s.takeWhile(isDigit)
	s.attempt(func() bool { return s.take(".") && s.takeWhile(isDigit) != "" })
	v := expr.NumberOf(event.OfString(s.src[start:s.at]))
	if s.word() != "" {
		s.failf(start, "a number has only digits and a point")
	}
	return v
}

// list reads items separated by commas, through closer.
func (s *scanner) list(closer string, item func()) {
	for s.blank(); s.err == nil && !s.take(closer); s.blank() {
		item()
		if s.blank(); !s.take(",") && !s.sees(closer) {
			s.want(fmt.Sprintf(`"," or %q`, closer))
		}
	}
}
