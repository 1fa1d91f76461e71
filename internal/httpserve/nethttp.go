package httpserve

import (
	"io"
	"net/http"
	"net/netip"
	"time"
)

// ServeHTTP serves a request that came through a host's own server.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var reply Reply
	if s.cfg.Path == "" || s.cfg.Path == r.URL.Path {
		// A host's own ReadTimeout stands, and not every ResponseWriter has deadlines.
		if host, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && host.ReadTimeout <= 0 && r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.cfg.Timeout))
		}
		peer, _ := netip.ParseAddrPort(r.RemoteAddr) // a Unix socket has none
		reply = s.serve(&Request{
			Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Host: r.Host, Peer: peer.Addr(),
			headers: r.Header, body: r.Body, length: r.ContentLength,
		})
	} else {
		reply = notFound()
	}
	reply.setHeaders(w.Header().Set)
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body)
}
