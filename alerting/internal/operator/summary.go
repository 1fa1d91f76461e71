package operator

import (
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// A Summary is a letter, less its event's data, in the form that tools give as JSON.
type Summary struct {
	ID             string            `json:"id"`
	GivenUp        time.Time         `json:"given_up"`
	Reason         store.Reason      `json:"reason"`
	Error          string            `json:"error"`
	Attempts       int               `json:"attempts"`
	Replayed       bool              `json:"replayed"`
	Rule           string            `json:"rule"`
	Action         string            `json:"action"`
	Destination    string            `json:"destination"`
	IdempotencyKey string            `json:"idempotency_key"`
	OrderKey       string            `json:"order_key,omitempty"`
	Source         string            `json:"source"`
	Stream         string            `json:"stream"`
	EventID        string            `json:"event_id"`
	Received       time.Time         `json:"received,omitzero"`
	Headers        map[string]string `json:"headers,omitempty"`
}

// Summarize gives times in UTC.
func Summarize(l *store.DeadLetter) Summary {
	d := &l.Delivery
	s := Summary{
		ID: l.ID.String(), GivenUp: l.ID.Time().UTC(), Reason: l.Reason, Error: d.Error, Attempts: d.Attempts, Replayed: d.Replayed,
		Rule: d.Rule, Action: d.Action, Destination: d.Destination, IdempotencyKey: d.IdempotencyKey, OrderKey: d.OrderKey,
		Source: d.Source, Stream: d.Stream, EventID: d.EventID, Received: d.Received.UTC(), Headers: map[string]string{},
	}
	for _, h := range d.Headers {
		s.Headers[h.Name] = h.Value
	}
	return s
}
