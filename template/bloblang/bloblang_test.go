package bloblang_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr/race"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

const sample = ` {"id": "a/b c", "big": 9007199254740993, "price": 1.10, "name": "héllo", "none": null,
	"o": {"z": 1, "a": [1, 2]}, "host": "example.com", "dots": "..", "base": "https://example.com", "if": 1} `

type constructor func(string) (template.Templater, error)

func content(string) (template.Templater, error) { return bloblang.Content(), nil }

func parse(tb testing.TB, data string) *event.Event {
	tb.Helper()
	e, err := event.Parse([]byte(data))
	if err != nil {
		tb.Fatalf("%s: %v", data, err)
	}
	e.Received = time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	return e
}

func render(tb testing.TB, build constructor, src, data string) (string, error) {
	tb.Helper()
	compiled, err := build(src)
	if err != nil {
		return "", err
	}
	out, err := compiled.Render([]byte("kept"), parse(tb, data))
	text, kept := strings.CutPrefix(string(out), "kept")
	if !kept || err != nil && text != "" {
		tb.Errorf("%s: Render left %q in dst, with error %v", src, out, err)
	}
	return text, err
}

// expect renders each source for the sample. A failure is written as "!" and its text.
func expect(t *testing.T, build constructor, cases map[string]string) {
	t.Helper()
	for src, want := range cases {
		got, err := render(t, build, src, sample)
		if err != nil {
			got = "!" + err.Error()
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", src, got, want)
		}
	}
}

func TestTheEventItselfKeepsItsBytes(t *testing.T) {
	expect(t, bloblang.Mapping, map[string]string{
		"root = this": sample,
		"root = if this.big > 1 { this } else { deleted() }":      sample,
		"root = if this.big < 1 { deleted() }":                    sample,
		"\uFEFF# keep\r\n\r\nlet all = json()\r\nroot = $all\r\n": sample,
	})
}

func TestDeliberateDifferences(t *testing.T) {
	expect(t, bloblang.Mapping, map[string]string{
		`[this.big, this.price, this.big + 2, -1.50, this.price.number()]`: `[9007199254740993,1.10,9007199254740995,-1.50,1.10]`,
		`[9007199254740992].contains(this.big)`:                            `false`,
		`(4000000 / 2).string()`:                                           `"2000000"`,
		`9223372036854775807 + 1 > 0`:                                      `true`,
		`"%d %.1f %s %s".format(this.big, this.price, 5, this.o)`:          `"9007199254740993 1.1 5 {\"a\":[1,2],\"z\":1}"`,
		`["<"].string()`:                                                   `"[\"<\"]"`,
		`[this.name.slice(0, 2), this.name.slice(2), this.name.length()]`:  `["h","llo",6]`,
		`[now(), now().type(), timestamp_unix()]`:                          `["2030-01-31T09:00:00Z","string",1896080400]`,
		`this.o.values().string()`:                                         `"[[1,2],1]"`,
		`["%v".format(this.none), this.o.a[1:-1], 0 / -1]`:                 `["null",[],0]`,
		`(1 / 0).catch("caught")`:                                          `"caught"`,
	})
}

func TestAssignments(t *testing.T) {
	expect(t, bloblang.Mapping, map[string]string{
		"root = this.o\nroot.a.\"-\" = 3\nroot.a.0 = deleted()": `{"a":[2,3],"z":1}`,
		"root = deleted()\nroot = 1":                            `1`,
		"root.a = if\nroot.b = this.if":                         `{"a":1,"b":1}`,
		"root = deleted()":                                      "!" + template.ErrDropped.Error(),
		"root.a = 1\nroot.a.b = 2":                              `!mapping, line 2: cannot set "b" inside a number`,
		"root.a = 1\n\nroot.b = this.none.uppercase()":          "!mapping, line 3: uppercase() needs a string, not null",
		"root = deleted().uppercase()":                          "!mapping, line 1: deleted() is not a value",
		`root = throw("no good")`:                               "!mapping, line 1: no good",
	})
}

