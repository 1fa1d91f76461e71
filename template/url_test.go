package template_test

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

const evilInURL = `a%2F..%2Fb%3Fc%3Dd%26e%23f%40g%20%22%3C%27%3E%0A`

func TestURL(t *testing.T) {
	expect(t, template.URL, [][2]string{
		{" http://h/a?b=c\n", `http://h/a?b=c`},
		{`__stream__:url`, `http://h.example/in?k=v`},
		{`__stream__:base/d/__stream__:id`, `https://h.example/v1/d/CPE1`},
		{`{{ base }}/{{ evil }}`, `https://h.example/v1/` + evilInURL},
		{`{{ url }}&e={{ evil }}&b={{ blank }}`, `http://h.example/in?k=v&e=` + evilInURL + `&b=`},
		{`http://h/{{ evil }}?q={{ evil }}#{{ evil }}`, `http://h/` + evilInURL + `?q=` + evilInURL + `#` + evilInURL},
		{`http://u:{{ evil }}@h/`, `http://u:` + evilInURL + `@h/`},
		{`{{ scheme }}://{{ host }}:{{ n }}/`, `https://h.example:7/`},
		{`http://__stream__:host:80/`, `http://h.example:80/`},
		{`http://{{ hostport }}/`, `http://h.example:81/`},
		{`http://{{ ip6 }}:80/`, `http://[::1]:80/`},
		{`http://[::1]:{{ n }}/`, `http://[::1]:7/`},
		{`http://{{ id }}.example/`, `http://CPE1.example/`},
		{`http://node{{ n }}/`, `http://node7/`},
		{`http://h/{{ blank }}{{ id }}/{{ dots }}.json/v{{ blank }}`, `http://h/CPE1/...json/v`},

		{`http://h/{{ device.gone }}`, `render: the event has no value for device.gone`},
		{`http://h/?q={{ none }}`, `render: the event has no value for none`},
		{`{{ blank }}`, `render: blank is not a URL`},
		{`{{ n }}/a`, `render: n is not a URL`},
		{`http://h/a/{{ dots }}/b`, `render: dots makes a segment`},
		{`http://h/a/{{ blank }}`, `render: blank makes a segment`},
		{`http://h/a/{{ dot }}{{ dot }}?q`, `render: dot makes a segment`},
		{`http://h/a/.{{ dot }}`, `render: dot makes a segment`},
		{`{{ base }}/{{ dot }}./{{ id }}`, `render: dot makes a segment`},
		{`http://{{ evil }}/`, `render: evil cannot be a host`},
		{`http://{{ hostport }}:80/`, `render: hostport cannot be a host`},
		{`http://{{ hostport }}.example/`, `render: hostport cannot be part of a host`},
		{`http://api-{{ host }}/`, `render: host cannot be part of a host`},
		{`http://h:{{ id }}/`, `render: id cannot be a port`},
		{`{{ url }}://h/`, `render: url cannot be a scheme`},

		{``, `build: starts with a scheme`},
		{`h.example/{{ id }}?next=http://x`, `build: starts with a scheme`},
		{`http://h:port/`, `build: not a valid URL`},
		{`http:///a`, `build: not a valid URL`},
		{`http://h/%{{ id }}`, `build: not a valid URL`},
		{`http://h.example{{ id }}`, `build: put a / before it`},
		{`{{ base }}{{ id }}`, `build: put a / before it`},
	})
}

func TestFixedHost(t *testing.T) {
	for src, want := range map[string]bool{
		`http://h`:                true,
		`http://h/{{ id }}`:       true,
		`http://h?q={{ id }}`:     true,
		`http://h/a@{{ id }}`:     true,
		`http://u:{{ id }}@h/`:    true,
		`__stream__:url`:          false,
		`{{ base }}/a`:            false,
		`{{ scheme }}://h/`:       false,
		`http{{ s }}://h/`:        false,
		`http://{{ id }}.h/`:      false,
		`http://u@{{ host }}/`:    false,
		`http://h:{{ n }}/`:       false,
		`http://h{{ n }}/{{ n }}`: false,
	} {
		if got := template.Must(template.URL(src)).(interface{ FixedHost() bool }).FixedHost(); got != want {
			t.Errorf("%s: FixedHost is %v", src, got)
		}
	}
}

func TestErrorsQuoteNoURL(t *testing.T) {
	e := parse(t, `{"v": "hunter2/"}`)
	for _, src := range []string{
		`http://u:hunter2@h:x/`, `http://h:hunter2/`, `hunter2`, `http://h/hunter2/{{`, `http://h/hunter2/{{ 1 + }}`,
		`http://h/hunter2/{{ gone }}`, `http://{{ v }}/`, `{{ v }}`,
	} {
		tmpl, err := template.URL(src)
		if err == nil {
			_, err = render(t, tmpl, e)
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", src, err)
		}
	}
}

// awkwardText draws text that is rich in what some format gives a meaning to.
func awkwardText(t *rapid.T) (string, *event.Event) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("./\\?#&=@:%+ \"'<>]-\r\n\té{}")))).Draw(t, "text")
	e, err := event.Parse(append(event.AppendQuoted([]byte(`{"v":`), text), '}'))
	if err != nil {
		t.Fatal(err)
	}
	return text, e
}

func TestAValueKeepsToItsPlaceInAURL(t *testing.T) {
	inPath := template.Must(template.URL(`https://h.example/a/{{ v }}/b?q={{ v }}&r=1`))
	inHost := template.Must(template.URL(`https://{{ v }}.h.example/a`))
	rapid.Check(t, func(t *rapid.T) {
		text, e := awkwardText(t)
		out, err := inPath.Render(nil, e)
		if refused := text == "" || text == "." || text == ".."; refused != (err != nil) {
			t.Fatalf("got %s, %v", out, err)
		}
		if err == nil {
			u, err := url.Parse(string(out))
			if err != nil || u.Host != "h.example" || u.Path != "/a/"+text+"/b" || strings.Count(u.EscapedPath(), "/") != 3 ||
				u.Query().Encode() != (url.Values{"q": {text}, "r": {"1"}}).Encode() {
				t.Fatalf("got %s, %v", out, err)
			}
		}
		if out, err := inHost.Render(nil, e); err == nil {
			if u, err := url.Parse(string(out)); err != nil || u.Host != text+".h.example" || u.Path != "/a" {
				t.Fatalf("got %s, %v", out, err)
			}
		}
	})
}
