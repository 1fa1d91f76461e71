package pulsar

import (
	"slices"
	"strings"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/source"
)

// keyHeader holds a message's key, beside the headers that its properties become.
const keyHeader = "Pulsar-Key"

func isPersistent(topic string) bool { return !strings.HasPrefix(topic, "non-persistent:") }

func convert(m pulsar.Message, handle uint64) source.Message {
	out := source.Message{Data: m.Payload(), Handle: handle}
	// A non-persistent topic gives all its messages one ID, and never redelivers.
	if isPersistent(m.Topic()) {
		out.ID = m.ID().String()
	}
	key, properties := m.Key(), m.Properties()
	if key == "" && len(properties) == 0 {
		return out
	}
	out.Headers = make(event.Fields, 0, len(properties)+1)
	if key != "" {
		out.Headers = append(out.Headers, event.Field{Name: keyHeader, Value: key})
	}
	first := len(out.Headers)
	for name, value := range properties {
		// Headers are stored with the event, so credentials stay out.
		out.Headers = append(out.Headers, event.Field{Name: name, Value: redact.Header(name, value)})
	}
	slices.SortFunc(out.Headers[first:], func(a, b event.Field) int { return strings.Compare(a.Name, b.Name) })
	return out
}
