package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

// A notificationLine is how try and a shadow run print what would be sent.
type notificationLine struct {
	Rule    string            `json:"rule"`
	To      string            `json:"to"`
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// Args are those that the sink has not made part of the URL.
	Args map[string]string `json:"args,omitempty"`
	Body json.RawMessage   `json:"body"`
}

// lineOf takes a notification whose secrets are hidden.
func lineOf(rule, to string, n sink.Notification) notificationLine {
	line := notificationLine{
		Rule: rule, To: to, Method: n.Method, URL: n.URL,
		Headers: byName(n.Headers), Args: byName(n.Args), Body: n.Body,
	}
	if isJSON := strings.Contains(strings.ToLower(cmp.Or(n.ContentType, "json")), "json"); !isJSON || !json.Valid(n.Body) {
		line.Body = event.AppendQuoted(nil, string(n.Body))
	}
	return line
}

func byName(fields event.Fields) map[string]string {
	named := make(map[string]string, len(fields))
	for _, f := range fields {
		named[f.Name] = f.Value
	}
	return named
}
