package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/redistest"
)

func (g *garden) deployment() string {
	dir, err := filepath.Abs(repository + "/examples/bam/deployment")
	if err != nil {
		g.t.Fatal(err)
	}
	return filepath.ToSlash(dir)
}

// A watched runner has every outlet open: a debug log, the admin page, metrics and spans.
type watched struct {
	*runner
	g              *garden
	environ, flags []string
	token          string

	mu    sync.Mutex
	spans strings.Builder
}

func (g *garden) run(environ []string, args ...string) *watched {
	w := &watched{g: g, token: g.secret("the admin token"), flags: append([]string{"--data-dir", g.t.TempDir()}, args...)}
	collector := serveHTTP(g.t, func(out http.ResponseWriter, r *http.Request, body []byte) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.spans.Write(body)
		http.Error(out, r.RequestURI+" "+r.Header.Get("Authorization")+" "+r.Header.Get("X-Team"), http.StatusBadRequest)
	})
	w.environ = append(strings.Fields(g.plant(`TOCSIN_CONFIG_KEY=<S><S> OTEL_BSP_SCHEDULE_DELAY=50 OTEL_TRACES_SAMPLER=always_on
		OTEL_EXPORTER_OTLP_ENDPOINT=http://`+collector+`/<S> OTEL_EXPORTER_OTLP_HEADERS=authorization=Bearer%20<S>,x-team=<S>
		TOCSIN_ADMIN_TOKEN=`+w.token)), environ...)
	w.runner = start(g.t, w.environ, append([]string{"run", "--log-level", "debug", "--admin", "127.0.0.1:0", "--metrics", "127.0.0.1:0"}, w.flags...)...)
	return w
}

// address returns the first one in the first line of the log that matches.
func (w *watched) address(line string) (address string) {
	pattern := regexp.MustCompile(line + `.*?(127\.0\.0\.1:[1-9]\d*)`)
	redistest.Eventually(w.t, "the runner logs "+line, func() bool {
		if found := pattern.FindStringSubmatch(w.log()); found != nil {
			address = found[1]
		}
		return address != ""
	})
	return address
}

func (w *watched) api(method, path, body string) string {
	return ask(w.t, method, "http://"+w.address(`msg=.*admin`)+"/api/"+path, body, "Authorization", "Bearer "+w.token)
}

// awaitErrors waits until the log or the history has an error for each of the sinks.
func (w *watched) awaitErrors(names []string) {
	for _, name := range names {
		failed := regexp.MustCompile(`(?m)^.*level=(WARN|ERROR).*\b` + name + `\b.*$`)
		redistest.Eventually(w.t, name+" fails", func() bool {
			if failed.MatchString(w.log()) {
				return true
			}
			// Until the engine runs, the answer is an error of the page's own.
			history := w.api("GET", "history?q="+name, "")
			return strings.HasPrefix(history, "200 OK") && strings.Contains(history, `"error":"`)
		})
	}
}

func (w *watched) searchPages() {
	w.t.Helper()
	for _, path := range []string{"tenants", "health", "flow", "names?of=destinations", "history?limit=200", "letters?limit=200", "silences"} {
		w.g.search("/api/"+path, w.api("GET", path, ""), "200 OK")
	}
	w.g.search("/api/explain", w.api("POST", "explain", `{"event": "{\"text\":\"(\"}"}`), "200 OK")
	w.g.search("a wrong token", ask(w.t, "GET", "http://"+w.address(`msg=.*admin`)+"/api/flow", "", "Authorization", w.g.plant("Bearer <S>")), "401")
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		w.g.search(path, ask(w.t, "GET", "http://"+w.address(`msg=.*metrics`)+path, ""))
	}
}

