package admin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/veil"
)

type recent struct {
	Events []story `json:"events"`
	// Matching counts the events that the limit leaves out too.
	Matching int        `json:"matching"`
	Kept     []coverage `json:"kept"`
}

// A coverage tells "it did not happen" from "it has been forgotten".
type coverage struct {
	Outcome   alerting.Outcome `json:"outcome"`
	Records   int              `json:"records"`
	Forgotten int64            `json:"forgotten"`
	Since     time.Time        `json:"since,omitzero"`
}

// A story is what became of one event.
type story struct {
	Time       time.Time         `json:"time"`
	Source     string            `json:"source"`
	ID         string            `json:"id"`
	Stream     string            `json:"stream"`
	Event      excerpt           `json:"event"`
	Headers    map[string]string `json:"headers,omitempty"`
	HeadersCut bool              `json:"headers_cut,omitempty"`
	Steps      []step            `json:"outcomes"`
	MoreSteps  int               `json:"more_outcomes,omitempty"`
}

type step struct {
	Time        time.Time        `json:"time"`
	Outcome     alerting.Outcome `json:"outcome"`
	Rule        string           `json:"rule,omitempty"`
	Destination string           `json:"destination,omitempty"`
	Attempt     int              `json:"attempt,omitempty"`
	Seconds     float64          `json:"seconds,omitempty"`
	Reason      store.Reason     `json:"reason,omitempty"`
	Error       string           `json:"error,omitempty"`
}

// A thread is an event's records, parted by whether the filter picks them.
type thread struct {
	picked, others []*memory
	latest         time.Time
}

func getHistory(t *tenant, r *http.Request) (recent, error) {
	query := r.URL.Query()
	rule, source, outcome, words := query.Get("rule"), query.Get("source"), alerting.Outcome(query.Get("outcome")), searchFor(query.Get("q"))
	if outcome != "" && !slices.Contains(outcomes[:], outcome) {
		return recent{}, failf(http.StatusBadRequest, "outcome: must be one of %v", outcomes)
	}
	limit, err := number(query, "limit", 25, 500)
	if err != nil {
		return recent{}, err
	}
	hidden := t.veil() // also for the search, which would else spell a value out
	threads, kept := t.history.threads(func(m *memory) bool {
		return cmp.Or(rule, m.Rule) == m.Rule && cmp.Or(source, m.Source) == m.Source && cmp.Or(outcome, m.Outcome) == m.Outcome &&
			(len(words) == 0 || words.finds(m.EventID, m.Rule, m.Sink, m.Host, hidden.Hide(m.Error), excerptOf(m.Data, m.size, hidden).Text))
	})
	answer := recent{Events: []story{}, Matching: len(threads), Kept: kept}
	for _, th := range threads[:min(limit, len(threads))] {
		answer.Events = append(answer.Events, th.story(hidden))
	}
	return answer, nil
}

// threads returns the events that have a record that is picked, the latest first.
func (h *history) threads(picks func(*memory) bool) (found []*thread, kept []coverage) {
	byEvent := map[[2]string]*thread{}
	for i, outcome := range outcomes {
		records, total := h.recall(i)
		kept = append(kept, coverage{Outcome: outcome, Records: len(records), Forgotten: total - int64(len(records))})
		if len(records) > 0 {
			kept[i].Since = records[0].Time
		}
		for j := range records {
			m := &records[j]
			key := [2]string{m.Source, m.EventID}
			th := byEvent[key]
			if th == nil {
				th = new(thread)
				byEvent[key] = th
			}
			if m.Time.After(th.latest) {
				th.latest = m.Time
			}
			if !picks(m) {
				th.others = append(th.others, m)
			} else if th.picked = append(th.picked, m); len(th.picked) == 1 {
				found = append(found, th)
			}
		}
	}
	slices.Reverse(found) // for those of one batch, which share a time
	slices.SortStableFunc(found, func(a, b *thread) int { return b.latest.Compare(a.latest) })
	return found, kept
}

// story prefers, if there are too many records, those that are picked and then the final ones.
func (th *thread) story(hidden *veil.Veil) story {
	const mostSteps = 30
	all := slices.Concat(th.others, th.picked)
	shown := all[max(0, len(all)-mostSteps):]
	slices.SortStableFunc(shown, func(a, b *memory) int { return a.Time.Compare(b.Time) })
	first := shown[0]
	s := story{
		Time: th.latest, Source: first.Source, ID: first.EventID, Stream: first.Stream, Event: excerptOf(first.Data, first.size, hidden),
		Headers: shownHeaders(first.Headers, hidden), HeadersCut: first.headersCut, MoreSteps: len(all) - len(shown),
	}
	for _, m := range shown {
		s.Steps = append(s.Steps, step{
			Time: m.Time, Outcome: m.Outcome, Rule: m.Rule, Destination: destinationName(m.Sink, m.Host),
			Attempt: m.Attempt, Seconds: m.Took.Seconds(), Reason: m.Reason, Error: hidden.Hide(m.Error),
		})
	}
	return s
}

// destinationName is as a dead letter has it.
func destinationName(sink, host string) string { return strings.TrimSpace(sink + " " + host) }
