package endurance_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	httpsink "github.com/tocsin/tocsin/sink/http"
	redissource "github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
)

// TestMain lets the test binary be the runner, which reports its heap as it goes.
func TestMain(m *testing.M) {
	if os.Getenv("ENDURANCE_RUNNER") == "" {
		os.Exit(m.Run())
	}
	go reportHeap()
	r := new(config.Registry)
	config.AddSource(r, "redis", redissource.New)
	config.AddListener(r, "webhook", webhook.New)
	config.AddSink(r, "http", httpsink.New)
	config.AddEmbeddedStore(r, bolt.Open)
	config.AddStore(r, "redis", redisstore.New)
	os.Exit(cli.Main(r))
}

func size(small, large int) int {
	if os.Getenv("TOCSIN_LARGE") == "1" {
		return large
	}
	return small
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type runner struct {
	out, log output
	kill     func()
	process  *os.Process
}

func writeJob(t *testing.T, text string) string {
	t.Helper()
	path := t.TempDir() + "/job.yaml"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func startRunner(t *testing.T, dataDir, job string, flags ...string) *runner {
	t.Helper()
	r := new(runner)
	cmd := exec.Command(os.Args[0], append([]string{"run", "--data-dir", dataDir, job}, flags...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "ENDURANCE_RUNNER=1"), &r.out, &r.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	r.process = cmd.Process
	r.kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(func() {
		if r.kill(); t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

// A receiver takes the events {"n": 0} and on, and checks that a repeat has the first copy's key.
type receiver struct {
	url  string
	fail atomic.Pointer[func(n int) bool]

	mu                   sync.Mutex
	keys                 []string
	distinct, duplicates int
}

func newReceiver(t *testing.T, events int) *receiver {
	r := &receiver{keys: make([]string, events)}
	r.failWhen(func(int) bool { return false })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var event struct{ N int }
		body, err := io.ReadAll(req.Body)
		if err != nil { // its sender was killed
			return
		}
		if err := json.Unmarshal(body, &event); err != nil {
			t.Errorf("%v in %s", err, body)
		}
		if (*r.fail.Load())(event.N) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		switch key := req.Header.Get("Idempotency-Key"); {
		case key == "":
			t.Errorf("event %d has no key", event.N)
		case r.keys[event.N] == "":
			r.keys[event.N] = key
			r.distinct++
		case r.keys[event.N] == key:
			r.duplicates++
		default:
			t.Errorf("event %d came again under another key", event.N)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) failWhen(fail func(n int) bool) { r.fail.Store(&fail) }

func (r *receiver) counts() (distinct, duplicates int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.distinct, r.duplicates
}

func (r *receiver) await(t *testing.T, n int) {
	t.Helper()
	await(t, "the receiver", func() bool {
		distinct, _ := r.counts()
		return distinct >= n
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
