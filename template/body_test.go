package template_test

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

const (
	evilInJSON = `a/../b?c=d&e#f@g \"<'>\n`
	evilInForm = `a%2F..%2Fb%3Fc%3Dd%26e%23f%40g+%22%3C%27%3E%0A`
	evilInXML  = `a/../b?c=d&amp;e#f@g &#34;&lt;&#39;&gt;&#xA;`
	evilInHTML = "a/../b?c=d&amp;e#f@g &#34;&lt;&#39;&gt;\n"
	formType   = "application/x-www-form-urlencoded"
)

// written builds a body that the user wrote as one string.
func written(contentType string) constructor {
	return func(src string, funcs ...template.Functions) (template.Templater, error) {
		return template.Body(string(event.AppendQuoted(nil, src)), contentType, funcs...)
	}
}

// structured builds a body that the user wrote as an object or array.
func structured(contentType string) constructor {
	return func(src string, funcs ...template.Functions) (template.Templater, error) {
		return template.Body(src, contentType, funcs...)
	}
}

func TestJSON(t *testing.T) {
	expect(t, template.JSON, [][2]string{
		{`{"z": 1.10, "a": [true, null, {}], "m": 12345678901234567890}`, `{"z":1.10,"a":[true,null,{}],"m":12345678901234567890}`},
		{`{"ts": "__stream__:ts", "big": "{{ big }}"}`, `{"ts":1755792791.0146933,"big":9007199254740993}`},
		{`[[{"d": "__stream__:device"}], "{{ ok }}"]`, `[[{"d":{"model":"a b","ports":[1,2]}}],true]`},
		{`["__stream__:gone", "{{ gone }}", "a{{ gone }}"]`, `[null,null,"a"]`},
		{`["{{ evil }}", "\"{{ evil }}\"", " {{ n }}"]`, `["` + evilInJSON + `","\"` + evilInJSON + `\""," 7"]`},
		{`"tags: {{ tags }}"`, `"tags: [\"x\",\"y z\"]"`},
		{`{"{{ n }}": "{{ id == \"CPE1\" }}"}`, `{"7":true}`},
		{`{"n": {{ n }}, "d": {"e": {{ evil }}}, "p": __stream__:id}`, `{"n":7,"d":{"e":"` + evilInJSON + `"},"p":"CPE1"}`},
		{`{"a": "\\", "b": {{ n }}, "c": "is {{ id == "x" }}", "d": "{{ id == \"x\" }}"}`, `{"a":"\\","b":7,"c":"is false","d":false}`},
		{`{"a": 1,}`, `build: invalid JSON at byte 9`},
		{`{"a": {{ n }} 1}`, `build: invalid JSON: found '1'`},
		{strings.Repeat("[", 1000), `build: nested more than`},
	})
}

func TestForm(t *testing.T) {
	expect(t, template.Form, [][2]string{
		{`{}`, ``},
		{`{"z y": "a&b", "n": 1.50, "no": null, "e": "{{ evil }}"}`, `z+y=a%26b&n=1.50&e=` + evilInForm},
		{`{"gone": "{{ gone }}", "id": "id: {{ id }}", "b": "{{ blank }}"}`, `id=id%3A+CPE1&b=`},
		{`{"t": "__stream__:tags", "u": [1, "{{ id }}"]}`, `t=x&t=y+z&u=1&u=CPE1`},
		{`{"payload": {"id": "{{ id }}"}}`, `payload=%7B%22id%22%3A%22CPE1%22%7D`},
		{`{"{{ id }}": 1}`, `build: cannot hold a value`},
		{`[1]`, `build: not a JSON array`},
	})
}

