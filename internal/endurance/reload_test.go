package endurance_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

// Of the edits, every sixth has a mistake, which leaves fifty reloads.
const edits, badEvery = 60, 6

// An inbox counts the copies of each event that each rule has sent.
type inbox struct {
	url    string
	mu     sync.Mutex
	copies map[string]map[int]int
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{copies: map[string]map[int]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var sent struct {
			Rule string
			N    int
		}
		if err := json.NewDecoder(req.Body).Decode(&sent); err != nil {
			t.Error(err)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.copies[sent.Rule] == nil {
			in.copies[sent.Rule] = map[int]int{}
		}
		in.copies[sent.Rule][sent.N]++
	}))
	t.Cleanup(server.Close)
	in.url = server.URL
	return in
}

func (in *inbox) from(rule string) (distinct, duplicates int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, n := range in.copies[rule] {
		duplicates += n - 1
	}
	return len(in.copies[rule]), duplicates
}

func (in *inbox) distinct(rule string) int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.copies[rule])
}

// jobAt returns the job after some edits. Four rules stay, of which one is
// edited each time, while others come and go and the sink changes.
func jobAt(edit int, source, url string) string {
	job := fmt.Sprintf("sources: {in: %s}\nsinks: {out: {http: {url: %q, headers: {Edition: e%d}}}}\nrules:\n", source, url, edit/5)
	rule := func(name, settings, n string) {
		job += fmt.Sprintf("  - {name: %s, from: in, %s, send: [{to: out, body: {rule: %[1]s, n: '__stream__:%[3]s'}}]}\n", name, settings, n)
	}
	rule("steady", "when: n >= 0", "n")
	rule("edited", fmt.Sprintf("when: tenth == 0 and n > -%d", edit+1), "n")
	rule("deduped", "when: tenth == 1, dedupe: {key: key, for: 1h}", "key")
	rule("throttled", "when: tenth == 2, throttle: {key: key, per: 1h}", "key")
	switch edit % 4 {
	case 1:
		rule(fmt.Sprint("guest", edit), "when: tenth == 3", "n")
	case 2:
		rule(fmt.Sprint("guest", edit), "when: tenth == 3, dedupe: {key: key, for: 1h}", "key")
	case 3:
		rule(fmt.Sprint("guest", edit), "when: tenth == 3, throttle: {key: key, per: 1h}", "key")
	}
	if edit%badEvery == badEvery-1 {
		rule("wrong", "when: n >", "n")
	}
	return job
}

// keys is how many the deduped and throttled rules each see, over and over.
const keys = 50

func eventAt(n int) string {
	return fmt.Sprintf(`{"pad":%q,"n":%d,"tenth":%d,"key":%d}`, strings.Repeat("x", 450), n, n%10, n/10%keys)
}

