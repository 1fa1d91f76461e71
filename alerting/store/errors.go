package store

import (
	"errors"
	"fmt"
)

var (
	// ErrHeld says that a lease belongs to someone else for now.
	ErrHeld = errors.New("the lease is held by another replica")
	// ErrFenced says that a lease has been lost, so that nothing was written.
	ErrFenced = errors.New("the lease has been lost")
)

// ErrDamaged says that stored bytes are not what was written.
var ErrDamaged = errors.New("the stored data is damaged")

// A VersionError says that something was stored in a format that this release does not know.
type VersionError struct {
	// What names the thing, such as "the delivery".
	What string
	// Found is its version, and Known the latest that this release reads.
	Found, Known uint64
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s has format version %d, but this release reads up to version %d: use the release that wrote it, or a later one",
		e.What, e.Found, e.Known)
}
