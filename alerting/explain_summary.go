package alerting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A roll is the first few of some names, and a count of the rest.
type roll struct {
	names []string
	more  int
}

func (r roll) with(name string) roll {
	const most = 3
	if len(r.names) == most {
		r.more++
	} else if !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
	return r
}

func (r roll) String() string {
	if r.more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(r.names, ", "), r.more)
	}
	return strings.Join(r.names, ", ")
}

// summary covers every rule that is wanted, whether or not there is room to show it.
func (n *narrator) summary(visits []*visit, missed []miss) string {
	if n.trail.unreadable != "" {
		return "a dead letter, as the event cannot be read"
	}
	rolls := map[Outcome]roll{}
	var stopped, failed roll
	taken := false
	for _, v := range visits {
		if v.failure != nil {
			failed = failed.with("the statements")
		}
		if taken = taken || v.fed && v.failure == nil && len(v.emitted) == 0; n.trail.isReached(v) {
			for _, f := range v.fates {
				if !n.wants(f.rule) {
					continue
				}
				outcome := f.outcome()
				rolls[outcome] = rolls[outcome].with(f.rule.name)
				// One action or recipient may fail while another is notified.
				if outcome != Dead && slices.ContainsFunc(f.trials, func(t Trial) bool { return t.Err != nil }) {
					rolls[Dead] = rolls[Dead].with(f.rule.name)
				}
			}
			continue
		}
		i := slices.IndexFunc(v.steps, func(st stepTaken) bool { return st.err != nil || !st.keep || n.trail.isShut(st.gate) })
		if place := fmt.Sprintf("step %d of %s", i+1, v.stream.name); v.steps[i].err != nil {
			failed = failed.with(place)
		} else {
			stopped = stopped.with(place)
		}
	}

	var parts []string
	for _, outcome := range []Outcome{Notified, Resolved, Dead, Expired, Silenced, Duplicate, Throttled, Digested, Unchanged} {
		if r, ok := rolls[outcome]; ok {
			parts = append(parts, fmt.Sprintf("%s (%s)", wordsFor(outcome), r))
		}
	}
	matched := len(parts) > 0
	if failed.names != nil {
		parts = append(parts, "a dead letter of "+failed.String())
	}
	if stopped.names != nil && !matched {
		parts = append(parts, "dropped by "+stopped.String())
	}
	if taken && !matched {
		parts = append(parts, "taken in by the statements")
	}
	if len(missed) > 0 && !matched && len(n.names) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", wordsFor(Unmatched), missed[0].rule.name))
	} else if len(missed) > 0 && !matched {
		parts = append(parts, "no rule matches, and the nearest is "+missed[0].rule.name)
	}
	return cmp.Or(strings.Join(parts, "; "), "no rule is reached")
}

func wordsFor(o Outcome) string {
	return cmp.Or(map[Outcome]string{
		Unmatched: "no match", Notified: "would notify", Resolved: "would resolve", Dead: "a dead letter",
		Duplicate: "a duplicate", Digested: "joins a digest", Unchanged: "nothing to resolve",
	}[o], string(o))
}
