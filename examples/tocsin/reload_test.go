package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/redistest"
)

// A reloading runner has one file, which the test rewrites.
type reloading struct {
	*runner
	dir, file string
}

func startReloading(t *testing.T, job string, flags ...string) *reloading {
	t.Helper()
	r := &reloading{runner: &runner{t: t}, dir: t.TempDir()}
	r.file = filepath.Join(r.dir, "job.yaml")
	r.save(job)
	r.runner = start(t, nil, append([]string{"run", "--data-dir", r.dir, "--settle", "50ms", r.file}, flags...)...)
	return r
}

func (r *reloading) save(job string) {
	r.t.Helper()
	if err := os.WriteFile(r.file, []byte(job), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// after waits until what act does has put text in the log once more.
func (r *runner) after(text string, act func()) {
	r.t.Helper()
	before := strings.Count(r.log(), text)
	act()
	redistest.Eventually(r.t, "the runner logs "+text, func() bool { return strings.Count(r.log(), text) > before })
}

func (r *reloading) change(job, logged string) {
	r.t.Helper()
	r.after(logged, func() { r.save(job) })
}

func (r *reloading) command(args ...string) (string, error) {
	out, err := exec.CommandContext(r.t.Context(), "tocsin", append(args, "--data-dir", r.dir)...).CombinedOutput()
	return string(out), err
}

func streamRelay(server *redistest.Server, url string) string {
	return fmt.Sprintf(`sources:
  in: {redis: {address: %q, stream: s, group: g}}
sinks: {out: {http: {url: %q}}}
rules:
  - {name: one, enabled: true, from: in, send: [{to: out, body: {v: 1}}]}
`, server.Addr, url)
}

func TestARunnerGoesIdleAndBack(t *testing.T) {
	t.Parallel()
	server, to := redistest.Start(t), startReceiver(t)
	on := streamRelay(server, to.URL)
	off := strings.Replace(on, "true", "false", 1)
	r := startReloading(t, off)
	r.awaitLog("idle until stopped")
	for _, v := range []string{"v: 1", "v: 2"} {
		publish(t, server, "s", "n", v) // which waits at the server
		r.change(strings.Replace(on, "v: 1", v, 1), "rules_added=one")
		awaitSettled(t, server, "s")
		r.change(off, "rules_removed=one")
	}
	r.stop(syscall.SIGTERM)
	to.wantExactly(t, `POST / application/json {"v":1}`, `POST / application/json {"v":2}`)
}

func TestTheDeskAndTheLogFollowAReload(t *testing.T) {
	t.Parallel()
	job := streamRelay(redistest.Start(t), startReceiver(t).URL)
	r := startReloading(t, job+"log_level: error\n", "--no-watch")
	redistest.Eventually(t, "the desk is open", func() bool {
		out, _ := r.command("silence", "add", "--rule", "two", "--for", "1h")
		return strings.Contains(out, `no rule is named "two"`)
	})
	r.save(strings.Replace(job, "name: one", "name: two", 1))
	r.after("rules_added=two", func() { _ = r.cmd.Process.Signal(syscall.SIGHUP) })
	if out, err := r.command("silence", "add", "--rule", "two", "--for", "1h"); err != nil || strings.Contains(r.log(), "msg=starting") {
		t.Errorf("%v: %s", err, out)
	}
	r.stop(syscall.SIGTERM)
}

func TestARunnerOutlivesWhatAReloadGetsWrong(t *testing.T) {
	t.Parallel()
	server, to := redistest.Start(t), startReceiver(t)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	job := streamRelay(server, to.URL)
	with := func(source string) string {
		return strings.NewReplacer("sinks:", "  more: "+source+"\nsinks:", "v: 1", "v: 2").Replace(job) + "  - {from: more, send: [{to: out}]}\n"
	}
	r := startReloading(t, job, "--metrics", "127.0.0.1:0")
	r.awaitLog("msg=sending")
	var want []string
	for _, c := range [][3]string{
		{strings.Replace(job, "to: out", "to: uot", 1), "job.yaml:5:", "is refused"},
		{job + "store: memory\n", "cannot change while the job runs", "is refused"},
		{with(fmt.Sprintf("{webhook: {address: %q}}", taken.Addr())), "address already in use", "is refused"},
		{with("{file: {path: absent.jsonl}}"), "absent.jsonl", "went back"},
	} {
		if r.change(c[0], c[2]); !strings.Contains(r.log(), c[1]) {
			t.Errorf("the log lacks %q", c[1])
		}
		publish(t, server, "s", "n", "1")
		awaitSettled(t, server, "s")
		r.awaitPage("/readyz", http.StatusOK, "warning: engine reload")
		want = append(want, `POST / application/json {"v":1}`)
	}
	r.awaitPage("/metrics", http.StatusOK, `part="engine",tenant=""} 1`)
	r.save(job)
	r.awaitPage("/metrics", http.StatusOK, `part="engine",tenant=""} 0`)
	r.stop(syscall.SIGTERM)
	to.wantExactly(t, want...)
}

func TestAListenerStaysWhenItsNewPortIsTaken(t *testing.T) {
	t.Parallel()
	to, address := startReceiver(t), vacantAddress(t)
	const job = "sources: {in: {webhook: {address: %q}}}\nsinks: {out: {http: {url: %q}}}\nrules: [{from: in, send: [{to: out}]}]"
	r := startReloading(t, fmt.Sprintf(job, address, to.URL), "--metrics", "127.0.0.1:0")
	r.awaitPage("/readyz", http.StatusOK, "ready")
	r.change(fmt.Sprintf(job, to.Listener.Addr(), to.URL), "the reload is refused")
	r.awaitPage("/readyz", http.StatusOK, "ready")
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address, strings.NewReader(`{"n":1}`))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = reply.Body.Close()
	r.stop(syscall.SIGTERM)
	to.wantExactly(t, `POST / application/json {"n":1}`)
}

func TestAReloadKeepsTheNamespaceForARestart(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	job, store := streamRelay(server, startReceiver(t).URL), "--store=redis://"+server.Addr
	reading := func(stream string) string { return strings.Replace(job, "stream: s", "stream: "+stream, 1) }
	other := startReloading(t, reading("theirs"), store)
	r := startReloading(t, job, store)
	redistest.Eventually(t, "both have used the store", func() bool { return len(server.Client.Keys(t.Context(), "*meta*").Val()) == 2 })
	r.change(reading("theirs"), "belongs to the store")
	r.change(reading("renamed"), "sources_changed=in")
	r.stop(syscall.SIGTERM)
	other.stop(syscall.SIGTERM)

	restarted := start(t, nil, "run", "--data-dir", r.dir, store, r.file)
	restarted.awaitLog(`store="\"s/g\" in Redis`)
	restarted.stop(syscall.SIGTERM)
}

func TestAShadowReloads(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	job := streamRelay(server, startReceiver(t).URL)
	r := startReloading(t, job, "--shadow", "--metrics", "127.0.0.1:0")
	r.awaitPage("/readyz", http.StatusOK, "ready")
	r.after(`{"v":1}`, func() { publish(t, server, "s", "n", "1") })
	r.change(strings.Replace(job, "v: 1", "v: 2", 1), "rules_changed=one")
	r.after(`{"v":2}`, func() { publish(t, server, "s", "n", "2") })
	if r.stop(syscall.SIGTERM); strings.Count(r.log(), `"body"`) != 2 {
		t.Error("want one line for each event")
	}
}

func TestACepheusFileReloadsAsIfPosted(t *testing.T) {
	s := newSite(t)
	r := &reloading{runner: &runner{t: t}, file: filepath.Join(s.dir, "config.json")}
	r.save(s.local(sheds))
	s.run(r.file, "--settle", "50ms")
	r.runner = s.runner
	s.post(s.local(sheds, "avg(", "min("))
	r.change(s.local(sheds, "avg(", "sum("), "msg=reloaded")
	r.awaitLog("the file has changed since a configuration was posted")
	r.change(s.local(sheds, "avg(", "nosuch("), "is refused")
	r.change(strings.Replace(s.local(sheds), s.address, vacantAddress(t), 1), "the listener cannot move")
	s.update(pen("Red", 10))
	s.update(pen("Red", 20))
	s.awaitHumidity("Red", "30.0")
	s.stop()
}

func TestEveryLineOfAJSONLogIsJSON(t *testing.T) {
	t.Parallel()
	// Nothing listens there, so the Redis client has its own say.
	r := startReloading(t, fmt.Sprintf("sources: {in: {redis: {address: %q, stream: s, group: g}}}\nsinks: {out: {log: {}}}\n"+
		"rules: [{from: in, send: [{to: out}]}]\nlog_level: error", vacantAddress(t)), "--log-format", "json", "--log-level", "debug")
	r.awaitLog(`"msg":"go-redis"`)
	r.change("rules: [", "is refused")
	r.stop(syscall.SIGTERM)
	failed := start(t, nil, "run", "--log-format", "json", r.file)
	failed.wantExit(2)
	failed.awaitLog("job.yaml:")
	for line := range strings.Lines(r.log() + failed.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestTheSummaryOfALargeJobIsShort(t *testing.T) {
	t.Parallel()
	var job strings.Builder
	job.WriteString("sources: {in: {file: {path: " + os.DevNull + "}}}\nsinks: {out: {http: {}}}\nrules:\n")
	for i := range 1000 {
		fmt.Fprintf(&job, "  - {from: in, when: n == %d, send: [{to: out, url: 'http://127.0.0.1:%d/hook?key=hunter2'}]}\n", i, 1+i)
	}
	r := startReloading(t, job.String())
	r.wantExit(0)
	if log := r.log(); strings.Count(log, "\n") > 20 || !regexp.MustCompile(`(?s)rules=1000.*destinations=990`).MatchString(log) || strings.Contains(log, "hunter2") {
		t.Error("the summary is long, incomplete or holds a secret")
	}
}

func TestAReloadDoesNotStartAFileOver(t *testing.T) {
	t.Parallel()
	server, to := redistest.Start(t), startReceiver(t)
	dir, _ := relayJob(t, to.URL, "")
	job := strings.Replace(streamRelay(server, to.URL), "sinks:", fmt.Sprintf("  file: {file: {path: %q}}\nsinks:", filepath.Join(dir, "events.jsonl")), 1) +
		"  - {from: file, send: [{to: out}]}\n"
	r := startReloading(t, job, "--metrics", "127.0.0.1:0")
	r.awaitPage("/metrics", http.StatusOK, "\ntotal_events_processed 2\n")
	r.change(strings.Replace(job, "url:", "timeout: 9s, url:", 1), "sinks_changed=out")
	publish(t, server, "s", "n", "1")
	awaitSettled(t, server, "s")
	r.stop(syscall.SIGTERM)
	to.wantExactly(t, `POST / application/json {"n":1}`, `POST / application/json {"n":2}`, `POST / application/json {"v":1}`)
}
