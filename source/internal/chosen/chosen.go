// Package chosen reads the stream that a sample event names.
package chosen

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
)

// By returns the one of streams that a top-level field names, or nothing if the event lacks it.
func By(field string, data []byte, streams []string) (string, error) {
	e, err := event.Parse(data)
	if err != nil {
		return "", err
	}
	name := e.Get(event.MustPath(field)).Text()
	if name != "" && !slices.Contains(streams, name) {
		return "", fmt.Errorf("its %s, %.100q, is not declared%s", field, name, check.Suggest(name, slices.Values(streams)))
	}
	return name, nil
}
