package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

// A plan is a Config made ready to run. A reload replaces it whole.
type plan struct {
	cfg     Config
	posts   []post
	feeds   map[string]feed // of the posts
	streams map[string]*stream
	routed  []*stream // that any source may put messages in
	outputs []*stream // of the rules that have a memory
	results []*stream // of the statements
	rules   []*rule
	outlets map[string]*outlet
	identities
	hints check.Suggester

	veil     *veil.Veil // of cfg.Variables
	meters   meters
	silences atomic.Pointer[[]expiry.Silence] // the configured ones, then the stored
	edition  int                              // how many plans came before it
	made     time.Time
}

type action struct {
	id, fingerprint string
	name            string
	rule            *rule
	outlet          *outlet

	method             string
	url, orderBy       template.Templater
	args, headers      []field
	body, resolvedBody body
	// These tell its credentials, and are set only if events choose the host.
	secretVariable bool
	secretFields   event.Fields

	attempts  int
	giveUpIn  time.Duration
	retryWait backoff.Policy
}

func (a *action) isOrdered() bool { return a.orderBy != nil || a.outlet.orderer != nil }

// A body with no template is the event itself.
type body struct {
	template    template.Templater
	contentType string
}

func newBody(t template.Templater) body {
	if typed, ok := t.(interface{ ContentType() string }); ok {
		return body{t, typed.ContentType()}
	}
	return body{t, "application/json"}
}

type field struct {
	name  string
	value template.Templater
	// isList makes a field of each item. See [sink.Traits.ListArg].
	isList bool
}

const defaultConcurrency = 64

// An outlet is a sink and a URL template. It is one destination or, where events
// choose the host, one for each host.
type outlet struct {
	id       string
	sinkName string
	sink     sink.Sink
	orderer  sink.Orderer  // the same, if it is one
	splitter sink.Splitter // likewise
	listArg  string
	isHTTP   bool
	limits   Limits
	anyHost  bool
	host     string // as in a DestinationStatus
	meter    *destinationMeter
}

// newPlan takes over what still applies of the plan before, which may be empty.
func newPlan(cfg Config, before *plan) (*plan, error) {
	p, err := draftPlan(cfg, before)
	if err != nil {
		return nil, err
	}
	p.veil = veil.New(cfg.Variables)
	for _, s := range p.streams {
		s.buildIndex()
	}
	for _, r := range p.rules {
		r.meter = p.meters.rules.of(r.name)
		for _, a := range r.actions {
			if a.outlet.anyHost {
				a.secretVariable, a.secretFields = p.sendsSecretVariable(a), spelledOutSecrets(a)
			}
		}
	}
	p.addOutputs()
	p.addPosts(before)
	p.setSilences(before.storedSilences())
	p.meters.seal()
	return p, nil
}

// draftPlan goes as far as it takes to find cfg's mistakes.
func draftPlan(cfg Config, before *plan) (*plan, error) {
	p := &plan{cfg: cfg.withDefaults(), streams: map[string]*stream{}, outlets: map[string]*outlet{}, made: time.Now()}
	p.meters = newMeters(&before.meters)
	if err := checkPointers(cfg); err != nil {
		return nil, err
	}
	errs := []error{check.Struct(cfg), p.checkDrivers(cfg), p.addStreams(cfg)}
	for i, r := range cfg.Rules {
		if err := p.addRule(r, before); err != nil {
			errs = append(errs, check.Under(fmt.Sprintf("rules[%d]", i), err))
		}
	}
	return p, errors.Join(append(errs, p.identify(p.rules), p.checkSilences(cfg.Silences))...)
}

func (p *plan) checkDrivers(cfg Config) error {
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
		errs = append(errs, known(&p.hints, "limits."+name, "sink", name, cfg.Sinks))
	}
	return errors.Join(errs...)
}

// known checks a reference by name. An empty one is left to the "required" check.
func known[T any](hints *check.Suggester, field, kind, name string, names map[string]T) error {
	if _, ok := names[name]; ok || name == "" {
		return nil
	}
	return check.Fieldf(field, "there is no %s named %q%s", kind, name, hints.Suggest(name, maps.Keys(names)))
}

func newAction(from Action, r *rule, out *outlet) *action {
	a := &action{
		name: from.Name, rule: r, outlet: out,
		method: strings.ToUpper(strings.TrimSpace(from.Method)), url: from.URL, orderBy: from.OrderBy,
		args: sortedFields(from.Args, out.listArg), headers: sortedFields(from.Headers, ""),
		body: newBody(from.Body), resolvedBody: newBody(from.Body),
		attempts: from.Retry.Attempts,
		giveUpIn: cmp.Or(from.Retry.For, 24*time.Hour),
	}
	a.retryWait.First = cmp.Or(from.Retry.Wait, 500*time.Millisecond)
	a.retryWait.Max = cmp.Or(from.Retry.MaxWait, max(5*time.Minute, a.retryWait.First))
	if from.ResolvedBody != nil {
		a.resolvedBody = newBody(from.ResolvedBody)
	}
	return a
}

func sortedFields(byName map[string]template.Templater, list string) []field {
	fields := slices.Grow([]field(nil), len(byName))
	for name, value := range byName {
		fields = append(fields, field{name, value, list != "" && name == list})
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return fields
}

func (p *plan) outletFor(a Action, before *plan) *outlet {
	id := digest(a.To, textOf(a.URL))
	if out := p.outlets[id]; out != nil {
		return out
	}
	out := &outlet{id: id, sinkName: a.To, sink: p.cfg.Sinks[a.To], limits: p.cfg.Limits[a.To]}
	if a.URL != nil {
		url, ok := a.URL.(interface{ FixedHost() bool })
		out.anyHost = !ok || !url.FixedHost()
	}
	out.orderer, _ = out.sink.(sink.Orderer)
	out.splitter, _ = out.sink.(sink.Splitter)
	var traits sink.Traits
	if s, ok := out.sink.(sink.Describer); ok {
		traits = s.Traits()
	}
	out.listArg, out.isHTTP = traits.ListArg, traits.HTTP
	l := &out.limits
	l.Concurrency = cmp.Or(l.Concurrency, traits.Concurrency, defaultConcurrency)
	l.Rate = cmp.Or(l.Rate, traits.Rate)
	l.Burst = cmp.Or(l.Burst, traits.Burst, 1)
	l.BreakAfter = cmp.Or(l.BreakAfter, 5)
	out.host = out.hostIn(textOf(a.URL))
	out.meter = p.meters.destinations.of(destinationName{a.To, out.host})
	if was := before.outlets[id]; was != nil && same(was.sink, out.sink) && was.limits == out.limits {
		out = was // which its destinations are known by
	}
	p.outlets[id] = out
	return out
}

// hostIn returns the host that a URL's template names.
func (out *outlet) hostIn(text string) string {
	if out.anyHost {
		return AnyHost
	}
	_, rest, _ := strings.Cut(text, "://")
	rest = rest[:strings.IndexAny(rest+"/", "/?#")]
	return hostOf("//" + rest[strings.LastIndexByte(rest, '@')+1:])
}
