// Package ngsitest is a context broker and provider on loopback, for tests.
//
// It speaks NGSI v1 (JSON), v2 and NGSI-LD at once, refuses what their rules
// forbid, and shares no wire code with the drivers that it tests.
package ngsitest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

// MaxRequest is the largest body that a Server takes, as in Orion.
const MaxRequest = 1 << 20

// A Server keeps entities and subscriptions. It is safe for concurrent use.
type Server struct {
	// URL is the root, with no final slash.
	URL string

	t      testing.TB
	ctx    context.Context
	routes http.ServeMux
	client http.Client

	mu            sync.Mutex
	requests      []Request
	updates       []Entity
	entities      map[entityKey]Entity
	subscriptions []Subscription
	subscribed    int
	notified      chan struct{} // closed once the notifications so far have gone
	faults        []*Fault
	refusals      map[string]int
}

// A Request is one that a Server got, whatever became of it.
type Request struct {
	Method, Path, Query string
	Header              http.Header
	Body                string
}

// New starts a Server, which stops with the test.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		t: t, ctx: t.Context(),
		client:   http.Client{Transport: new(http.Transport), Timeout: patience},
		entities: map[entityKey]Entity{}, refusals: map[string]int{}, notified: make(chan struct{}),
	}
	close(s.notified)
	s.routeV1()
	s.routeV2()
	s.routeLD()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		server.Close()
		<-s.notified
		s.client.CloseIdleConnections()
	})
	return s
}

// Endpoint returns s's address for one version.
func (s *Server) Endpoint(version ngsi.Version) ngsi.Endpoint {
	return ngsi.Endpoint{URL: s.URL, Version: version}
}

// Requests returns every request so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

const patience = 20 * time.Second

// Await fails the test unless done soon reports true.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still waiting, after %v, for %s", patience, what)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.URL.RawQuery, r.Header.Clone(), string(body)})
	faults := slices.Clone(s.faults)
	s.mu.Unlock()

	for _, fault := range faults {
		if (*fault)(w, r) {
			return
		}
	}
	switch media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); {
	case len(body) > MaxRequest:
		refuse(w, http.StatusRequestEntityTooLarge, "the payload is too large")
	case len(body) == 0 && media != "":
		refuse(w, http.StatusBadRequest, "a request with no payload takes no Content-Type")
	case len(body) > 0 && media != "application/json":
		refuse(w, http.StatusUnsupportedMediaType, "the payload must be application/json")
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// decode keeps the digits of numbers.
func decode[T any](from io.Reader) (body T, err error) {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	err = decoder.Decode(&body)
	return body, err
}

type object = map[string]any

// marshal takes only values that JSON can hold.
func marshal[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// refuse answers with an error of NGSI v2.
func refuse(w http.ResponseWriter, status int, description string) {
	reply(w, status, object{"error": strings.ReplaceAll(http.StatusText(status), " ", ""), "description": description})
}
