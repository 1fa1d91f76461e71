package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/template"
)

func (f *fate) outcome() Outcome {
	sent := slices.ContainsFunc(f.trials, func(t Trial) bool { return t.Err == nil })
	switch {
	case sent && f.resolves != nil:
		return Resolved
	case sent:
		return Notified
	case len(f.trials) > 0:
		return Dead
	case f.resolves != nil:
		return Unchanged
	case f.remarks[expired]:
		return Expired
	case f.remarks[silenced]:
		return Silenced
	case f.remarks[duplicate]:
		return Duplicate
	case f.remarks[throttled]:
		return Throttled
	case f.remarks[digested]:
		return Digested
	default:
		return Unmatched
	}
}

func (n *narrator) rule(v *visit, f *fate) ExplainedRule {
	n.at(v.event)
	x := ExplainedRule{Name: f.rule.name, Outcome: f.outcome()}
	if !v.released {
		x.When, x.ResolveWhen = n.hit(f.rule.when, f.when), n.hit(f.rule.resolveWhen, f.resolves)
	}
	switch hit := cmp.Or(f.resolves, f.when); {
	case hit == nil:
	case hit.Err != nil: // the clause has the error
		x.Error = "the condition fails"
		return x
	case hit == f.resolves:
		x.Checks = []Check{n.resolve(f)}
	default:
		x.Checks = n.checks(f)
	}
	for _, t := range f.trials {
		if t.To == "" {
			x.Error = n.Show(t.Err.Error(), longestDetail)
		} else {
			x.Requests = append(x.Requests, n.request(t))
		}
	}
	return x
}

func (n *narrator) hit(m condition.Matcher, hit *condition.Hit) *condition.Clause {
	if hit == nil {
		return n.clause(m, false, nil)
	}
	return n.clause(m, true, hit.Err)
}

// clause explains a matcher. Of a host's own there is only the answer that it gave.
func (n *narrator) clause(m condition.Matcher, matched bool, err error) *condition.Clause {
	clause := condition.Clause{Text: shown.HostMatcher, Result: matched && err == nil}
	switch c, compiled := m.(*condition.Condition); {
	case m == nil || compiled && (c == nil || c.String() == ""):
		return nil
	case compiled:
		clause = n.Explain(shown.Predicate(c), &n.router.event)
	case err != nil:
		clause.Error = n.Show(err.Error(), longestDetail)
	}
	return &clause
}

// checks follows the order of [router.trigger].
func (n *narrator) checks(f *fate) (checks []Check) {
	passes := func(c Check) bool {
		checks = append(checks, c)
		return c.Passed
	}
	r := f.rule
	if r.expire != nil && !passes(n.expiry(f)) || !passes(n.silence(f)) {
		return checks
	}
	if r.dedupe != nil && !passes(n.dedupe(r.dedupe, f.gate, f.remarks[duplicate])) {
		return checks
	}
	if r.output != nil {
		passes(n.memory(f))
	}
	return checks
}

func (n *narrator) expiry(f *fate) Check {
	e := &n.router.event
	c := Check{Kind: "expiry", Passed: !f.remarks[expired]}
	path, timed := f.rule.expire.At(), false
	value := e.Get(path)
	read := fmt.Sprintf("%s is %s", path, n.Show(value.String(), longestKey))
	at, _ := value.Time()
	switch c.Until, timed = f.rule.expire.Deadline(e); {
	case value.Kind() == event.Missing:
		c.Detail, c.Hints = path.String()+" is missing, so the event counts as fresh", n.hintsOf(path.String())
	case !timed:
		c.Detail = read + ", which is neither RFC 3339 with a zone nor a time since 1970, so the event counts as fresh"
	case c.Passed:
		c.Detail = fmt.Sprintf("%s, read as %s, so the event expires %s", read, stamp(at), n.moment(c.Until))
	default:
		c.Detail = fmt.Sprintf("%s, read as %s, so the event expired %s", read, stamp(at), n.moment(c.Until))
	}
	return c
}

