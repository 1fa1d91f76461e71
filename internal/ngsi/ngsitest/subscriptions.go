package ngsitest

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

// A Subscription is a standing request for notifications. Like Orion, a Server does not notice a duplicate.
type Subscription struct {
	ID                   string
	Version              ngsi.Version
	Service, ServicePath string
	Entities             []Selector
	// Attributes are those to send. None means all.
	Attributes []string
	// URL is where notifications go.
	URL string
	// Expires is zero for a permanent subscription.
	Expires  time.Time
	Renewals int

	document object // as it was posted
}

// A Selector chooses entities. An empty field chooses all.
type Selector struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	IDPattern string `json:"idPattern"`
}

// Subscriptions returns those that have neither ended nor expired, oldest first.
func (s *Server) Subscriptions() []Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.subscriptions), func(sub Subscription) bool {
		return !sub.Expires.IsZero() && sub.Expires.Before(time.Now())
	})
}

// view returns what sub is to be told of e.
func (sub Subscription) view(e Entity) (Entity, bool) {
	chosen := slices.ContainsFunc(sub.Entities, func(want Selector) bool {
		matches, _ := regexp.MatchString(want.IDPattern, e.ID)
		return matches && (want.Type == "" || want.Type == e.Type) && (want.ID == "" || want.ID == e.ID)
	})
	if len(sub.Attributes) > 0 {
		e.Attributes = maps.Clone(e.Attributes)
		maps.DeleteFunc(e.Attributes, func(name string, _ Attribute) bool { return !slices.Contains(sub.Attributes, name) })
	}
	inPath := sub.ServicePath == "" || strings.HasSuffix(sub.ServicePath, "#") || sub.ServicePath == e.ServicePath
	return e, chosen && inPath && strings.EqualFold(sub.Service, e.Service) && len(e.Attributes) > 0
}

func (s *Server) subscribe(r *http.Request, sub Subscription) (id string, err error) {
	if to, err := url.Parse(sub.URL); err != nil || to.Host == "" {
		return "", errors.New("the notification URL is not valid")
	}
	if len(sub.Entities) == 0 {
		return "", errors.New("no entities")
	}
	for _, e := range sub.Entities {
		if _, err := regexp.Compile(e.IDPattern); err != nil {
			return "", err
		}
		if sub.Version == ngsi.LD && e.Type == "" || sub.Version != ngsi.LD && (e.ID == "") == (e.IDPattern == "") {
			return "", errors.New("an entity needs a type in NGSI-LD, and otherwise one of id and idPattern")
		}
	}
	sub.Service, sub.ServicePath = tenant(r, sub.Version)
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.ID == "" {
		// The port keeps the ids of several servers apart.
		s.subscribed++
		sub.ID = fmt.Sprintf("%s%019x", s.URL[strings.LastIndex(s.URL, ":")+1:], s.subscribed)
		if sub.Version == ngsi.LD {
			sub.ID = "urn:ngsi-ld:Subscription:" + sub.ID
		}
	}
	if slices.ContainsFunc(s.subscriptions, func(other Subscription) bool { return other.ID == sub.ID }) {
		return "", errExists
	}
	s.subscriptions = append(s.subscriptions, sub)
	return sub.ID, nil
}

var errExists = errors.New("the subscription already exists")

// with applies a change to the subscription at an index, if the request's tenant has one with that id.
func (s *Server) with(r *http.Request, version ngsi.Version, id string, apply func(int)) (found bool) {
	service, _ := tenant(r, version)
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.subscriptions, func(sub Subscription) bool { return sub.ID == id && sub.Service == service })
	if i >= 0 {
		apply(i)
	}
	return i >= 0
}

func (s *Server) renew(r *http.Request, version ngsi.Version, id string, until time.Time) (found bool) {
	return s.with(r, version, id, func(i int) {
		if !until.IsZero() {
			s.subscriptions[i].Expires = until
		}
		s.subscriptions[i].Renewals++
	})
}

func (s *Server) unsubscribe(r *http.Request, version ngsi.Version, id string) (found bool) {
	return s.with(r, version, id, func(i int) { s.subscriptions = slices.Delete(s.subscriptions, i, i+1) })
}

// A collection is the subscriptions of v2 or NGSI-LD, which differ only in their documents.
type collection struct {
	*Server
	version ngsi.Version
	path    string
	// expiry names the member that holds Expires.
	expiry string
	parse  func(document []byte) (Subscription, error)
	refuse func(w http.ResponseWriter, status int, description string)
}

func (c collection) route() {
	c.routes.HandleFunc("POST "+c.path, c.create)
	c.routes.HandleFunc("GET "+c.path, c.list)
	c.routes.HandleFunc("GET "+c.path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		if !c.with(r, c.version, r.PathValue("id"), func(i int) { reply(w, http.StatusOK, c.show(c.subscriptions[i])) }) {
			c.finish(w, false)
		}
	})
	c.routes.HandleFunc("PATCH "+c.path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		if sub, ok := c.read(w, r); ok {
			c.finish(w, c.renew(r, c.version, r.PathValue("id"), sub.Expires))
		}
	})
	c.routes.HandleFunc("DELETE "+c.path+"/{id}", func(w http.ResponseWriter, r *http.Request) {
		c.finish(w, c.unsubscribe(r, c.version, r.PathValue("id")))
	})
}

func (c collection) read(w http.ResponseWriter, r *http.Request) (sub Subscription, ok bool) {
	document, err := decode[object](r.Body)
	if err == nil {
		sub, err = c.parse(marshal(document))
	}
	if err != nil {
		c.refuse(w, http.StatusBadRequest, err.Error())
	}
	sub.Version, sub.document = c.version, document
	return sub, err == nil
}

func (c collection) create(w http.ResponseWriter, r *http.Request) {
	sub, ok := c.read(w, r)
	if !ok {
		return
	}
	switch id, err := c.subscribe(r, sub); {
	case errors.Is(err, errExists):
		c.refuse(w, http.StatusConflict, err.Error())
	case err != nil:
		c.refuse(w, http.StatusBadRequest, err.Error())
	default:
		w.Header().Set("Location", c.path+"/"+id)
		w.WriteHeader(http.StatusCreated)
	}
}

func (c collection) list(w http.ResponseWriter, r *http.Request) {
	service, _ := tenant(r, c.version)
	documents := []object{}
	for _, sub := range c.Subscriptions() {
		if sub.Version == c.version && sub.Service == service {
			documents = append(documents, c.show(sub))
		}
	}
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		limit = 20
	}
	documents = documents[min(offset, len(documents)):]
	reply(w, http.StatusOK, documents[:min(limit, len(documents))])
}

func (c collection) show(sub Subscription) object {
	document := object{"id": sub.ID}
	maps.Copy(document, sub.document)
	if !sub.Expires.IsZero() {
		document[c.expiry] = sub.Expires
	}
	return document
}

func (c collection) finish(w http.ResponseWriter, found bool) {
	if !found {
		c.refuse(w, http.StatusNotFound, "no such subscription")
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
