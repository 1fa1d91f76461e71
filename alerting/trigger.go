package alerting

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/template"
)

// trigger adds the verdicts of a rule that the current event matches. A replay
// passes expiry, silences and dedupe.
func (r *router) trigger(dst []verdict, rule *rule, origin *store.Delivery) []verdict {
	if origin.Replayed {
		return r.hold(dst, rule, origin, time.Time{}, "")
	}
	var expires time.Time
	if rule.expire != nil {
		if at, ok := rule.expire.Deadline(&r.event); !ok {
			dst = append(dst, verdict{rule: rule, remark: untimed})
		} else if expires = at; !at.After(origin.Received) {
			return append(dst, verdict{rule: rule, remark: expired})
		}
	}
	if slices.ContainsFunc(r.silences, func(s expiry.Silence) bool { return r.isSilenced(s, rule) }) {
		return append(dst, verdict{rule: rule, remark: silenced})
	}
	if rule.dedupe == nil {
		return r.hold(dst, rule, origin, expires, "")
	}
	key, err := r.key(rule.dedupe.Key)
	switch {
	case err != nil:
		return r.undecided(dst, rule, origin, fmt.Errorf("dedupe key: %w", err))
	case key == "":
		dst = append(dst, verdict{rule: rule, remark: unkeyed})
	case rule.noise.DedupeFor == 0 || r.lacks(rule.key): // or else the rule's memory dedupes
		g := r.newGate(rule.scope(), key, rule.dedupe.For)
		g.inner = r.hold(nil, rule, origin, expires, "")
		return append(dst, verdict{rule: rule, gate: g})
	}
	return r.hold(dst, rule, origin, expires, key)
}

func (r *router) lacks(t template.Templater) bool {
	key, _ := r.key(t)
	return t != nil && key == ""
}

func (r *router) isSilenced(s expiry.Silence, rule *rule) bool {
	if !s.InForce(r.event.Received) || s.Rule != "" && s.Rule != rule.name {
		return false
	}
	if s.When == nil {
		return true
	}
	_, matches, err := r.step(step{Step: Step{Filter: s.When}}, nil)
	return matches && err == nil
}

// hold hands the event to the rule's memory if it has one, and otherwise to its actions.
func (r *router) hold(dst []verdict, rule *rule, origin *store.Delivery, expires time.Time, twin string) []verdict {
	if rule.output == nil {
		return r.send(dst, rule, origin, expires)
	}
	key, err := r.key(rule.key)
	if err != nil {
		return r.undecided(dst, rule, origin, fmt.Errorf("key: %w", err))
	}
	in := noise.Input{Kind: noise.Trigger, Key: key, Event: origin.Data, Headers: origin.Headers}
	if key == "" && rule.key != nil {
		dst, in.Kind = append(dst, verdict{rule: rule, remark: unkeyed}), noise.Alone
	}
	if twin != "" {
		in.Twin = max(1, xxhash.Sum64String(twin))
	}
	if rule.resolveWhen != nil && slices.ContainsFunc(rule.actions, func(a *action) bool { return a.url != nil || len(a.args) > 0 }) {
		in.Route = r.routeOf(rule, key, *origin)
	}
	return append(dst, verdict{rule: rule, input: &input{noiseKeeper, rule.output.name, in.Encode()}})
}

// routeOf hashes where the current event's notifications would go.
func (r *router) routeOf(rule *rule, key string, origin store.Delivery) uint64 {
	specimen := router{plan: r.plan}
	if origin.Data = noise.Specimen(origin.Data, key); specimen.read(&origin) != nil {
		return 0 // it becomes a dead letter when it is sent, as it does if a template fails
	}
	var parts []string
	for _, a := range rule.actions {
		url, _ := specimen.key(a.url)
		parts = append(parts, url)
		for _, arg := range a.args {
			value, _ := specimen.key(arg.value)
			parts = append(parts, value)
		}
	}
	return xxhash.Sum64(appendParts(nil, parts...))
}

func (r *router) resolve(dst []verdict, rule *rule, origin *store.Delivery) []verdict {
	key, err := r.key(rule.key)
	if err != nil {
		return r.undecided(dst, rule, origin, fmt.Errorf("key: %w", err))
	}
	if key == "" && rule.key != nil {
		return append(dst, verdict{rule: rule, remark: unkeyed})
	}
	in := noise.Input{Kind: noise.Resolve, Key: key, Event: origin.Data}
	return append(dst, verdict{rule: rule, input: &input{noiseKeeper, rule.output.name, in.Encode()}})
}

// announce sends an event that comes back from the rule's memory. It was fresh when
// it went in, so its age can only shorten the retries, and never a resolve's.
func (r *router) announce(dst []verdict, rule *rule, origin *store.Delivery) []verdict {
	var expires time.Time
	if rule.expire != nil && !noise.IsResolved(&r.event) {
		if at, ok := rule.expire.Deadline(&r.event); ok && at.After(origin.Received) {
			expires = at
		}
	}
	return r.send(dst, rule, origin, expires)
}

var errRuleGone = errors.New("the rule that held it is gone, or no longer resolves; a replay can redirect it")

// announceLeftover is announce for a rule that has lost its memory, or is gone.
func (r *router) announceLeftover(dst []verdict, origin *store.Delivery) []verdict {
	scope := strings.TrimPrefix(origin.Stream, outputPrefix)
	if actions := r.plan.actionsNamed(scope); actions != nil && !noise.IsResolved(&r.event) {
		return r.announce(dst, actions[0].rule, origin)
	}
	d := &delivery{Delivery: *origin}
	d.Rule = scope
	d.giveUp(store.Orphaned, errRuleGone)
	return append(dst, verdict{delivery: d})
}

func (r *router) send(dst []verdict, rule *rule, origin *store.Delivery, expires time.Time) []verdict {
	for _, a := range rule.actions {
		d := r.newDelivery(a, origin)
		if d.Deadline = origin.Received.Add(a.giveUpIn); !expires.IsZero() && expires.Before(d.Deadline) {
			d.Deadline = expires
		}
		dst = address(dst, rule, d)
	}
	return dst
}
