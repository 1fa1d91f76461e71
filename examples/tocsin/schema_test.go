package main

import (
	"bytes"
	"flag"
	"go/doc"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/schema/schematest"
)

const schemaFile = repository + "/docs/tocsin.schema.json"

var updateSchema = flag.Bool("update-schema", false, "rewrite docs/tocsin.schema.json")

func TestSchemaFileIsCurrent(t *testing.T) {
	want, err := registry().Schema(comments{t, map[string]*doc.Package{}}.describe)
	if err == nil && *updateSchema {
		err = os.WriteFile(schemaFile, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(schemaFile); !bytes.Equal(got, want) {
		t.Errorf("the schema is stale (%v); run go test ./examples/tocsin -run SchemaFile -update-schema", err)
	}
	for _, description := range []string{"`drain_timeout` is how long a shutdown waits", "email sends notifications through an SMTP server"} {
		if !bytes.Contains(want, []byte(description)) {
			t.Errorf("no description says %q", description)
		}
	}
	schematest.Compile(t, want)
}

func runnersSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := registry().Schema(nil)
	if err != nil {
		t.Fatal(err)
	}
	return schematest.Compile(t, text)
}

func TestSchemaAcceptsTheExamplesAndTheirConversions(t *testing.T) {
	schema := runnersSchema(t)
	accept := func(t *testing.T, text string) {
		if err := schematest.Validate(t, schema, text); err != nil {
			t.Error(err)
		}
	}
	native, err := os.ReadFile(repository + "/alerting/config/testdata/devices.yaml")
	if err != nil {
		t.Fatal(err)
	}
	accept(t, string(native))
	for _, name := range []string{
		"examples/bam/bam.yaml", "examples/canal/values.yaml", "examples/floors/config.json", "examples/notifications/job.yaml",
		"examples/tocsin/testdata/bento.yaml", "examples/tocsin/testdata/history-processor.yaml",
		"alerting/config/cepheus/testdata/tanks.json", "alerting/config/dms/testdata/history-processor.yaml",
		"alerting/config/expanso/testdata/pipeline.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join(repository, filepath.Dir(name)))
			var converted bytes.Buffer
			if err := registry().Convert(&converted, config.Options{Files: []string{filepath.Base(name)}}); err != nil {
				t.Fatal(err)
			}
			accept(t, converted.String())
		})
	}
}

