package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/redistest"
)

// guidePath is Expanso's guide to its notification engine, which is not ours to ship.
const guidePath = "../../../shared/seeds/002_ca8e7abf56cc4978.txt"

// An inbox records the text of each message, and answers as it is told to.
type inbox struct {
	*httptest.Server
	// failures is how many more requests get 503.
	failures, delay atomic.Int64

	mu       sync.Mutex
	attempts int
	texts    []string
}

func startInbox(t *testing.T) *inbox {
	in := &inbox{}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var message struct{ Text string }
		if json.NewDecoder(req.Body).Decode(&message) != nil {
			return // its sender was killed
		}
		if got := req.Method + " " + req.Header.Get("Content-Type"); got != "POST application/json" {
			t.Errorf("a message came as %s", got)
		}
		select {
		case <-time.After(time.Duration(in.delay.Load())):
		case <-req.Context().Done():
			return
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.attempts++; in.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			in.texts = append(in.texts, message.Text)
		}
	}))
	t.Cleanup(in.Close)
	return in
}

func (in *inbox) received() (texts []string, attempts int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.texts), in.attempts
}

func (in *inbox) await(t *testing.T, messages int) {
	t.Helper()
	redistest.Eventually(t, fmt.Sprint(messages, " messages"), func() bool {
		texts, _ := in.received()
		return len(texts) >= messages
	})
}

func (in *inbox) want(t *testing.T, texts ...string) (attempts int) {
	t.Helper()
	got, attempts := in.received()
	if !slices.Equal(got, texts) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(texts, "\n"))
	}
	return attempts
}

// A hook is a runner that listens.
type hook struct {
	*runner
	url    string
	client *http.Client
}

// startHook runs a.yaml, and learns its address from the log.
func startHook(t *testing.T, path string, flags ...string) *hook {
	t.Helper()
	r := start(t, nil, append([]string{"run", "a.yaml"}, flags...)...)
	listening := regexp.MustCompile(`msg=listening .*address=(\S+) `)
	redistest.Eventually(t, "the runner listens", func() bool { return listening.MatchString(r.log()) })
	client := &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	t.Cleanup(client.CloseIdleConnections)
	return &hook{r, "http://" + listening.FindStringSubmatch(r.log())[1] + path, client}
}

// post returns the status, or 0 if there was no reply.
func (h *hook) post(event string) int {
	req, _ := http.NewRequestWithContext(h.t.Context(), http.MethodPost, h.url, strings.NewReader(event))
	req.Header.Set("Content-Type", "application/json")
	reply, err := h.client.Do(req)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode
}

func (h *hook) accept(events ...string) {
	h.t.Helper()
	for _, event := range events {
		if status := h.post(event); status != http.StatusOK {
			h.t.Errorf("got %d for %.200s", status, event)
		}
	}
}

func (h *hook) kill() {
	_ = h.cmd.Process.Kill()
	h.wantExit(-1)
}

// A scenario is a job with eight events, of which three are to be told of.
type scenario struct {
	job, url, path, events string
	texts                  []string
}

func exampleScenario(t *testing.T) scenario {
	job, jobErr := os.ReadFile("../notifications/job.yaml")
	events, eventsErr := os.ReadFile("../notifications/events.json")
	if err := errors.Join(jobErr, eventsErr); err != nil {
		t.Fatal(err)
	}
	return scenario{string(job), "http://127.0.0.1:8089", "/readings", string(events), []string{
		"ALARM in freezer A: warmer than -15 C", "URGENT in dock 2: door open for 10 min", "ALARM in chiller B: compressor stopped",
	}}
}

func guideScenario(t *testing.T) scenario {
	text, err := os.ReadFile(guidePath)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("Expanso's guide is not beside the repository")
	} else if err != nil {
		t.Fatal(err)
	}
	guide := vendorManual{t, string(text)}
	s := scenario{job: guide.example("Complete job", "name:"), url: "https://RECEIVER_HOST", path: "/events", events: guide.example("\nevents.json", "[")}
	for line := range strings.Lines(guide.example("Check it", "  • ")) {
		s.texts = append(s.texts, strings.Trim(line, " •\n"))
	}
	return s
}

