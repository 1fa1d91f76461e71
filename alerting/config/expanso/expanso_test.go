package expanso_test

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/expanso"
	"github.com/tocsin/tocsin/alerting/store/memory"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
)

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{expanso.Format()}}
	config.AddListener(r, "webhook", webhook.New)
	config.AddSource(r, "redis", redis.New)
	config.AddSink(r, "http", http.New)
	config.AddStore(r, "redis", redisstore.New)
	return r
}

func files(t *testing.T, texts ...string) config.Options {
	return config.Options{Files: documenttest.Files(t, texts...), Environ: []string{"SECRET=hunter2", "ONE=1"}}
}

func load(t *testing.T, opts config.Options) *config.Job {
	t.Helper()
	job, err := registry().Load(opts)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func convert(t *testing.T, text string) string {
	t.Helper()
	var native strings.Builder
	if err := registry().Convert(&native, files(t, text)); err != nil {
		t.Fatal(err)
	}
	return native.String()
}

const (
	input  = "input: {http_server: {address: '127.0.0.1:8088'}}\n"
	output = "output: {http_client: {url: 'http://desk.test/'}}\n"
)

func client(settings string) string {
	return input + "output: {http_client: {url: 'http://desk.test/', " + settings + "}}\n"
}

func server(settings string) string { return "input: {http_server: {" + settings + "}}\n" + output }

func streams(settings string) string {
	return "input: {redis_streams: {streams: [a, b], consumer_group: g, " + settings + "}}\n" + output
}

func processors(list string) string {
	return input + output + "pipeline: {processors: [" + list + "]}\n"
}

func cached(cache string) string {
	return processors(`{dedupe: {cache: c, key: "${! this.id }"}}`) + "cache_resources: [{label: c, " + cache + "}]\n"
}

func TestSettings(t *testing.T) {
	for text, want := range map[string]string{
		server(""): `{"address":"127.0.0.1:4195","path":"/post"}`,
		server("") + "http: {address: '0.0.0.0:80'}":     `{"address":"0.0.0.0:80","path":"/post"}`,
		server("allowed_verbs: [PUT], timeout: 2s"):      `"methods":["PUT"],"timeout":"2s"`,
		server(`address: "${HOST:localhost}:${PORT:1}"`): `"${HOST:-localhost}:${PORT:-1}"`,

		streams("url: 'tcp://:6380/2', client_id: me"):                       `{"address":"localhost:6380","db":2,"group":"g","consumer":"me","field":"body","stream":"b"},"into":"pipeline"`,
		streams("url: 'rediss://u:${SECRET}@r', body_key: j"):                `"username":"u","password":"${SECRET}","tls":{},"group":"g","field":"j"`,
		streams("url: 'redis://a:1,redis://b:2', kind: cluster"):             `"addresses":["a:1","b:2"],"cluster":true`,
		streams("url: 'redis://a:1', kind: failover, master: m"):             `"sentinel":{"master":"m","addresses":["a:1"]}`,
		cached("redis: {url: 'redis://r/1', prefix: 'x:'}"):                  `"store":{"redis":{"address":"r:6379","db":1,"namespace":"x:pipeline"}}`,
		client("tls: {enabled: true, skip_cert_verify: true}"):               `"tls":{"insecure_skip_verify":true}`,
		client("basic_auth: {enabled: true, username: u, password: '${P}'}"): `"auth":{"basic":{"username":"u","password":"${P}"}}`,

		input + output:                      `"headers":{"Content-Type":"application/octet-stream"},"timeout":"5s"}`,
		client("retries: 0"):                `"retry":{"wait":"1s","max_wait":"1s"}`,
		client("retry_period: 200ms"):       `"retry":{"wait":"200ms","max_wait":"1.6s"}`,
		client("retries: 9999999999"):       `"retry":{"wait":"1s","max_wait":"5m0s"}`,
		client("max_in_flight: '${ONE}'"):   `"order_by":"all"`,
		client("max_in_flight: 8"):          `"limits":{"concurrency":8}`,
		client("backoff_on: [404]"):         `"retry_statuses":[404,408,425,429,"5xx"]`,
		client("drop_on: [501]"):            `429,500,502,`,
		client("headers: {A: '${{KEEP}}'}"): `"A":"$${KEEP}"`,
	} {
		t.Run(want, func(t *testing.T) {
			native, err := document.Parse("native", []byte(convert(t, text)))
			if err != nil {
				t.Fatal(err)
			}
			if got := string(native.AppendJSON(nil)); !strings.Contains(got, want) {
				t.Errorf("%s\nbecame:\n%s", text, got)
			}
		})
	}
}

func TestHowLongKeysLast(t *testing.T) {
	const forever = 3650 * 24 * time.Hour
	for cache, want := range map[string]time.Duration{
		"memory: {}":                        5 * time.Minute,
		"memory: ":                          5 * time.Minute,
		"memory: {default_ttl: '${ONE}h'}":  time.Hour,
		"memory: {ttl: 90}":                 90 * time.Second,
		"memory: {default_ttl: 0s}":         time.Minute,
		"memory: {compaction_interval: ''}": forever,
		"file: {directory: /var/seen}":      forever,
		"ttlru: {cap: 10, ttl: 2m}":         2 * time.Minute,

		"redis: {url: 'redis://r'}":                  forever,
		"redis: {url: 'redis://r', default_ttl: 1h}": time.Hour,
		"redis: {url: 'redis://r', expiration: 2h}":  2 * time.Hour,
	} {
		if got := load(t, files(t, cached(cache))).Config.Streams[0].Steps[0].Dedupe.For; got != want {
			t.Errorf("%s: got %v, want %v", cache, got, want)
		}
	}
}

func TestEachRefusalIsToldOnceByNameAndPlace(t *testing.T) {
	for text, want := range map[string]string{
		"input: {kafka: {}}\n" + output:   `a.yaml:1:9: input.kafka: the input "kafka" is not supported`,
		input + "output: {switch: {}}":    `a.yaml:2:10: output.switch: the output "switch" is not supported`,
		input:                             "output: must hold one output",
		output:                            "input: must hold one input",
		input + "output: {http_client: }": "output.http_client.url: is required",
		processors("{jq: .}"):             `pipeline.processors[0].jq: the processor "jq" is not supported`,
		processors("{maping: x}"):         `did you mean "mapping"`,
		processors("{mapping: 'root = this.nonesuch()'}"):     "nonesuch",
		processors("{dedupe: {cache: c, key: x}}"):            `cache_resources has no label "c"`,
		input + output + "buffer: {memory: {}}":               `the buffer "memory" is not supported`,
		input + output + "rate_limit_resources: [{label: r}]": "rate_limit_resources: is not supported",
		cached("memcached: {}"):                               `the cache "memcached" is not supported`,
		cached("memory: {init_values: {a: ''}}"):              "init_values: is not supported",
		cached("memory: {default_ttl: 60}"):                   "default_ttl: must be a duration with its unit",
		server("path: '/e/{id}'"):                             "a parameter in a path",
		server("sync_response: {status: 202}"):                "status: is not supported",
		server("") + "http: {basic_auth: {enabled: true}}":    "http.basic_auth: is not supported",
		server("") + "http: {enabled: false}":                 "address: is required, as http.enabled is false",
		streams("url: 'redis://r', start_from_oldest: false"): "start_from_oldest: false is not supported",
		streams("url: 'http://:hunter2@r'"):                   "must start with redis://",
		streams("url: '${UNSET}'"):                            "the variable UNSET is not set",
		client("batching: {count: 10}"):                       "batching.count: is not supported",
		client("jwt: {enabled: true}"):                        "jwt: is not supported",
		client("successful_on: [409]"):                        "successful_on: is not supported",
		client("drop_on: [429]"):                              "cannot hold 429",
		client("max_in_flight: 0"):                            "must be at least 1",
		client("verb: POST."):                                 "verb: must be one word",
		client("retrys: 1"):                                   `did you mean "retries"`,
		"type: query\nconfig: {" + input + "," + output + "}": "only a job of the type pipeline",

		input + output + "pipeline:\n  processors:\n    - mapping: |\n        root = this\n        root.a = nonesuch()\n": "a.yaml:7:18: ",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := registry().Load(files(t, text))
			if len(check.Split(err)) != 1 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s\ngave: %v", text, err)
			}
		})
	}
}