func TestSchemaAndLoaderAgree(t *testing.T) {
	// Each case is a second file of this job.
	const job = `
sources: {feed: {file: {path: events.jsonl}}}
sinks: {out: {log: }}
rules: [{name: first, from: feed, send: [{to: out}]}]`
	rule := func(more string) string { return "rules: [{name: r, from: feed, send: [{to: out}], " + more + "}]" }
	action := func(more string) string { return "rules: [{name: r, from: feed, send: [{to: out, " + more + "}]}]" }
	mail := func(more string) string { return "sinks: {m: {email: {host: h, from: a@example.com, " + more + "}}}" }
	source := func(entry string) string {
		return "sources: {s: " + entry + "}\nrules: [{name: r, from: s, send: [{to: out}]}]"
	}
	right := []string{
		"x-shared: &to {to: out}\nrules: [{name: r, from: feed, send: [{<<: *to, name: 7}]}]",
		"drain_timeout: 1d12h\nlog_level: warning\nstore: memory", "drain_timeout: 0\nstore: {memory: }", "store: {bolt: {}}",
		"store: redis://127.0.0.1:6379", "store:\nsilences:\ncapacity:\nredundancy:\nstreams:\nstatements:",
		`capacity: {memory_bytes: "1000000", store_bytes: "${N}000000", dead_for: "${N}d"}`,
		"capacity: {memory_bytes: 64MiB, store_bytes: 1.5 gb, dead_bytes: 10B}", source("{webhook: {max_bytes: 512KiB}}"), rule("digest: {for: 1m, samples: 0}"),
		"silences: [{until: 2027-03-01 23:00+01:00}, {until: 2027-03-01T22:00:00.5Z}]",
		"statements: select * from feed", "statements: [{text: select * from feed, language: EPL}]",
		"streams: {feed: {fields: {a: int, b: {type: string, path: c.d}}}, s: {from: feed, steps: [{map: {a: 1}, filter: }]}}",
		"rules: [{enabled: false}, {enabled: 'Off', dedupe: {}}, {enabled: '${OFF}', send: []}]",
		rule("enabled: yes, when: , dedupe: {key: id, for: 1.5h}"), rule("throttle: {key: [a, b], limit: '3', per: 1m}"),
		action("syntax: Bloblang, args: {a: 1, b: true, c: }"), action("body: [1, {a: }], retry: {attempts: 3.0}"),
		action("template: canal"), action("template: {formatter: {fields: a}}"),
		mail("to: a@example.com, port: '25', security: '${SECURITY:-none}'"), mail("security: '', username: '${NONE:-}'"),
		"sinks: {p: {pagerduty: {routing_key: 0123456789abcdef0123456789abcdef, severity: Critical}, limits: {rate: '0.5'}}}",
		source("{webhook: {methods: put}}"), source("{webhook: , into: }"),
	}
	wrong := []string{
		"rules: []\nsinkz: {}", "rules: {name: r}", "rules: [~]", "rules: [{from: feed}]", "rules: [{from: feed, send: []}]",
		"rules: [{send: [{to: out}]}]", "rules: [{from: feed, send: [{body: x}]}]", "rules: [{from: feed, send: {to: out}}]",
		"rules: [{enabled: false, wen: x}]", "drain_timeout: 10", "drain_timeout: soon", "log_level: LOUD",
		"capacity: {memory_bytes: 64}", "capacity: {memory_bytes: '1,5GB'}", action("retry: {attempts: 0}"), source("{webhook: {max_bytes: 4}}"),
		"capacity: {memory_bytes: -1}", "silences: [{rule: first}]", "silences: [{until: 2027-03-01T22:00:00}]",
		"store: {postgres: {}}", "store: {memory: , bolt: }", "store: {bolt: {file: x}}", "redundancy: {lisen: x}",
		"statements: [{name: x}]", "statements: [{text: select * from feed, language: sql}]",
		"streams: {s: {from: feed, steps: [{}]}}", "streams: {s: {from: feed, steps: [{filter: a, map: b}]}}",
		rule("enabled: maybe"), rule("when: [a]"), rule("expire: {at: ts}"), rule("dedupe: {key: id}"), rule("digest: {for: 1m, samples: 1001}"),
		action("syntax: jinja"), action("template: mustache"), action("retry: {attempts: 1.5}"), action("headers: {a: [b]}"),
		"sinks: {s: }", "sinks: {s: {limits: {rate: 1}}}", "sinks: {s: {log: , file: {path: x}}}", "sinks: {s: {htp: {}}}",
		"sinks: {s: {slack: }}", "sinks: {s: {slack: {url: ''}}}", "sinks: {s: {log: , limits: {concurrency: 10001}}}",
		mail("port: 65536"), mail("security: ssl"), mail("username: u"), mail("pasword: p"),
		source("{redis: {stream: s}}"), source("{redis: {stream: s, group: }}"), source("{webhook: {methods: fetch}}"),
		source("{webhook: {username: u, password: p, token: t}}"), source("{webhook: , limits: {}}"),
	}
	schema := runnersSchema(t)
	for isRight, cases := range map[bool][]string{true: right, false: wrong} {
		for _, text := range cases {
			var files []*document.Node
			for _, text := range []string{job, text} {
				file, err := document.Parse("job.yaml", []byte(text))
				if err != nil {
					t.Fatal(err)
				}
				files = append(files, file)
			}
			_, loadErr := registry().Load(config.Options{Documents: files, Environ: []string{"N=90", "OFF=no"}})
			if err := schematest.Validate(t, schema, text); (err == nil) != isRight || (loadErr == nil) != isRight {
				t.Errorf("%s\nis right: %v\nthe loader says %v\nthe schema says %v", text, isRight, loadErr, err)
			}
		}
	}
}
