package alerting

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tocsin/tocsin/internal/check"
)

// checkPointers finds the nil pointers that a constructor's ignored error leaves behind.
// It comes before the other checks, which would call their methods.
func checkPointers(cfg Config) error {
	var errs []error
	note := func(part any, field string, args ...any) {
		if v := reflect.ValueOf(part); v.Kind() == reflect.Pointer && v.IsNil() {
			errs = append(errs, check.Fieldf(fmt.Sprintf(field, args...), "is a nil %T; did its constructor return an error?", part))
		}
	}
	note(cfg.Store, "store")
	note(cfg.Statements, "statements")
	for _, name := range slices.Sorted(maps.Keys(cfg.Sources)) {
		note(cfg.Sources[name], "sources.%s", name)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Sinks)) {
		note(cfg.Sinks[name], "sinks.%s", name)
	}
	for i, r := range cfg.Rules {
		note(r.When, "rules[%d].when", i)
		for j, a := range r.Send {
			note(a.URL, "rules[%d].send[%d].url", i, j)
			note(a.Body, "rules[%d].send[%d].body", i, j)
		}
	}
	for i, s := range cfg.Silences {
		note(s.When, "silences[%d].when", i)
	}
	return errors.Join(errs...)
}
