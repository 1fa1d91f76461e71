package admin

import (
	"net/http"
	"slices"
	"strings"
)

// getNames completes what is being typed, as there may be too many names to send.
func getNames(t *tenant, r *http.Request) (map[string][]string, error) {
	const most = 20
	var all []string
	switch r.URL.Query().Get("of") {
	case "rules":
		all = t.ruleNames()
	case "targets":
		all = t.targets()
	case "sources":
		for _, s := range t.sample(r.Context()).Sources {
			all = append(all, s.Name)
		}
	case "streams":
		for _, s := range t.sample(r.Context()).streams {
			all = append(all, s.Name)
		}
	case "destinations":
		for _, d := range t.sample(r.Context()).Destinations {
			all = append(all, d.Sink)
		}
	default:
		return nil, failf(http.StatusBadRequest, "of: must be one of rules, targets, sources, streams and destinations")
	}
	found, words := []string{}, searchFor(r.URL.Query().Get("q"))
	for _, name := range all {
		if len(found) < most && words.finds(name) && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return map[string][]string{"names": found}, nil
}

// ruleNames is never nil, which would let a silence name any rule.
func (t *tenant) ruleNames() []string {
	names := []string{}
	for _, route := range t.engine.Routes() {
		names = append(names, route.Rule)
	}
	return slices.Compact(names)
}

// targets lists where a replay can be redirected: to a rule that was given a name,
// as the identities of its actions show, or to an action.
func (t *tenant) targets() []string {
	var rules, actions []string
	for _, route := range t.engine.Routes() {
		if strings.HasPrefix(route.Action, route.Rule+"/") {
			rules = append(rules, route.Rule)
		}
		actions = append(actions, route.Action)
	}
	return append(slices.Compact(rules), actions...)
}
