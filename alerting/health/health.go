// Package health answers liveness and readiness probes, and names what is wrong.
package health

import (
	"maps"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/alerting"
)

// A Handler serves /healthz and /readyz, under any prefix, for the engines that it
// watches. It asks for no token and does no I/O of its own. The zero value is
// usable, and unready until Start.
type Handler struct {
	mu               sync.Mutex
	started, stopped bool
	watched          map[*watch]struct{}
}

type watch struct {
	tenant string
	engine *alerting.Engine
}

// Start says that the host has started up. It is then ready even with no engine.
func (h *Handler) Start() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.started = true
}

// Stop says that the host is shutting down, and is final. It stays alive meanwhile.
func (h *Handler) Stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
}

// Watch adds an engine until release is called. Name is its tenant's, or empty
// for the host's own. A tenant's problems are named but never fail readiness,
// which would take the other tenants out of service too.
func (h *Handler) Watch(name string, e *alerting.Engine) (release func()) {
	w := &watch{name, e}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watched == nil {
		h.watched = map[*watch]struct{}{}
	}
	h.watched[w] = struct{}{}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watched, w)
	}
}

// Report returns how things stand.
func (h *Handler) Report() Report {
	h.mu.Lock()
	started, stopped, watched := h.started, h.stopped, slices.Collect(maps.Keys(h.watched))
	h.mu.Unlock()

	var problems []Problem
	switch {
	case stopped:
		problems = append(problems, Problem{Part: "host", Cause: "it is stopping", Unready: true})
	case !started:
		problems = append(problems, Problem{Part: "host", Cause: "it is starting", Unready: true})
	}
	for _, w := range watched {
		for _, p := range w.engine.Problems() {
			problems = append(problems, Problem{
				Tenant: w.tenant, Part: p.Part, Name: p.Name, Cause: p.Cause, Unready: p.Unready && w.tenant == "",
			})
		}
	}
	return newReport(problems)
}