func TestSpelledOutDefaultsChangeNothing(t *testing.T) {
	spelled := `
logger: {level: DEBUG}
metrics: {prometheus: {}}
tracer: {none: {}}
shutdown_timeout: 20s
http: {enabled: true, address: "0.0.0.0:4195"}
buffer: {none: {}}
input_resources: []
pipeline: {threads: -1, processors: [{label: x, noop: {}}]}
input:
  label: ""
  http_server:
    address: 127.0.0.1:8088
    ws_path: /post/ws
    rate_limit: ""
    cert_file: ""
    cors: {enabled: false, allowed_methods: [GET]}
    sync_response: {status: "200", headers: {Content-Type: application/octet-stream}, metadata_headers: {include_prefixes: []}}
output:
  http_client:
    url: http://desk.test/
    metadata: {include_patterns: []}
    tls: {enabled: false, root_cas: unused}
    backoff_on: [429]
    drop_on: [400]
    successful_on: []
    batching: {count: 0, period: "", processors: []}
`
	if got, want := convert(t, spelled), convert(t, input+output); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// try returns a line for each thing that the events cause.
func try(t *testing.T, text string, events ...string) string {
	t.Helper()
	cfg := load(t, files(t, text)).Config
	cfg.Store, cfg.Logger = memory.New(), slog.New(slog.DiscardHandler)
	defer cfg.Store.Close()
	engine, err := alerting.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	var lines strings.Builder
	rehearsal := engine.Rehearse()
	for _, event := range events {
		for _, trial := range rehearsal.Try(source.Message{Data: []byte(event)}) {
			n := trial.Notification
			price, _ := n.Headers.Get("Price")
			fmt.Fprintln(&lines, strings.TrimSpace(fmt.Sprintln(trial.Err, trial.Withheld+n.URL, price, string(n.Body))))
		}
	}
	return lines.String()
}

func TestProcessorsRunInOrderAndConvertToTheSame(t *testing.T) {
	const text = `
input:
  http_server: {}
  processors:
    - bloblang: root = this.inner
pipeline:
  processors:
    - dedupe: {cache: c, key: '${! json("id") }'}
    - mapping: |
        root = if this.n > ${LEAST:1} { this } else { deleted() }
cache_resources: [{label: c, memory: {}}]
output:
  processors:
    - mapping: |
        root = this
        root.note = "{{kept}} ${{ONE}}"
  http_client:
    url: http://desk.test/${! this.id }
    headers: {Price: "$${! this.n }"}
`
	const want = "<nil> duplicate\n" + `<nil> http://desk.test/b $2 {"id":"b","n":2,"note":"{{kept}} ${ONE}"}` + "\n"
	for _, text := range []string{text, convert(t, text)} {
		if got := try(t, text, `{"inner":{"id":"a","n":1}}`, `{"inner":{"id":"a","n":5}}`, `{"inner":{"id":"b","n":2}}`); got != want {
			t.Errorf("%s\ngave:\n%s", text, got)
		}
	}
}

func TestWhatANativeFileWouldRefuseKeepsItsMeaning(t *testing.T) {
	text := client(`headers: {Price: "{{.n}}"}`) + "pipeline: {processors: [{dedupe: {cache: c, key: this.id}}]}\ncache_resources: [{label: c, memory: {}}]\n"
	const want = `<nil> http://desk.test/ {{.n}} {"id":1}` + "\n<nil> duplicate\n"
	for _, text := range []string{text, convert(t, text)} {
		if got := try(t, text, `{"id":1}`, `{"id":2}`); got != want {
			t.Errorf("%s\ngave:\n%s", text, got)
		}
	}
}

func TestAMessageOfTextIsSentAsText(t *testing.T) {
	for _, text := range []string{processors(`{mapping: 'root = "to " + this.a'}`), client(`payload: "to ${! this.a }"`)} {
		if got := try(t, text, `{"a":"b"}`); got != "<nil> http://desk.test/  to b\n" {
			t.Errorf("%s\ngave: %s", text, got)
		}
	}
}

func TestEventsWithNoKeyAreNotDuplicates(t *testing.T) {
	if got := try(t, cached("memory: {}"), `{"a":1}`, `{"a":2}`); strings.Count(got, "desk.test") != 2 {
		t.Errorf("got:\n%s", got)
	}
}

func TestSelectorsPickAmongJobs(t *testing.T) {
	job := func(name string) string {
		return fmt.Sprintf("name: %s\nselector: {match_labels: {role: %[1]s, tier: 1}}\nconfig: {%s, %s}", name, input, output)
	}
	opts := files(t, job("x"), job("y"))
	if n := len(load(t, opts).Config.Rules); n != 2 {
		t.Errorf("with no labels, %d jobs run", n)
	}
	opts.Labels, opts.Listen = map[string]string{"role": "y", "tier": "1", "more": ""}, "127.0.0.1:9"
	got := load(t, opts)
	const want = `1 {y webhook 127.0.0.1:9 /post} [a.yaml:2:12: selector.match_labels: the job "x" does not run here, as this runner is not labelled role=x]`
	if got := fmt.Sprint(len(got.Reads), got.Reads[0].Endpoint, got.Warnings); got != want {
		t.Errorf("got %s", got)
	}
	if _, err := registry().Load(files(t, input+output, input+output)); err == nil || !strings.Contains(err.Error(), `is named "pipeline" too`) {
		t.Errorf("two pipelines with no name gave %v", err)
	}
}

func ExampleFormat() {
	r := &config.Registry{Formats: []config.Format{expanso.Format()}}
	config.AddListener(r, "webhook", webhook.New)
	config.AddSink(r, "http", http.New)
	if err := r.Convert(os.Stdout, config.Options{Files: []string{"testdata/pipeline.yaml"}}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// sources:
	//   doors:
	//     webhook:
	//       address: 127.0.0.1:8088
	//       path: /post
	// streams:
	//   doors/processed:
	//     from: doors
	//     steps:
	//       - bloblang: |
	//           root.text = this.door + " is open"
	// sinks:
	//   doors:
	//     http:
	//       url: ${DESK_URL:-https://desk.example/hook}
	//       headers:
	//         Content-Type: application/json
	//       timeout: 5s
	// rules:
	//   - name: doors
	//     from: doors/processed
	//     send:
	//       - to: doors
	//         syntax: bloblang
	//         retry:
	//           wait: 1s
	//           max_wait: 8s
}
