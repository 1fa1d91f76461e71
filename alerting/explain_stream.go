package alerting

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/predicate"
	"github.com/tocsin/tocsin/internal/prose"
)

// How much an explanation shows, unless it is asked for more.
const (
	mostMatched = 20
	mostMissed  = 5
	mostStreams = 20 // besides those that lead to a rule that is shown
)

// How many bytes of each are shown.
const (
	longestKey    = 200
	longestDetail = 1000
	longestEvent  = 4000
)

// A narrator tells the explanation of one trail.
type narrator struct {
	*predicate.Explainer
	focus
	trail  *trail
	live   *live // nil in a plain rehearsal
	router router
}

// A miss is a rule that an event did not match.
type miss struct {
	visit    *visit
	rule     *rule
	distance float64
}

func (n *narrator) tell(now time.Time) Explanation {
	t := n.trail
	x := Explanation{At: now, Streams: []ExplainedStream{}, Error: n.Show(t.unreadable, longestDetail)}
	if t.failure != nil {
		x.Error = n.Show(t.failure.Error(), longestDetail)
	}
	visits := slices.DeleteFunc(t.visits, func(v *visit) bool { return !t.isReached(v.parent) })
	reached := slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool { return !t.isReached(v) })
	matched, missed := n.chooseMatched(reached), n.chooseMissed(reached)

	rules := map[*visit][]ExplainedRule{}
	for _, v := range reached {
		for _, f := range matched[v] {
			rules[v] = append(rules[v], n.rule(v, f))
		}
	}
	for _, m := range missed {
		rules[m.visit] = append(rules[m.visit], n.rule(m.visit, &fate{rule: m.rule}))
	}
	shown := n.chooseStreams(visits, rules)
	for _, v := range visits {
		if !shown[v] {
			x.MoreStreams++
			continue
		}
		s := n.stream(v)
		if s.Rules = rules[v]; s.Reached && !v.released {
			s.MoreMatched = len(v.fates) - len(matched[v])
			s.MoreUnmatched = countRules(v.stream) - s.MoreMatched - len(s.Rules)
		}
		x.Streams = append(x.Streams, s)
	}
	x.Summary, x.Caveats = n.summary(visits, missed), n.unseenRules(reached)
	return x
}

func countRules(s *stream) (n int) {
	for _, c := range s.clauses {
		if !c.resolves {
			n++
		}
	}
	return n
}

// at makes d the event that conditions and keys are asked about.
func (n *narrator) at(d store.Delivery) *event.Event {
	_ = n.router.read(&d) // it has been read before
	return &n.router.event
}

func (n *narrator) chooseMatched(reached []*visit) map[*visit][]*fate {
	chosen, count := map[*visit][]*fate{}, 0
	for _, v := range reached {
		for _, f := range v.fates {
			if n.wants(f.rule) && (count < mostMatched || !n.isBrief()) {
				chosen[v], count = append(chosen[v], f), count+1
			}
		}
	}
	return chosen
}

// chooseMissed returns the rules that miss, the nearest first.
func (n *narrator) chooseMissed(reached []*visit) (missed []miss) {
	made := 0
	for _, v := range reached {
		if v.made {
			made++
		}
		if v.released || made > mostStreams && n.isBrief() {
			continue
		}
		e := n.at(v.event)
		for _, c := range v.stream.clauses {
			if c.resolves || v.byRule[c.rule] != nil || !n.wants(c.rule) {
				continue
			}
			m := miss{v, c.rule, 1}
			if when := shown.Predicate(c.rule.when); when != nil {
				m.distance = n.Distance(when, e)
			}
			if missed = append(missed, m); n.isBrief() && len(missed) == 100*mostMissed {
				missed = nearest(missed)[:mostMissed]
			}
		}
	}
	if missed = nearest(missed); n.isBrief() {
		return missed[:min(len(missed), mostMissed)]
	}
	return missed
}

func nearest(missed []miss) []miss {
	slices.SortStableFunc(missed, func(a, b miss) int { return cmp.Compare(a.distance, b.distance) })
	return missed
}

