package pagerduty

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
)

const (
	maxSummary = 1024 // characters
	maxName    = 255  // characters
	// maxDetails is in bytes of JSON, and leaves ample room for the rest of 512 KB.
	maxDetails = 480_000
)

type request struct {
	RoutingKey string  `json:"routing_key"`
	Action     string  `json:"event_action"`
	DedupKey   string  `json:"dedup_key"`
	Payload    payload `json:"payload,omitzero"`
	Links      []link  `json:"links,omitempty"`
}

type payload struct {
	Summary   string           `json:"summary"`
	Source    string           `json:"source"`
	Severity  service.Severity `json:"severity"`
	Component string           `json:"component,omitempty"`
	Group     string           `json:"group,omitempty"`
	Class     string           `json:"class,omitempty"`
	Details   json.RawMessage  `json:"custom_details,omitempty"`
}

type link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

func (cfg *Config) compose(n sink.Notification) (request, error) {
	r := request{RoutingKey: cfg.RoutingKey, Action: "resolve", DedupKey: dedupKey(n)}
	if n.Resolved {
		if n.Incident == "" && n.OrderKey == "" {
			return r, errors.New("the resolve has no key, so it cannot name the alert that it ends")
		}
		return r, nil
	}
	m := service.Read(n)
	line := service.Style{Escape: oneLine, Unit: service.Characters}
	r.Action, r.Payload = "trigger", payload{
		Summary:   line.Fit(summarize(m), maxSummary),
		Severity:  cmp.Or(service.SeverityOf(m.Severity), service.SeverityOf(cfg.Severity), service.Error),
		Source:    cmp.Or(strings.TrimSpace(cfg.Source), "tocsin"),
		Component: cfg.Component, Group: cfg.Group, Class: cmp.Or(cfg.Class, line.Fit(n.Rule, maxName)),
		Details: details(m),
	}
	if m.Link.URL != "" {
		r.Links = []link{{Href: m.Link.URL, Text: m.Link.Label}}
	}
	return r, nil
}

// dedupKey is the same for every attempt, and for a trigger and its resolve.
func dedupKey(n sink.Notification) string {
	key := n.Incident
	if key == "" && n.OrderKey != "" {
		key = n.Rule + "/" + n.OrderKey // or one rule's open alert would swallow another's
	}
	if key = cmp.Or(key, n.IdempotencyKey); key == "" {
		key = n.Rule + "\n" + string(n.Body)
	}
	// Cutting or cleaning a key could merge two alerts.
	if len(key) > maxName || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return key
}

func summarize(m service.Message) string {
	text := m.Text
	if text == "" {
		pairs := make([]string, len(m.Fields))
		for i, f := range m.Fields {
			pairs[i] = f.Name + "=" + f.Value
		}
		text = strings.Join(pairs, ", ")
	}
	if m.Title == "" || text == "" {
		return m.Title + text
	}
	return m.Title + ": " + text
}

func oneLine(_, r rune, _ string) string {
	if r == '\n' || r == '\t' {
		return " "
	}
	return ""
}

// details is the event, or a message's fields, as it came. Where that is too
// large, or would lose text that the summary has no room for, it is the fields as text.
func details(m service.Message) json.RawMessage {
	if m.Data.Kind() == event.Object {
		data := strings.ToValidUTF8(m.Data.String(), "\uFFFD")
		if textKept := m.IsEvent || len(m.Title)+len(m.Text) < maxSummary-1; textKept && len(data) <= maxDetails {
			return json.RawMessage(data)
		}
	}
	m = service.Layout{
		Style: service.Style{Unit: service.JSONBytes},
		Title: maxSummary, Text: maxDetails / 2, Name: maxName, Value: maxDetails / 4, Fields: 100, Total: maxDetails,
	}.Arrange(m)
	object := append(event.AppendQuoted([]byte(`{"text":`), cmp.Or(m.Text, m.Title)), `,"fields":{`...)
	for i, f := range m.Fields {
		if i > 0 {
			object = append(object, ',')
		}
		object = event.AppendQuoted(append(event.AppendQuoted(object, f.Name), ':'), f.Value)
	}
	return append(object, "}}"...)
}
