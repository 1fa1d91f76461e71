package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// A plan is a Config made ready to run. It never changes.
type plan struct {
	streams map[string]*stream
	rules   []*rule
	outlets map[string]*outlet
	identities
}

type stream struct {
	name    string
	rules   []*rule
	index   *condition.Index
	outlets []*outlet // that its rules send to
	ordered bool
}

type rule struct {
	name    string
	named   bool
	stream  *stream
	when    condition.Matcher
	expire  *expiry.Policy
	actions []*action
}

type action struct {
	id, fingerprint string
	name            string
	rule            *rule
	outlet          *outlet

	method             string
	url, body, orderBy template.Templater
	args, headers      []field
	contentType        string

	attempts  int
	giveUpIn  time.Duration
	retryWait backoff.Policy
}

type field struct {
	name  string
	value template.Templater
}

const defaultConcurrency = 64

// An outlet is a sink and a URL template. It is one destination or, where events
// choose the host, one for each host.
type outlet struct {
	id       string
	sinkName string
	sink     sink.Sink
	limits   Limits
	anyHost  bool
}

func newPlan(cfg Config) (*plan, error) {
	p := &plan{streams: map[string]*stream{}, outlets: map[string]*outlet{}}
	for _, name := range slices.AppendSeq(slices.Clone(cfg.Streams), maps.Keys(cfg.Sources)) {
		p.streams[name] = &stream{name: name}
	}
	errs := []error{checkDrivers(cfg)}
	for i, r := range cfg.Rules {
		errs = append(errs, check.Under(fmt.Sprintf("rules[%d]", i), p.addRule(cfg, r)))
	}
	errs = append(errs, p.identify(p.rules))
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for _, s := range p.streams {
		s.finish()
	}
	return p, nil
}

func checkDrivers(cfg Config) error {
	var errs []error
	if cfg.Store == nil { // a validate tag would walk the fields of a store that is in use
		errs = append(errs, check.Fieldf("store", "is required"))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Sources)) {
		if cfg.Sources[name] == nil {
			errs = append(errs, check.Fieldf("sources."+name, "is nil"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Sinks)) {
		if cfg.Sinks[name] == nil {
			errs = append(errs, check.Fieldf("sinks."+name, "is nil"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Limits)) {
		errs = append(errs, known("limits."+name, "sink", name, cfg.Sinks))
	}
	return errors.Join(errs...)
}

// known checks a reference by name. An empty one is left to the "required" check.
func known[T any](field, kind, name string, names map[string]T) error {
	if _, ok := names[name]; ok || name == "" {
		return nil
	}
	return check.Fieldf(field, "there is no %s named %q%s", kind, name, check.Suggest(name, maps.Keys(names)))
}

func (p *plan) addRule(cfg Config, from Rule) error {
	errs := []error{known("from", "source or stream", from.From, p.streams)}
	s := p.streams[from.From]
	if s == nil {
		s = &stream{name: from.From}
	}
	r := &rule{name: from.Name, named: from.Name != "", stream: s, when: from.When, expire: from.Expire}
	for i, a := range from.Send {
		errs = append(errs, known(fmt.Sprintf("send[%d].to", i), "sink", a.To, cfg.Sinks))
		r.actions = append(r.actions, newAction(a, r, p.outletFor(cfg, a)))
	}
	s.rules, p.rules = append(s.rules, r), append(p.rules, r)
	return errors.Join(errs...)
}

func newAction(from Action, r *rule, out *outlet) *action {
	a := &action{
		name: from.Name, rule: r, outlet: out,
		method: strings.ToUpper(from.Method), url: from.URL, body: from.Body, orderBy: from.OrderBy,
		args: sortedFields(from.Args), headers: sortedFields(from.Headers),
		contentType: "application/json",
		attempts:    from.Retry.Attempts,
		giveUpIn:    cmp.Or(from.Retry.For, 24*time.Hour),
	}
	a.retryWait.First = cmp.Or(from.Retry.Wait, 500*time.Millisecond)
	a.retryWait.Max = cmp.Or(from.Retry.MaxWait, max(5*time.Minute, a.retryWait.First))
	if typed, ok := from.Body.(interface{ ContentType() string }); ok {
		a.contentType = typed.ContentType()
	}
	return a
}

func sortedFields(byName map[string]template.Templater) []field {
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		fields = append(fields, field{name, byName[name]})
	}
	return fields
}

func (p *plan) outletFor(cfg Config, a Action) *outlet {
	id := digest(a.To, textOf(a.URL))
	if out := p.outlets[id]; out != nil {
		return out
	}
	out := &outlet{id: id, sinkName: a.To, sink: cfg.Sinks[a.To], limits: cfg.Limits[a.To]}
	if a.URL != nil {
		url, ok := a.URL.(interface{ FixedHost() bool })
		out.anyHost = !ok || !url.FixedHost()
	}
	var traits sink.Traits
	if s, ok := out.sink.(sink.Describer); ok {
		traits = s.Traits()
	}
	l := &out.limits
	l.Concurrency = cmp.Or(l.Concurrency, traits.Concurrency, defaultConcurrency)
	l.Rate = cmp.Or(l.Rate, traits.Rate)
	l.Burst = cmp.Or(l.Burst, traits.Burst, 1)
	l.BreakAfter = cmp.Or(l.BreakAfter, 5)
	p.outlets[id] = out
	return out
}

func (s *stream) finish() {
	matchers := make([]condition.Matcher, len(s.rules))
	seen := map[*outlet]bool{}
	for i, r := range s.rules {
		matchers[i] = r.when
		for _, a := range r.actions {
			s.ordered = s.ordered || a.orderBy != nil
			if !seen[a.outlet] {
				seen[a.outlet], s.outlets = true, append(s.outlets, a.outlet)
			}
		}
	}
	s.index = condition.NewIndex(matchers)
}