func (n *narrator) chooseStreams(visits []*visit, rules map[*visit][]ExplainedRule) map[*visit]bool {
	leading, throughStatements := map[*stream]bool{}, false
	for _, r := range n.trail.plan.rules {
		for s := r.stream; s != nil && n.names[r.name]; s = s.parent {
			leading[s], throughStatements = true, throughStatements || slices.Contains(n.trail.plan.results, s)
		}
	}
	shown, others := map[*visit]bool{}, 0
	for _, v := range visits {
		show := n.all || len(rules[v]) > 0 || leading[v.stream] || throughStatements && v.fed
		// A stream whose rules all miss by far has nothing to tell.
		if isPlain := v.entered && !v.made && !v.fed && len(v.steps) == 0 && len(v.stream.clauses) > 0; !show && n.isBrief() && !isPlain {
			show, others = others < mostStreams, others+1
		}
		for ; show && v != nil; v = v.parent {
			shown[v] = true
		}
	}
	return shown
}

func (n *narrator) stream(v *visit) ExplainedStream {
	s := ExplainedStream{Name: v.stream.name, Reached: n.trail.isReached(v)}
	switch {
	case v.parent != nil:
		s.From = v.parent.stream.name
	case v.made:
		s.From, s.At, s.Event = statementKeeper, v.event.Received, n.Show(string(v.event.Data), longestEvent)
	case v.released:
		s.From, s.At = noiseKeeper, v.event.Received
	}
	for i, taken := range v.steps {
		if s.Steps = append(s.Steps, n.step(v.stream.steps[i], taken)); n.trail.isShut(taken.gate) {
			break
		}
	}
	if v.fed {
		s.Statements = &Check{Kind: "statements", Passed: v.failure == nil && len(v.emitted) > 0, Detail: n.emissions(v)}
	}
	return s
}

func (n *narrator) step(st step, taken stepTaken) Check {
	before := taken.after
	before.Data = taken.before
	n.at(before)
	c := Check{Kind: "map", Passed: taken.keep && taken.err == nil, Detail: "drops the event"}
	switch {
	case st.Filter != nil:
		c.Kind, c.When = "filter", n.clause(st.Filter, taken.keep, taken.err)
		if c.Passed {
			c.Detail = "keeps the event"
		} else if taken.err != nil { // the clause has the error
			c.Detail = "fails, which makes a dead letter"
		}
		return c
	case st.Dedupe != nil && taken.err == nil:
		return n.dedupe(st.Dedupe, taken.gate, n.trail.isShut(taken.gate))
	case st.Dedupe != nil:
		c.Kind = "dedupe"
	case c.Passed:
		c.Detail, c.Event = "makes this of the event", n.Show(string(taken.after.Data), longestEvent)
	}
	if taken.err != nil {
		c.Detail = "fails, which makes a dead letter: " + n.Show(taken.err.Error(), longestDetail)
	}
	return c
}

func (n *narrator) emissions(v *visit) string {
	counts := map[string]int{}
	for _, name := range v.emitted {
		counts[name]++
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, prose.Count(counts[name], "event")+" into "+name)
	}
	detail := "take the event in, and emit " + cmp.Or(strings.Join(parts, ", "), "nothing for now")
	if v.failure != nil {
		return detail + "; one fails, which makes a dead letter: " + n.Show(v.failure.Error(), longestDetail)
	}
	return detail
}

// unseenRules says why a rule that was asked for is not shown.
func (n *narrator) unseenRules(reached []*visit) (caveats []string) {
	if len(n.names) == 0 || n.trail.unreadable != "" {
		return nil
	}
	streams := map[string]*stream{}
	for _, r := range n.trail.plan.rules {
		streams[r.name] = r.stream
	}
	for _, name := range slices.Sorted(maps.Keys(n.names)) {
		switch s := streams[name]; {
		case s == nil:
			caveats = append(caveats, fmt.Sprintf("There is no rule named %q%s", name, cmp.Or(check.Suggest(name, maps.Keys(streams)), ".")))
		case !slices.ContainsFunc(reached, func(v *visit) bool { return v.stream == s }):
			caveats = append(caveats, fmt.Sprintf("Rule %s reads the stream %s, which the event does not reach.", name, s.name))
		}
	}
	return caveats
}