func TestUUID(t *testing.T) {
	out, err := render(t, bloblang.Interpolation, "${! uuid_v4() } ${! uuid_v4() }", sample)
	first, second, _ := strings.Cut(out, " ")
	if err != nil || first == second || !regexp.MustCompile(`^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$`).MatchString(first) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for src, want := range map[string]string{
		"":                                   "1:1: the mapping is empty",
		"root = this\nmeta topic = 1":        "2:1: meta is not supported",
		"meta = deleted()":                   "1:1: meta is not supported",
		"root.a = @topic":                    "1:10: metadata, such as @topic, is not supported",
		`root.a = meta("topic")`:             "1:10: metadata, as from meta(), is not supported",
		"map things {\n}":                    "1:1: map is not supported",
		`root = env("HOME")`:                 "1:8: the function env() is not supported",
		`root = delete()`:                    `1:8: the function delete() is not supported; did you mean "deleted"?`,
		`this.a.parse_xml()`:                 "1:8: the method parse_xml() is not supported",
		`root = length(this.a)`:              "1:8: length is a method",
		"let name = 1\nroot = $nane":         `2:8: no let before this sets $nane; did you mean "name"?`,
		`root = this.a.re_match("(")`:        "1:24: bad regular expression",
		`root = this.a.ts_tz("Mars/Base")`:   "1:21: unknown time zone",
		`root = this.a.split()`:              `1:15: split() needs its argument "delimiter"`,
		`root = this.a.join(1)`:              "1:20: join() needs a string, not a number",
		`root = this.a.uppercase(1)`:         "1:25: too many arguments",
		`root = json("a.*.b")`:               "1:13: a * in a path is not supported",
		`root = 'é'`:                         "1:8: write a string in double quotes",
		`root = "é" "b"`:                     `1:12: found "\"", want the end of the line`,
		`root = "open`:                       "1:8: this string is not closed",
		"root = if this.a { 1":               `1:21: found the end, want "}"`,
		"root = " + strings.Repeat("[", 1e5): "nested more than 100 levels",
		"root = " + strings.Repeat("-", 1e5): "nested more than 100 levels",
		strings.Repeat("if a {", 1e4):        "nested more than 100 levels",
		"a" + strings.Repeat("+a", 1e3):      "more than 256 operations",
		strings.Repeat("a = 1\n", 1e5):       "over the limit",
	} {
		_, err := bloblang.Mapping(src)
		if _, ok := errors.AsType[*bloblang.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s\ngot  %v\nwant %s", src, err, want)
		}
	}
}

func TestWorkAndSizeAreBounded(t *testing.T) {
	data := fmt.Sprintf(`{"list": [%s0], "text": %q}`, strings.Repeat("0,", 2000), strings.Repeat("x", 1<<20))
	for _, src := range []string{
		`root = this.list.map_each(a -> this.list.map_each(b -> this.text.length())).catch(0)`,
		`root = this.list.map_each(a -> this.text)`,
		`root = this.text.replace_all("x", this.text)`,
		`root = this.text.slice(0, 1000).re_replace_all("x", this.text)`,
		`root = "` + strings.Repeat("%1000000[1]s", 100) + `".format(this.text.length())`,
		"let s = this.text\n" + strings.Repeat("let s = $s + $s\n", 40),
		"root = [1]\n" + strings.Repeat("root = [root]\n", 300),
		"root.a = 1\nroot." + strings.Repeat("b.", 200) + "c = " + strings.Repeat("[", 90) + strings.Repeat("]", 90),
	} {
		if _, err := render(t, bloblang.Mapping, src, data); err == nil || !regexp.MustCompile(`too large|limit of|more than \d+ MiB`).MatchString(err.Error()) {
			t.Errorf("%.80s: got %v, want a limit", src, err)
		}
	}
}

func TestInterpolation(t *testing.T) {
	expect(t, bloblang.Interpolation, map[string]string{
		`${! this.none }/${! json("absent") }/${! o }`: `null/null/{"a":[1,2],"z":1}`,
		`${{! id }} $5 ${! "}" }`:                      `${! id } $5 }`,
		"":                                             "",
		`Bearer sécret ${! meta("x") } more`: "!interpolation:1:19: metadata, as from meta(), is not supported; read a field of the event instead\n" +
			`  **************${! meta("x") }*****` + "\n" + strings.Repeat(" ", 20) + "^",
	})
}

