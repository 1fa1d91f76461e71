package redact

import (
	"errors"
	"net/url"
)

// Reword returns an error that reads as text, and that package errors still takes for cause.
func Reword(cause error, text string) error { return &rewordedError{text, cause} }

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }

// WithoutURL drops the URL that net/http and net/url put before an error's cause.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
