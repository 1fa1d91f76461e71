// Package entry works out the stream of a sample event, which has come through no source.
package entry

import (
	"fmt"

	"github.com/tocsin/tocsin/source"
)

// A Way is a source, and the streams that stand for it when an event chooses none.
type Way struct {
	Source  source.Source
	Streams []string
}

// A RefusedError says that no source would take an event.
type RefusedError struct{ cause error }

func (e RefusedError) Error() string { return fmt.Sprint("its source would refuse it: ", e.cause) }

// Streams returns the stream that a [source.Chooser] finds named in the event or else,
// once each, those of all the ways that would take it. It fails with a [RefusedError].
func Streams(ways []Way, data []byte) (streams []string, err error) {
	taken, listed := false, map[string]bool{}
	for _, way := range ways {
		if c, ok := way.Source.(source.Chooser); ok {
			if chosen, refusal := c.Choose(data); refusal != nil {
				err = RefusedError{refusal}
				continue
			} else if chosen != "" {
				return []string{chosen}, nil
			}
		}
		taken = true
		for _, name := range way.Streams {
			if !listed[name] {
				listed[name], streams = true, append(streams, name)
			}
		}
	}
	if !taken {
		return nil, err
	}
	return streams, nil
}
