package main

import (
	"fmt"
	"go/build"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/redistest"
)

// command runs tocsin to its end, and returns all that it printed.
func command(t *testing.T, status int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "tocsin", args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("tocsin %v ended with %v, want exit status %d:\n%s", args, err, status, out)
	}
	return string(out)
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in:\n%s", part, text)
	}
}

// A gate refuses requests until it is open.
type gate struct {
	*httptest.Server
	open              atomic.Bool
	refused, accepted atomic.Int32
}

func startGate(t *testing.T) *gate {
	g := &gate{}
	g.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if g.open.Load() && req.Header.Get("Authorization") == "Bearer sesame" {
			g.accepted.Add(1)
		} else {
			g.refused.Add(1)
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	t.Cleanup(g.Close)
	return g
}

// jobFor returns a history-processor file with a rule for each stream, named after it.
func jobFor(server *redistest.Server, url string, streams ...string) string {
	host, port, _ := strings.Cut(server.Addr, ":")
	text := fmt.Sprintf("REDIS: {HOST: %s, PORT: %s}\nALERTING:\n  RULES:\n", host, port)
	for _, stream := range streams {
		text += fmt.Sprintf(`    - NAME: %s
      CONSUMER: {STREAM_NAME: %[1]s, GROUP: g, BLOCK_TIMEOUT: 0.1}
      DESTINATIONS: {HTTP: [{URL: %q, AUTH: {BEARER: sesame}, BODY: {n: "__stream__:n"}}]}
`, stream, url)
	}
	return text
}

func awaitLetter(t *testing.T, flags ...string) (id string) {
	t.Helper()
	redistest.Eventually(t, "there is a dead letter", func() bool {
		out, _ := exec.CommandContext(t.Context(), "tocsin", append([]string{"dead", "list"}, flags...)...).Output()
		_, rows, _ := strings.Cut(string(out), "\n")
		id, _, _ = strings.Cut(rows, " ")
		return id != ""
	})
	return id
}

func TestDeadLettersOfARunnerThatIsUp(t *testing.T) {
	server, crm := redistest.Start(t), startGate(t)
	documenttest.Files(t, jobFor(server, crm.URL, "one", "two"))
	dir := filepath.Join(strings.Repeat("long", 40), "data")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	data := "--data-dir=" + dir
	publish(t, server, "one", "n", "1")
	killed := start(t, nil, "run", data, "--store=bolt", "a.yaml")
	first := awaitLetterOf(killed, data)
	awaitSettled(t, server, "one")
	if info, err := os.Stat(filepath.Join(dir, "control")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the sockets' directory is %v, error %v", info, err)
	}
	_ = killed.cmd.Process.Kill()
	killed.wantExit(-1)
	wantText(t, command(t, 0, "dead", "show", data, first), "refused") // past the stale socket

	r := start(t, nil, "run", data, "--store=bolt", "a.yaml")
	awaitLetterOf(r, data)
	wantText(t, command(t, 1, "run", data, "--store=bolt", "a.yaml"), "in use by another process")
	wantText(t, command(t, 2, "dead", "replay", data, "--to", "tow"), `did you mean "two"`)
	wantText(t, command(t, 0, "dead", "replay", data, first), "the runner starts sending")
	second := awaitLetter(t, data, "--rule", "one", "--destination", "127.0.0.1")
	wantText(t, command(t, 1, "dead", "replay", data, first), "has no dead letter")

	other := start(t, nil, "run", data, "a.yaml")
	other.awaitLog("store use")
	wantText(t, command(t, 2, "dead", "list", data), "choose with --store")
	wantText(t, command(t, 0, "dead", "list", data, "a.yaml"), "0 dead")
	crm.open.Store(true)
	command(t, 0, "dead", "replay", data, "--store=bolt", "--to", "two", second)
	redistest.Eventually(t, "the replay arrives", func() bool { return crm.accepted.Load() == 1 })
	other.stop(syscall.SIGTERM)
	r.stop(syscall.SIGTERM)
	wantText(t, command(t, 0, "dead", "list", data), "0 waiting (0 B), 0 dead")
	if n := crm.refused.Load(); n != 2 {
		t.Errorf("%d requests were refused, want 2", n)
	}
}

// awaitLetterOf first lets r open its store, which a dead command would keep from it.
func awaitLetterOf(r *runner, flags ...string) string {
	r.t.Helper()
	r.awaitLog("store use")
	return awaitLetter(r.t, flags...)
}

func TestRedisStoreOutlastsEditsToTheRules(t *testing.T) {
	server, crm := redistest.Start(t), startGate(t)
	documenttest.Files(t, jobFor(server, crm.URL, "one", "two"), jobFor(server, crm.URL, "three", "two"))
	wantText(t, command(t, 1, "dead", "list", "a.yaml"), "no runner has used")
	publish(t, server, "two", "n", "1")
	r := start(t, nil, "run", "a.yaml")
	id := awaitLetterOf(r)
	r.stop(syscall.SIGTERM)

	wantText(t, command(t, 0, "dead", "list", "--store", "redis://"+server.Addr), id)
	wantText(t, command(t, 0, "dead", "replay", "b.yaml"), "queued 1 dead letter")
	crm.open.Store(true)
	r = start(t, nil, "run", "b.yaml")
	redistest.Eventually(t, "the replay arrives", func() bool { return crm.accepted.Load() == 1 })
	r.stop(syscall.SIGTERM)
}

func TestShadowLeavesTheGroupAlone(t *testing.T) {
	server, crm := redistest.Start(t), startGate(t)
	documenttest.Files(t, jobFor(server, crm.URL, "one"))
	if err := server.Client.XGroupCreateMkStream(t.Context(), "one", "g", "0").Err(); err != nil {
		t.Fatal(err)
	}
	r := start(t, nil, "run", "--shadow", "a.yaml")
	redistest.Eventually(t, "the shadow prints", func() bool {
		publish(t, server, "one", "n", "7")
		return strings.Contains(r.log(), `"Authorization":"Bearer REDACTED"`)
	})
	r.stop(syscall.SIGTERM)
	for _, group := range server.Client.XInfoGroups(t.Context(), "one").Val() {
		if group.Name == "g" && (group.LastDeliveredID != "0-0" || group.Consumers != 0) {
			t.Errorf("the real group was read: %+v", group)
		}
	}
	if stored := server.Client.Keys(t.Context(), "tocsin:*").Val(); len(stored) > 0 || crm.refused.Load() > 0 {
		t.Errorf("stored %q and sent %d requests", stored, crm.refused.Load())
	}
}

func TestAHostCanCopyTheRunner(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, "/internal/") {
			t.Errorf("no other module can import %s", path)
		}
	}
}
