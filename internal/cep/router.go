package cep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

// Limits on what one event, or one instant, can set off.
const (
	maxRoutedBytes = 256 << 20 // of rows passed from one statement to another
	maxRows        = 1 << 20   // rows of one join
	maxLooped      = 10_000    // rows that have been round a loop of statements
)

// A router passes on the rows that statements make, each after the event that
// caused it has been through every statement.
type router struct {
	// urgent rows go into named windows, which comes first.
	urgent, waiting []derived
	// depth counts the statements that the current event has come through.
	depth, routed, looped int
	emitted               int
	json                  []byte
}

type derived struct {
	to    *stream
	row   flow.Row
	depth int
}

// send emits a row of a stream, and queues it for the statements that read it.
func (n *network) send(from *statement, to *stream, row flow.Row) {
	read := len(to.taps) > 0
	if size := row.Size(); size > event.MaxSize {
		from.Report(fmt.Errorf("a row of %s is over the limit of %d bytes", to.name, event.MaxSize))
		return
	} else if read && !n.admit(from, to, size) {
		return
	}
	if to.written {
		n.emitted++
		n.json = to.appendJSON(reuse(n.json), row)
		n.emit(to.name, n.json)
	}
	switch {
	case !read:
	case to.isInflow:
		n.urgent = append(n.urgent, derived{to, row.Clone(), n.depth + 1})
	default:
		n.waiting = append(n.waiting, derived{to, row.Clone(), n.depth + 1})
	}
}

// admit counts a row against the limits. One that has come through more steps
// than the statements have must have been round a loop.
func (n *network) admit(from *statement, to *stream, size int) bool {
	if n.depth > 2*len(n.statements) {
		if n.looped++; n.looped > maxLooped {
			if n.looped == maxLooped+1 {
				from.Report(fmt.Errorf("stopped a loop of statements that did not end, after %d rows went round it through %s; add a condition that ends it", maxLooped, to.name))
			}
			return false
		}
	}
	if n.routed > maxRoutedBytes {
		return false
	}
	if n.routed += size; n.routed > maxRoutedBytes {
		from.Report(fmt.Errorf("stopped a loop or chain of statements that passed on over %d MiB at once, at %s", maxRoutedBytes>>20, to.name))
	}
	return n.routed <= maxRoutedBytes
}

func (n *network) drain() {
	for urgent, waiting := 0, 0; urgent < len(n.urgent) || waiting < len(n.waiting); {
		var next derived
		if urgent < len(n.urgent) {
			next, n.urgent[urgent] = n.urgent[urgent], derived{}
			urgent++
		} else {
			next, n.waiting[waiting] = n.waiting[waiting], derived{}
			waiting++
		}
		n.depth = next.depth
		n.failures.add(next.to.dispatchRow(next.row))
	}
	n.urgent, n.waiting = reuse(n.urgent), reuse(n.waiting)
	n.depth, n.routed, n.looped = 0, 0, 0
}

// failures collects the first few errors of a call.
type failures struct {
	first []error
	more  int
}

func (f *failures) add(err error) {
	const most = 8
	switch {
	case err == nil, slices.ContainsFunc(f.first, func(e error) bool { return e.Error() == err.Error() }):
	case len(f.first) < most:
		f.first = append(f.first, err)
	default:
		f.more++
	}
}

func (f *failures) take() error {
	if f.first == nil {
		return nil
	}
	errs := f.first
	if f.more > 0 {
		errs = append(errs, fmt.Errorf("and %d more errors", f.more))
	}
	*f = failures{}
	return errors.Join(errs...)
}

// reuse empties a scratch slice, and lets go of one that a burst made large.
func reuse[S ~[]T, T any](scratch S) S {
	const largest = 1 << 16
	if cap(scratch) > largest {
		return nil
	}
	return scratch[:0]
}
