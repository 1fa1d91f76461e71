package statement

import (
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
	"github.com/tocsin/tocsin/internal/cep/siddhiparse"
	"github.com/tocsin/tocsin/internal/cep/syntax"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Language is what statements are written in.
type Language uint8

// The languages.
const (
	EPL    Language = iota // Esper's: one statement to a text
	Siddhi                 // WSO2's: a text may hold several, with semicolons between
)

// An origin is where a compiled statement stands in a [Config].
type origin struct{ index, offset int }

// Compile checks cfg and reports every mistake at once. One in a statement's text
// wraps a *condition.Error.
func (l Language) Compile(cfg Config) (*Program, error) {
	definition, mistakes := cfg.definition()
	var origins []origin
	for i, s := range cfg.Statements {
		spans, err := l.split(s.Text)
		if err != nil {
			mistakes = append(mistakes, cfg.locate(origin{index: i}, err))
		}
		for n, span := range spans {
			part := cep.Statement{Name: s.Name, Text: s.Text[span.Start:span.End]}
			if s.Name != "" && len(spans) > 1 {
				part.Name = fmt.Sprintf("%s-%d", s.Name, n+1)
			}
			definition.Statements, origins = append(definition.Statements, part), append(origins, origin{i, span.Start})
		}
	}
	compiled, err := cep.Compile(definition, l.parser())
	for _, err := range check.Split(err) {
		if wrong, ok := errors.AsType[*cep.StatementError](err); ok {
			err = cfg.locate(origins[wrong.Index], wrong.Err)
		}
		mistakes = append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return &Program{compiled}, nil
}

func (l Language) parser() cep.Parser {
	if l == Siddhi {
		return siddhiparse.Parse
	}
	return eplparse.Parse
}

// split finds the statements in a text.
func (l Language) split(text string) ([]syntax.Span, error) {
	if l == Siddhi {
		return siddhiparse.Split(text)
	}
	return []syntax.Span{{End: len(text)}}, nil
}

// locate names the setting, line and column of a mistake in a statement.
func (cfg Config) locate(from origin, err error) error {
	text := cfg.Statements[from.index].Text
	if text == "" {
		return nil // reported as a missing setting
	}
	if at, ok := errors.AsType[*ast.Error](err); ok {
		err = dsl.Locate("statement", text, &expr.Error{Offset: min(from.offset+at.Offset(), len(text)), Cause: at.Cause})
	}
	return &check.FieldError{Field: fmt.Sprintf("statements[%d].text", from.index), Err: err}
}
