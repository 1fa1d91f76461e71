package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// AddLanguage lets files hold statements in a language, such as package epl's.
// The first one added is that of statements which name none. C is decoded by
// yaml tags from
//
//	streams: [{name, fields: [{name, type, path}], time}]
//	statements: [{name, text}]
//	state_bytes: 1000000
func AddLanguage[C any, P condition.Program](r *Registry, name string, compile func(C) (P, error)) {
	d := dialect{name: name, compile: func(settings *document.Node) (condition.Program, error) {
		var cfg C
		decodeErr := document.Decode(settings, &cfg)
		program, err := compile(cfg)
		if err := errors.Join(decodeErr, err); err != nil {
			return nil, err
		}
		return program, nil
	}}
	if i := r.dialectNamed(name); i >= 0 {
		r.dialects[i] = d
	} else {
		r.dialects = append(r.dialects, d)
	}
}

// A dialect is a language of statements, with the type of its Config erased.
type dialect struct {
	name    string
	compile func(settings *document.Node) (condition.Program, error)
}

func (r *Registry) dialectNamed(name string) int {
	return slices.IndexFunc(r.dialects, func(d dialect) bool { return strings.EqualFold(d.name, name) })
}

// dialectOf returns the one language of the statements.
func (r *Registry) dialectOf(statements *document.Node) (dialect, error) {
	if len(r.dialects) == 0 {
		return dialect{}, statements.Errorf("this program has no language for statements; config.AddLanguage adds one")
	}
	var names []string
	for _, d := range r.dialects {
		names = append(names, d.name)
	}
	var errs []error
	chosen := -1
	for _, statement := range itemsOf(statements) {
		written, i := statement.Need("language"), 0
		if written.Value() != "" {
			i = r.dialectNamed(written.Text)
		}
		switch {
		case i < 0:
			errs = append(errs, written.Errorf("must be one of %s%s", strings.Join(names, ", "), check.Suggest(written.Text, slices.Values(names))))
		case chosen < 0:
			chosen = i
		case i != chosen:
			errs = append(errs, written.Errorf("is in %s, but a job's statements have one language, and those before are in %s", names[i], names[chosen]))
		}
	}
	return r.dialects[max(chosen, 0)], errors.Join(errs...)
}
