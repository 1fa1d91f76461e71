package redundancy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/redact"
)

// errMisconfigured is an answer from a primary that is up but will not talk to us.
var errMisconfigured = errors.New("check that both sides have the same token, and only one a primary URL")

func (s *Side) runSecondary(ctx context.Context, work func(context.Context) error) error {
	var current *turn
	ticker := time.NewTicker(s.cfg.PollPeriod)
	defer ticker.Stop()
	for failed, answered := 0, 0; ; {
		switch err := s.poll(ctx); {
		case ctx.Err() != nil:
		case errors.Is(err, errMisconfigured): // taking over would only double the work
			s.log.Error("the primary refuses the polls", "error", err)
		case err != nil:
			s.log.Warn("cannot reach the primary", "error", err)
			if failed, answered = failed+1, 0; current == nil && failed >= s.cfg.FailoverThreshold {
				current = s.begin(ctx, work, "the primary does not answer")
			}
		default:
			if failed, answered = 0, answered+1; current != nil && answered >= s.cfg.FallbackThreshold {
				s.whilePolling(ctx, func() { current.handOver("the primary is back") })
				current = nil
				continue // to tell it at once
			}
		}
		select {
		case <-ctx.Done():
			return current.end()
		case err := <-current.done():
			return current.finish(err)
		case <-ticker.C:
		}
	}
}

// whilePolling keeps the primary from taking a slow handover for our absence.
func (s *Side) whilePolling(ctx context.Context, do func()) {
	var polling sync.WaitGroup
	defer polling.Wait()
	until, stop := context.WithCancel(ctx)
	defer stop()
	polling.Go(func() {
		for backoff.Sleep(until, s.cfg.PollPeriod) == nil {
			_ = s.poll(ctx) // the next regular poll counts
		}
	})
	do()
}

func (s *Side) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.PollPeriod)
	defer cancel()
	body, err := json.Marshal(s.report())
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.cfg.PrimaryURL, bytes.NewReader(body))
	if err != nil {
		return redact.WithoutURL(err)
	}
	if request.Header.Set("Content-Type", "application/json"); s.cfg.Token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(s.cfg.Token))
	}
	reply, err := s.cfg.Client.Do(request)
	if err != nil {
		return redact.WithoutURL(err)
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusConflict:
		return fmt.Errorf("%s: %w", reply.Status, errMisconfigured)
	default:
		return errors.New(reply.Status)
	}
	var theirs report
	if err := theirs.decode(reply.Body); err != nil {
		return err
	}
	s.hear(ctx, theirs)
	return nil
}
