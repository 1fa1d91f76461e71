package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/source"
)

// maxDerivations bounds a chain of derived streams, which an event descends by recursion.
const maxDerivations = 1000

// A stream is a name that events travel under, and all that reads it.
type stream struct {
	name string
	// A derived stream is what its steps make of its parent's events.
	parent *stream
	steps  []step
	// announces is set on the stream in which a rule's held events come back.
	announces *rule
	// madeOnly says that only statements put events in it.
	madeOnly, feedsStatements bool
	// instead is set on a router's own stream if nothing fills it, to those that the router does.
	instead []string

	clauses []clause
	index   *condition.Index // of the clauses
	derived []*stream
}

// A clause is a rule's own condition, or the one that resolves it.
type clause struct {
	rule     *rule
	resolves bool
}

type step struct {
	Step
	scope string // of its dedupe keys
}

// addStreams declares the sources' streams and the configured ones.
func (p *plan) addStreams(cfg Config) error {
	for name, s := range cfg.Sources {
		p.streams[name] = &stream{name: name, instead: streamsOf(s)}
	}
	errs := make([]error, len(cfg.Streams))
	for i, from := range cfg.Streams {
		if p.streams[from.Name] != nil {
			errs[i] = check.Fieldf("name", "a source or another stream is named %q", from.Name)
		} else if p.streams[from.Name] = (&stream{name: from.Name}); from.From == "" {
			p.routed = append(p.routed, p.streams[from.Name])
		}
	}
	for _, s := range cfg.Sources {
		for _, name := range streamsOf(s) {
			p.streams[name] = cmp.Or(p.streams[name], &stream{name: name})
			p.streams[name].instead = nil
		}
	}
	p.addResults(cfg.Statements)
	for i, from := range cfg.Streams {
		if errs[i] == nil {
			errs[i] = p.derive(p.streams[from.Name], from)
		}
	}
	for i, from := range cfg.Streams {
		if errs[i] == nil && p.streams[from.Name].isFirstTooDeep() {
			errs[i] = check.Fieldf("from", "makes a chain of derived streams longer than the limit of %d", maxDerivations)
		}
		errs[i] = check.Under(fmt.Sprintf("streams[%d]", i), errs[i])
	}
	return errors.Join(append(errs, p.connectStatements(cfg.Statements))...)
}

// checkFrom checks the name of a stream that is to be read.
func (p *plan) checkFrom(field, name string) error {
	const mostNamed = 10
	if s := p.streams[name]; s != nil && len(s.instead) > 0 {
		return check.Fieldf(field, "the source %q puts its events in other streams; read one of %s", name, strings.Join(s.instead[:min(mostNamed, len(s.instead))], ", "))
	}
	return known(&p.hints, field, "source or stream", name, p.streams)
}

func streamsOf(s source.Source) []string {
	if r, ok := s.(source.Router); ok {
		return r.Streams()
	}
	return nil
}

func (p *plan) derive(s *stream, from Stream) error {
	if from.From == "" && len(from.Steps) > 0 {
		return check.Fieldf("from", "is required with steps")
	}
	errs := []error{p.checkFrom("from", from.From)}
	if parent := p.streams[from.From]; parent != nil && from.From != "" {
		if parent == s || len(s.derived) > 0 && parent.comesFrom(s) {
			return check.Fieldf("from", "makes a loop: %q is derived from this stream", from.From)
		}
		s.parent, parent.derived = parent, append(parent.derived, s)
	}
	sameKey := map[string]int{}
	for i, st := range from.Steps {
		kinds := []bool{st.Filter != nil, st.Map != nil, st.Dedupe != nil}
		if len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1 {
			errs = append(errs, check.Fieldf(fmt.Sprintf("steps[%d]", i), "must be exactly one of filter, map and dedupe"))
		}
		var scope string
		if st.Dedupe != nil {
			errs = append(errs, check.Under(fmt.Sprintf("steps[%d]", i), checkDedupe(st.Dedupe)))
			key := textOf(st.Dedupe.Key)
			sameKey[key]++
			scope = digest("stream", s.name, key, strconv.Itoa(sameKey[key]))
		}
		s.steps = append(s.steps, step{st, scope})
	}
	return errors.Join(errs...)
}

func (s *stream) comesFrom(other *stream) bool {
	return s != nil && (s == other || s.parent.comesFrom(other))
}

// isFirstTooDeep picks one stream of a chain that is too long, so that it is one mistake.
func (s *stream) isFirstTooDeep() bool {
	for range maxDerivations + 1 {
		if s = s.parent; s == nil {
			return false
		}
	}
	return s.parent == nil
}

func (s *stream) buildIndex() {
	matchers := make([]condition.Matcher, len(s.clauses))
	for i, c := range s.clauses {
		if matchers[i] = c.rule.when; c.resolves {
			matchers[i] = c.rule.resolveWhen
		}
	}
	s.index = condition.NewIndex(matchers)
}

// A reach is what the events of some streams can lead to.
type reach struct {
	outlets []*outlet
	// ordered says that one reader must see them all, in order.
	ordered bool
	gated   bool // by a dedupe
}

func reachOf(streams ...*stream) (r reach) {
	outlets := map[*outlet]bool{}
	visit := func(rule *rule) {
		r.ordered = r.ordered || rule.output != nil
		r.gated = r.gated || rule.dedupe != nil
		for _, a := range rule.actions {
			r.ordered, outlets[a.outlet] = r.ordered || a.isOrdered(), true
		}
	}
	for streams = slices.Clone(streams); len(streams) > 0; streams = streams[1:] {
		s := streams[0]
		if r.ordered = r.ordered || s.feedsStatements; s.announces != nil {
			visit(s.announces)
		}
		for _, c := range s.clauses {
			visit(c.rule)
		}
		r.gated = r.gated || slices.ContainsFunc(s.steps, func(st step) bool { return st.Dedupe != nil })
		streams = append(streams, s.derived...)
	}
	r.outlets = slices.Collect(maps.Keys(outlets))
	return r
}
