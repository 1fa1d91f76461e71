package redis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/sink"
)

const contentType = "application/json"

// entry returns the names and values of n's fields in turn. They share no bytes with
// the body, as a pipeline may still be writing them after Send has returned.
func (c Config) entry(n sink.Notification) ([]string, error) {
	fields, err := c.bodyFields(string(n.Body))
	if err != nil {
		return nil, sink.Permanent(err)
	}
	for _, arg := range n.Args {
		fields = append(fields, arg.Name, textField(arg.Value))
	}
	if len(fields) == 0 {
		return nil, sink.Permanent(errors.New("the body is empty, and an entry needs at least one field"))
	}
	if trace := traceheader.Only(n.Headers); trace != nil {
		fields = c.withTrace(fields, trace)
	}
	if c.KeyField != "" {
		fields = append(fields, c.KeyField, textField(n.IdempotencyKey))
	}
	return fields, nil
}

// withTrace replaces the context that a body has if it was read from another stream.
func (c Config) withTrace(fields []string, trace event.Fields) []string {
	kept := fields[:0]
	for pair := range slices.Chunk(fields, 2) {
		if pair[0] == c.Field || !traceheader.Is(event.Field{Name: pair[0]}) {
			kept = append(kept, pair...)
		}
	}
	for _, h := range trace {
		kept = append(kept, h.Name, h.Value)
	}
	return kept
}

func (c Config) bodyFields(body string) ([]string, error) {
	switch {
	case c.Field != "":
		return []string{c.Field, body}, nil
	case body == "":
		return nil, nil
	}
	const remedy = "set field to send it whole"
	object, err := event.OfJSON(body)
	if err != nil {
		return nil, fmt.Errorf("the body is not a JSON object (%w); %s", err, remedy)
	}
	if object.Kind() != event.Object {
		return nil, fmt.Errorf("the body is a JSON %s, not an object; %s", object.Kind(), remedy)
	}
	fields := make([]string, 0, 2*object.Len())
	for name, value := range object.Members() {
		if value.Kind() == event.String {
			fields = append(fields, name, textField(value.Text()))
		} else {
			fields = append(fields, name, value.String())
		}
	}
	return fields, nil
}

// textField leaves text bare unless a reader could take it for JSON.
func textField(text string) string {
	// A long run of brackets is too deep to parse, and so would be unreadable.
	if isJSON(text) || strings.Count(text, "[")+strings.Count(text, "{") > event.MaxDepth {
		return string(event.AppendQuoted(nil, text))
	}
	return text
}

func isJSON(text string) bool {
	// Most text is ruled out by its first letter, which spares wording an error.
	if start := strings.TrimLeft(text, " \t\r\n"); start == "" || !strings.ContainsAny(start[:1], `{["-0123456789tfn`) {
		return false
	}
	_, err := event.OfJSON(text)
	return err == nil
}

// asObject shows fields as a reader that accepts every kind of JSON value sees them.
func asObject(fields []string) []byte {
	object := []byte{'{'}
	for i := 0; i < len(fields); i += 2 {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(event.AppendQuoted(object, fields[i]), ':')
		if value := fields[i+1]; isJSON(value) {
			object = append(object, value...)
		} else {
			object = event.AppendQuoted(object, value)
		}
	}
	return append(object, '}')
}
