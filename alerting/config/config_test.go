package config_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A fake is a driver of every kind that only remembers its settings.
type fake struct {
	Stream     string   `yaml:"stream"`
	Group      string   `yaml:"group"`
	Token      string   `yaml:"token"`
	Port       int      `yaml:"port" validate:"gte=0"`
	Type       string   `yaml:"type"`
	AllowHosts []string `yaml:"allow_hosts"`
}

func newFake(cfg fake) (*fake, error) {
	if cfg.Token == "expired" {
		return nil, check.Fieldf("token", "has expired")
	}
	return &cfg, nil
}

func (*fake) Read(context.Context, []source.Message) (int, error) { return 0, io.EOF }
func (*fake) Ack(context.Context, []source.Result) error          { return nil }
func (*fake) Send(context.Context, sink.Notification) error       { return nil }
func (f *fake) Traits() sink.Traits                               { return sink.Traits{ContentType: f.Type} }

type fakeStore struct {
	*memory.Store
	opened string
}

func registry() *config.Registry {
	r := &config.Registry{Functions: condition.Functions{
		"shout": condition.Unary(func(s string) (string, error) { return s + "!", nil }),
	}}
	config.AddSource(r, "fake", newFake)
	config.AddSink(r, "fake", newFake)
	config.AddEmbeddedStore(r, func(cfg struct{ Path string }) (fakeStore, error) {
		return fakeStore{memory.New(), "file " + cfg.Path}, nil
	})
	config.AddStore(r, "shared", func(cfg struct{ Namespace string }) (fakeStore, error) {
		return fakeStore{memory.New(), "shared " + cfg.Namespace}, nil
	})
	config.AddStoreURL(r, func(url, namespace string) (fakeStore, error) {
		return fakeStore{memory.New(), url + " " + namespace}, nil
	}, "db")
	return r
}

func withFiles(t *testing.T, opts config.Options, texts ...string) config.Options {
	opts.Files = documenttest.Files(t, texts...)
	return opts
}

