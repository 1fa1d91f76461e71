package cqltest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tokenPattern = regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|-?\d[\w.]*(?:[+-]\d+)?|\w+|[<>!]=|\S`)
	namePattern  = regexp.MustCompile(`^[a-zA-Z]\w*$`)
	reserved     = strings.Fields(`add allow alter and apply asc batch begin by create delete desc drop from if in
		index insert into keyspace limit not null of on or order primary select set table to token update use using where with`)
)

// tokens is the unread part of a statement. The first error ends it.
type tokens struct {
	rest []string
	err  error
}

func (t *tokens) fail(err error) {
	if t.err == nil {
		t.err, t.rest = err, nil
	}
}

func (t *tokens) unexpected(token, want string) {
	t.fail(refuse(0x2000, "mismatched input '%s' expecting %s", token, want))
}

func (t *tokens) next() string {
	if len(t.rest) == 0 {
		t.unexpected("<EOF>", "more")
		return "<EOF>"
	}
	token := t.rest[0]
	t.rest = t.rest[1:]
	return token
}

// accept takes the words if they all come next.
func (t *tokens) accept(words ...string) bool {
	if len(t.rest) < len(words) || !slices.EqualFunc(t.rest[:len(words)], words, strings.EqualFold) {
		return false
	}
	t.rest = t.rest[len(words):]
	return true
}

func (t *tokens) expect(word string) {
	if !t.accept(word) {
		t.unexpected(t.next(), word)
	}
}

// list reads one item or more.
func (t *tokens) list(separator string, item func()) {
	for item(); t.accept(separator); {
		item()
	}
}

// name reads an identifier, which keeps its case only in quotes.
func (t *tokens) name() string {
	token := t.next()
	if name, ok := unquote(token, `"`); ok {
		return name
	}
	name := strings.ToLower(token)
	if !namePattern.MatchString(name) || slices.Contains(reserved, name) {
		t.unexpected(token, "a name")
	}
	return name
}

func unquote(token, quote string) (string, bool) {
	if len(token) < 2 || !strings.HasPrefix(token, quote) {
		return token, false
	}
	return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote), true
}
