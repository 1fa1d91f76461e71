package template_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/formatter"
)

// FuzzTemplates reads a source as each kind of template. The value is the event's v.
func FuzzTemplates(f *testing.F) {
	for _, src := range []string{
		`a {{ id }} __stream__:tags[0].`, `{"a": ["{{ evil }}", {{ n }}], "{{ v }}": {{ v }}}`, `http://u:{{ id }}@{{ host }}:1/{{ dots }}?q={{ evil }}`,
		`<a href="{{ url }}"><![CDATA[{{ v }}]]></a>`, `http://{{ v }}:p@h/{{ v }}#{{ v }}`, `https://{{ v }}.h.example:{{ n }}`,
		`{{ base }}/{{ v }}`, `{{ tags }}, {{ v }}; c`, `device.ports[0] + n`,
	} {
		f.Add(src, `@e.example/\"`)
	}
	builders := []constructor{
		template.Text, template.Field, template.URL, template.JSON, template.Form,
		written(""), written("text/html"), written("text/xml"), written(formType), written("application/jsonl"),
		structured(""), structured(formType), structured("text/xml"),
		func(src string, _ ...template.Functions) (template.Templater, error) {
			return template.Key(strings.Split(src, "\n"))
		},
		func(src string, _ ...template.Functions) (template.Templater, error) {
			return formatter.New(formatter.Config{Fields: []string{"id", "v", "n"}, Text: src})
		},
	}
	f.Fuzz(func(t *testing.T, src, value string) {
		e := sampleWith(t, value)
		for _, build := range builders {
			tmpl, err := build(src)
			if err != nil {
				continue
			}
			_, _ = template.Items(tmpl, e)
			out, err := render(t, tmpl, e)
			if err != nil {
				continue
			}
			if body, ok := tmpl.(interface{ ContentType() string }); ok && body.ContentType() == "application/json" && !json.Valid([]byte(out)) {
				t.Errorf("rendered %s, which is not JSON", out)
			}
			if link, ok := tmpl.(interface{ FixedHost() bool }); ok && link.FixedHost() {
				plain, _ := render(t, tmpl, sampleWith(t, "a"))
				if got, want := hostOf(out), hostOf(plain); got != "" && want != "" && got != want {
					t.Errorf("the value changes the host: %s, and otherwise %s", out, plain)
				}
			}
		}
	})
}

func sampleWith(t *testing.T, value string) *event.Event {
	return parse(t, string(event.AppendQuoted([]byte(`{"v":`), value))+","+sample[1:])
}

func hostOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return u.Host
}
