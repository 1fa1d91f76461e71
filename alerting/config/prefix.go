package config

import (
	"github.com/tocsin/tocsin/source"
)

// A prefixed source is a [source.Router] whose streams are kept apart from another's of the same names.
type prefixed struct {
	diverted
	streams []string
}

func (p prefixed) Streams() []string { return p.streams }

// addPrefix returns s as it is if there is no prefix, or s is not a router.
func addPrefix(s source.Source, prefix string) source.Source {
	router, ok := s.(source.Router)
	if !ok || prefix == "" {
		return s
	}
	names := map[string]string{}
	for _, stream := range router.Streams() {
		names[stream] = prefix + stream
	}
	return prefixed{diverted{s, func(stream string) string { return names[stream] }}, withPrefix(prefix, router.Streams())}
}

func withPrefix(prefix string, streams []string) []string {
	names := make([]string, len(streams))
	for i, stream := range streams {
		names[i] = prefix + stream
	}
	return names
}
