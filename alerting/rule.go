package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/httpname"
	"github.com/tocsin/tocsin/template"
)

type rule struct {
	name    string
	named   bool
	stream  *stream
	when    condition.Matcher
	expire  *expiry.Policy
	dedupe  *expiry.Dedupe
	actions []*action
	meter   *ruleMeter

	// A rule that throttles, digests or resolves hands its events to the noise
	// machine, by key, and gets them back in its output stream.
	noise       noise.Rule
	key         template.Templater
	resolveWhen condition.Matcher
	output      *stream
}

// scope tells the rule's keys and state from other rules', across restarts.
func (r *rule) scope() string {
	if r.named {
		return r.name
	}
	return r.actions[0].id
}

func (p *plan) addRule(from Rule, before *plan) error {
	errs := []error{p.checkFrom("from", from.From), checkDedupe(from.Dedupe)}
	s := cmp.Or(p.streams[from.From], &stream{name: from.From})
	r := &rule{name: from.Name, named: from.Name != "", stream: s, when: from.When, expire: from.Expire, dedupe: from.Dedupe}
	errs = append(errs, r.setNoise(from))
	for i, a := range from.Send {
		errs = append(errs, known(&p.hints, fmt.Sprintf("send[%d].to", i), "sink", a.To, p.cfg.Sinks))
		if a.ResolvedBody != nil && from.Resolve == nil {
			errs = append(errs, check.Fieldf(fmt.Sprintf("send[%d].resolved_body", i), "needs the rule to have a resolve"))
		}
		out := p.outletFor(a, before)
		if out.isHTTP {
			errs = append(errs, check.Under(fmt.Sprintf("send[%d]", i), checkRequest(a)))
		}
		r.actions = append(r.actions, newAction(a, r, out))
	}
	if r.resolveWhen != nil { // first, so that an event that matches both only resolves
		s.clauses = append(s.clauses, clause{r, true})
	}
	s.clauses, p.rules = append(s.clauses, clause{rule: r}), append(p.rules, r)
	return errors.Join(errs...)
}

// checkRequest finds what would make every one of an action's deliveries a dead letter.
func checkRequest(a Action) error {
	_, err := httpname.Method(a.Method)
	return errors.Join(check.Under("method", err), httpname.CheckHeaders(maps.Keys(a.Headers)))
}

func checkDedupe(d *expiry.Dedupe) error {
	if d != nil && d.Key == nil {
		return check.Fieldf("dedupe.key", "is required")
	}
	return nil
}

func (r *rule) setNoise(from Rule) error {
	keyField := "throttle.key"
	if t := from.Throttle; t != nil {
		r.key, r.noise.ThrottlePer, r.noise.ThrottleLimit = t.Key, t.Per, cmp.Or(t.Limit, 1)
	}
	if d := from.Digest; d != nil {
		if from.Throttle != nil {
			return check.Fieldf("digest", "cannot be set together with throttle; a digest already limits the rate")
		}
		keyField = "digest.key"
		r.key, r.noise.DigestFor, r.noise.DigestSamples, r.noise.DigestMax = d.Key, d.For, cmp.Or(d.Samples, 5), d.Max
		if d.NoSamples {
			r.noise.DigestSamples = 0
		}
	}
	resolve := from.Resolve
	switch {
	case resolve == nil:
		return nil
	case resolve.When == nil:
		return check.Fieldf("resolve.when", "is required")
	case r.key != nil && resolve.Key != nil && textOf(r.key) != textOf(resolve.Key):
		return check.Fieldf(keyField, "must be the same as resolve.key, or left out")
	case resolve.Key != nil:
		r.key = resolve.Key
	}
	r.resolveWhen, r.noise.ResolveWithin = resolve.When, cmp.Or(resolve.Within, 30*24*time.Hour)
	if r.dedupe != nil {
		r.noise.DedupeFor = r.dedupe.For
	}
	return nil
}

const outputPrefix = "@"

// addOutputs gives a stream to each rule that has a memory. The rules need their identities first.
func (p *plan) addOutputs() {
	for _, r := range p.rules {
		if r.noise != (noise.Rule{}) {
			r.output = &stream{name: outputPrefix + r.scope(), announces: r}
			p.streams[r.output.name], p.outputs = r.output, append(p.outputs, r.output)
		}
	}
}

func (p *plan) newNoise() *noise.Machine {
	return noise.New(noise.Settings{Rules: p.noiseRules(), MaxBytes: p.cfg.Capacity.StateBytes})
}

func (p *plan) noiseRules() map[string]noise.Rule {
	rules := map[string]noise.Rule{}
	for _, s := range p.outputs {
		rules[s.name] = s.announces.noise
	}
	return rules
}

func (p *plan) checkSilences(silences []expiry.Silence) error {
	var errs []error
	if len(silences) == 0 {
		return nil
	}
	names := make(map[string]bool, len(p.rules))
	for _, r := range p.rules {
		names[r.name] = true
	}
	for i, s := range silences {
		place := fmt.Sprintf("silences[%d]", i)
		if !names[s.Rule] {
			errs = append(errs, known(&p.hints, place+".rule", "rule", s.Rule, p.byRule))
		}
		if !s.Until.IsZero() && !s.Until.After(s.From) {
			errs = append(errs, check.Fieldf(place+".until", "must be after from"))
		}
	}
	return errors.Join(errs...)
}
