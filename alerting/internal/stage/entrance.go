package stage

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/source"
)

// An Entrance stands in for a job's sources, in choosing the streams that an event enters.
type Entrance struct {
	// streams are those to put each event in.
	streams []string
	// typed are those that an event can choose, by its field type.
	typed []string
}

// JobEntrance returns the entrance of every source or, if from is not empty, of the
// source, the stream at a source's server or the type of entity with that name.
func JobEntrance(job *config.Job, from string) (Entrance, error) {
	var named []string
	into := map[string][]string{}
	for _, feed := range job.Reads {
		if into[feed.Name] = feed.Into; feed.Name == from || feed.Stream == from {
			named = append(named, feed.Name)
		}
	}
	return newEntrance(job.Config, from, named, func(source string) []string { return into[source] })
}

// ConfigEntrance is [JobEntrance] for a configuration that was written in Go.
// From may also name a stream that any source can put its messages in.
// With no source, events enter all such streams.
func ConfigEntrance(cfg alerting.Config, from string) (Entrance, error) {
	var open []string
	for _, s := range cfg.Streams {
		if s.From == "" && (s.Name == from || from == "" && len(cfg.Sources) == 0) {
			open = append(open, s.Name)
		}
	}
	if open != nil {
		return Entrance{streams: open}, nil
	}
	var named []string
	if cfg.Sources[from] != nil {
		named = []string{from}
	}
	return newEntrance(cfg, from, named, func(name string) []string {
		if router, ok := cfg.Sources[name].(source.Router); ok {
			return slices.Clone(router.Streams())
		}
		return []string{name}
	})
}

func newEntrance(cfg alerting.Config, from string, named []string, streamsOf func(source string) []string) (Entrance, error) {
	var e Entrance
	sources := slices.Sorted(maps.Keys(cfg.Sources))
	if from != "" && named == nil {
		if !slices.ContainsFunc(sources, func(name string) bool { return slices.Contains(streamsOf(name), from) }) {
			return e, fmt.Errorf("no rule reads a source or stream named %q", from)
		}
		return Entrance{streams: []string{from}}, nil
	}
	if from != "" {
		sources = named
	}
	for _, name := range sources {
		streams := streamsOf(name)
		if _, routes := cfg.Sources[name].(source.Router); routes {
			e.typed, streams = append(e.typed, streams...), preferInputs(streams, cfg.Statements)
		}
		for _, stream := range streams {
			if !slices.Contains(e.streams, stream) {
				e.streams = append(e.streams, stream)
			}
		}
	}
	if e.streams == nil { // so that unreadable events are still told of
		e.streams = []string{""}
	}
	return e, nil
}

// preferInputs leaves out the streams that statements fill, unless that is all of them.
func preferInputs(streams []string, program condition.Program) []string {
	inputs := slices.DeleteFunc(slices.Clone(streams), func(name string) bool { return program != nil && slices.Contains(program.Outputs(), name) })
	if len(inputs) == 0 {
		return streams
	}
	return inputs
}

// StreamsOf returns the streams that m enters, of which there is at least one.
// The caller must not change them.
func (e Entrance) StreamsOf(m source.Message) []string {
	var entity struct {
		Type string `json:"type"`
	}
	if e.typed != nil && json.Unmarshal(m.Data, &entity) == nil && slices.Contains(e.typed, entity.Type) {
		return []string{entity.Type}
	}
	return e.streams
}

// Try returns what m causes in each stream that it enters. One that is unreadable is told of once.
func (e Entrance) Try(r *alerting.Rehearsal, m source.Message) []alerting.Trial {
	var trials []alerting.Trial
	for _, m.Stream = range e.StreamsOf(m) {
		if trials = append(trials, r.Try(m)...); slices.ContainsFunc(trials, IsUnreadable) {
			break
		}
	}
	return trials
}

// IsUnreadable reports whether t is the dead letter of an event that no rule could look at.
func IsUnreadable(t alerting.Trial) bool { return t.Err != nil && t.Rule == "" }
