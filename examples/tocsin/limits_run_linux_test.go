package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redistest"
)

// A cappedHook is a runner that tells an inbox of each event with a text.
type cappedHook struct {
	*hook
	in   *inbox
	job  string
	told []string
}

// startCapped takes further sinks, and then further rules and sections.
func startCapped(t *testing.T, mebibytes int64, sinks, more string) *cappedHook {
	h := &cappedHook{in: startInbox(t)}
	h.job = fmt.Sprintf(`
sources: {s: {webhook: {address: "127.0.0.1:0"}}}
sinks: {k: {http: {url: %q}}, %s}
rules:
- {from: s, when: text != null, send: [{to: k, body: {text: "{{text}}"}}]}
%s`, h.in.URL, sinks, more)
	documenttest.Files(t, h.job)
	h.hook = startHook(t, "/")
	h.capAt(mebibytes)
	h.wantUndisturbed()
	return h
}

func (h *cappedHook) wantUndisturbed() {
	h.t.Helper()
	h.told = append(h.told, fmt.Sprint("event ", len(h.told)))
	h.accept(fmt.Sprintf(`{"text":%q}`, h.told[len(h.told)-1]))
	h.in.await(h.t, len(h.told))
	h.in.want(h.t, h.told...)
}

type hookReply struct {
	status int
	header http.Header
	body   string
}

func (h *hook) exchange(path, body string, header http.Header) (hookReply, error) {
	req, _ := http.NewRequestWithContext(h.t.Context(), http.MethodPost, h.url+path, strings.NewReader(body))
	req.Header = header
	reply, err := h.client.Do(req)
	if err != nil {
		return hookReply{}, err
	}
	defer reply.Body.Close()
	said, err := io.ReadAll(reply.Body)
	return hookReply{reply.StatusCode, reply.Header, string(said)}, err
}

func (h *cappedHook) wantAnswer(name, body string, header http.Header, status int, text string) {
	h.t.Helper()
	reply, err := h.exchange("", body, header)
	if err != nil {
		h.t.Fatalf("%s: %v", name, err)
	}
	if reply.status != status || !strings.Contains(reply.body, text) {
		h.t.Errorf("%s: got %d %.200s, want %d with %q", name, reply.status, reply.body, status, text)
	}
	h.wantUndisturbed()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text) // a Buffer does not fail
	_ = w.Close()
	return packed.String()
}

func TestLimitsOfARequest(t *testing.T) {
	const most = 4 << 20
	h, plain, zipped := startCapped(t, 300, "", ""), http.Header{}, http.Header{"Content-Encoding": {"gzip"}}
	h.wantAnswer("largest", padded(most, `{"a":"*"}`), plain, 200, "")
	h.wantAnswer("too large", padded(most+1, `{"text":"*"}`), plain, 413, "4194304")
	h.wantAnswer("largest in gzip", gzipped(padded(most, `{"a":"*"}`)), zipped, 200, "")
	h.wantAnswer("too large in gzip", gzipped(padded(most+1, `{"text":"*"}`)), zipped, 413, "4194304")
	h.wantAnswer("a GiB in gzip", strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 1<<10), zipped, 413, "4194304")
	h.wantAnswer("deepest", nested(256, `{"a":`, "1", "}"), plain, 200, "")
	h.wantAnswer("too deep", nested(257, `{"a":`, "1", "}"), plain, 400, "256")
	h.wantAnswer("far too deep", strings.Repeat(`{"a":`, most/5), plain, 400, "256")
	h.wantAnswer("most events", strings.Repeat("{}\n", 50_000), plain, 200, "")
	h.wantAnswer("too many events", strings.Repeat(`{"text":"no"}`+"\n", 50_001), plain, 413, "50000")
	h.wantAnswer("longest headers", "{}", http.Header{"A": {padded(16<<10-200, "*")}}, 200, "")
	h.wantAnswer("too long headers", `{"text":"no"}`, http.Header{"A": {padded(16<<10, "*")}}, 431, "16384")
	h.stop(syscall.SIGTERM)
}

func TestLimitsOnAReloadLeaveTheOldRules(t *testing.T) {
	h := startCapped(t, 300, "", "")
	edited := strings.Replace(h.job, "{{text}}", "edited", 1)
	for cause, more := range map[string]string{
		"limit of 100 levels": "x-a: " + nested(101, "[", "", "]"),
		"limit of 5000000":    "x-a: [" + strings.Repeat("1,", 5e6) + "]",
		"limit of 262144":     "- {from: s, send: [{to: k}], when: " + padded(1<<20, "a == '*'") + "}",
	} {
		if err := os.WriteFile("a.yaml", []byte(edited+more), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := h.cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		h.awaitLog(cause)
		h.wantUndisturbed()
	}
	h.stop(syscall.SIGTERM)
}

func TestLimitsOfAReply(t *testing.T) {
	talkative := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/longest":
			w.Header().Set("A", padded(256<<10-200, "*"))
		case "/longer":
			w.Header().Set("A", padded(256<<10, "*"))
		default:
			chunk := make([]byte, 1<<20)
			for range 1 << 10 {
				if _, err := w.Write(chunk); err != nil {
					return
				}
			}
		}
	}))
	defer talkative.Close()
	h := startCapped(t, 200, "", fmt.Sprintf(`- {from: s, when: path != null, send: [{to: k, url: "%s/{{path}}", retry: {attempts: 1}}]}`, talkative.URL))
	for _, path := range []string{"longest", "longer", "endless"} {
		h.wantAnswer(path, fmt.Sprintf(`{"path":%q}`, path), http.Header{}, 200, "")
	}
	h.stop(syscall.SIGTERM)
	letters := command(t, 0, "dead", "list")
	wantText(t, letters, "0 waiting (0 B), 1 dead")
	wantText(t, command(t, 0, "dead", "list", "--json"), "256 KiB")
}

