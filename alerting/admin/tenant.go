package admin

import (
	"maps"
	"weak"

	"github.com/tocsin/tocsin/alerting"
)

// A tenant is an engine that is watched.
type tenant struct {
	engine  *alerting.Engine
	history *history
}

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
