package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var soakFor = flag.Duration("soak", 10*time.Second, "how long TestSoak runs; from 5m, it also checks that nothing grows")

// TestSoak keeps one runner reading every kind of source, while its servers and its
// receiver fail and its file is edited.
func TestSoak(t *testing.T) {
	t.Parallel()
	s := &soak{t: t, plant: startPlant(t), inbox: startSoakInbox(t), metrics: vacantAddress(t), dice: rand.New(rand.NewPCG(1, 1))}
	s.runner = startReloading(t, s.job(), "--metrics", s.metrics, "--admin", "127.0.0.1:0")
	s.runner.awaitPage("/readyz", http.StatusOK, "ready")

	feeds, long := s.plant.feeds(), *soakFor >= 5*time.Minute
	if long {
		// Statements, rules and the source remember the IDs of up to so many events, which is no leak.
		feeds["redis"].sent = s.plant.preload(300_000)
		s.await(func() bool { return s.inbox.hasAll(feeds) })
	}
	ctx, stop := context.WithTimeout(t.Context(), *soakFor)
	defer stop()
	var tasks sync.WaitGroup
	for _, f := range feeds {
		tasks.Go(func() { f.run(ctx) })
	}
	tasks.Go(func() { s.watch(ctx) })
	faults := s.disturb(ctx)
	tasks.Wait()

	s.await(func() bool { return s.inbox.hasAll(feeds) })
	s.runner.stop(syscall.SIGTERM)
	log := s.runner.log()
	t.Logf("%d faults, %d reloads, %d bad files refused", faults, strings.Count(log, "msg=reloaded"), strings.Count(log, "is refused"))
	for name, f := range feeds {
		distinct, duplicates := s.inbox.from(name)
		if t.Logf("%s: %d events, %d lost, %d duplicates", name, f.sent, f.sent-distinct, duplicates); distinct != f.sent || f.sent == 0 {
			t.Fail()
		}
	}
	if !s.inbox.hasAll(feeds) {
		t.Errorf("something is missing: of %d events, the digests count %d and the statement %d", feeds["redis"].sent, s.inbox.counted("digest"), s.inbox.counted("window"))
	}
	if long {
		s.wantFlat()
	}
}

type soak struct {
	t       *testing.T
	plant   *plant
	inbox   *soakInbox
	runner  *reloading
	metrics string
	dice    *rand.Rand
	edition int
	samples map[string][]float64
}

// await leaves it to its caller to say what is missing.
func (*soak) await(done func() bool) {
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline) && !done(); {
		time.Sleep(200 * time.Millisecond)
	}
}

// job changes a rule with each edition, which takes effect in place, and the sink with every third, which pauses.
func (s *soak) job() string {
	job := "sources:\n" + s.plant.sources() + fmt.Sprintf(`
sinks: {out: {http: {url: %q, timeout: 2s, headers: {Edition: e%d}}}}
capacity: {dead_bytes: 200000}
streams:
  Tick: {from: redis, fields: {n: int}}
statements: ["insert into Counted select count(*) as n from Tick.win:time_batch(2 sec)"]
rules:
  - {name: guest%d, from: webhook, when: n %% 50 == 0, send: [{to: out, body: {rule: guest}}]}
  - {name: refused, from: webhook, when: n %% 10 == 0, send: [{to: out, body: {rule: refused}}]}
  - {name: deduped, from: pulsar, dedupe: {key: n, for: 30s}, send: [{to: out, body: {rule: deduped}}]}
  - {name: throttled, from: pulsar, throttle: {key: n, per: 10s}, send: [{to: out, body: {rule: throttled}}]}
  - {name: digest, from: redis, digest: {key: "{{n %% 5}}", for: 2s}, send: [{to: out, body: {rule: digest, n: "__stream__:@alert.count"}}]}
  - {name: window, from: Counted, send: [{to: out, body: {rule: window, n: "__stream__:n"}}]}
`, s.inbox.URL, s.edition/3, s.edition)
	for _, f := range soakStreams {
		job += fmt.Sprintf("  - {name: %s, from: %q, send: [{to: out, body: {rule: %[1]s, n: '__stream__:%[3]s'}, retry: {max_wait: 5s}}]}\n", f.name, f.stream, f.path)
	}
	return job
}