// reloadUnderLoad edits the job while send is called for each event. It lets the
// events go in step with the edits, so that every reload meets some.
func reloadUnderLoad(t *testing.T, source string, senders int, send func(from, to int), settled func() bool) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGHUP")
	}
	events, in := size(6_000, 100_000), newInbox(t)
	file := writeJob(t, jobAt(0, source, in.url))
	r := startRunner(t, t.TempDir(), file, "--settle", "150ms")
	await(t, "the runner", func() bool { return strings.Contains(r.log.String(), "store use") })
	if strings.Contains(source, "webhook") {
		await(t, "the listener", func() bool { return strings.Contains(r.log.String(), "listening") })
	}
	began := time.Now()

	var next, allowed atomic.Int64
	var sending sync.WaitGroup
	defer sending.Wait()
	defer allowed.Store(int64(events))
	const batch = 10
	for range senders {
		sending.Go(func() {
			for from := next.Add(batch) - batch; from < int64(events); from = next.Add(batch) - batch {
				for from >= allowed.Load() {
					time.Sleep(time.Millisecond)
				}
				send(int(from), int(from+batch))
			}
		})
	}

	outcomes := func() (reloaded, refused int) {
		log := r.log.String()
		return strings.Count(log, "msg=reloaded"), strings.Count(log, "is refused")
	}
	for edit := 1; edit <= edits; edit++ {
		save(t, file, jobAt(edit, source, in.url), edit%3 == 0)
		delay := 150 * time.Millisecond
		if edit%2 == 0 {
			if delay = 50 * time.Millisecond; r.process.Signal(syscall.SIGHUP) != nil {
				t.Fatal("the runner is gone")
			}
		}
		// The share is let go bit by bit, from a little before the reload is due until it is done.
		time.Sleep(delay - 20*time.Millisecond)
		share := int64(events * edit / edits)
		await(t, "a reload", func() bool {
			allowed.Store(min(share, allowed.Load()+int64(events/edits/8)))
			reloaded, refused := outcomes()
			return reloaded+refused >= edit
		})
		allowed.Store(share)
	}
	sending.Wait()
	await(t, "the last event", func() bool { return t.Failed() || settled() && in.distinct("steady") >= events })
	_ = r.process.Signal(syscall.SIGTERM)
	await(t, "the runner to stop", func() bool { return strings.Contains(r.log.String(), "msg=stopped") })

	reloaded, refused := outcomes()
	t.Logf("%d events, %d reloads and %d refused in %v", events, reloaded, refused, time.Since(began).Round(time.Millisecond))
	if refused != edits/badEvery || reloaded != edits-refused {
		t.Error("want every edit but the bad ones to be a reload")
	}
	for rule, want := range map[string]int{"steady": events, "edited": events / 10, "deduped": keys, "throttled": keys} {
		distinct, duplicates := in.from(rule)
		t.Logf("%s: %d delivered, %d lost, %d duplicates", rule, distinct, want-distinct, duplicates)
		if distinct != want || duplicates != 0 {
			t.Fail()
		}
	}
	met := 0
	for edit := range edits {
		distinct, duplicates := in.from(fmt.Sprint("guest", edit))
		if met += min(distinct, 1); duplicates > 0 {
			t.Errorf("the rule of edit %d sent %d duplicates", edit, duplicates)
		}
	}
	if t.Logf("%d of the rules that came and went met events", met); met == 0 {
		t.Fail()
	}
}

// save writes in place, or else as the editors do that rename over the file.
func save(t *testing.T, file, text string, inPlace bool) {
	t.Helper()
	written := file
	if !inPlace {
		written += ".new"
	}
	if err := os.WriteFile(written, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(written, file); err != nil {
		t.Fatal(err)
	}
}

func TestFiftyReloadsOfAStream(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	source := fmt.Sprintf("{redis: {address: %q, stream: events, group: alerts, field: event}}", server.Addr)
	reloadUnderLoad(t, source, 4, func(from, to int) {
		pipe := server.Client.Pipeline()
		for n := from; n < to; n++ {
			pipe.XAdd(t.Context(), &redis.XAddArgs{Stream: "events", Values: []string{"event", eventAt(n)}})
		}
		if _, err := pipe.Exec(t.Context()); err != nil {
			t.Error(err)
		}
	}, func() bool { return acknowledged(t, server) })
}

func TestFiftyReloadsOfAWebhook(t *testing.T) {
	t.Parallel()
	vacant, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = vacant.Close()
	senders := size(8, 64)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	var refused, slowest atomic.Int64
	reloadUnderLoad(t, fmt.Sprintf("{webhook: {address: %q}}", vacant.Addr()), senders, func(from, to int) {
		for n := from; n < to; n++ {
			began := time.Now()
			if err := post(t, client, "http://"+vacant.Addr().String(), eventAt(n)); err != nil && refused.Add(1) == 1 {
				t.Errorf("event %d: %v", n, err)
			}
			slowest.Store(max(slowest.Load(), int64(time.Since(began))))
		}
	}, func() bool { return true }) // each was settled before its reply
	t.Logf("%d requests refused; the slowest took %v", refused.Load(), time.Duration(slowest.Load()).Round(time.Millisecond))
}

func post(t *testing.T, client *http.Client, url, body string) error {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", reply.Status, text)
	}
	return nil
}
