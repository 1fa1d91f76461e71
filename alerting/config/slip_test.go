package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/condition/epl"
)

type door struct {
	Path, Token, Username, Password string
	Secrets                         []string
	TLS                             struct {
		CertFile string `yaml:"cert_file"`
	}
}

type post struct {
	URL, Password, Path string
	Headers             map[string]string
}

// try loads a job with drivers that have the usual settings, and returns those of its listener.
func try(t *testing.T, text string) (*config.Job, door, error) {
	r, got := registry(), door{}
	config.AddListener(r, "door", func(cfg door) (*fake, error) { got = cfg; return new(fake), nil })
	config.AddSink(r, "post", func(post) (*fake, error) { return new(fake), nil })
	config.AddLanguage(r, "epl", epl.New)
	job, err := r.Load(withFiles(t, config.Options{Environ: []string{"E=", "BLANK= ", "BRACES={{a}}"}}, drivers, text))
	return job, got, err
}

func withDoor(settings string) string {
	return "sources: {d: {door: {" + settings + "}}}\nrules: [{from: d, send: [{to: out}]}]"
}

func withPost(settings string) string { return oneRule + "sinks: {p: {post: {" + settings + "}}}" }

func withRule(settings, action string) string {
	return "rules: [{from: in, send: [{to: out, " + action + "}], " + settings + "}]"
}

func TestASlipIsOneMistake(t *testing.T) {
	for want, jobs := range map[string][]string{
		"its variable is empty": {
			withDoor(`token: "${E}"`), withDoor(`password: "${BLANK}"`), withDoor(`token: "${BLANK:-}"`), withDoor(`username: "${E}"`),
			withDoor(`tls: {cert_file: "${E}"}`), withDoor(`secrets: [a, "${E}"]`), withDoor(`path: "${E}"`), oneRule + `redundancy: {token: "${E}"}`,
		},
		"give it a value, or leave it out": {withDoor(`token: ""`), withDoor(`token: `), withDoor(`secrets: []`), withDoor(`tls: {}`)},
		"would be a duplicate; a field is written as ${! this.id }": {
			withRule("dedupe: {syntax: bloblang, key: this.id, for: 1h}", ""), withRule(`dedupe: {syntax: bloblang, key: 'a${! "id" }', for: 1h}`, ""),
		},
		"would be a duplicate; a field is written as id": {
			withRule(`dedupe: {key: '"device id"', for: 1h}`, ""), withRule("dedupe: {key: 5, for: 1h}", ""),
			withRule(`dedupe: {key: ["'id'", "a{{ 1 + 1 }}"], for: 1h}`, ""),
			"streams: {s: {from: in, steps: [dedupe: {key: 5, for: 1h}]}}\nrules: [{from: s, send: [to: out]}]",
		},
		"the same as no key": {
			withRule("throttle: {key: 5, per: 1h}", ""), withRule("digest: {key: 5, for: 1h}", ""), withRule("resolve: {key: 5, when: ok}", ""),
		},
		"would go one at a time": {withRule("", "syntax: bloblang, order_by: this.id")},
		"counts bytes":           {oneRule + "capacity: {dead_bytes: 2}", oneRule + `capacity: {store_bytes: "4096"}`},
		"must be a size":         {oneRule + "capacity: {dead_bytes: '1,5GB'}", oneRule + "capacity: {dead_bytes: 2 pints}", oneRule + "capacity: {dead_bytes: 1.000}"},
		"is out of range":        {oneRule + "capacity: {dead_bytes: 9999999TiB}", oneRule + "capacity: {dead_bytes: 99999999TiB}"},
		"must be more than 0": {
			withRule("throttle: {limit: 0, per: 1h}", ""), withRule("", "retry: {attempts: 0}"), withRule("", "retry: {for: 0s}"), oneRule + "capacity: {dead_bytes: 0MB}",
		},
		"settings are not templates": {
			withPost(`url: "http://h/{{id}}"`), withPost(`url: "http://h/${! this.id }"`), withPost(`headers: {X-Id: "__stream__:id"}`),
			withPost(`headers: {Authorization: "Bearer {{ token }}"}`), withPost(`password: "{{ pw }}"`), withPost(`path: "${E}/{{ id }}.log"`),
		},
		"must be a path": {withRule(`expire: {at: "{{ a + b }}", after: 1h}`, ""), withRule(`expire: {at: "${! this.ts }", after: 1h}`, "")},
		"only a rule with throttle, digest or resolve has @alert": {
			withRule("", `body: {n: "{{ @alert.count }}"}`), withRule("dedupe: {key: id, for: 1h}", `args: {k: "__stream__:@alert.key"}`),
			withRule("", `body: "{{ iso_time(@alert.first_at) }}"`),
		},
		`@alert has no "cnt"`:         {withRule("digest: {for: 1h}", `body: "{{@alert.cnt}}"`), withRule("digest: {for: 1h}", `body: "{{ @alert.cnt + n }}"`)},
		"put a space after the colon": {withRule("", "headers: {X-A:hunter2}"), withRule("dedupe: {key:id, for:10m}", ""), withRule("", "body: {id:2, a: 1}")},
		`reads " #" as the start of a comment`: {
			oneRule + "statements:\n- text: select count(*) from `in` #time(1 min) having count(*) > 3",
			oneRule + "statements:\n- select count(*)\n  from `in`\n  #time(1 min) having count(*) > 3",
			"rules:\n- from: in\n  send:\n  - to: out\n    body: order #{{ id }} failed",
		},
		`a value that starts with "{" in quotes`: {"rules:\n- body: {{ id }} is down\n"},
		`a value that starts with "[" in quotes`: {"rules:\n- body: [{{ id }}] is down\n", "rules:\n- body: [ALERT] disk\n"},
		`reads a leading "!" as a tag`:           {"rules:\n- when: !(level > 3)\n  from: in\n  send: [to: out]"},
		"the variable PW is not set, nor is S$":  {withPost(`url: "${PW}${S}${S}${PW}"`)},
		`only "~/" stands for a home directory`:  {withPost("path: ~bob/alerts.jsonl")},
		`2 January 2006: "2006-01-02 15:04"`: {
			withRule("", `body: "{{ format_time(ts, 'YYYY-MM-DD HH:mm') }}"`), withRule("", `body: "{{ format_time(ts, '%Y-%m-%d %H:%M') }}"`),
		},
	} {
		for _, job := range jobs {
			_, _, err := try(t, job)
			got := fmt.Sprint(err, "$")
			if !strings.Contains(got, want) || strings.Count(got, "b.yaml:") != 1 || strings.Contains(got, "hunter2") {
				t.Errorf("%s\ngave: %v\nwant one mistake with: %s", job, err, want)
			}
		}
	}
}

