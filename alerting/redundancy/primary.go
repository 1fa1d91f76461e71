package redundancy

import (
	"context"
	"encoding/json"
	"net/http"
	"net/netip"
	"time"

	"github.com/tocsin/tocsin/internal/bearer"
)

// runPrimary works unless the secondary does. On starting it waits for a poll,
// since the secondary may have got further.
func (s *Side) runPrimary(ctx context.Context, work func(context.Context) error) error {
	var current *turn
	// Two missed polls, and some time for the secondary's request, mean that it is not there.
	silence := s.cfg.PollPeriod * 5 / 2
	silent := time.NewTimer(silence)
	defer silent.Stop()
	s.log.Info("waiting to hear from the secondary", "at_most", silence)
	for {
		select {
		case <-ctx.Done():
			return current.end()
		case err := <-current.done():
			return current.finish(err)
		case <-silent.C:
			if current == nil {
				current = s.begin(ctx, work, "the secondary is not heard from")
			}
		case <-s.changed:
			silent.Reset(silence)
			s.mu.Lock()
			peerWorks := s.peerWorks
			s.mu.Unlock()
			if !peerWorks && current == nil {
				current = s.begin(ctx, work, "the secondary sleeps")
			} else if peerWorks && current != nil {
				// Its last events may be older than ours, so we must go on from its position.
				current.handOver("the secondary is at work")
				current = nil
			}
		}
	}
}

// ServeHTTP answers the secondary's polls.
func (s *Side) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var theirs report
	switch {
	case !s.admits(r):
		http.Error(w, "a poll needs the pair's token, or to come from loopback if there is none", http.StatusUnauthorized)
	case s.cfg.PrimaryURL != "":
		http.Error(w, "this is a secondary", http.StatusConflict)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "a poll is a POST", http.StatusMethodNotAllowed)
	case theirs.decode(r.Body) != nil:
		http.Error(w, "the body is not a report of version 1", http.StatusBadRequest)
	case !s.isLoaded():
		http.Error(w, "the primary is not ready", http.StatusServiceUnavailable)
	default:
		s.hear(r.Context(), theirs)
		select {
		case s.changed <- struct{}{}:
		default:
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.report()) // the secondary counts a lost answer
	}
}

func (s *Side) admits(r *http.Request) bool {
	if token := bearer.New(s.cfg.Token); token != nil {
		return token.In(r.Header.Get("Authorization"))
	}
	caller, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && caller.Addr().Unmap().IsLoopback() && r.Header.Get("Origin") == ""
}
