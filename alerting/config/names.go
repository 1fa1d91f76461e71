package config

import (
	"slices"

	"github.com/tocsin/tocsin/internal/document"
)

// Names are what a job's parts are called.
type Names struct{ Sources, Streams, Sinks, Rules []string }

// Names returns those that can be made out, even in files that have mistakes or
// lack their variables. It is for completing a command line.
func (r *Registry) Names(opts Options) Names {
	b := newBuilder(r, newRecipe(opts))
	read, _ := b.read(false)
	keysOf := func(section string) (keys []string) {
		if n := read.Native.Get(section); n != nil && n.Kind == document.Map {
			keys = slices.Collect(n.Keys())
		}
		return keys
	}
	names := Names{Sources: keysOf("sources"), Streams: keysOf("streams"), Sinks: keysOf("sinks")}
	for _, rule := range read.Native.Get("rules").All() {
		if name := rule.Get("name").Value(); name != "" {
			names.Rules = append(names.Rules, name)
		}
	}
	return names
}
