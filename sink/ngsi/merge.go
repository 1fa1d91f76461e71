package ngsi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// flush sends updates in order, in as few requests as it may.
func (s *Sink) flush(ctx context.Context, updates []update, errs []error) error {
	for len(updates) > 0 {
		n := s.fitting(updates)
		s.settle(ctx, updates[:n], errs[:n])
		updates, errs = updates[n:], errs[n:]
	}
	return nil
}

// fitting returns how many of the first updates can share a request. An entity is
// never in one twice: replies go by id, and brokers differ on which update would win.
// Trace contexts may differ, and the request carries the first.
func (s *Sink) fitting(updates []update) int {
	size, headers := s.sizeAlone(updates[0]), traceheader.Without(updates[0].headers)
	for n := 1; n < len(updates); n++ {
		next := updates[n]
		size += len(",") + len(next.json)
		if size > s.sharedBytes || !slices.Equal(traceheader.Without(next.headers), headers) ||
			slices.ContainsFunc(updates[:n], func(u update) bool { return u.id == next.id }) {
			return n
		}
	}
	return len(updates)
}

// settle gives each update its own outcome. Where the reply does not say whose
// fault a failure is, it tries each half by itself.
func (s *Sink) settle(ctx context.Context, updates []update, errs []error) {
	err := s.http.Send(ctx, s.request(updates...))
	refused, itemized := errors.AsType[refusals](err)
	switch {
	case err == nil:
	case itemized && len(updates) > 1 && refused.areAmong(updates):
		for i, u := range updates {
			if err := refused.of(u.id); err != nil {
				errs[i] = fmt.Errorf("%s: %w", s.origin, err)
			}
		}
	case len(updates) > 1 && (itemized || mayBeAnEntity(err)):
		half := len(updates) / 2
		s.settle(ctx, updates[:half], errs[:half])
		s.settle(ctx, updates[half:], errs[half:])
	default:
		for i := range errs {
			errs[i] = err
		}
	}
}

func (r refusals) areAmong(updates []update) bool {
	return !slices.ContainsFunc(r, func(f refusal) bool {
		return !slices.ContainsFunc(updates, func(u update) bool { return u.id == f.id })
	})
}

// mayBeAnEntity reports whether a request might have passed with less in it.
func mayBeAnEntity(err error) bool {
	if _, throttled := sink.RetryDelay(err); throttled {
		return false
	}
	failure, answered := errors.AsType[*httpsink.StatusError](err)
	if !answered {
		return errors.Is(err, errLongReply)
	}
	return failure.Status >= http.StatusBadRequest && failure.Status <= http.StatusInternalServerError &&
		failure.Status != http.StatusUnauthorized
}
