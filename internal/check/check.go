// Package check validates Config structs and words their mistakes, so that Go
// callers and configuration files get the same checks.
package check

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"
)

// A FieldError is a mistake in one setting.
type FieldError struct {
	// Field is the setting's path as a file spells it, such as "tls.ca_file" or
	// "rules[2].send[0].to", which lets a loader find its line.
	Field string
	// Err completes a sentence that starts with the field. It quotes no secret.
	Err error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Fieldf returns a [*FieldError].
func Fieldf(field, format string, args ...any) error {
	return &FieldError{Field: field, Err: fmt.Errorf(format, args...)}
}

// Under puts every mistake that err joins beneath the given field.
func Under(field string, err error) error {
	var errs []error
	for _, e := range Split(err) {
		if inner, ok := errors.AsType[*FieldError](e); ok {
			errs = append(errs, &FieldError{Field: field + "." + inner.Field, Err: inner.Err})
		} else {
			errs = append(errs, &FieldError{Field: field, Err: e})
		}
	}
	return errors.Join(errs...)
}

// Split undoes [errors.Join], at any depth. Wrappers around a joined error are dropped.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	for e := err; e != nil; e = errors.Unwrap(e) {
		if _, ok := e.(*FieldError); ok { //nolint:errorlint // this walks the chain
			break
		}
		if joined, ok := e.(interface{ Unwrap() []error }); ok {
			var all []error
			for _, part := range joined.Unwrap() {
				all = append(all, Split(part)...)
			}
			return all
		}
	}
	return []error{err}
}

const inline = "~"

// validate is shared because it caches what it learns of each type.
var validate = sync.OnceValue(func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(func(f reflect.StructField) string {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline"):
			return inline
		case name == "-":
			return f.Name
		default:
			return name
		}
	})
	return v
})

// Struct checks cfg's validate tags and returns a [*FieldError] for each mistake, joined.
func Struct[T any](cfg T) error {
	err := validate().Struct(cfg)
	mistakes, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	errs := make([]error, len(mistakes))
	for i, m := range mistakes {
		_, field, _ := strings.Cut(m.Namespace(), ".")
		errs[i] = &FieldError{Field: strings.ReplaceAll(field, inline+".", ""), Err: errors.New(describe(m))}
	}
	return errors.Join(errs...)
}

// describe leaves out the value, which may be a secret.
func describe(m validator.FieldError) string {
	switch m.Tag() {
	case "required":
		return "is required"
	case "required_with":
		return "is required with " + snakeCase(m.Param())
	case "required_without":
		return "is required without " + snakeCase(m.Param())
	case "excluded_with":
		return "cannot be set together with " + snakeCase(m.Param())
	case "oneof", "oneofci":
		return "must be one of " + strings.ReplaceAll(m.Param(), " ", ", ")
	case "min", "gte":
		return "must be at least " + m.Param() + unit(m)
	case "max", "lte":
		return "must be at most " + m.Param() + unit(m)
	case "gt":
		return "must be more than " + m.Param() + unit(m)
	case "hostname_port":
		return "must be a host and port, such as 127.0.0.1:6379"
	case "http_url":
		return "must be a URL that starts with http:// or https://"
	default:
		return "is not a valid " + strings.ReplaceAll(m.Tag(), "_", " ")
	}
}

func unit(m validator.FieldError) string {
	switch m.Kind() {
	case reflect.Slice, reflect.Map:
		return " item(s) long"
	case reflect.String:
		return " character(s) long"
	default:
		return ""
	}
}

// snakeCase turns the Go name in a tag's parameter into the name in a file.
func snakeCase(name string) string {
	var b strings.Builder
	for i := range len(name) {
		if i > 0 && isUpper(name[i]) && name[i-1] != ' ' &&
			(!isUpper(name[i-1]) || i+1 < len(name) && name[i+1] >= 'a') {
			b.WriteByte('_')
		}
		b.WriteByte(name[i])
	}
	return strings.ToLower(b.String())
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