// install writes a.yaml, with only the receiver and the address changed, and any edits.
func (s scenario) install(t *testing.T, in *inbox, edits ...string) {
	documenttest.Files(t, strings.NewReplacer(append(edits, s.url, in.URL, "127.0.0.1:8088", "127.0.0.1:0")...).Replace(s.job))
}

func reading(ref string) string {
	return fmt.Sprintf(`{"ref":%q,"level":"alarm","room":"A","note":%[1]q}`, ref)
}

func textOf(ref string) string { return "ALARM in A: " + ref }

func TestNotificationJob(t *testing.T) {
	for name, load := range map[string]func(*testing.T) scenario{"example": exampleScenario, "guide": guideScenario} {
		for _, failures := range []int{0, 2} {
			t.Run(fmt.Sprintf("%s with %d failures", name, failures), func(t *testing.T) {
				s, in := load(t), startInbox(t)
				var events []json.RawMessage
				if err := json.Unmarshal([]byte(s.events), &events); err != nil || len(events) != 8 || len(s.texts) != 3 {
					t.Fatalf("%d events, %d texts, error %v", len(events), len(s.texts), err)
				}
				s.install(t, in)
				in.failures.Store(int64(failures))
				h := startHook(t, s.path)
				for _, event := range events {
					h.accept(string(event))
				}
				in.await(t, 3)
				h.stop(syscall.SIGTERM)

				h = startHook(t, s.path)
				h.accept(string(events[0]))
				h.stop(syscall.SIGTERM)
				if attempts := in.want(t, s.texts...); attempts != 3+failures {
					t.Errorf("%d attempts, want %d", attempts, 3+failures)
				}
				wantText(t, command(t, 0, "dead", "list"), "0 waiting (0 B), 0 dead")
			})
		}
	}
}

func TestAFailedEventIsNotItsOwnDuplicate(t *testing.T) {
	s, in := exampleScenario(t), startInbox(t)
	s.install(t, in, "retries: 4", "retries: 0", "100ms", "10ms")
	in.failures.Store(1 << 30)
	h := startHook(t, s.path)
	h.accept(reading("a"), reading("a"))
	redistest.Eventually(t, "the retries run out", func() bool { _, attempts := in.received(); return attempts > 2 })
	h.kill()

	in.failures.Store(0)
	h = startHook(t, s.path)
	h.accept(reading("a"))
	in.await(t, 1)
	h.stop(syscall.SIGTERM)
	in.want(t, textOf("a"))
}

func TestAnUnansweredEventIsNotItsOwnDuplicate(t *testing.T) {
	s, in := exampleScenario(t), startInbox(t)
	s.install(t, in)
	in.delay.Store(int64(patience))
	h := startHook(t, s.path)
	var sender sync.WaitGroup
	sender.Go(func() { h.post(reading("a")) })
	time.Sleep(200 * time.Millisecond) // to be killed in mid-delivery, though any moment must do
	h.kill()
	sender.Wait()

	in.delay.Store(0)
	h = startHook(t, s.path)
	h.accept(reading("a"))
	in.await(t, 1)
	h.stop(syscall.SIGTERM)
}

func TestSimultaneousTwinsNotifyOnce(t *testing.T) {
	s, in := exampleScenario(t), startInbox(t)
	s.install(t, in)
	in.delay.Store(int64(5 * time.Millisecond))
	h := startHook(t, s.path)
	var want []string
	for i := range 25 {
		var twins sync.WaitGroup
		for range 2 + i%3 {
			twins.Go(func() { h.accept(reading(fmt.Sprint(i))) })
		}
		twins.Wait()
		want = append(want, textOf(fmt.Sprint(i)))
	}
	in.await(t, len(want))
	h.stop(syscall.SIGTERM)
	in.want(t, want...)
}

// flood posts from many senders until the runner has answered enough, and kills it among them.
func (h *hook) flood(round, enough int) (answered []string) {
	const senders, most = 32, 2000
	var mu sync.Mutex
	var all sync.WaitGroup
	for sender := range senders {
		all.Go(func() {
			for i := range most {
				ref := fmt.Sprintf("%d-%d-%d", round, sender, i)
				if h.post(reading(ref)) != http.StatusOK {
					return
				}
				mu.Lock()
				if answered = append(answered, textOf(ref)); len(answered) == enough {
					_ = h.cmd.Process.Kill()
				}
				mu.Unlock()
			}
		})
	}
	all.Wait()
	if h.kill(); len(answered) < enough {
		h.t.Fatalf("only %d events were answered 200", len(answered))
	}
	return answered
}