// disturb goes through every fault in turn, in a new order each round, with an edit between each two.
func (s *soak) disturb(ctx context.Context) (n int) {
	pause := min(2*time.Second, *soakFor/50)
	lasting := func(begin func() (end func())) func() {
		return func() {
			defer begin()()
			time.Sleep(pause + time.Duration(s.dice.Int64N(int64(pause))))
		}
	}
	faults := append(s.plant.faults(lasting),
		lasting(s.inbox.become(failing)), lasting(s.inbox.become(hanging)), s.inbox.CloseClientConnections,
		lasting(func() func() {
			s.runner.save(s.job() + "  - {from: nowhere}\n")
			return func() {}
		}))
	for {
		for _, i := range s.dice.Perm(len(faults)) {
			if ctx.Err() != nil {
				return n
			}
			faults[i]()
			n, s.edition = n+1, s.edition+1
			if s.runner.save(s.job()); n%2 == 0 {
				_ = s.runner.cmd.Process.Signal(syscall.SIGHUP) // if it is gone, nothing arrives
			}
			time.Sleep(2 * pause)
		}
	}
}

var soakGauge = regexp.MustCompile(`(?m)^(process_resident_memory_bytes|go_memstats_next_gc_bytes|process_open_fds|go_goroutines) (\S+)$`)

func (s *soak) watch(ctx context.Context) {
	s.samples = map[string][]float64{}
	for ; ctx.Err() == nil; time.Sleep(2 * time.Second) {
		request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://"+s.metrics+"/metrics", nil)
		request.Close = true
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			s.t.Error(err)
			return
		}
		page, _ := io.ReadAll(reply.Body)
		_ = reply.Body.Close()
		for _, m := range soakGauge.FindAllStringSubmatch(string(page), -1) {
			value, _ := strconv.ParseFloat(m[2], 64)
			s.samples[m[1]] = append(s.samples[m[1]], value)
		}
		if info, err := os.Stat(filepath.Join(s.runner.dir, "tocsin.db")); err == nil {
			s.samples["store_bytes"] = append(s.samples["store_bytes"], float64(info.Size()))
		}
	}
}

// wantFlat leaves the first quarter of the time for caches and histories to fill.
func (s *soak) wantFlat() {
	if len(s.samples) != 5 {
		s.t.Errorf("only %d figures were sampled", len(s.samples))
	}
	for name, all := range s.samples {
		var medians []float64
		for q := range 4 {
			quarter := slices.Sorted(slices.Values(all[q*len(all)/4 : (q+1)*len(all)/4]))
			medians = append(medians, quarter[len(quarter)/2])
		}
		if s.t.Logf("%s, the median of each quarter: %.0f", name, medians); medians[3] > 1.25*medians[1] {
			s.t.Errorf("%s has grown by over a quarter", name)
		}
	}
}

type mood int32

const (
	healthy mood = iota
	failing
	hanging
)

type soakInbox struct {
	*httptest.Server
	mood atomic.Int32

	mu     sync.Mutex
	copies map[string]map[int]int    // by rule and event
	counts map[string]map[string]int // by rule and idempotency key
}

func startSoakInbox(t *testing.T) *soakInbox {
	in := &soakInbox{copies: map[string]map[int]int{}, counts: map[string]map[string]int{"digest": {}, "window": {}}}
	for _, f := range soakStreams {
		in.copies[f.name] = map[int]int{}
	}
	in.Server = httptest.NewServer(in)
	t.Cleanup(in.Close)
	return in
}

func (in *soakInbox) become(m mood) func() (end func()) {
	return func() func() {
		in.mood.Store(int32(m))
		return func() { in.mood.Store(int32(healthy)) }
	}
}

func (in *soakInbox) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var sent struct {
		Rule string
		N    int
	}
	err := json.NewDecoder(req.Body).Decode(&sent)
	for mood(in.mood.Load()) == hanging && req.Context().Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case err != nil || mood(in.mood.Load()) != healthy:
		w.WriteHeader(http.StatusServiceUnavailable)
	case sent.Rule == "refused":
		w.WriteHeader(http.StatusUnprocessableEntity)
	case in.copies[sent.Rule] != nil:
		in.copies[sent.Rule][sent.N]++
	case in.counts[sent.Rule] != nil:
		in.counts[sent.Rule][req.Header.Get("Idempotency-Key")] = sent.N
	}
}

func (in *soakInbox) from(rule string) (distinct, duplicates int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, n := range in.copies[rule] {
		duplicates += n - 1
	}
	return len(in.copies[rule]), duplicates
}

func (in *soakInbox) counted(rule string) (events int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, n := range in.counts[rule] {
		events += n
	}
	return events
}

// hasAll also wants the digests and the statement to have counted each of their events exactly once.
func (in *soakInbox) hasAll(feeds map[string]*feed) bool {
	for name, f := range feeds {
		if distinct, _ := in.from(name); distinct < f.sent {
			return false
		}
	}
	return in.counted("digest") == feeds["redis"].sent && in.counted("window") == feeds["redis"].sent
}