func TestBodyFollowsItsContentType(t *testing.T) {
	expect(t, written("Application/Vnd.Api+JSON; charset=utf-8"), [][2]string{
		{`{"m": "is {{ evil }}", "n": {{ n }}}`, `{"m":"is ` + evilInJSON + `","n":7}`},
		{"__stream__:tags\n", `["x","y z"]`},
		{`[{{ id }}] {{ evil }}`, `"[CPE1] ` + evilInJSON + `"`},
		{`{m: {{ id }}}`, `build: want a key in double quotes`},
		{``, ``},
	})
	expect(t, written(formType), [][2]string{
		{`a=%20&e={{ evil }}&g={{ gone }}`, `a=%20&e=` + evilInForm + `&g=`},
		{`__stream__:device`, `model=a+b&ports=1&ports=2`},
		{`__stream__:id`, `render: a form needs an object`},
	})
	expect(t, written("application/soap+xml"), [][2]string{
		{`<a b="{{ evil }}">{{ evil }}</a>`, `<a b="` + evilInXML + `">` + evilInXML + `</a>`},
		{`<a><![CDATA[<{{ id }}]]></a>`, `<a><![CDATA[<]]>CPE1<![CDATA[]]></a>`},
		{`<{{ id }}/>`, `build: would be read as markup`},
		{`<a b={{ id }}/>`, `build: would be read as markup`},
		{`<!-- b="{{ id }}" -->`, `build: would be read as markup`},
	})
	expect(t, written("text/html"), [][2]string{
		{`<p title='>{{ evil }}'>1 < {{ evil }}`, `<p title='>` + evilInHTML + `'>1 < ` + evilInHTML},
		{`<a href="{{ url }}"><a href="{{ script }}">`, `<a href="http://h.example/in?k=v"><a href="about:invalid">`},
		{`<a href="/d?q={{ evil }}"><img src="{{ base }}/{{ id }}">`, `<a href="/d?q=` + evilInURL + `"><img src="https://h.example/v1/CPE1">`},
		{`<a href="java{{ id }}">`, `build: could choose the scheme`},
		{`<a onClick="f('{{ id }}')">`, `build: markup or code`},
		{`<script>a = "{{ id }}"</script>`, `build: markup or code`},
		{`<style>a {}</style>{{ id }}`, `<style>a {}</style>CPE1`},
	})
	expect(t, written("application/x-ndjson"), [][2]string{
		{"{\"index\": {}}\r\n\r\n{{ device }}", "{\"index\":{}}\n{\"model\":\"a b\",\"ports\":[1,2]}\n"},
	})
	expect(t, written("text/plain"), [][2]string{{`{<{{ id }}>`, `{<CPE1>`}})
	expect(t, written("multipart/form-data; boundary=b"), [][2]string{{`--b {{ id }}`, `build: cannot be a template`}})
	expect(t, written("not a type"), [][2]string{{`a`, `build: content type "not a type"`}})

	expect(t, structured(formType), [][2]string{{`{"id": "{{ id }}"}`, `id=CPE1`}})
	expect(t, structured("application/x-ndjson"), [][2]string{{`[{"a": 1}, "{{ n }}"]`, "{\"a\":1}\n7\n"}})
	expect(t, structured("text/plain"), [][2]string{{`{"id": "{{ id }}"}`, `{"id":"CPE1"}`}})
	expect(t, structured("text/xml"), [][2]string{{`{"id": 1}`, `build: as one string`}})
}

func TestBodyPicksAContentType(t *testing.T) {
	for _, c := range []struct{ json, given, want string }{
		{`{"a": 1}`, "", "application/json"},
		{`"__stream__:device"`, "", "application/json"},
		{`"{\"a\": {{ n }}}"`, "", "application/json"},
		{`"[{{ id }}] is down"`, "", "text/plain; charset=utf-8"},
		{`"{{ id }} is down"`, "", "text/plain; charset=utf-8"},
		{`"<b> is {{ id }}"`, "", "text/plain; charset=utf-8"},
		{`"<a>{{ id }}</a>\n"`, "", "application/xml"},
		{`"<!DOCTYPE html><p>{{ id }}"`, "", "text/html; charset=utf-8"},
		{`{"a": 1}`, "application/json; v=2", "application/json; v=2"},
	} {
		if got := template.Must(template.Body(c.json, c.given)).(interface{ ContentType() string }).ContentType(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.json, got, c.want)
		}
	}
}

func TestBytesThatAreNotUTF8AreReplaced(t *testing.T) {
	got, err := render(t, template.Must(template.JSON(`["{{ v }}", "<{{ v }}"]`)), parse(t, "{\"v\": \"a\xffb\"}"))
	if want := "[\"a\uFFFDb\",\"<a\uFFFDb\"]"; err != nil || got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestTextStaysTextInEveryBody(t *testing.T) {
	asJSON := template.Must(written("")(`["{{ v }}", "<{{ v }}>", {{ v }}]`))
	asForm := template.Must(template.Form(`{"a": "{{ v }}", "b": "<{{ v }}>"}`))
	asXML := template.Must(written("")(`<a b='{{ v }}'>{{ v }}<![CDATA[<{{ v }}>]]></a>`))
	rapid.Check(t, func(t *rapid.T) {
		text, e := awkwardText(t)
		out, _ := asJSON.Render(nil, e)
		var list [3]string
		if err := json.Unmarshal(out, &list); err != nil || list != [3]string{text, "<" + text + ">", text} {
			t.Fatalf("JSON: got %s, %v", out, err)
		}
		out, _ = asForm.Render(nil, e)
		if want := (url.Values{"a": {text}, "b": {"<" + text + ">"}}).Encode(); string(out) != want {
			t.Fatalf("form: got %s, want %s", out, want)
		}
		out, _ = asXML.Render(nil, e)
		var element struct {
			B    string `xml:"b,attr"`
			Text string `xml:",chardata"`
		}
		text = strings.Map(inXML, text)
		if err := xml.Unmarshal(out, &element); err != nil || element.B != text || element.Text != text+"<"+text+">" {
			t.Fatalf("XML: got %s, %v", out, err)
		}
	})
}

// inXML replaces the characters that XML cannot hold in any spelling.
func inXML(r rune) rune {
	if r < ' ' && !strings.ContainsRune("\t\r\n", r) || r == 0xFFFE || r == 0xFFFF {
		return unicode.ReplacementChar
	}
	return r
}
