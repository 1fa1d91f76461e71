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
	mu        sync.Mutex
	listeners []*listener
}

func (p *Pool) join(ctx context.Context, s *Server, log *slog.Logger) (*listener, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.listeners {
		peers := *l.servers.Load()
		first := &peers[0].cfg
		peers = slices.DeleteFunc(slices.Clone(peers), func(peer *Server) bool { return peer.closed.Load() && peer.cfg.Path == s.cfg.Path })
		switch {
		case first.Address != s.cfg.Address:
			continue
		case first.TLS != s.cfg.TLS || first.Timeout != s.cfg.Timeout:
			return nil, fmt.Errorf("the sources that share %s must have the same tls and timeout", s.cfg.Address)
		case slices.ContainsFunc(peers, func(peer *Server) bool { return peer.cfg.Path == s.cfg.Path }):
			return nil, fmt.Errorf("%s is already in use by another source with the same path; give each its own", s.cfg.Address)
		}
		l.servers.Store(new(append(peers, s)))
		return l, nil
	}
	l, err := listen(ctx, s, log)
	if err == nil {
		p.listeners = append(p.listeners, l)
	}
	return l, err
}

// leave closes l with its last server. Until then the path of a closed one gets
// 503, since a sender takes 404 as final.
func (p *Pool) leave(l *listener) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(*l.servers.Load(), func(s *Server) bool { return !s.closed.Load() }) || !slices.Contains(p.listeners, l) {
		return nil
	}
	p.listeners = slices.DeleteFunc(p.listeners, func(other *listener) bool { return other == l })
	return l.close()
}

// A router picks among the servers of one listener.
type router struct {
	servers atomic.Pointer[[]*Server] // never empty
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
		if slices.ContainsFunc(servers, func(s *Server) bool { return !s.Ready() }) {
			return notReady()
		}
		return Text(http.StatusOK, "ready")
	case fallback != nil:
		return fallback.serve(r)
	}
	return notFound()
}
