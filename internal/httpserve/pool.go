package httpserve

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// readyPath is where a listener tells a load balancer whether to send it events.
const readyPath = "/readyz"

// A Pool lets servers that name one address, and different paths, share a listener.
// The zero value is ready for use.
type Pool struct {
	mu    sync.Mutex
	sites map[string]*site // by address
}

// A site is all that is meant for one address.
type site struct {
	router
	open     []*Server
	listener *listener // nil unless a server is open
}

// expect routes a server's path to it before it opens, so that a sender who is
// early gets 503 and tries again, as it would not after 404.
func (p *Pool) expect(s *Server) *site {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.sites[s.cfg.Address]
	if at == nil {
		at = new(site)
		at.servers.Store(new([]*Server))
		if p.sites == nil {
			p.sites = map[string]*site{}
		}
		p.sites[s.cfg.Address] = at
	}
	if !slices.ContainsFunc(at.open, s.hasSamePath) {
		at.assign(s)
	}
	return at
}

func (p *Pool) join(ctx context.Context, s *Server, log *slog.Logger) (l *listener, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := s.site
	switch {
	case at.listener == nil:
		if at.listener, err = listen(ctx, s, at.route, log); err != nil {
			return nil, err
		}
	case at.open[0].cfg.TLS != s.cfg.TLS || at.open[0].cfg.Timeout != s.cfg.Timeout:
		return nil, fmt.Errorf("the sources that share %s must have the same tls and timeout", s.cfg.Address)
	case slices.ContainsFunc(at.open, s.hasSamePath):
		return nil, fmt.Errorf("%s is already in use by another source with the same path; give each its own", s.cfg.Address)
	}
	at.open = append(at.open, s)
	at.assign(s)
	return at.listener, nil
}

// leave closes a listener with its last server. Until then, the path of s gets 503.
func (p *Pool) leave(s *Server) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := s.site
	if at.open = slices.DeleteFunc(at.open, s.hasSamePath); len(at.open) > 0 {
		return nil
	}
	defer func() { at.listener = nil }()
	return at.listener.close()
}

func (s *Server) hasSamePath(other *Server) bool { return s.cfg.Path == other.cfg.Path }

func (s *Server) turnsAway() bool {
	return !s.closed.Load() && (!s.Ready() || s.cfg.Ready != nil && !s.cfg.Ready())
}

// A router picks among the servers of one listener.
type router struct {
	servers atomic.Pointer[[]*Server]
}

// assign gives s its path, in place of any server that had it.
func (t *router) assign(s *Server) {
	others := slices.DeleteFunc(slices.Clone(*t.servers.Load()), s.hasSamePath)
	t.servers.Store(new(append(others, s)))
}

func (t *router) route(r *Request) Reply {
	servers := *t.servers.Load()
	var fallback *Server
	for _, s := range servers {
		switch s.cfg.Path {
		case "":
			fallback = s
		case r.Path:
			return s.serve(r)
		}
	}
	switch {
	case r.Path == readyPath && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		if slices.ContainsFunc(servers, (*Server).turnsAway) {
			return NotReady()
		}
		return Text(http.StatusOK, "ready")
	case fallback != nil:
		return fallback.serve(r)
	}
	return notFound()
}