func TestKeyReportsWhatIsMissing(t *testing.T) {
	expect(t, bloblang.Key, map[string]string{`${! json("id") }:${! absent | 0 }`: "a/b c:0"})
	for _, query := range []string{`json("absent")`, "none", "absent.string()", "absent.lowercase()", `"%v".format(absent)`, "id + absent", "deleted()"} {
		if out, err := render(t, bloblang.Key, "k-${! "+query+" }", sample); !errors.Is(err, template.ErrMissing) {
			t.Errorf("%s: got %q, %v, want ErrMissing", query, out, err)
		}
	}
}

func TestURL(t *testing.T) {
	expect(t, bloblang.URL, map[string]string{
		` https://h/${! id }?q=${! id } `:                     "https://h/a%2Fb%20c?q=a%2Fb%20c",
		`https://h/?q=${! id.escape_url_query() }`:            "https://h/?q=a%2Fb%20c",
		`https://h/?q=${! id.escape_url_query().or("none") }`: "https://h/?q=a%2Fb%20c",
		`${! base + "/?q=" + id.escape_url_query() }`:         "https://example.com/?q=a%2Fb+c",
		`https://h/{{id}}/__stream__:id`:                      "https://h/{{id}}/__stream__:id",
		`https://${! id }/`:                                   "!${! id } cannot be a host in a URL",
		`https://h/${! dots }/x`:                              `!${! dots } makes a segment of the URL's path empty, "." or ".."`,
		`https://h/${! absent }`:                              "!${! absent }: " + template.ErrMissing.Error(),
	})
	for src, want := range map[string]bool{"https://h/${! id }": true, "https://${! host }/": false, "${! base }/x": false} {
		link := template.Must(bloblang.URL(src)).(interface {
			FixedHost() bool
			fmt.Stringer
		})
		if link.FixedHost() != want || link.String() != src {
			t.Errorf("%s: FixedHost is %v and String %q", src, link.FixedHost(), link)
		}
	}
}

func TestContent(t *testing.T) {
	for data, want := range map[string]string{`"a \"b\""`: `a "b"`, sample: sample, "null": "null"} {
		if got, err := render(t, content, "", data); got != want || err != nil {
			t.Errorf("%s: got %q, %v", data, got, err)
		}
	}
}

func TestRunsShareNothing(t *testing.T) {
	mapping := template.Must(bloblang.Mapping("if n % 2 == 0 { let even = n }\nroot.a.b = [n].map_each(x -> x + ($even | 0))"))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for n := range 200 {
				out, err := mapping.Render(nil, parse(t, fmt.Sprintf(`{"n": %d}`, n)))
				if want := fmt.Sprintf(`{"a":{"b":[%d]}}`, n*(2-n%2)); string(out) != want {
					t.Errorf("got %s, %v, want %s", out, err, want)
				}
			}
		})
	}
	group.Wait()
}

// webhookJob returns a function that filters and formats one event.
func webhookJob(tb testing.TB) func() {
	tb.Helper()
	filter := template.Must(bloblang.Mapping(`root = if ["critical", "high"].contains(this.severity) { this } else { deleted() }`))
	format := template.Must(bloblang.Mapping(`
		root.text = "[%s] %s: %s (event %s at %s)".format(this.severity.uppercase(), this.source, this.message, this.id, this.ts)
		root.event_id = this.id
		root.severity = this.severity`))
	e := parse(tb, `{"id":"evt-042","severity":"high","source":"boiler-7","message":"Flue temperature above limit","ts":"2030-01-31T09:00:00Z"}`)
	var out []byte
	return func() {
		for _, step := range []template.Templater{filter, format} {
			var err error
			if out, err = step.Render(out[:0], e); err != nil {
				tb.Fatal(err)
			}
		}
	}
}

func TestWebhookJobDoesNotAllocate(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector empties pools")
	}
	if allocs := testing.AllocsPerRun(1000, webhookJob(t)); allocs > 0 {
		t.Errorf("got %v allocations", allocs)
	}
}

func BenchmarkWebhookJob(b *testing.B) {
	run := webhookJob(b)
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
}

func FuzzSource(f *testing.F) {
	for _, row := range readAnswers(f)[1:60] {
		f.Add(row[1])
	}
	f.Fuzz(func(t *testing.T, src string) {
		if out, err := render(t, bloblang.Mapping, src, sample); err == nil {
			parse(t, out)
		}
		_, _ = render(t, bloblang.Interpolation, src, sample)
		_, _ = render(t, bloblang.URL, src, sample)
	})
}
