package survey_test

// go test -run '^$' -bench Template -benchtime 100ms ./internal/survey

import (
	"fmt"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
	"github.com/tocsin/tocsin/template/canal"
	"github.com/tocsin/tocsin/template/formatter"
)

// Each of these writes an event's payload, and a few small fields.
var templateKinds = []struct {
	name    string
	compile func() (template.Templater, error)
}{
	{"json", func() (template.Templater, error) {
		return template.Body(`{"action":"__stream__:action","cpe":"__stream__:id","level":"{{ severity + 1 }}","note":"__stream__:payload"}`, "")
	}},
	{"json_text", func() (template.Templater, error) {
		return template.JSON(`{"text":"{{ id }}: {{ payload }}"}`)
	}},
	{"text", func() (template.Templater, error) { return template.Text(`{{ upper(id) }} reports {{ payload }}`) }},
	{"html", func() (template.Templater, error) { return template.Body(`"<p>{{ payload }}</p>"`, "text/html") }},
	{"url", func() (template.Templater, error) {
		return template.URL(`https://crm.example/units/{{ id }}?note={{ payload }}`)
	}},
	{"key", func() (template.Templater, error) { return template.Key([]string{"id", "payload"}) }},
	{"bloblang", func() (template.Templater, error) {
		return bloblang.Mapping("root.cpe = this.id.uppercase()\nroot.urgent = this.severity > 3\nroot.note = this.payload")
	}},
	{"bloblang_edit", func() (template.Templater, error) {
		return bloblang.Mapping("root = this\nroot.model = deleted()\nroot.seen = true")
	}},
	{"formatter", func() (template.Templater, error) {
		return formatter.New(formatter.Config{Fields: []string{"id", "severity", "payload"}})
	}},
}

func rendering(t template.Templater) func(*event.Event) error {
	var out []byte
	return func(e *event.Event) (err error) {
		out, err = t.Render(out[:0], e)
		return err
	}
}

// BenchmarkTemplate goes from bytes to bytes.
func BenchmarkTemplate(b *testing.B) {
	for _, kind := range templateKinds {
		b.Run(kind.name, func(b *testing.B) {
			eachEvent(b, []eventShape{proseEvents, escapedEvents, wideEvents}, rendering(template.Must(kind.compile())))
		})
	}
}

// BenchmarkCanalTemplate takes a wide payload as the row.
func BenchmarkCanalTemplate(b *testing.B) {
	for _, size := range eventSizes {
		b.Run(size.name, func(b *testing.B) {
			e, err := event.Parse(wideEvents.event(1, size.bytes))
			if err != nil {
				b.Fatal(err)
			}
			change := fmt.Appendf(nil, `{"op":"insert","at":"2027-03-01T22:00:00Z","row":%s}`, e.Get(event.MustPath("payload")))
			readEvents(b, [][]byte{change}, rendering(template.Must(canal.New(canal.Config{}))))
		})
	}
}

func BenchmarkCompileTemplate(b *testing.B) {
	for _, kind := range templateKinds {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				template.Must(kind.compile())
			}
		})
	}
}
