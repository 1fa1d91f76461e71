package ngsitest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"slices"

	"github.com/tocsin/tocsin/internal/ngsi"
)

// An Entity is an update, or the sum of them.
type Entity struct {
	ID, Type             string
	Service, ServicePath string
	Attributes           Attributes
}

// Attributes are an entity's values, or an attribute's metadata, by name.
type Attributes map[string]Attribute

// An Attribute is a value as it was on the wire. A number is a json.Number.
type Attribute struct {
	Type     string     `json:"type,omitempty"`
	Value    any        `json:"value"`
	Metadata Attributes `json:"metadata,omitempty"`
}

// Text returns a string as it is, and any other value as JSON.
func (a Attribute) Text() string {
	if text, ok := a.Value.(string); ok {
		return text
	}
	return string(marshal(a.Value))
}

type entityKey struct{ service, path, entityType, id string }

// tenant returns the service and path that a request names.
func tenant(r *http.Request, version ngsi.Version) (service, path string) {
	if version == ngsi.LD {
		return r.Header.Get("NGSILD-Tenant"), ""
	}
	return r.Header.Get("Fiware-Service"), r.Header.Get("Fiware-ServicePath")
}

// Updates returns every update accepted so far, in order.
func (s *Server) Updates() []Entity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.updates)
}

// Entity returns the latest values of the entity with that id, or the zero Entity.
// Of namesakes in several types or tenants, it is the one updated last.
func (s *Server) Entity(id string) Entity {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.updates) {
		if e.ID == id {
			return s.entities[e.key()]
		}
	}
	return Entity{}
}

func (e Entity) key() entityKey {
	return entityKey{e.Service, cmp.Or(e.ServicePath, "/"), e.Type, e.ID}
}

// store merges e into its entity, or replaces that, and reports whether it is new.
func (s *Server) store(e Entity, replace bool) (created bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, existed := s.entities[e.key()]
	after := e
	after.Attributes = Attributes{}
	if !replace {
		maps.Copy(after.Attributes, before.Attributes)
	}
	maps.Copy(after.Attributes, e.Attributes)
	s.entities[e.key()], s.updates = after, append(s.updates, e)
	return !existed
}

// accept stores an update that came by HTTP. As in Orion, subscribers hear of it later.
func (s *Server) accept(r *http.Request, version ngsi.Version, e Entity, replace bool) (created bool) {
	e.Service, e.ServicePath = tenant(r, version)
	created = s.store(e, replace)
	if len(s.Subscriptions()) == 0 {
		return created
	}
	var earlier chan struct{}
	done := make(chan struct{})
	s.change(func() { earlier, s.notified = s.notified, done })
	go func() {
		defer close(done)
		<-earlier
		s.notifyAll([]Entity{e})
	}()
	return created
}

// An Answer is what a subscriber made of a notification.
type Answer struct {
	SubscriptionID string
	Status         int
	Body           string
	Err            error
}

// Publish stores updates, sends each live subscription one notification of those
// that it asked for, and waits for the answers.
func (s *Server) Publish(updates ...Entity) []Answer {
	for _, e := range updates {
		s.store(e, false)
	}
	return s.notifyAll(updates)
}

func (s *Server) notifyAll(updates []Entity) (answers []Answer) {
	for _, sub := range s.Subscriptions() {
		var wanted []Entity
		for _, e := range updates {
			if view, ok := sub.view(e); ok {
				wanted = append(wanted, view)
			}
		}
		if len(wanted) > 0 {
			answers = append(answers, s.Notify(sub, wanted...))
		}
	}
	return answers
}

// Notify sends a subscription, live or not, a notification in its version. It goes only to loopback.
func (s *Server) Notify(sub Subscription, entities ...Entity) Answer {
	answer := Answer{SubscriptionID: sub.ID}
	compose := map[ngsi.Version]func(string, []Entity) object{
		ngsi.V1: notificationV1, ngsi.V2: notificationV2, ngsi.LD: notificationLD,
	}[sub.Version]
	answer.Status, answer.Body, answer.Err = s.post(sub, compose(sub.ID, entities))
	return answer
}

func (s *Server) post(sub Subscription, notification object) (status int, answer string, err error) {
	r, err := http.NewRequestWithContext(s.ctx, http.MethodPost, sub.URL, bytes.NewReader(marshal(notification)))
	if err != nil {
		return 0, "", err
	}
	if ip, _ := netip.ParseAddr(r.URL.Hostname()); !ip.IsLoopback() && r.URL.Hostname() != "localhost" {
		return 0, "", fmt.Errorf("%s is not on loopback", r.URL.Host)
	}
	headers := ngsi.HeadersOf(ngsi.Endpoint{Version: sub.Version, Service: sub.Service, ServicePath: sub.ServicePath})
	for name, value := range headers {
		r.Header.Set(name, value)
	}
	r.Header.Set("Content-Type", "application/json")
	if sub.Version == ngsi.V2 {
		r.Header.Set("Ngsiv2-AttrsFormat", "normalized")
	}
	resp, err := s.client.Do(r)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body), err
}
