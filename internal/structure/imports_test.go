package structure

import (
	"slices"
	"strings"
	"testing"
)

// area returns the top-level directory of one of our packages, or nothing.
func area(path string) string {
	rest, ours := strings.CutPrefix(path, module)
	if !ours {
		return ""
	}
	top, _, _ := strings.Cut(rest, "/")
	return top
}

// Dependencies are followed through internal packages, so none of those can lead back up.
func TestImportsRunOneWay(t *testing.T) {
	below := map[string][]string{
		"event":     {},
		"source":    {"event"},
		"sink":      {"event"},
		"condition": {"event"},
		"template":  {"event"},
		"expiry":    {"event", "condition", "template"},
		"internal":  {"event", "condition", "template", "source", "sink"},
		"alerting":  {"event", "condition", "template", "source", "sink", "expiry"},
		"examples":  {"event", "condition", "template", "source", "sink", "expiry", "alerting"},
	}
	for _, p := range packages(t) {
		from := area(p.ImportPath)
		allowed, known := below[from]
		if !known {
			t.Errorf("%s is in a new top-level directory", p)
		}
		if from == "internal" && slices.Contains(p.Imports, "testing") {
			continue // a test's scaffolding may run an engine
		}
		for _, dep := range p.Deps {
			to := area(dep)
			if to != "" && to != from && to != "internal" && !slices.Contains(allowed, to) {
				t.Errorf("%s leads to %s", p, dep)
			}
		}
	}
}

func TestAHostLinksOnlyWhatItImports(t *testing.T) {
	clients := []string{"go-redis", "pulsar", "gocql", "go-mysql", "go-mail", "fasthttp", "bbolt", "prometheus", "opentelemetry", "yaml", "cobra", "goleak"}
	// Each package links these drivers and clients, and no others.
	links := map[string][]string{
		"alerting":        {},
		"alerting/config": {"yaml"},
		"alerting/cli":    {"yaml", "cobra", module + "source/file"}, // which reads sample events
		"source/redis":    {"go-redis"},
		"sink/http":       {"fasthttp"},
	}
	for _, p := range packages(t) {
		want, listed := links[p.String()]
		if !listed {
			continue
		}
		delete(links, p.String())
		for _, name := range slices.Concat(clients, want) {
			linked := slices.ContainsFunc(p.Deps, func(dep string) bool { return strings.Contains(dep, name) })
			if linked != slices.Contains(want, name) {
				t.Errorf("%s links %s: %t", p, name, linked)
			}
		}
		for _, dep := range p.Deps {
			if isDriver(dep) && !slices.Contains(want, dep) {
				t.Errorf("%s links the driver %s", p, dep)
			}
		}
	}
	for name := range links {
		t.Errorf("there is no package %s", name)
	}
}

func isDriver(path string) bool {
	return slices.ContainsFunc([]string{"source/", "sink/", "alerting/store/bolt", "alerting/store/redis"}, func(prefix string) bool {
		return strings.HasPrefix(path, module+prefix)
	})
}
