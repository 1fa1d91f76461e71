package dms_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/dms"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/redis"
)

// A reader is a source that shows its settings.
type reader struct {
	*redis.Source
	cfg redis.Config
}

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{dms.Format()}}
	config.AddSource(r, "redis", func(cfg redis.Config) (reader, error) {
		s, err := redis.New(cfg)
		return reader{s, cfg}, err
	})
	config.AddSink(r, "http", http.New)
	config.AddStore(r, "redis", redisstore.New)
	return r
}

func input(t *testing.T, environ []string, texts ...string) config.Options {
	return config.Options{Environ: environ, Files: documenttest.Files(t, texts...)}
}

func load(t *testing.T, environ []string, texts ...string) *config.Job {
	t.Helper()
	job, err := registry().Load(input(t, environ, texts...))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func want[T any](t *testing.T, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got:\n%+v\nwant:\n%+v", got, wanted)
	}
}

// rule returns the JSON of a named rule on a stream, with any further members.
func rule(name, stream string, members ...string) string {
	return fmt.Sprintf(`{"NAME": %q, "CONSUMER": {"STREAM_NAME": %q, "GROUP": "g"}, "DESTINATIONS": {"HTTP": [{"URL": "http://crm.test/"}]}%s}`,
		name, stream, strings.Join(append([]string{""}, members...), ", "))
}

func file(main string, rules ...string) string {
	return fmt.Sprintf("LOGGING: {LEVEL: info}\nREDIS: %s\nALERTING: {RULES: [%s]}", main, strings.Join(rules, ", "))
}

func names(job *config.Job) (rules []string) {
	for _, r := range job.Config.Rules {
		rules = append(rules, r.Name)
	}
	return rules
}

func TestARulesRedis(t *testing.T) {
	const main = "{HOST: Main, PORT: '7000', PASSWORD: 'p${w}', DB: 1}"
	inherited := redis.Connection{Address: "Main:7000", Password: "p${w}", DB: 1}
	for name, c := range map[string]struct {
		main, own, source string
		want              redis.Connection
	}{
		"absent":     {main, "null", "s/g@main:7000/1", inherited},
		"blank":      {main, `{HOST: "", PASSWORD: "", SENTINEL_ADDRESSES: ""}`, "s/g@main:7000/1", inherited},
		"another DB": {main, "{DB: 0}", "s/g@main:7000/0", redis.Connection{Address: "Main:7000", Password: "p${w}"}},
		"own server": {main, "{HOST: '::1'}", "s/g@[::1]:6379/0", redis.Connection{Address: "[::1]:6379"}},
		"none":       {"null", "null", "s/g@127.0.0.1:6379/0", redis.Connection{Address: "127.0.0.1:6379"}},
		"sentinel": {
			main, `{IS_SENTINEL: True, SENTINEL_MASTER_NAME: m, SENTINEL_ADDRESSES: "b:1, a", SENTINEL_PASSWORD: 007}`, "s/g@a:26379,b:1/m/0",
			redis.Connection{Sentinel: &redis.Sentinel{Master: "m", Addresses: []string{"b:1", "a:26379"}, Password: "007"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := load(t, nil, file(c.main, rule("r", "s", "REDIS: "+c.own))).Config
			want(t, cfg.Rules[0].From, c.source)
			want(t, cfg.Sources[cfg.Rules[0].From].(*reader).cfg.Connection, c.want)
		})
	}
}

func TestRulesShareAReaderAcrossFilesAndSpellings(t *testing.T) {
	job := load(t, []string{"RX.REDIS.PASSWORD=new"},
		file("{HOST: localhost}", rule("off", "s", `ALLOWED: "false"`, "REDIS: {PASSWORD: old}"), rule("a", "s"), rule("quiet", "t", "ALLOWED: no")),
		file("null", rule("b", "s", "REDIS: {HOST: 127.0.0.1}")),
		rule("c", "s"))
	want(t, names(job), []string{"a", "b", "c"})
	want(t, len(job.Config.Sources), 1)
	want(t, job.Config.Sources["s/g@127.0.0.1:6379/0"].(*reader).cfg.Password, "new")
}

func TestActionsAndTimes(t *testing.T) {
	job := load(t, nil, `ALERTING:
  RULES:
    - CONSUMER: {STREAM_NAME: s, GROUP: g, BLOCK_TIMEOUT: 0.5}
      EXPIRATION: {SECONDS: 0, TS: ""}
      DESTINATIONS:
        HTTP: [{URL: "http://a.test", RETRIES: 0, METHOD: put}, {URL: "http://b.test", NAME: second}]`)
	r := job.Config.Rules[0]
	want(t, job.Config.Sources[r.From].(*reader).cfg.Block, 500*time.Millisecond)
	want(t, r.Expire, nil)
	want(t, []int{r.Send[0].Retry.Attempts, r.Send[1].Retry.Attempts}, []int{1, 0})
	want(t, []string{r.Send[0].Method, r.Send[1].Name}, []string{"PUT", "second"})
}

func TestRuleVariables(t *testing.T) {
	wrapped := func(allowed bool, rules ...string) string {
		return fmt.Sprintf(`json:{"ALERTING": {"ALLOWED": %t, "RULES": [%s]}}`, allowed, strings.Join(rules, ","))
	}
	two := file("{}", rule("a", "s"), rule("b", "s"))
	for name, c := range map[string]struct{ files, environ, want []string }{
		"no file": {nil, []string{"RX.ALERTING.RULES.3=json:" + rule("x", "s")}, []string{"x"}},
		"replace and add": {
			[]string{two},
			[]string{"RX.ALERTING.RULES.10=json:" + rule("z", "s"), "RX.ALERTING.RULES.9=json:" + rule("y", "s"), "RX.ALERTING.RULES.0=json:" + rule("x", "s")},
			[]string{"x", "b", "y", "z"},
		},
		"wrapped": {
			[]string{two},
			[]string{"RX.ALERTING.RULES.0=" + wrapped(true, rule("x", "s"), rule("y", "s")), "RX.ALERTING.RULES.0.NAME=first", "RX.ALERTING.RULES.1.NAME=last"},
			[]string{"first", "y", "last"},
		},
		"wrapper switches on":  {[]string{"ALERTING: {ALLOWED: false}"}, []string{"RX.ALERTING.RULES.1=" + wrapped(true, rule("x", "s"))}, []string{"x"}},
		"wrapper switches off": {[]string{two}, []string{"RX.ALERTING.RULES.5=" + wrapped(false, rule("x", "s"))}, nil},
		"switch beats wrapper": {nil, []string{"RX.ALERTING.RULES.1=" + wrapped(true, rule("x", "s")), "RX.ALERTING.ALLOWED=false"}, nil},
		"only the first file":  {[]string{two, file("{}", rule("c", "s"))}, []string{"RX.ALERTING.RULES.0.ALLOWED=0"}, []string{"b", "c"}},
		"switch for all files": {[]string{two, rule("c", "s")}, []string{"RX.ALERTING.ALLOWED=False"}, nil},
		"other sections":       {[]string{two}, []string{"RX.LOGGING.LEVEL.X=json:{", "XX.ALERTING.ALLOWED=false"}, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) { want(t, names(load(t, c.environ, c.files...)), c.want) })
	}
}

