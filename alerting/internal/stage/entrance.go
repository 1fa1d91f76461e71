package stage

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/entry"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/source"
)

// An Entrance stands in for a job's sources, in choosing the streams that an event enters.
type Entrance struct {
	ways []entry.Way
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
		return straightInto(open...), nil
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

func straightInto(streams ...string) Entrance { return Entrance{[]entry.Way{{Streams: streams}}} }

func newEntrance(cfg alerting.Config, from string, named []string, streamsOf func(source string) []string) (Entrance, error) {
	var e Entrance
	sources := slices.Sorted(maps.Keys(cfg.Sources))
	if from != "" && named == nil {
		if !slices.ContainsFunc(sources, func(name string) bool { return slices.Contains(streamsOf(name), from) }) {
			return e, fmt.Errorf("no rule reads a source or stream named %q", from)
		}
		return straightInto(from), nil
	}
	if from != "" {
		sources = named
	}
	for _, name := range sources {
		streams := streamsOf(name)
		if _, routes := cfg.Sources[name].(source.Router); routes {
			streams = preferInputs(streams, cfg.Statements)
		}
		e.ways = append(e.ways, entry.Way{Source: cfg.Sources[name], Streams: streams})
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

// admit returns the streams that m enters, of which there is at least one. If its
// source would refuse it, m gets that as its error.
func (e Entrance) admit(m *source.Message) (streams []string) {
	if m.Err == nil && json.Valid(m.Data) { // or the engine says what is wrong with it
		streams, m.Err = entry.Streams(e.ways, m.Data)
	}
	if streams == nil { // so that unreadable events are still told of
		return []string{""}
	}
	return streams
}

// Explain is [Entrance.Try], with the reasons.
func (e Entrance) Explain(r *alerting.Rehearsal, m source.Message, opts ...alerting.ExplainOption) alerting.Explanation {
	streams := e.admit(&m)
	return r.Explain(m, append(slices.Clip(opts), alerting.InStreams(streams...))...)
}

// Try returns what m causes in each stream that it enters. One that is unreadable is told of once.
func (e Entrance) Try(r *alerting.Rehearsal, m source.Message) []alerting.Trial {
	var trials []alerting.Trial
	for _, m.Stream = range e.admit(&m) {
		if trials = append(trials, r.Try(m)...); slices.ContainsFunc(trials, IsUnreadable) {
			break
		}
	}
	return trials
}

// IsUnreadable reports whether t is the dead letter of an event that no rule could look at.
func IsUnreadable(t alerting.Trial) bool { return t.Err != nil && t.Rule == "" }
