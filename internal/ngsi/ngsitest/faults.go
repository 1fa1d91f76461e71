package ngsitest

import (
	"net/http"
	"slices"
	"sync"
)

// A Fault sees each request first, and reports whether it has answered it.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Inject applies a fault until mend is called.
func (s *Server) Inject(fault Fault) (mend func()) {
	s.change(func() { s.faults = append(s.faults, &fault) })
	return func() {
		s.change(func() { s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == &fault }) })
	}
}

// Break answers every request with an HTTP status.
func (s *Server) Break(status int) (mend func()) {
	return s.Inject(func(w http.ResponseWriter, _ *http.Request) bool {
		refuse(w, status, "out of order")
		return true
	})
}

// BreakInside answers every request as NGSI v1 fails: with a code inside an HTTP 200.
func (s *Server) BreakInside(code int) (mend func()) {
	return s.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		refuseV1(w, r, code, "out of order")
		return true
	})
}

// Down hangs up on every request. The port stays taken, so that nothing else gets it.
func (s *Server) Down() (mend func()) {
	return s.Inject(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
}

// LoseReplies carries out every request and then hangs up.
func (s *Server) LoseReplies() (mend func()) {
	return s.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		s.routes.ServeHTTP(deaf{}, r)
		panic(http.ErrAbortHandler)
	})
}

type deaf struct{}

func (deaf) Header() http.Header         { return http.Header{} }
func (deaf) Write(b []byte) (int, error) { return len(b), nil }
func (deaf) WriteHeader(int)             {}

// Stall holds every request until resume is called. One whose client has gone is dropped.
func (s *Server) Stall() (resume func()) {
	resumed := make(chan struct{})
	mend := s.Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-resumed:
			return false
		case <-r.Context().Done():
		case <-s.ctx.Done():
		}
		panic(http.ErrAbortHandler)
	})
	return sync.OnceFunc(func() {
		mend()
		close(resumed)
	})
}

// RequireToken answers 401 to a request without that X-Auth-Token, quoting the one that it had.
func (s *Server) RequireToken(token string) (mend func()) {
	return s.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		got := r.Header.Get("X-Auth-Token")
		if got != token {
			refuse(w, http.StatusUnauthorized, "unknown token "+got)
		}
		return got != token
	})
}

// Refuse fails the updates of one entity with a code: in its own status in v1,
// for the whole request in v2, and in a 207 in NGSI-LD.
func (s *Server) Refuse(id string, code int) (mend func()) {
	s.change(func() { s.refusals[id] = code })
	return func() { s.change(func() { delete(s.refusals, id) }) }
}

// Forget drops every subscription, as a provider does that has lost its database.
func (s *Server) Forget() { s.change(func() { s.subscriptions = nil }) }

func (s *Server) refusal(id string) (code int) {
	s.change(func() { code = s.refusals[id] })
	return code
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}
