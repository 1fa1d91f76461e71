package admin

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
)

// A flow is a page of each kind of part, so that its size does not follow the configuration's.
type flow struct {
	Time time.Time `json:"time"`
	// Rest is the seconds that pass before there is a newer answer.
	Rest         float64                 `json:"rest_seconds"`
	Totals       totals                  `json:"totals"`
	Sources      column[sourceNode]      `json:"sources"`
	Streams      column[streamNode]      `json:"streams"`
	Rules        column[ruleNode]        `json:"rules"`
	Destinations column[destinationNode] `json:"destinations"`
}

type totals struct {
	Read      counter `json:"read"`
	Unmatched counter `json:"unmatched"`
	HeldBack  counter `json:"held_back"`
	deliveries
	Waiting int64     `json:"waiting"`
	Oldest  time.Time `json:"oldest,omitzero"`
}

type column[T any] struct {
	Items    []T `json:"items"`
	Offset   int `json:"offset"`
	Matching int `json:"matching"`
	Total    int `json:"total"`
}

// A pager cuts columns as a query asks, and collects its mistakes.
type pager struct {
	query url.Values
	limit int
	err   error
}

func pageOf[T any](p *pager, name string, order []int, total int, node func(int) T) column[T] {
	offset, err := number(p.query, name+"_offset", 0, math.MaxInt32)
	p.err = errors.Join(p.err, err)
	if offset >= len(order) { // a reload may have removed the page
		offset = max(0, len(order)-1) / p.limit * p.limit
	}
	c := column[T]{Items: []T{}, Offset: offset, Matching: len(order), Total: total}
	for _, i := range order[offset:min(offset+p.limit, len(order))] {
		c.Items = append(c.Items, node(i))
	}
	return c
}

// ranked orders n parts by the first of the rules on show that each is wired to, which
// keeps wires from crossing. If they do not fit a page, those in trouble come first.
func (p *pager) ranked(n int, nearness func(int) int, troubled func(int) bool) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return nearness(b) - nearness(a) })
	if n > p.limit && troubled != nil {
		slices.SortStableFunc(order, ahead(troubled))
	}
	return order
}

func getFlow(t *tenant, r *http.Request) (flow, error) {
	s, query := t.sample(r.Context()), r.URL.Query()
	limit, limitErr := number(query, "limit", 8, 500)
	rules, err := s.findRules(query)
	p := &pager{query: query, limit: max(1, limit), err: errors.Join(limitErr, err)}
	f := flow{Time: s.Time, Rest: s.rest.Seconds(), Totals: s.totals(), Rules: pageOf(p, "rules", rules, len(s.Rules), s.rule)}

	read, sentTo := map[string]int{}, map[int]int{}
	for i, rule := range slices.Backward(f.Rules.Items) {
		read[rule.From] = p.limit - i
		for _, to := range s.Rules[rule.Index].To {
			sentTo[to] = p.limit - i
		}
	}
	sources := p.ranked(len(s.Sources), func(i int) (nearness int) {
		for _, name := range s.Sources[i].Streams {
			nearness = max(nearness, read[name])
		}
		return nearness
	}, func(i int) bool { return s.Sources[i].State == alerting.Failing })
	streams := p.ranked(len(s.streams), func(i int) int { return read[s.streams[i].Name] }, nil)
	destinations := p.ranked(len(s.Destinations), func(i int) int { return sentTo[i] },
		func(i int) bool { return s.Destinations[i].Paused > 0 || s.Destinations[i].Error != "" })

	f.Sources = pageOf(p, "sources", sources, len(sources), s.source)
	f.Streams = pageOf(p, "streams", streams, len(streams), func(i int) streamNode { return s.streams[i] })
	f.Destinations = pageOf(p, "destinations", destinations, len(destinations), s.destination)
	return f, p.err
}

func (s *sample) totals() totals {
	t := totals{
		Read:      s.counter(func(st *alerting.Status) int64 { return st.Stats.Read }),
		Unmatched: s.counter(func(st *alerting.Status) int64 { return st.Stats.Unmatched }),
		HeldBack: s.counter(func(st *alerting.Status) int64 {
			return st.Stats.Expired + st.Stats.Silenced + st.Stats.Duplicates + st.Stats.Throttled + st.Stats.Digested
		}),
		deliveries: s.deliveries(func(st *alerting.Status) alerting.Deliveries {
			return alerting.Deliveries{Delivered: st.Stats.Delivered, Failed: st.Stats.Failed, Dead: st.Stats.Dead}
		}),
	}
	for i := range s.Destinations {
		d := &s.Destinations[i]
		if t.Waiting += d.Waiting; !d.Oldest.IsZero() && (t.Oldest.IsZero() || d.Oldest.Before(t.Oldest)) {
			t.Oldest = d.Oldest
		}
	}
	return t
}

// findRules returns the indexes of the rules that a query asks for, in its order.
func (s *sample) findRules(query url.Values) ([]int, error) {
	order, err := s.ruleOrder(query.Get("sort"))
	if err != nil {
		return nil, err
	}
	words, streams := searchFor(query.Get("q")), s.downstream(query.Get("source"), query.Get("stream"))
	to, destination := query.Get("destination"), -1
	for i := range s.Destinations {
		if to != "" && s.destinationName(i) == to {
			destination = i
		}
	}
	var found []int
	for i := range s.Rules {
		r := &s.Rules[i]
		if (streams == nil || streams[r.From]) && (to == "" || slices.Contains(r.To, destination)) && words.finds(r.Name, r.When, r.From) {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(order(a, b), a-b) })
	return found, nil
}

func (s *sample) ruleOrder(name string) (func(a, b int) int, error) {
	most := func(score func(int) int64) func(a, b int) int {
		return func(a, b int) int { return cmp.Compare(score(b), score(a)) }
	}
	switch name {
	case "", "matched":
		return most(func(i int) int64 { return s.Rules[i].Matched }), nil
	case "rate":
		before := cmp.Or(s.before, &s.Status)
		return most(func(i int) int64 { return s.Rules[i].Matched - before.Rules[i].Matched }), nil
	case "failures":
		return most(func(i int) int64 { return s.Rules[i].Failed + s.Rules[i].Dead }), nil
	case "name":
		return func(a, b int) int { return strings.Compare(s.Rules[a].Name, s.Rules[b].Name) }, nil
	case "position":
		return cmp.Compare[int], nil
	}
	return nil, failf(http.StatusBadRequest, "sort: must be one of matched, rate, failures, name and position")
}

// downstream returns the streams that the events of a source or a stream can reach, or nil if neither is named.
func (s *sample) downstream(source, stream string) map[string]bool {
	if source == "" && stream == "" {
		return nil
	}
	next := []string{stream}
	for _, from := range s.Sources {
		if from.Name == source {
			next = append(next, from.Streams...)
		}
	}
	derived, reached := map[string][]string{}, map[string]bool{}
	for _, made := range s.streams {
		for _, from := range made.From {
			derived[from] = append(derived[from], made.Name)
		}
	}
	for ; len(next) > 0; next = next[1:] {
		if name := next[0]; !reached[name] {
			reached[name], next = true, append(next, derived[name]...)
		}
	}
	return reached
}
