package formatter_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template/formatter"
)

// FuzzText holds that a field may have any name without braces, and that the rest of a text means nothing.
func FuzzText(f *testing.F) {
	f.Add("{{a}} and {{{a}}} {a} {{", "a", "{{a}}")
	f.Add(`__stream__:x {{x.y"] \ '}}`, `x.y"] \ '`, "<b>")
	f.Add("", "größe\x01\b\u2028", "")
	f.Fuzz(func(t *testing.T, text, name, value string) {
		if name == "" || len(name) > 1000 || strings.ContainsAny(name, "{}") || !utf8.ValidString(name) || !utf8.ValidString(value) {
			t.Skip()
		}
		want := name + ":" + value
		if text != "" {
			want = strings.ReplaceAll(text, "{{"+name+"}}", value)
		}
		layout, err := formatter.New(formatter.Config{Fields: []string{name}, Text: text})
		if err != nil {
			if !strings.Contains(err.Error(), "the stream has no field") || !strings.Contains(strings.ReplaceAll(text, "{{"+name+"}}", ""), "{{") {
				t.Fatal(err)
			}
			return
		}
		data, err := json.Marshal(map[string]string{name: value})
		if err != nil {
			t.Fatal(err)
		}
		e, err := event.Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := layout.Render(nil, e); string(got) != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	})
}