func load(t *testing.T, opts config.Options, texts ...string) *config.Job {
	t.Helper()
	job, err := registry().Load(withFiles(t, opts, texts...))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func wantMistakes(t *testing.T, opts config.Options, texts []string, want ...string) {
	t.Helper()
	_, err := registry().Load(withFiles(t, opts, texts...))
	if err == nil || err.Error() != strings.Join(want, "\n") {
		t.Errorf("got:\n%v\nwant:\n%s", err, strings.Join(want, "\n"))
	}
}

const (
	drivers = "sources: {in: {fake: {stream: s, group: g}}}\nsinks: {out: {fake: }}\n"
	oneRule = "rules: [{from: in, send: [{to: out}]}]\n"
)

func TestLoadFillsTheEnginesConfig(t *testing.T) {
	job := load(t, config.Options{AllowHosts: []string{"10.0.0.0/8"}}, `
x-retry: &patient {attempts: "3", for: 2d}
sources:
  in: {fake: }
  paused: {fake: {token: expired}}
  spare: {fake: }
sinks:
  out:
    fake: {type: application/x-www-form-urlencoded, allow_hosts: crm}
    limits: {rate: 2.5}
capacity: {dead_for: 7d}
drain_timeout: 3s
rules:
  - {enabled: False, from: paused, when: "((", send: [{to: gone}]}
  - name: loud
    from: in
    when: shout(a) == 'x y!'
    send:
      - {to: out, body: {v: "{{ shout(a) }}"}, retry: *patient}
      - {to: out, name: json, headers: {content-type: application/json}, body: {v: __stream__:a, n: 1.10}}
      - {to: out, name: none, body: ""}
`)
	cfg := job.Config
	if len(cfg.Rules) != 1 || job.Off != 1 || len(cfg.Sources) != 1 || cfg.Sources["in"] == nil {
		t.Fatalf("got rules %v, %d off, and sources %v", cfg.Rules, job.Off, cfg.Sources)
	}
	e, _ := event.Parse([]byte(`{"a":"x y"}`))
	matched, _ := cfg.Rules[0].When.Match(e)
	var bodies []string
	for _, action := range cfg.Rules[0].Send {
		body, _ := action.Body.Render(nil, e)
		bodies = append(bodies, string(body))
	}
	got := []any{
		matched, bodies, cfg.Rules[0].Send[0].Retry, cfg.Limits["out"], cfg.Capacity.DeadFor, cfg.DrainTimeout,
		cfg.Sinks["out"].(*fake).AllowHosts, job.Warnings,
	}
	want := []any{
		true, []string{"v=x+y%21", `{"v":"x y","n":1.10}`, ""},
		alerting.Retry{Attempts: 3, For: 48 * time.Hour}, alerting.Limits{Rate: 2.5}, 7 * 24 * time.Hour, 3 * time.Second,
		[]string{"crm", "10.0.0.0/8"}, []string{`a.yaml:6:3: no rule reads the source "spare", so it is not opened`},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestEveryMistakeIsReportedWhereItIs(t *testing.T) {
	wantMistakes(t, config.Options{}, []string{`sources:
  in: {fake: {port: -1, token: expired, strem: s}}
  other: {fak: {}}
sinks:
  a.b: {fake: {}, limits: {concurrency: 20000}}
  bare: text
rules:
  - {enabled: false}
  - from: inn
    expire: {at: ts}
    send:
      - to: a.c
        retry: {attempts: -1}
  - {from: in}
drain_timeout: 5
`},
		"a.yaml:2:21: sources.in.fake.port: must be at least 0",
		"a.yaml:2:32: sources.in.fake.token: has expired",
		`a.yaml:2:41: sources.in.fake.strem: unknown key; did you mean "stream"?`,
		`a.yaml:3:11: sources.other.fak: unknown kind of source; did you mean "fake"?`,
		"a.yaml:5:41: sinks.a.b.limits.concurrency: must be at most 10000",
		"a.yaml:6:9: sinks.bare: must hold the kind of sink, one of [fake], with its settings beneath",
		`a.yaml:9:11: rules[1].from: there is no source or stream named "inn"; did you mean "in"?`,
		"a.yaml:10:5: rules[1].expire.after: must be more than 0",
		`a.yaml:12:13: rules[1].send[0].to: there is no sink named "a.c"; did you mean "a.b"?`,
		"a.yaml:13:27: rules[1].send[0].retry.attempts: must be at least 0",
		"a.yaml:14:5: rules[2].send: must be at least 1 item(s) long",
		"a.yaml:15:16: drain_timeout: must be a duration with its unit, such as 500ms, 10s, 1h30m or 7d")
}

func TestAMistakeKeepsItsCause(t *testing.T) {
	_, err := registry().Load(withFiles(t, config.Options{}, drivers+"rules: [{from: in, when: a = 1, send: [{to: out}]}]"))
	place, _ := errors.AsType[*config.Error](err)
	cause, _ := errors.AsType[*condition.Error](err)
	if place == nil || place.Line != 3 || place.Column != 28 || place.Path != "rules[0].when" || cause == nil || cause.Column != 3 {
		t.Errorf("got %v", err)
	}
}

func TestVariables(t *testing.T) {
	opts := config.Options{Environ: []string{"A=x, port: 1}", "EMPTY=", "NESTED=${A}"}}
	file := func(token string) string {
		return fmt.Sprintf("sources: {in: {fake: }}\nsinks: {out: {fake: {token: %q, port: '${PORT:-80}'}}}\n%s", token, oneRule)
	}
	for written, want := range map[string]string{
		"<${A}>":                    "<x, port: 1}>",
		"${EMPTY}|${EMPTY:-d$}":     "|d$",
		"${NO:-}${NO:-a:-b}${A:-c}": "a:-bx, port: 1}",
		"${NESTED}":                 "${A}",
		"$A $$ $${A} $$${A}":        "$A $$ ${A} $${A}",
	} {
		if got := load(t, opts, file(written)).Config.Sinks["out"].(*fake); got.Token != want || got.Port != 80 {
			t.Errorf("%s gave %+v, want %q", written, got, want)
		}
	}
	const malformed = "write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${"
	for written, want := range map[string]string{
		"${NO}":          "the variable NO is not set",
		"${NO}${NOR}":    "the variable NO is not set, nor is NOR",
		"${A":            malformed,
		"${NO:-${A}} ${": malformed,
	} {
		wantMistakes(t, opts, []string{file(written)}, "a.yaml:2:29: sinks.out.fake.token: "+want)
	}
}

func TestSeveralFilesMakeOneJob(t *testing.T) {
	job := load(t, config.Options{}, oneRule, drivers, "sinks: {more: {fake: }}\nrules: [{from: in, send: [{to: more}]}]")
	if len(job.Config.Rules) != 2 || len(job.Config.Sinks) != 2 {
		t.Errorf("got %+v", job.Config)
	}
	wantMistakes(t, config.Options{}, []string{drivers + oneRule + "store: memory", "sinks: {out: {fake: }}\nstore: memory", "", "rule: []", "[1]"},
		"c.yaml: is empty",
		`d.yaml:1:1: rule: unknown key; did you mean "rules"?`,
		`e.yaml:1:1: cannot tell the format: expected the top-level key "rules" (native)`,
		`b.yaml:1:9: sinks.out: "out" is already set at a.yaml:2:9`,
		`b.yaml:2:1: store: "store" is already set at a.yaml:4:1`)
	wantMistakes(t, config.Options{}, []string{drivers}, "a.yaml:1:1: rules: is required")
}

func TestChoiceOfStore(t *testing.T) {
	for _, c := range []struct{ option, inFile, want string }{
		{"", "", "file data/tocsin.db"},
		{"bolt", "", "file data/tocsin.db"},
		{"bolt:here", "", "file here"},
		{"bolt:///var/x", "", "file /var/x"},
		{"x.db", "", "file x.db"},
		{"", "store: {bolt: {path: there}}", "file there"},
		{"", "store: {shared: }", "shared s/g"},
		{"", "store: db://host", "db://host s/g"},
		{"db://:pw@host/1?namespace=mine&x=1", "store: memory", "db://:pw@host/1?x=1 mine"},
		{"db://host", "store: {shared: {namespace: kept}}", "db://host kept"},
		{"memory", "store: {shared: }", ""},
	} {
		job := load(t, config.Options{Store: c.option, DataDir: "data"}, drivers+oneRule+c.inFile)
		opened, err := job.OpenStore()
		if got, _ := opened.(fakeStore); err != nil || got.opened != c.want || strings.Contains(job.StoreName(), "pw") {
			t.Errorf("%+v: opened %q, named %q, error %v", c, got.opened, job.StoreName(), err)
		}
	}
	for _, typo := range []string{"memroy", "localhost:6379", "ftp://user:pw@host/x.db"} {
		wantMistakes(t, config.Options{Store: typo}, []string{drivers + oneRule}, "--store: must be one of memory, bolt:PATH, db://HOST")
	}
}

func TestIdenticalTemplatesAreCompiledOnce(t *testing.T) {
	rule := "  - {from: in, when: a == %d, send: [{to: out, body: {a: __stream__:a}}]}\n"
	rules := load(t, config.Options{}, drivers+"rules:\n"+fmt.Sprintf(rule, 1)+fmt.Sprintf(rule, 2)).Config.Rules
	if rules[0].Send[0].Body != rules[1].Send[0].Body {
		t.Error("the rules have a body each")
	}
}

func TestConvertLeavesVariablesAlone(t *testing.T) {
	var out strings.Builder
	opts := withFiles(t, config.Options{Environ: []string{"TOKEN=hunter2"}},
		"sources: {in: {fake: {token: '${TOKEN}', port: '${UNSET}'}}}\nsinks: {out: {fake: }}", oneRule)
	if err := registry().Convert(&out, opts); err != nil {
		t.Fatal(err)
	}
	lines := strings.Fields(out.String())
	if !slices.Contains(lines, "${TOKEN}") || !slices.Contains(lines, "${UNSET}") {
		t.Errorf("got:\n%s", &out)
	}
}
