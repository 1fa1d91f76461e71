package fiware

import (
	"net/http"
	"strings"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi/receive"
)

func (s *Service) handle(r *httpserve.Request) httpserve.Reply {
	<-s.started
	if resource, ok := strings.CutPrefix(r.Path, adminPrefix); ok {
		return s.administer(r, strings.TrimSuffix(resource, "/"))
	}
	t, refusal := s.route(r)
	if refusal != nil {
		return *refusal
	}
	// A slow sender must not hold up a switch, and with it every other sender.
	if _, refusal := r.Raw(); refusal != nil {
		return *refusal
	}
	if t == nil {
		return receive.Unconfigured(r)
	}
	t.gate.RLock()
	defer t.gate.RUnlock()
	if current := t.running(); current != nil {
		return receive.PartsOf(current.source).Server.Serve(r)
	}
	return receive.Unconfigured(r)
}

// takesEvents reports false if every tenant that has a configuration stands by, or has failed.
func (s *Service) takesEvents() bool {
	configured := false
	for _, t := range s.all() {
		if r := t.running(); r != nil {
			if configured = true; r.source.Ready() || t.leaving.Load() != nil {
				return true
			}
		}
	}
	return !configured
}

// route returns the tenant that an NGSI request is for, or nil. A notification goes
// by its subscription, as its headers are those of the provider's own tenant.
func (s *Service) route(r *httpserve.Request) (*tenant, *httpserve.Reply) {
	name, misnamed := s.tenantOf(r)
	named := s.find(name)
	if !s.cfg.MultiTenant {
		return named, nil
	}
	id, refusal := receive.SubscriptionID(r)
	if refusal != nil {
		return nil, refusal
	}
	// Two providers may give the same id, but the key in the query is ours.
	if r.Query != "" {
		if t := s.subscriber(named, "", r.Query); t != nil {
			return t, nil
		}
	}
	if id != "" {
		if t := s.subscriber(named, id, ""); t != nil {
			return t, nil
		}
	}
	return named, misnamed
}

// subscriber returns the tenant that has a subscription, and asks the likely one first.
func (s *Service) subscriber(likely *tenant, id, query string) *tenant {
	if likely != nil && likely.owns(id, query) {
		return likely
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, t := range s.tenants {
		if t.owns(id, query) {
			return t
		}
	}
	return nil
}

func (t *tenant) owns(id, query string) bool {
	for _, r := range [...]*run{t.current.Load(), t.leaving.Load(), t.current.Load()} { // a switch may end in between
		if r != nil && receive.PartsOf(r.source).Subscriptions.Owns(id, query) {
			return true
		}
	}
	return false
}

// tenantOf returns a name whose strings point into the request.
func (s *Service) tenantOf(r *httpserve.Request) (tenantName, *httpserve.Reply) {
	if !s.cfg.MultiTenant {
		return defaultTenant, nil
	}
	name, err := nameTenant(r.Header("Fiware-Service"), r.Header("Fiware-ServicePath"))
	if err != nil {
		return tenantName{}, new(jsonReply(http.StatusBadRequest, map[string]string{"error": err.Error()}))
	}
	return name, nil
}
