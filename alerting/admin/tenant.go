package admin

import (
	"maps"
	"net/http"
	"slices"
	"weak"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/veil"
)

// A tenant is an engine that is watched.
type tenant struct {
	engine  *alerting.Engine
	history *history
	meter   meter
}

func (t *tenant) store() store.Store { return t.engine.Config().Store }

func (t *tenant) veil() *veil.Veil { return veil.New(t.engine.Config().Variables) }

// Watch shows e under a name, which is a tenant's or empty, in place of any engine
// that had it. Call release before closing e's store.
func (h *Handler) Watch(name string, e *alerting.Engine) (release func()) {
	t := &tenant{engine: e, history: h.historyOf(name)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tenants[name] = t
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.tenants[name] == t {
			delete(h.tenants, name)
		}
	}
}

// Observe adds to the history of the engine that is watched under the empty name.
func (h *Handler) Observe(r alerting.Record) { h.unnamed.add(&r) }

// Observer returns what to put in the Config.Observers of the engine that will be watched under name.
func (h *Handler) Observer(name string) alerting.Observer { return h.historyOf(name) }

func (h *Handler) historyOf(name string) *history {
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := h.histories[name].Value()
	if kept == nil {
		maps.DeleteFunc(h.histories, func(_ string, p weak.Pointer[history]) bool { return p.Value() == nil })
		kept = &history{cfg: h.cfg}
		h.histories[name] = weak.Make(kept)
	}
	return kept
}

func (h *Handler) tenantNames() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.tenants))
}

// tenantOf returns the tenant that r names, or the only one if it has no such parameter.
func (h *Handler) tenantOf(r *http.Request) (*tenant, error) {
	query := r.URL.Query()
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.tenants[query.Get("tenant")]; t != nil {
		return t, nil
	}
	switch {
	case query.Has("tenant"):
		return nil, failf(http.StatusNotFound, "no engine runs for the tenant %q", query.Get("tenant"))
	case len(h.tenants) > 1:
		return nil, failf(http.StatusBadRequest, "tenant is required, as there are several")
	}
	for _, only := range h.tenants {
		return only, nil
	}
	return nil, failf(http.StatusServiceUnavailable, "no engine is running")
}
