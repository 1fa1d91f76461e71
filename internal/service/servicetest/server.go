// Package servicetest stands in for a chat or paging service on loopback, and
// holds the tests that the sink of each must pass.
package servicetest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// Secret is what a sink under test must put in its URL or body, and never show.
const Secret = "swordfishswordfishswordfishsword"

// A Reply is what a server answers.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// A Post is a request that a server has accepted.
type Post struct {
	Target, Body string
	// Shown is the text that a reader would see.
	Shown string
}

// Rules returns what a service would show of a request's body, or the rule that it breaks.
type Rules func(r *http.Request, body []byte) (shown string, err error)

// A Server answers 400 to a request that breaks its service's rules.
type Server struct {
	URL string

	mu      sync.Mutex
	posts   []Post
	forced  Reply
	stalled chan struct{}
}

// Start returns a server that gives the accepted reply to whatever passes rules.
func Start(t *testing.T, rules Rules, accepted Reply) *Server {
	t.Helper()
	s := new(Server)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := s.answer(r, rules, accepted)
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) answer(r *http.Request, rules Rules, accepted Reply) Reply {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || !utf8.Valid(body) {
		return Reply{Status: http.StatusBadRequest, Body: "not a POST of JSON in UTF-8"}
	}
	s.mu.Lock()
	forced, stalled := s.forced, s.stalled
	s.mu.Unlock()
	if stalled != nil {
		<-stalled
	}
	if forced.Status != 0 {
		return forced
	}
	shown, err := rules(r, body)
	if err != nil {
		return Reply{Status: http.StatusBadRequest, Body: err.Error()}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posts = append(s.posts, Post{Target: r.Host + r.RequestURI, Body: string(body), Shown: shown})
	return accepted
}

// Force makes the server give reply to everything. The zero Reply undoes that.
func (s *Server) Force(reply Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forced = reply
}

func (s *Server) stall() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stalled := make(chan struct{})
	s.stalled = stalled
	return func() { close(stalled) }
}

// Posts returns what has been accepted so far.
func (s *Server) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Decode reads a body as a T, and refuses a member that T lacks.
func Decode[T any](body []byte) (payload T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&payload)
	return payload, err
}

// Length counts characters the strictest way, in UTF-16.
func Length(text string) int { return len(utf16.Encode([]rune(text))) }