func TestNoAnsweredEventIsLostToSIGKILL(t *testing.T) {
	for _, receiver := range []struct {
		name     string
		delay    time.Duration
		failures int64
		enough   int
	}{{"up", 0, 0, 300}, {"slow", 1500 * time.Millisecond, 0, 20}, {"down", 0, 1 << 30, 200}} {
		for _, inFlight := range []string{"max_in_flight: 1", "max_in_flight: 64"} {
			t.Run(receiver.name+" with "+inFlight, func(t *testing.T) {
				s, in := exampleScenario(t), startInbox(t)
				s.install(t, in, "max_in_flight: 1", inFlight)
				in.delay.Store(int64(receiver.delay))
				in.failures.Store(receiver.failures)
				owed := map[string]bool{}
				for round := range 2 {
					for _, text := range startHook(t, s.path).flood(round, receiver.enough) {
						owed[text] = true
					}
				}
				in.delay.Store(0)
				in.failures.Store(0)
				h := startHook(t, s.path)
				redistest.Eventually(t, "every answered event arrives", func() bool {
					texts, _ := in.received()
					for _, text := range texts {
						delete(owed, text)
					}
					return len(owed) == 0
				})
				h.stop(syscall.SIGTERM)
			})
		}
	}
}

func TestSilencesOfARunnerThatIsUp(t *testing.T) {
	s, in := exampleScenario(t), startInbox(t)
	s.install(t, in)
	h := startHook(t, s.path, "--listen", "localhost:0", "--label", "site=depot")
	wantText(t, command(t, 2, "silence", "add", "--rule", "cold-store-alert", "--for", "1h"), `did you mean "cold-store-alerts"`)
	command(t, 0, "silence", "add", "--when", "ref != 'loud'", "--for", "1h")
	posted := 0
	arrives := func() bool {
		before, _ := in.received()
		posted++
		h.accept(reading(fmt.Sprint(posted)))
		time.Sleep(20 * time.Millisecond)
		after, _ := in.received()
		return len(after) > len(before)
	}
	redistest.Eventually(t, "the silence takes hold", func() bool { return !arrives() })
	h.accept(reading("loud"))
	command(t, 0, "silence", "end", regexp.MustCompile(`[0-9a-f]{32}`).FindString(command(t, 0, "silence", "list")))
	redistest.Eventually(t, "the silence ends", arrives)
	h.stop(syscall.SIGTERM)
	if texts, _ := in.received(); !slices.Contains(texts, textOf("loud")) || len(texts) > posted {
		t.Errorf("of %d events and a loud one, these arrived: %q", posted, texts)
	}
}

func TestAJobForOtherLabelsDoesNotRun(t *testing.T) {
	exampleScenario(t).install(t, startInbox(t))
	r := start(t, nil, "run", "--label", "site=harbour", "a.yaml")
	r.awaitLog("idle until stopped")
	r.stop(syscall.SIGTERM)
	if wantText(t, r.log(), "is not labelled site=depot"); strings.Contains(r.log(), "listening") {
		t.Error("the job listened")
	}
}

func TestRedisStreamsShareTheirDedupe(t *testing.T) {
	server, in := redistest.Start(t), startInbox(t)
	documenttest.Files(t, fmt.Sprintf(`
input:
  redis_streams: {url: "redis://%s", streams: [north, south], consumer_group: desk, body_key: json}
pipeline:
  processors:
    - dedupe: {cache: seen, key: "${! this.text }"}
cache_resources:
  - {label: seen, redis: {url: "redis://%[1]s", prefix: "seen:"}}
output:
  http_client: {url: %q, headers: {Content-Type: application/json}}
`, server.Addr, in.URL))
	r := start(t, nil, "run", "a.yaml")
	publish(t, server, "north", "json", `{"text":"a"}`)
	awaitSettled(t, server, "north")
	publish(t, server, "south", "json", `{"text":"a"}`)
	publish(t, server, "south", "json", `{"text":"b"}`)
	awaitSettled(t, server, "south")
	in.await(t, 2)
	r.stop(syscall.SIGTERM)
	in.want(t, "a", "b")
	wantText(t, r.log(), "namespace seen:pipeline")
}