// A sizedSource has its settings, the path of an event's text, and a way to send a text and a filling.
type sizedSource struct {
	settings, stream, path string
	send                   func(text, fill string)
}

func filled(text, fill string) string { return fmt.Sprintf(`{"text":%q,"fill":"%s"}`, text, fill) }

var sizedSources = map[string]func(*testing.T) sizedSource{
	"file": func(t *testing.T) sizedSource {
		if err := syscall.Mkfifo("events", 0o600); err != nil {
			t.Fatal(err)
		}
		pipe, err := os.OpenFile("events", os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = pipe.Close() })
		return sizedSource{"file: {path: events}", "s", "text", func(text, fill string) { _, _ = fmt.Fprintln(pipe, filled(text, fill)) }}
	},
	"redis": func(t *testing.T) sizedSource {
		server := redistest.Start(t)
		return sizedSource{
			fmt.Sprintf("redis: {address: %q, stream: events, group: g, field: event}", server.Addr), "s", "text",
			func(text, fill string) { publish(t, server, "events", "event", filled(text, fill)) },
		}
	},
	"pulsar": func(t *testing.T) sizedSource {
		const topic = "persistent://public/default/events"
		broker := pulsartest.Start(t, pulsartest.Options{MaxMessageSize: 32 << 20})
		return sizedSource{
			fmt.Sprintf("pulsar: {url: %q, topic: %q, subscription: g}", broker.URL, topic), "s", "text",
			func(text, fill string) {
				broker.Publish(topic, pulsartest.Message{Payload: []byte(filled(text, fill))})
			},
		}
	},
	"mysql": func(t *testing.T) sizedSource {
		db := mysqltest.Start(t, mysqltest.MariaDB, mysqltest.Args("--max-allowed-packet=64M"))
		db.Exec("CREATE TABLE events (text VARCHAR(20) PRIMARY KEY, fill LONGTEXT)")
		return sizedSource{
			fmt.Sprintf("mysql: {dsn: %q, tables: [events]}", db.DSN()), "s", "row.text",
			func(text, fill string) { db.Exec("INSERT INTO events VALUES (?, REPEAT('x', ?))", text, len(fill)) },
		}
	},
	"cassandra": func(t *testing.T) sizedSource {
		node := cqltest.Start(t, cqltest.Options{})
		node.Exec("CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
		node.Exec("CREATE TABLE k.events (id text PRIMARY KEY, streamId text, note text, fill text)")
		return sizedSource{
			fmt.Sprintf("cassandra: {hosts: [%q], keyspace: k, table: events, period: 50ms, streams: [{name: row, fields: [{name: note, type: string}, {name: fill, type: string}]}]}", node.Addr()),
			"row:1.0.0", "note",
			func(text, fill string) {
				node.Exec("INSERT INTO k.events (id, streamId, note, fill) VALUES (?, ?, ?, ?)", text, "row:1.0.0", text, fill)
			},
		}
	},
}

func TestLimitsOfAnEventFromEachSource(t *testing.T) {
	skipIfRacing(t)
	for name, open := range sizedSources {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s, in := open(t), startInbox(t)
			job := fmt.Sprintf("sources: {s: {%s}}\nsinks: {k: {http: {url: %q}}}\nrules: [{from: %q, send: [{to: k, body: {text: '{{%s}}'}}]}]", s.settings, in.URL, s.stream, s.path)
			if err := os.WriteFile("a.yaml", []byte(job), 0o600); err != nil {
				t.Fatal(err)
			}
			address := vacantAddress(t)
			r := start(t, nil, "run", "--metrics", address, "a.yaml")
			r.capAt(500)
			redistest.Eventually(t, "the source is read", func() bool { return isReady(t, address) })
			s.send("before", "x")
			s.send("largest", padded(event.MaxSize-1000, "*"))
			in.await(t, 2)
			s.send("too large", padded(event.MaxSize, "*"))
			r.awaitLog("limit of 16777216")
			s.send("after", "x")
			in.await(t, 3)
			r.stop(syscall.SIGTERM)
			if texts, _ := in.received(); !slices.Equal(slices.Sorted(slices.Values(texts)), []string{"after", "before", "largest"}) {
				t.Errorf("got %q", texts)
			}
			wantText(t, command(t, 0, "dead", "list"), "0 waiting (0 B), 1 dead")
		})
	}
}

func isReady(t *testing.T, address string) bool {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/readyz", nil)
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}
