package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// sendJob has a source and a store that would fail if they were opened.
const sendJob = `
sources: {disks: {file: {path: absent.jsonl}}}
store: bolt:absent/absent/tocsin.db
sinks:
  crm: {http: {url: "%s/hook", headers: {Authorization: Bearer hunter2}}}
rules:
  - name: full
    from: disks
    when: used > 90
    send: [{to: crm, method: PUT, body: {text: "{{host}} is full"}}]
  - name: callback
    from: disks
    send: [{to: crm, url: "{{callback}}"}]
`

func sendWith(t *testing.T, url string, status int, args ...string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("job.yaml", fmt.Appendf(nil, sendJob, url), 0o600); err != nil {
		t.Fatal(err)
	}
	r := start(t, nil, append([]string{"send", "job.yaml"}, args...)...)
	r.wantExit(status)
	if files, _ := os.ReadDir("."); len(files) != 1 || strings.Contains(r.log(), "hunter2") {
		t.Errorf("left %v, and printed\n%s", files, r.log())
	}
	return r.log()
}

func TestSendDeliversATestOrARulesOwnBody(t *testing.T) {
	crm := startReceiver(t)
	wantText(t, sendWith(t, crm.URL, 0, "--to", "crm"), "crm: delivered in ")
	wantText(t, sendWith(t, crm.URL, 0, "--rule", "full", `{"host": "db1"}`), "crm: delivered in ")
	crm.wantExactly(t,
		`POST /hook application/json {"title":"Tocsin test","text":"This is a test notification from Tocsin. No action is needed.","severity":"info"}`,
		`PUT /hook application/json {"text":"db1 is full"}`)
}

func TestSendGuardsAHostThatTheEventChooses(t *testing.T) {
	crm := startReceiver(t)
	own := startReceiver(t)
	byName := strings.Replace(crm.URL, "127.0.0.1", "localhost", 1)
	for _, url := range []string{crm.URL, byName} {
		wantText(t, sendWith(t, own.URL, 1, "--rule", "callback", `{"callback": "`+url+`"}`), "--allow-host")
	}
	crm.wantExactly(t)
	sendWith(t, own.URL, 0, "--allow-host", "127.0.0.1", "--rule", "callback", `{"callback": "`+crm.URL+`"}`)
}

func TestSendTriesOnce(t *testing.T) {
	for status, want := range map[int]string{http.StatusServiceUnavailable: "would be retried", http.StatusBadRequest: "dead letter"} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(status)
		}))
		defer server.Close()
		if wantText(t, sendWith(t, server.URL, 1, "--to", "crm"), want); requests.Load() != 1 {
			t.Errorf("%d: %d requests", status, requests.Load())
		}
	}
}