func TestStoreOutlastsEditsToTheRules(t *testing.T) {
	const name = "redis main:6379"
	want(t, load(t, nil, file("{HOST: main}", rule("a", "s"))).StoreName(), name)
	want(t, load(t, nil, file("{HOST: main}", rule("a", "s", "ALLOWED: false", "REDIS: {HOST: own}"), rule("b", "added"))).StoreName(), name)
	want(t, load(t, nil, file("null", rule("a", "s", "REDIS: {HOST: main}"), rule("b", "t", "REDIS: {HOST: own}"))).StoreName(), name)
	want(t, load(t, nil, file("{HOST: main}", rule("a", "s")), "store: memory").StoreName(), "memory")
}

func TestMistakesAreToldInTheFilesOwnTerms(t *testing.T) {
	_, err := registry().Load(input(t, []string{`RX.ALERTING.RULES.7=json:{"CONSUMER": "<settings>"}`}, `REDIS: {HOST: "cache:6379", PASWORD: x, USERNAME: u}
ALERTING:
  ALLOW: true
  RULES:
    - CONDITION: [a]
      CONSUMER: {STREAM: s, GROUP: g, BLOCK_TIMEOUT: -1}
      EXPIRATION: {TS: ts}
      DESTINATIONS:
        HTTP:
          - {METHOD: GET.POST, RETRIES: -1, HEADERS: {"A B": c}}
    - {ALLOWED: false, REDIS: {PROT: 1}}
    - REDIS: {HOST: own, PORT: 0, DB: -1}
      CONSUMER: {STREAM_NAME: s, GROUP: g}
      DESTINATIONS: {HTTP: []}
    - REDIS: {HOST: own, IS_SENTINEL: true}
      CONSUMER: {STREAM_NAME: s, GROUP: g}
      DESTINATIONS: {HTTP: [{URL: "http://a.test"}]}
`))
	want(t, fmt.Sprint(err), `a.yaml:1:1: REDIS.PASSWORD: is required with username; any will do for a user that has none
a.yaml:1:15: REDIS.HOST: must be only a host's name or address; the port goes in PORT
a.yaml:1:29: REDIS.PASWORD: unknown key; did you mean "PASSWORD"?
a.yaml:3:3: ALERTING.ALLOW: unknown key; did you mean "ALLOWED"?
a.yaml:5:7: ALERTING.RULES[0].CONDITION: must be text, not a list
a.yaml:6:7: ALERTING.RULES[0].CONSUMER.STREAM_NAME: is required
a.yaml:6:18: ALERTING.RULES[0].CONSUMER.STREAM: unknown key; use one of BLOCK_TIMEOUT, GROUP, STREAM_NAME
a.yaml:6:54: ALERTING.RULES[0].CONSUMER.BLOCK_TIMEOUT: must be from 0 to 9223372036 seconds
a.yaml:7:7: ALERTING.RULES[0].EXPIRATION.SECONDS: is required
a.yaml:10:13: ALERTING.RULES[0].DESTINATIONS.HTTP[0].URL: is required
a.yaml:10:22: ALERTING.RULES[0].DESTINATIONS.HTTP[0].METHOD: must be one word, such as POST
a.yaml:10:41: ALERTING.RULES[0].DESTINATIONS.HTTP[0].RETRIES: must be at least 0; leave it out for no limit
a.yaml:10:62: ALERTING.RULES[0].DESTINATIONS.HTTP[0].HEADERS.A B: is not a valid header name
a.yaml:11:32: ALERTING.RULES[1].REDIS.PROT: unknown key; did you mean "PORT"?
a.yaml:12:32: ALERTING.RULES[2].REDIS.PORT: must be from 1 to 65535
a.yaml:12:39: ALERTING.RULES[2].REDIS.DB: must be at least 0
a.yaml:14:22: ALERTING.RULES[2].DESTINATIONS.HTTP: is required
a.yaml:15:7: ALERTING.RULES[3].REDIS.SENTINEL_ADDRESSES: is required
a.yaml:15:7: ALERTING.RULES[3].REDIS.SENTINEL_MASTER_NAME: is required
RX.ALERTING.RULES.7:1:6: ALERTING.RULES[7].DESTINATIONS.HTTP: is required
RX.ALERTING.RULES.7:1:19: ALERTING.RULES[7].CONSUMER: must be a mapping, not text`)
}