func TestWhatLooksLikeASlipMayBeMeant(t *testing.T) {
	for _, job := range []string{
		withRule("dedupe: {key: 5, allow_constant: true, for: 1h}", `order_by: "'all'"`),
		withRule(`dedupe: {key: ["'a'", id], for: 1h}`, "syntax: bloblang, order_by: all"),
		withRule(`dedupe: {key: '__stream__:["device id"]', for: 1h}`, ""),
		withRule(`dedupe: {key: "day(now())", for: 1d}`, ""),
		withRule(`dedupe: {syntax: bloblang, key: '${! "a" }${! this.id }', for: 1h}, throttle: {syntax: bloblang, key: '${! json("id") }', per: 1h}`, ""),
		withRule(`dedupe: {syntax: bloblang, key: '${! this }', for: 1h}`, ""),
		withPost(`url: "http://h/${BRACES}", password: "a{{b}}c", headers: {X: '{"a":{"b":1}}'}`),
		withRule("", `body: "write to me@alert.example {{ coalesce(@alert.count, 1) }} __stream__:[\"@alert\"].count"`),
		withRule("digest: {for: 1h}", `body: ["{{ @alert }}", "{{ @alert.samples[0].id }}", "__stream__:@alert.held_back"]`),
		withRule("", `body: {"a:b": , c:d: 1, at: 12:30}`),
		oneRule + "statements:\n- select * from `in`#time(1 min) # a note\n#another\n- 'select * from `in` #time(1 min)' #note",
	} {
		if _, _, err := try(t, job); err != nil {
			t.Errorf("%s\ngave: %v", job, err)
		}
	}
}

func TestAGuardMayBeOptional(t *testing.T) {
	job, got, err := try(t, withDoor(`token: "${E:-}", secrets: ["${UNSET:-}", new], tls: {cert_file: "${E:-}"}`))
	if err != nil {
		t.Fatal(err)
	}
	if fmt.Sprint(got.Secrets) != "[new]" || strings.Count(strings.Join(job.Warnings, "\n"), "protects nothing") != 3 {
		t.Errorf("got %+v and the warnings %q", got, job.Warnings)
	}
}

func TestUnitsZerosAndMarkersAreRead(t *testing.T) {
	cfg := load(t, config.Options{}, drivers+withRule(`digest: {for: 1h, samples: 0}, expire: {at: "{{ device.ts }}", after: 1h}`, "")+`
drain_timeout: 0
capacity: {memory_bytes: 64MiB, state_bytes: 1.5 KiB, store_bytes: 2GB, destination_bytes: 100000, dead_bytes: 10B}`).Config
	want := alerting.Capacity{MemoryBytes: 64 << 20, StateBytes: 1536, StoreBytes: 2e9, DestinationBytes: 100000, DeadBytes: 10}
	if rule := cfg.Rules[0]; cfg.Capacity != want || cfg.DrainTimeout != time.Nanosecond || !rule.Digest.NoSamples || rule.Expire.At().String() != "device.ts" {
		t.Errorf("got %+v, %v, %+v and %v", cfg.Capacity, cfg.DrainTimeout, rule.Digest, rule.Expire.At())
	}
}

func TestATildeIsTheHomeDirectory(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	job, got, err := try(t, withDoor("tls: {cert_file: ~/cert.pem}")+"\nstore: bolt:~/state.db")
	if err != nil {
		t.Fatal(err)
	}
	if got.TLS.CertFile != filepath.Join(home, "cert.pem") || !strings.Contains(job.StoreName(), filepath.Join(home, "state.db")) {
		t.Errorf("got %s and %s", got.TLS.CertFile, job.StoreName())
	}
}
