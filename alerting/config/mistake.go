package config

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// Parsers quote the text that they were given, in which variables have been filled
// in. What follows tells their mistakes in terms of the text that the user wrote.

// inProgram places a mistake in a condition, mapping or statement at its own line and column.
func (b *builder) inProgram(n *document.Node, err error) error {
	inner, ok := errors.AsType[*dsl.Error](err)
	if !ok || n.Kind != document.String {
		return b.inTemplate(n, err)
	}
	if b.variables.areLacking(n) {
		return nil // that is the mistake, and has been reported
	}
	if escaped := n.Before; escaped != nil && escaped.Before != nil && escaped.Before.Text == n.Text {
		n = escaped.Before // a format escaped it with Literal, so it is as the user wrote it
	}
	if n.Before != nil {
		what, _, _ := strings.Cut(inner.Error(), ":")
		offset := b.variables.writtenOffset(n.Before.Text, document.Offset(n.Text, inner.Line, inner.Column))
		err = dsl.Locate(what, n.Before.Text, &expr.Error{Offset: offset, Cause: b.variables.hideParts(n, inner.Cause)})
		inner, _ = errors.AsType[*dsl.Error](err)
	}
	return n.Within(inner.Line, inner.Column).Errorf("%w", err)
}

// inTemplate places mistakes at the start of a template, which may be a tree of texts.
func (b *builder) inTemplate(n *document.Node, err error) error {
	if len(filledIn(n)) == 0 {
		return n.Locate(err)
	}
	mistakes := check.Split(n.Locate(err))
	for _, mistake := range mistakes {
		if e, ok := errors.AsType[*Error](mistake); ok {
			message := e.Err.Error()
			if inner, ok := errors.AsType[*dsl.Error](e); ok {
				message = strings.Replace(message, inner.Error(), inner.Cause, 1)
			}
			e.Err = errors.New(b.variables.hideParts(n, message))
		}
	}
	return errors.Join(mistakes...)
}

// inSettings is inProgram for mistakes that each name a setting beneath n.
func (b *builder) inSettings(n *document.Node, err error) error {
	mistakes := check.Split(err)
	for i, mistake := range mistakes {
		mistakes[i] = n.Locate(mistake)
		if field, ok := errors.AsType[*check.FieldError](mistake); ok {
			if setting, rest := n.Find(field.Field); rest == "" {
				mistakes[i] = b.inProgram(setting, field.Err)
			}
		}
	}
	return errors.Join(mistakes...)
}

// filledIn returns the texts at and beneath n that differ from what was written.
func filledIn(n *document.Node) (texts []*document.Node) {
	if n != nil && n.Before != nil {
		return []*document.Node{n}
	}
	for _, child := range n.All() {
		texts = append(texts, filledIn(child)...)
	}
	return texts
}

var (
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|\B'[^']+'\B`)
	// longWord leaves out those that are more likely the message's own.
	longWord = regexp.MustCompile(`\$\{[\w.]+\}|[\pL\pN]{4,}|\pL*\pN[\pL\pN]*`)
)

// hideParts takes out of a message about n every quotation and word that only
// a variable can have put there. A parser may cut a value anywhere.
func (v variables) hideParts(n *document.Node, message string) string {
	for _, text := range filledIn(n) {
		var names []string
		for _, written := range reference.FindAllString(text.Before.Text, -1) {
			if value, name, err := v.resolve(written); err == nil && name != "" && value != "" {
				names, message = append(names, "${"+name+"}"), hideValue(message, value, name)
			}
		}
		if names == nil {
			continue
		}
		filled, written := strings.ToLower(text.Text), strings.ToLower(text.Before.Text)
		hide := func(piece, content string) string {
			if content = strings.ToLower(content); !strings.Contains(filled, content) || strings.Contains(written, content) {
				return piece
			}
			return "<part of " + strings.Join(slices.Compact(slices.Clone(names)), " or ") + ">"
		}
		message = longWord.ReplaceAllStringFunc(message, func(word string) string { return hide(word, word) })
		message = quotation.ReplaceAllStringFunc(message, func(quoted string) string {
			content, err := strconv.Unquote(quoted)
			if err != nil {
				content = quoted[1 : len(quoted)-1]
			}
			return hide(quoted, content)
		})
	}
	return message
}

// hideValue puts a variable's name in place of its value. A short value is hidden
// only in quotes, or "1" and "true" would be taken out of every sentence.
func hideValue(message, value, name string) string {
	const shortestBare = 6
	quoted, name := strconv.Quote(value), "${"+name+"}"
	if utf8.RuneCountInString(value) < shortestBare {
		return strings.ReplaceAll(message, quoted, `"`+name+`"`)
	}
	return strings.NewReplacer(value, name, quoted[1:len(quoted)-1], name).Replace(message)
}

// conceal hides the values of the variables that a job uses in its warnings and
// mistakes, whichever setting those are about.
func (v variables) conceal(warnings []string, err error) error {
	longestFirst := slices.SortedFunc(maps.Keys(v.used), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	hide := func(message string) string {
		for _, value := range longestFirst {
			message = hideValue(message, value, v.used[value])
		}
		return message
	}
	for i, warning := range warnings {
		warnings[i] = hide(warning)
	}
	for _, mistake := range check.Split(err) {
		if e, ok := errors.AsType[*Error](mistake); ok && !errors.Is(e, errUnset) {
			if hidden := hide(e.Err.Error()); hidden != e.Err.Error() {
				e.Err = errors.New(hidden)
			}
		}
	}
	return err
}