// moment gives a time, and how far it is from the event's arrival.
func (n *narrator) moment(t time.Time) string {
	left, format := t.Sub(n.router.event.Received), "at %s, in %v"
	if left <= 0 {
		left, format = left.Abs(), "at %s, %v ago"
	}
	if left >= 10*time.Second {
		left = left.Round(time.Second)
	}
	switch days := int(left / (24 * time.Hour)); {
	case days > 100*365: // near where a Duration ends
		return "at " + stamp(t)
	case days > 2:
		return fmt.Sprintf(format, stamp(t), prose.Count(days, "day"))
	default:
		return fmt.Sprintf(format, stamp(t), left.Round(time.Millisecond))
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (n *narrator) silence(f *fate) Check {
	if !f.remarks[silenced] {
		return Check{Kind: "silence", Passed: true, Detail: "none applies"}
	}
	all := n.router.silences
	i := slices.IndexFunc(all, func(s expiry.Silence) bool { return n.router.isSilenced(s, f.rule) })
	if i < 0 { // a host's matcher has changed its mind
		return Check{Kind: "silence", Detail: "one applies"}
	}
	name := fmt.Sprintf("silence %d of the configuration", i+1)
	if stored := i - len(n.trail.plan.cfg.Silences); stored >= 0 && n.live != nil && stored < len(n.live.stored) {
		s := n.live.stored[stored]
		if name = "silence " + s.ID.String(); s.Comment != "" {
			name += fmt.Sprintf(" (%.200q)", s.Comment)
		}
	} else if stored >= 0 {
		name = "a stored silence"
	}
	return Check{Kind: "silence", Detail: name + " applies, and ends " + n.moment(all[i].Until), Until: all[i].Until, When: n.clause(all[i].When, true, nil)}
}

// keyed starts a check that goes by a key, and returns the words for that key. There
// are none if the key is lacking or fails, and the check is then complete.
func (n *narrator) keyed(kind string, t template.Templater, ifLacking string) (c Check, subject string) {
	c = Check{Kind: kind, Passed: true}
	if t == nil {
		return c, "the rule"
	}
	key, err := n.router.key(t)
	if err != nil {
		c.Passed, c.Detail = false, "the key fails, which makes a dead letter"
		return c, ""
	}
	conceal := func(text string) string { return text }
	if discreet, ok := t.(interface{ Conceal(string) string }); ok {
		conceal = discreet.Conceal
	}
	if key != "" {
		c.Key = n.Show(conceal(key), longestKey)
		return c, "the key " + c.Key
	}
	c.Detail = "the event lacks the key, so " + ifLacking
	if _, err := n.router.text(t); errors.Is(err, template.ErrMissing) {
		c.Detail += ": " + n.Show(err.Error(), longestDetail)
	}
	if text := textOf(t); conceal(text) == text {
		c.Hints = n.hintsOf(text)
	}
	return c, ""
}

// hintsOf returns the paths that the event has in place of those in an expression.
func (n *narrator) hintsOf(expression string) []string {
	c, err := condition.Compile("exists([" + strings.ReplaceAll(expression, "\n", ",") + "])")
	if err != nil {
		return nil
	}
	return n.Explain(shown.Predicate(c), &n.router.event).Hints
}

// dedupe takes no gate if it is the rule's memory that dedupes.
func (n *narrator) dedupe(d *expiry.Dedupe, g *gate, isTwin bool) Check {
	c, key := n.keyed("dedupe", d.Key, "it is not deduplicated")
	switch {
	case key == "":
		return c
	case !isTwin:
		c.Until = n.router.event.Received.Add(d.For)
		c.Detail = fmt.Sprintf("%s is new, so its twins are dropped for %v", key, d.For)
	case g != nil && n.live == nil:
		c.Until = n.trail.shut[g]
		c.Detail = key + " has been seen, and is forgotten " + n.moment(c.Until)
	case g != nil && n.live.inFlight[g.key]:
		c.Detail = "an event with " + key + " is being delivered; this one waits, and is dropped once that is settled"
	default:
		c.Detail = key + " has been seen, and is still remembered"
	}
	c.Passed = !isTwin
	return c
}

// memory is the check of a rule that throttles, digests or resolves.
func (n *narrator) memory(f *fate) Check {
	settings, kind := f.rule.noise, "resolve"
	if settings.ThrottlePer > 0 {
		kind = "throttle"
	} else if settings.DigestFor > 0 {
		kind = "digest"
	}
	c, key := n.keyed(kind, f.rule.key, "it is sent by itself, at once")
	if key == "" {
		return c
	}
	switch c.Passed, c.Until = len(f.trials) > 0, f.after.Until; {
	case kind == "resolve":
		c.Until = f.after.OpenUntil
		c.Detail = key + " is open now, until it is resolved or lapses " + n.moment(c.Until)
	case kind == "digest" && c.Passed:
		c.Detail = fmt.Sprintf("the digest of %s is full with %s, and is sent", key, prose.Count(f.before.Held+1, "event"))
	case kind == "digest":
		c.Detail = fmt.Sprintf("the digest of %s now holds %s, and is sent %s", key, prose.Count(f.after.Held, "event"), n.moment(c.Until))
	case c.Passed:
		c.Detail = fmt.Sprintf("this is notification %d of the %d that %s may have in a period that ends %s", f.after.Sent, settings.ThrottleLimit, key, n.moment(c.Until))
	default:
		c.Detail = fmt.Sprintf("%s has had its %s for %v; the latest event held back (%d so far) is sent %s",
			key, prose.Count(settings.ThrottleLimit, "notification"), settings.ThrottlePer, f.after.Held, n.moment(c.Until))
	}
	return c
}

func (n *narrator) resolve(f *fate) Check {
	c, key := n.keyed("resolve", f.rule.key, "it resolves nothing")
	if c.Passed = len(f.trials) > 0 && key != ""; c.Passed {
		c.Detail = key + " was open, and is resolved"
	} else if key != "" {
		c.Detail = key + " has nothing open, so there is nobody to tell"
	}
	return c
}

func (n *narrator) request(t Trial) Request {
	if t.Err != nil {
		return Request{To: t.To, Error: n.Show(t.Err.Error(), longestDetail)}
	}
	note := t.Shown()
	byName := func(fields event.Fields) map[string]string {
		if len(fields) == 0 {
			return nil
		}
		named := map[string]string{}
		for _, f := range fields {
			named[f.Name] = n.Show(f.Value, longestDetail)
		}
		return named
	}
	return Request{
		To: t.To, Recipient: n.Show(note.Recipient, longestKey), Method: note.Method, URL: n.Show(note.URL, longestDetail),
		Args: byName(note.Args), Headers: byName(note.Headers), Body: n.Show(string(note.Body), longestEvent),
	}
}
