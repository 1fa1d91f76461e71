package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/redistest"
)

// awaitPage waits until a path of the runner's --metrics address has the status and the text.
func (r *runner) awaitPage(path string, status int, text string) {
	r.t.Helper()
	r.awaitLog("serving metrics and health")
	address := regexp.MustCompile(`serving metrics and health" address=(\S+)`).FindStringSubmatch(r.log())[1]
	r.awaitAnswer("http://"+address+path, "", status, text)
}

func (r *runner) awaitAnswer(url, token string, status int, text string) {
	r.t.Helper()
	redistest.Eventually(r.t, fmt.Sprintf("%s answers %d with %q", url, status, text), func() bool {
		request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, url, nil)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return reply.StatusCode == status && strings.Contains(string(body), text)
	})
}

// relayJob writes a job that posts two events to url, with more top-level keys.
func relayJob(t *testing.T, url, more string) (dir, file string) {
	t.Helper()
	dir = t.TempDir()
	events, file := filepath.Join(dir, "events.jsonl"), filepath.Join(dir, "job.yaml")
	job := fmt.Sprintf("sources: {in: {file: {path: %q}}}\nsinks: {out: {http: {url: %q}}}\n"+
		"rules: [{name: all, from: in, send: [{to: out}]}]\n%s\n", events, url, more)
	for path, text := range map[string]string{events: "{\"n\":1}\n{\"n\":2}\n", file: job} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir, file
}

// startFailing starts a destination that fails, and counts its requests.
func startFailing(t *testing.T) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestARunnerIsReadyWhileItsDestinationIsDown(t *testing.T) {
	t.Parallel()
	url, _ := startFailing(t)
	dir, file := relayJob(t, url, "")
	r := start(t, nil, "run", "--data-dir", dir, "--metrics", "127.0.0.1:0", file)
	r.awaitPage("/metrics", http.StatusOK, "\ntotal_events_processed 2\n")
	r.awaitPage("/metrics", http.StatusOK, "\ntocsin_deliveries_stored_total 2\n")
	r.awaitPage("/metrics", http.StatusOK, "# TYPE processing_time_per_event gauge\n")
	r.awaitPage("/readyz", http.StatusOK, "ready")
	r.awaitPage("/healthz", http.StatusOK, "alive")
	r.awaitPage("/debug/pprof/", http.StatusNotFound, "")
	r.stop(syscall.SIGTERM)
}

func TestMetricsOutliveAPostedConfiguration(t *testing.T) {
	s := newSite(t)
	s.runEmpty("--metrics", "127.0.0.1:0")
	s.runner.awaitPage("/readyz", http.StatusOK, "ready")
	for i, barn := range []string{"Red", "Blue"} {
		s.post(s.local(sheds))
		s.update(pen(barn, 10))
		s.awaitHumidity(barn, "10.0")
		s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
		s.runner.awaitPage("/metrics", http.StatusOK, fmt.Sprintf("\ntotal_events_processed %d\n", i+1))
	}
	s.stop()
}

func TestASecondarySleepsInGoodHealthUntilThePrimaryDies(t *testing.T) {
	t.Parallel()
	const pair = "redundancy: {poll_period: 250ms, failover_threshold: 8, token: sesame, %s: %q}"
	address, receiver := vacantAddress(t), startReceiver(t)
	url, attempts := startFailing(t)

	dir, file := relayJob(t, url, fmt.Sprintf(pair, "listen", address))
	primary := start(t, nil, "run", "--data-dir", dir, file)
	primary.awaitLog("role=primary")
	redistest.Eventually(t, "the primary works", func() bool { return attempts.Load() > 0 })

	dir, file = relayJob(t, receiver.URL, fmt.Sprintf(pair, "primary_url", "http://"+address))
	secondary := start(t, nil, "run", "--data-dir", dir, "--metrics", "127.0.0.1:0", file)
	secondary.awaitLog("role=secondary")
	secondary.awaitPage("/readyz", http.StatusOK, "ready")
	time.Sleep(2500 * time.Millisecond) // past the threshold, had the polls failed
	receiver.wantExactly(t)
	if log := secondary.log(); strings.Contains(log, "refuses") || strings.Contains(log+primary.log(), "sesame") {
		t.Error("the token is refused, or logged")
	}

	if err := primary.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	secondary.wantExit(0)
	receiver.wantExactly(t, `POST / application/json {"n":1}`, `POST / application/json {"n":2}`)
}

func TestTheJobChoosesTheLogLevel(t *testing.T) {
	t.Parallel()
	for level, logs := range map[string]bool{"INFO": true, "error": false} {
		dir, file := relayJob(t, startReceiver(t).URL, "log_level: "+level)
		r := start(t, nil, "run", "--data-dir", dir, file)
		if r.wantExit(0); (r.log() != "") != logs {
			t.Errorf("at %s it logs %q", level, r.log())
		}
	}
}

func TestCheckRefusesAPrimaryThatCannotBePolledSafely(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		`{}`:                            "ok:",
		`{listen: "[::1]:8470"}`:        "ok:",
		`{listen: ":8470", token: abc}`: "ok:",
		`{listen: ":8470"}`:             "not on loopback, so both sides need redundancy.token",
		`{listen: "8470"}`:              "is not a host and port",
	} {
		_, file := relayJob(t, "https://hooks.example", "redundancy: "+settings)
		out, err := exec.CommandContext(t.Context(), "tocsin", "check", file).CombinedOutput()
		if !strings.Contains(string(out), want) || (err == nil) != (want == "ok:") {
			t.Errorf("%s: got %q and %v, want %q", settings, out, err, want)
		}
	}
}