func TestAFileWithNoRulesIsAMistake(t *testing.T) {
	_, err := registry().Load(input(t, nil, "REDIS: {}\nALERTINGS: {}"))
	want(t, fmt.Sprint(err), "a.yaml:1:1: ALERTING.RULES: is required\n"+`  a.yaml:2:1: the section ALERTINGS is ignored; did you mean "ALERTING"?`)
}

func TestWarnings(t *testing.T) {
	job := load(t, []string{"RX.redis.HOST=c"}, file("{HOST: a, POOL_SIZE: 5}", rule("a", "s"), rule("b", "s", "REDIS: {HOST: b}")))
	want(t, job.Warnings, []string{
		`RX.redis.HOST: the section redis is ignored; did you mean "REDIS"?`,
		"a.yaml:2:18: REDIS.POOL_SIZE: is not a key that Tocsin knows, and is ignored",
		"a.yaml:3:154: s/g is read at both a:6379/0 and b:6379/0; if that is one database, write it one way, or its events are split between the rules",
	})
}

func BenchmarkLoad(b *testing.B) {
	const eachRule = `    - ALLOWED: true
      CONDITION: device.model == 'M%[1]d' AND device.severity >= 4
      CONSUMER: {BLOCK_TIMEOUT: 10, GROUP: alerts, STREAM_NAME: device_events}
      DESTINATIONS:
        HTTP:
          - METHOD: POST
            URL: http://crm.test/rule/%[1]d
            HEADERS: {Content-Type: application/json}
            BODY:
              action: __stream__:device.action
              id: __stream__:device.id
              severity: __stream__:device.severity
              note: __stream__:device.note
            RETRIES: 5
`
	for _, rules := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			text := []byte("REDIS: {HOST: cache}\nALERTING:\n  RULES:\n")
			for i := range rules {
				text = fmt.Appendf(text, eachRule, i)
			}
			path := filepath.Join(b.TempDir(), "rules.yaml")
			if err := os.WriteFile(path, text, 0o600); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := registry().Load(config.Options{Files: []string{path}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
