package admin

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

type question struct {
	// Event is the event's text, which need not be JSON: the answer then says why not.
	Event   string            `json:"event"`
	Stream  string            `json:"stream"`
	Headers map[string]string `json:"headers"`
	// Rule, if set, is the only one to explain.
	Rule string `json:"rule"`
}

func postExplain(t *tenant, r *http.Request) (alerting.Explanation, error) {
	q, err := readJSON[question](r, maxExplainBody)
	if err != nil {
		return alerting.Explanation{}, err
	}
	var options []alerting.ExplainOption
	if q.Rule != "" {
		options = append(options, alerting.OnlyRules(q.Rule))
	}
	m := source.Message{Stream: q.Stream, Data: []byte(strings.TrimPrefix(q.Event, "\ufeff"))}
	for _, name := range slices.Sorted(maps.Keys(q.Headers)) {
		m.Headers = append(m.Headers, event.Field{Name: name, Value: q.Headers[name]})
	}
	return t.engine.Explain(r.Context(), m, options...)
}