// end stops the runner, with whatever status, and searches what it leaves.
func (w *watched) end(signs ...string) {
	w.t.Helper()
	_ = w.cmd.Process.Signal(syscall.SIGTERM)
	_ = w.cmd.Wait()
	w.g.search("the log", w.log(), signs...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.g.search("a span", w.spans.String())
	if file := filepath.Join(w.flags[1], "tocsin.db"); exists(file) {
		w.g.searchFile(file)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (w *watched) searchDeadLetters(sign string) {
	w.t.Helper()
	var list string
	redistest.Eventually(w.t, "a dead letter tells of "+sign, func() bool {
		list = w.g.output(w.environ, slices.Concat([]string{"dead", "list", "--json"}, w.flags)...)
		w.g.search("dead list", list)
		return strings.Contains(list, sign)
	})
	var letter struct{ ID string }
	if err := json.NewDecoder(strings.NewReader(list)).Decode(&letter); err != nil {
		w.t.Fatalf("%v in %s", err, list)
	}
	w.g.search("/api/letter", w.api("GET", "letter?id="+url.QueryEscape(letter.ID), ""), "200 OK")
	w.g.command(w.environ, "", slices.Concat([]string{"dead", "show", letter.ID}, w.flags)...)
}

// searchCommands runs those that need no store.
func (g *garden) searchCommands(environ []string, job, events string) {
	g.t.Helper()
	g.command(environ, "", "check", "--log-level", "debug", job)
	g.command(environ, `"rule"`, "try", job, events)
	g.command(environ, "rule", "explain", job, events)
	g.command(environ, ":", "__complete", "send", job, "--to", "")
}

const someEvents = `{"text":"one"}` + "\n" + `{"text":"two"}` + "\n" + `{"text":"three"}` + "\n" + `{"text":"four"}` + "\n"

func TestSecretsOfSinksStayHidden(t *testing.T) {
	g := newGarden(t)
	var sinks, actions, names []string
	for failure, pairs := range g.failures() {
		for i, settings := range plantedSinks {
			name := fmt.Sprintf("%s%02d", failure, i) // so that a search for one finds no other
			sinks, names = append(sinks, "  "+name+": {"+g.plant(settings, pairs...)+"}\n"), append(names, name)
			actions = append(actions, "{to: "+name+", retry: {attempts: 1}}")
		}
	}
	text := "drain_timeout: 100ms\nsources: {in: {webhook: {address: \"127.0.0.1:0\"}}}\nsinks:\n" + strings.Join(sinks, "") +
		"rules: [{name: all, from: in, send: [" + strings.Join(actions, ", ") + "]}]\n"
	job := g.write("job.yaml", text)
	w := g.run(nil, job)
	for event := range strings.Lines(someEvents) {
		g.search("the webhook", ask(t, "POST", "http://"+w.address(`listening source=in`), event))
	}
	w.awaitErrors(names)

	g.write("job.yaml", strings.ReplaceAll(text, "password: ", "password: !"))
	if err := w.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	w.awaitLog("job.yaml:")
	w.searchPages()
	g.write("job.yaml", text)
	w.searchDeadLetters("echo")
	w.end("spans")

	g.searchCommands(nil, job, g.write("events.jsonl", someEvents))
	g.command(nil, "400 Bad Request", "send", job, "--rule", "all", "--to", "denied00")
	g.command(nil, "400 Bad Request", "send", job, "--to", "denied07")
	g.command(nil, "FAIL", "test", "-v", g.write("job_test.yaml", "job: job.yaml\ntests: [{name: t, events: [{event: {text: one}}], expect: nothing}]"))
}

func TestSecretsOfSourcesAndStoresStayHidden(t *testing.T) {
	g := newGarden(t)
	failures := g.failures()
	const rest = "drain_timeout: 100ms\nsinks: {out: {log: {}}}\nrules: [{from: all, send: [{to: out}]}]\n"
	var ends []func()
	for _, failure := range []string{"refused", "tls", "denied"} {
		pairs := failures[failure]
		// A source that is denied may end its runner, so each has its own.
		groups := [][]string{plantedSources}
		if failure == "denied" {
			groups = slices.Collect(slices.Chunk(plantedSources, 1))
		}
		for i, group := range groups {
			text := rest + "sources:\n"
			for j, settings := range group {
				text += fmt.Sprintf("  in%d: {into: all, %s}\n", j, g.plant(settings, pairs...))
			}
			if failure == "refused" || i == len(plantedSources)-1 {
				text += g.plant(plantedOthers[2], pairs...)
			}
			w := g.run(nil, g.write(fmt.Sprint(failure, i, ".yaml"), text))
			ends = append(ends, func() {
				if len(group) == 1 {
					w.awaitFailure("source=in0 .*error=")
				} else {
					for j := range group {
						w.awaitFailure(fmt.Sprint("source=in", j, " .*error="))
					}
					w.searchPages()
				}
				w.end()
			})
		}
	}
	for _, end := range ends {
		end()
	}

	job := rest + "sources: {all: {file: {path: " + g.write("events.jsonl", someEvents) + "}}}\n"
	for i, store := range plantedOthers[:2] {
		w := g.run(nil, g.write(fmt.Sprint("store", i, ".yaml"), job+g.plant(store, failures["denied"]...)))
		w.awaitFailure("cannot use the store")
		w.end()
	}
	for _, store := range []string{
		"redis://me:<S>@REDIS/0", "redis://:<S>@REDIS?master=m&sentinel_password=<S>", "redis://me:<S>/<S>@REDIS", "redis://me:<S>%zz@REDIS",
		"redis://REDIS?password=<S>", "redis://me:<S>@REDIS/x", "redsi://me:<S>@REDIS", "redis:/me:<S>@REDIS", "me:<S>@REDIS",
	} {
		g.command(nil, "store", "dead", "list", "--store", g.plant(store, failures["denied"]...))
	}
}

// awaitFailure waits for a warning that matches the sign, or for an error that ends the runner.
func (w *watched) awaitFailure(sign string) {
	w.t.Helper()
	failure := regexp.MustCompile(`level=(WARN|ERROR).*` + sign + `|(?m)^tocsin: `)
	redistest.Eventually(w.t, "the runner tells of a failure: "+sign, func() bool { return failure.MatchString(w.log()) })
}

func TestSecretsOfOtherFormatsStayHidden(t *testing.T) {
	g := newGarden(t)
	pairs := g.failures()["denied"]
	events := g.write("events.jsonl", `{"text":"one","type":"Room","id":"r1","t":1}`)
	for name := range plantedForeign {
		text := g.plantForeign(name, pairs)
		job := g.write(name, text)
		args := []string{job}
		if name == "cepheus.json" {
			args = append(args, "--listen", "127.0.0.1:0")
		}
		w := g.run(nil, args...)
		g.command(nil, "", "check", job)
		g.command(nil, "", "try", job, events)
		w.awaitFailure(" error=")
		if name == "cepheus.json" {
			api := "http://" + w.address(`msg=listening`) + "/v1/admin/config"
			g.search("a posted configuration", ask(t, "POST", api, g.plantForeign(name, pairs), "X-Auth-Token", w.token), "201")
			g.search("a wrong one", ask(t, "POST", api, strings.ReplaceAll(text, "http:", "htp:"), "X-Auth-Token", w.token), "400")
			g.search("the configuration", ask(t, "GET", api, "", "X-Auth-Token", w.token), "REDACTED")
		}
		w.end()
		// The result has to run, so convert is the one command that repeats what a file spells out.
		if len(g.find(g.output(nil, "convert", job))) == 0 {
			t.Errorf("convert has lost the secrets of %s", name)
		}
	}
	for _, variable := range []string{"RX.REDIS.PASSWORD=json:<S>", "RX.REDIS.PASSWORD.X=<S>", "RX.REDIS.PASWORD=<S>", `RX.REDIS=json:{"PASSWORD": "<S>}`} {
		g.command([]string{g.plant(variable)}, "RX.REDIS", "check", filepath.Join(g.dir, "history.yaml"))
	}
	g.command(strings.Fields(g.plant("MYSQL_DSN=me:<S>@db/ PULSAR_URL=me:<S>@broker PULSAR_TOKEN=<S>")), "MYSQL_DSN", "check")
}

const jobWithVariables = `
drain_timeout: 100ms
sources:
  in: {webhook: {address: "127.0.0.1:0", path: "/${HOOK_PATH}", token: "${HOOK_TOKEN}"}}
sinks:
  echo: {http: {url: "http://HTTP/"}}
streams:
  mapped: {from: in, steps: [{bloblang: 'root.n = ("${IN_MAPPING}" + this.text).number()'}]}
  filtered: {from: in, steps: [{filter: "text =~ text + '${IN_FILTER}'"}]}
statements:
  - insert into counted select count(*) as n from ` + "`in`" + `#length(5) where text != '${IN_STATEMENT}'
  - insert into broken select text from ` + "`in`" + ` where text regexp (text || '${IN_PATTERN}')
rules:
  - {name: condition, from: in, when: "text =~ text + '${IN_CONDITION}'", send: [{to: echo}]}
  - {name: template, from: in, send: [{to: echo, url: "http://HTTP/t", body: {a: "{{ text =~ text + '${IN_TEMPLATE}' }}"}}]}
  - name: request
    from: in
    dedupe: {key: "text + '${IN_KEY}'", for: 1h}
    send:
      - to: echo
        url: "http://HTTP/request/${IN_URL}"
        args: {who: "${IN_ARG}"}
        headers: {X-Who: "${IN_HEADER}"}
        body: {text: "{{ text }}", who: "${IN_BODY}"}
        order_by: "text + '${ORDER_SECRET}'"
  - {name: cut, from: in, send: [{to: echo, url: "http://HTTP/cut", body: "${LONG}${LONG}${LONG}"}]}
  - {name: throttled, from: in, throttle: {key: "text + '${THROTTLE_SECRET}'", per: 1h}, send: [{to: echo, body: {}}]}
  - {name: bloblang, from: in, send: [{to: echo, syntax: bloblang, body: '${! ("${IN_BLOBLANG}" + this.text).number() }'}]}
  - {name: stranger, from: in, send: [{to: echo, url: "__stream__:url", headers: {Authorization: "Bearer ${IN_CREDENTIALS}"}}]}
  - {name: mapped, from: mapped, send: [{to: echo}]}
  - {name: filtered, from: filtered, send: [{to: echo}]}
  - {name: counted, from: counted, send: [{to: echo}]}
  - {name: broken, from: broken, send: [{to: echo}]}
`

func TestSecretsInVariablesAndOfCallersStayHidden(t *testing.T) {
	for _, store := range []string{"embedded", "redis"} {
		t.Run(store, func(t *testing.T) {
			g := newGarden(t)
			echo := startEcho(t)
			job, values := g.write("job.yaml", g.plant(jobWithVariables, "HTTP", echo)), map[string]string{}
			var environ []string
			for _, name := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(jobWithVariables, -1) {
				values[name[1]] = g.secret(name[0])
			}
			values["LONG"] += g.plant("<S><S><S><S><S>")
			for name, value := range values {
				environ = append(environ, name+"="+value)
			}
			args, stored := []string{job}, func() string { return "counted" }
			if store == "redis" {
				password := g.secret("the store's password")
				var server *redistest.Server
				server, stored = startStore(t, password)
				args = append(args, "--store", "redis://:"+password+"@"+server.Addr)
			}

			w := g.run(environ, args...)
			hook := "http://" + w.address(`listening source=in`) + "/" + values["HOOK_PATH"]
			var events string
			for i := range 4 {
				event := fmt.Sprintf(`{"text":"(%d","url":"http://%s/stranger"}`, i, echo)
				events += event + "\n"
				g.search("the webhook", ask(t, "POST", hook+g.plant("?token=<S>"), event, "Authorization", "Bearer "+values["HOOK_TOKEN"],
					"Cookie", g.plant("id=<S>"), "X-Api-Key", g.plant("<S>")), "20")
			}
			g.search("the webhook", ask(t, "POST", hook, "{}", "Authorization", g.plant("Bearer <S>")), "401")
			g.search("the webhook", ask(t, "POST", hook+g.plant("/<S>"), "{}"), "40")
			redistest.Eventually(t, "the requests are refused", func() bool {
				return strings.Count(w.api("GET", "letters?rule=request", ""), `"rule":"request"`) == 4
			})
			w.searchPages()
			w.searchDeadLetters("${IN_CONDITION}")
			g.command(environ, "", slices.Concat([]string{"silence", "add", "--all", "--for", "1h"}, w.flags)...)
			g.command(environ, "UNTIL", slices.Concat([]string{"silence", "list"}, w.flags)...)
			w.end()
			if g.search("Redis", stored(), "counted"); store == "redis" {
				return
			}

			file := g.write("events.jsonl", events)
			g.searchCommands(environ, job, file)
			g.command(environ, "${IN_BODY}", "convert", job)
			g.command(w.environ, "--admin", "help", "run")
			g.command(environ, "${IN_BODY}", "send", job, "--rule", "request", `{"text":"one"}`)
			variables, _ := json.Marshal(values)
			tests := fmt.Sprintf(`job: job.yaml
env: %s
tests:
  - {name: right, events: [{event: {text: a}}], allow_unexpected: true, expect: [{rule: request, body_has: {who: %s}}, {dead: true, count: 3}]}
  - {name: wrong, events: [{event: {text: "("}}], expect: [{rule: request, url: x, body: {}, headers: {X-Who: x}}, {rule: cut, body: x}]}
`, variables, values["IN_BODY"])
			g.search("tocsin test", g.output(nil, "test", "-v", g.write("job_test.yaml", tests)), "PASS: right", "FAIL: wrong", "${IN_BODY}")
		})
	}
}
