// Package recipient reads whom a notification is for.
package recipient

import (
	"cmp"
	"slices"

	"github.com/tocsin/tocsin/sink"
)

// Arg names the arguments that each hold one recipient. None is ever split,
// since its text may have come from an event.
const Arg = "to"

// A Parser returns the one recipient in some text, in its usual spelling.
type Parser func(text string) (string, error)

// All returns n's own recipient, or else those in its arguments, sorted and
// without repeats. It fails if any is wrong, and returns nil if n names none.
func (parse Parser) All(n sink.Notification) ([]string, error) {
	right, _, err := parse.read(n)
	if err != nil {
		return nil, err
	}
	return right, nil
}

// Split is [Parser.All] for a [sink.Splitter]. So long as one recipient is right,
// the wrong ones are returned as they were written, each to fail by itself.
func (parse Parser) Split(n sink.Notification) ([]string, error) {
	right, wrong, err := parse.read(n)
	if len(right) == 0 {
		return nil, err
	}
	return append(right, wrong...), nil
}

func (parse Parser) read(n sink.Notification) (right, wrong []string, first error) {
	add := func(text string) {
		if parsed, err := parse(text); err == nil {
			right = append(right, parsed)
		} else {
			// An empty Recipient would stand for them all.
			wrong, first = append(wrong, cmp.Or(text, `""`)), cmp.Or(first, err)
		}
	}
	if n.Recipient != "" {
		n.Args = nil
		add(n.Recipient)
	}
	for _, arg := range n.Args {
		if arg.Name == Arg {
			add(arg.Value)
		}
	}
	slices.Sort(right)
	return slices.Compact(right), wrong, first
}
