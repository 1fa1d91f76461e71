package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

const patience = 30 * time.Second

// A runner is the program, as a process of its own.
type runner struct {
	t       *testing.T
	cmd     *exec.Cmd
	logFile string
}

func start(t *testing.T, environ []string, args ...string) *runner {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the runner is stopped by a signal, which Windows cannot send")
	}
	r := &runner{t: t, cmd: exec.CommandContext(t.Context(), "tocsin", args...), logFile: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(r.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	r.cmd.Stdout, r.cmd.Stderr = log, log
	r.cmd.Env = append([]string{"TMPDIR=" + t.TempDir(), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "GORACE=" + os.Getenv("GORACE")}, environ...)
	if err := r.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = r.cmd.Wait(); t.Failed() {
			t.Log(r.log())
		}
	})
	return r
}

func (r *runner) log() string {
	text, _ := os.ReadFile(r.logFile)
	return string(text)
}

func (r *runner) awaitLog(text string) {
	r.t.Helper()
	redistest.Eventually(r.t, "the runner logs "+text, func() bool { return strings.Contains(r.log(), text) })
}

func (r *runner) wantExit(status int) {
	r.t.Helper()
	r.wantExitWithin(patience, status)
}

func (r *runner) wantExitWithin(allowed time.Duration, status int) {
	r.t.Helper()
	defer time.AfterFunc(allowed, func() { _ = r.cmd.Process.Kill() }).Stop()
	if err := r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != status {
		r.t.Fatalf("the runner ended with %v, want exit status %d", err, status)
	}
}

func (r *runner) stop(signal os.Signal) {
	r.t.Helper()
	if err := r.cmd.Process.Signal(signal); err != nil {
		r.t.Fatal(err)
	}
	r.wantExit(0)
}

// A receiver records each request as "METHOD target content-type body".
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if req.Header.Get("Accept-Encoding") != "gzip" || req.Header.Get("Idempotency-Key") == "" {
			t.Errorf("%s came with the headers %v", req.URL, req.Header)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests = append(r.requests, strings.TrimSpace(fmt.Sprintln(req.Method, req.RequestURI, req.Header.Get("Content-Type"), string(body))))
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) wantExactly(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	slices.Sort(r.requests)
	if slices.Sort(want); !slices.Equal(r.requests, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(r.requests, "\n"), strings.Join(want, "\n"))
	}
}

func redisVariables(server *redistest.Server) []string {
	host, port, _ := net.SplitHostPort(server.Addr)
	return []string{"RX.REDIS.HOST=" + host, "RX.REDIS.PORT=" + port}
}

func publish(t *testing.T, server *redistest.Server, stream string, fields ...string) {
	t.Helper()
	if err := server.Client.XAdd(t.Context(), &redis.XAddArgs{Stream: stream, Values: fields}).Err(); err != nil {
		t.Fatal(err)
	}
}

// awaitSettled waits until the one group of each stream has read all and has nothing pending.
func awaitSettled(t *testing.T, server *redistest.Server, streams ...string) {
	t.Helper()
	for _, stream := range streams {
		redistest.Eventually(t, stream+" is settled", func() bool {
			groups := server.Client.XInfoGroups(t.Context(), stream).Val()
			last := server.Client.XRevRangeN(t.Context(), stream, "+", "-", 1).Val()
			return len(groups) == 1 && groups[0].LastDeliveredID == last[0].ID && groups[0].Pending == 0
		})
	}
}
