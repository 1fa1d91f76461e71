package sink

import (
	"errors"
	"time"
)

// Permanent marks a refusal that another attempt would only repeat.
// The delivery becomes a dead letter.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err was marked by [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

// RetryAfter marks a request to slow down. The engine pauses the whole
// destination for that long, up to an hour, or by its usual backoff if wait is zero.
func RetryAfter(err error, wait time.Duration) error {
	if err == nil {
		return nil
	}
	return retryAfterError{err, max(wait, 0)}
}

// RetryDelay returns the wait that [RetryAfter] put in err.
func RetryDelay(err error) (wait time.Duration, ok bool) {
	e, ok := errors.AsType[retryAfterError](err)
	return e.wait, ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

type retryAfterError struct {
	error
	wait time.Duration
}

func (e retryAfterError) Unwrap() error { return e.error }
