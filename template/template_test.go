package template_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

const sample = `{
	"id": "CPE1", "n": 7, "ok": true, "none": null, "blank": "", "dots": "..", "dot": ".",
	"ts": 1755792791.0146933, "big": 9007199254740993,
	"device": {"model": "a b", "ports": [1, 2]},
	"tags": ["x", "y z"], "Data": {"a.b": 1}, "run:1:cpe": "r", "x-id": "h", "größe": 3, "my key": "k",
	"evil": "a/../b?c=d&e#f@g \"<'>\n", "marker": "{{ id }} __stream__:id",
	"url": "http://h.example/in?k=v", "base": "https://h.example/v1", "host": "h.example",
	"hostport": "h.example:81", "ip6": "::1", "scheme": "https", "script": "javascript:alert(1)"
}`

type constructor func(string, ...template.Functions) (template.Templater, error)

func parse(t testing.TB, data string) *event.Event {
	t.Helper()
	e, err := event.Parse([]byte(data))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// render also checks that what dst already holds is left alone.
func render(t testing.TB, tmpl template.Templater, e *event.Event) (string, error) {
	t.Helper()
	const before = "&/ <kept>"
	out, err := tmpl.Render([]byte(before), e)
	text, ok := strings.CutPrefix(string(out), before)
	if !ok || err != nil && text != "" {
		t.Fatalf("Render returned %q, %v after %q", out, err, before)
	}
	return text, err
}

// expect checks what each source renders for the sample. A want that starts with
// "build: " or "render: " is part of the error from that stage.
func expect(t *testing.T, build constructor, cases [][2]string) {
	t.Helper()
	e := parse(t, sample)
	for _, c := range cases {
		src, want := c[0], c[1]
		stage, got := "build", ""
		tmpl, err := build(src)
		if err == nil {
			stage = "render"
			got, err = render(t, tmpl, e)
		}
		if part, ok := strings.CutPrefix(want, stage+": "); err != nil && (!ok || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s\n got %s: %v\nwant %s", src, stage, err, want)
		} else if err == nil && got != want {
			t.Errorf("%s\n got %s\nwant %s", src, got, want)
		}
	}
}

func TestText(t *testing.T) {
	expect(t, template.Text, [][2]string{
		{``, ``},
		{`plain } }} {`, `plain } }} {`},
		{`__stream__:id`, `CPE1`},
		{`{{id}} has {{ n * 2 }}, {{ ok }}`, `CPE1 has 14, true`},
		{`[__stream__:gone][{{ none }}]`, `[][]`},
		{`__stream__:ts {{ big }}`, `1755792791.0146933 9007199254740993`},
		{`{{ device }}`, `{"model":"a b","ports":[1,2]}`},
		{`{{ marker }}`, `{{ id }} __stream__:id`},
		{`{{{ n }}}`, `{7}`},
		{`{{ '{{' }} x {{ "}}" }} {{ '__stream__:id' }}`, `{{ x }} __stream__:id`},
		{`é {{ id`, `build: character 3: "{{" is not closed`},
		{`{{ }}`, `build: holds no expression`},
		{`{{ nosuch(id) }}`, `build: nosuch`},
		{`a __stream__: id`, `build: character 3: want a path`},
		{`__stream__:tags[-1]`, `build: want an index`},
		{`__stream__:tags[0`, `build: want a path`},
		{`__stream__:a..b`, `build: want a key`},
	})
}

func TestWhereAPathEnds(t *testing.T) {
	expect(t, template.Text, [][2]string{
		{`It is __stream__:device.model.`, `It is a b.`},
		{`__stream__:id, (__stream__:n)!`, `CPE1, (7)!`},
		{`__stream__:id: down`, `CPE1: down`},
		{`__stream__:id-__stream__:n.__stream__:n:__stream__:n`, `CPE1-7.7:7`},
		{`__stream__:id__stream__:n`, `CPE17`},
		{`__stream__:id@example.com`, `CPE1@example.com`},
		{`__stream__:id/x`, `CPE1/x`},
		{`[__stream__:tags[1]]s`, `[y z]s`},
		{`__stream__:device.ports[0]th`, `1th`},
		{`__stream__:x-id __stream__:größe __stream__:Data.a.b`, `h 3 1`},
		{`__stream__:["my key"]!`, `k!`},
		{`__stream__:run:1:cpe`, `r`},
	})
	whole := template.Must(template.Text(`__stream__:. at __stream__:@timestamp`))
	if got, _ := render(t, whole, parse(t, `{"@timestamp": 1}`)); got != `{"@timestamp":1} at 1` {
		t.Errorf("got %s", got)
	}
}

func TestField(t *testing.T) {
	expect(t, template.Field, [][2]string{
		{`Bearer {{ id }}`, `Bearer CPE1`},
		{`__stream__:blank`, ``},
		{`__stream__:device.gone`, `render: the event has no value for device.gone`},
		{`Bearer {{ none }}`, `render: the event has no value for none`},
	})
	for _, build := range []constructor{template.Field, template.URL} {
		if _, err := render(t, template.Must(build(`{{ gone }}`)), parse(t, sample)); !errors.Is(err, template.ErrMissing) {
			t.Errorf("got %v, want ErrMissing", err)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	_, err := template.JSON(`{"a": "{{ first() }}", "b": ["{{ second() }}"]}`)
	if err == nil || !strings.Contains(err.Error(), "first") || !strings.Contains(err.Error(), "second") {
		t.Errorf("got %v, want both mistakes", err)
	}
}

func TestStringIsTheSource(t *testing.T) {
	for src, build := range map[string]constructor{
		`a {{ id }}`: template.Text, `{{ id }}`: template.Field, `http://h/{{ id }}`: template.URL,
		`{"a": 1}`: template.JSON, `{"b": 2}`: template.Form,
		``: func(string, ...template.Functions) (template.Templater, error) { return template.Empty(), nil },
	} {
		if got := fmt.Sprint(template.Must(build(src))); got != src {
			t.Errorf("got %s, want %s", got, src)
		}
	}
}

func TestMustPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	template.Must(template.Text(`{{`))
}

func workloads() map[string]template.Templater {
	return map[string]template.Templater{
		"text":    template.Must(template.Text(`{{ id }} has {{ n * 1.5 }}: __stream__:device`)),
		"missing": template.Must(template.Field(`__stream__:gone`)),
		"url":     template.Must(template.URL(`https://h.example/d/{{ id }}?q={{ evil }}&n={{ n + 1 }}`)),
		"base":    template.Must(template.URL(`__stream__:url`)),
		"json":    template.Must(template.JSON(`{"id": "__stream__:id", "ts": "__stream__:ts", "d": "__stream__:device", "t": "is {{ evil }}"}`)),
		"form":    template.Must(template.Form(`{"id": "{{ id }}", "t": "{{ tags }}", "d": {"e": "{{ evil }}"}}`)),
		"xml":     template.Must(template.Body(`"<a b='{{ id }}'>{{ evil }}</a>"`, "")),
	}
}

func TestRenderingAllocatesNothing(t *testing.T) {
	e, dst := parse(t, sample), make([]byte, 0, 1024)
	for name, tmpl := range workloads() {
		if n := testing.AllocsPerRun(100, func() { _, _ = tmpl.Render(dst, e) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	e, dst := parse(b, sample), make([]byte, 0, 1024)
	for name, tmpl := range workloads() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = tmpl.Render(dst, e)
			}
		})
	}
}
