package alerting_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

var simulations = flag.Int("simulations", 24, "how many seeds TestSimulation runs")

// TestSimulation runs engines on a virtual clock while their sources, sinks and
// store fail and they are reloaded, stopped and killed. The seed fixes the faults' schedule,
// though not how goroutines interleave.
func TestSimulation(t *testing.T) {
	for seed := range uint64(*simulations) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			inBubble(t, func(b *bench) { newWorld(b, seed).run() })
		})
	}
}

// A world is all that outlives an engine.
type world struct {
	*bench
	script   *rand.Rand // for the schedule
	inOrder  bool
	noisy    bool // with rules that dedupe and, if in order, digest
	capacity alerting.Capacity
	nodes    []*node

	mu        sync.Mutex // also held around commits, so that a check sees one moment
	dice      *rand.Rand // for single calls
	trouble   map[string]time.Time
	calm      bool
	delivered map[outcome]bool
	keys      map[outcome]string
	counted   map[string]int // by each digest, under its idempotency key
	once      map[int]bool   // the dedupe keys that have been delivered
	versions  map[int][]int  // as the ordered sink saw each key's
}

// An outcome is one event at one rule. The empty rule is for an unreadable event.
type outcome struct {
	rule  string
	event int
}

// keyOf gives three keys to each twelve events. A key that lived long would have
// its faults of order repaired by later events.
func keyOf(n int) int { return n/12*3 + n%3 }

func newWorld(b *bench, seed uint64) *world {
	w := &world{
		bench: b, script: rand.New(rand.NewPCG(seed, 1)), dice: rand.New(rand.NewPCG(seed, 2)), inOrder: seed%2 == 0,
		trouble: map[string]time.Time{}, delivered: map[outcome]bool{}, keys: map[outcome]string{}, versions: map[int][]int{},
		noisy: seed%8 >= 4, counted: map[string]int{}, once: map[int]bool{},
		nodes: make([]*node, 1+seed%3),
	}
	if len(w.nodes) > 1 {
		b.disk.Store = memory.NewShared()
	}
	if seed%4 >= 2 {
		w.capacity = alerting.Capacity{StoreBytes: 20_000, MemoryBytes: 200_000}
	}
	b.onAck = w.checkAck
	return w
}

// expected is the model: what the rules make of event n.
func expected(n int) []outcome {
	switch {
	case n%41 == 0:
		return []outcome{{"", n}}
	case n%5 == 0:
		return nil
	case n%2 == 0:
		return []outcome{{"keyed", n}, {"plain", n}}
	default:
		return []outcome{{"keyed", n}}
	}
}

func (w *world) run() {
	for i := range w.nodes {
		w.nodes[i] = w.boot(i)
	}
	events := 0
	for range 60 {
		for range w.script.IntN(30) {
			if events%41 == 0 {
				w.publish(`torn`)
			} else {
				w.publish(`{"key":%d,"n":%d}`, keyOf(events), events)
			}
			events++
		}
		w.disturb()
		time.Sleep(time.Duration(w.script.IntN(3000)) * time.Millisecond)
	}
	w.mu.Lock()
	w.calm = true
	w.mu.Unlock()
	pass(time.Minute)
	w.disturb()
	pass(15 * time.Minute)

	w.wantAcked(events)
	want(w, "left waiting", w.waiting(), 0)
	w.mu.Lock()
	defer w.mu.Unlock()
	stored := w.stored()
	for n := range events {
		for _, o := range expected(n) {
			if w.noisy && o.rule == "keyed" && !w.once[keyOf(n)] {
				w.Errorf("every event of key %d was dropped as a duplicate", keyOf(n))
			}
			if !w.delivered[o] && (o.rule == "keyed" || !stored[o]) {
				w.Errorf("%v was neither delivered nor given up", o)
			}
		}
	}
	uncounted := events - (events+40)/41 // the readable ones
	for _, count := range w.counted {
		uncounted -= count
	}
	if w.noisy && w.inOrder && uncounted != 0 {
		w.Errorf("the digests are short of %d events", uncounted)
	}
	for key, seen := range w.versions {
		if !w.inOrder {
			break
		}
		// A crash may repeat a run of deliveries, but skips none and ends on the latest.
		if latest := slices.Max(seen); seen[len(seen)-1] != latest {
			w.Errorf("key %d does not end on its latest event: %v", key, seen)
		}
	}
	for _, n := range w.nodes {
		want(w, "counted as lost", n.engine.Stats().Lost, 0)
	}
}

func (w *world) disturb() {
	for i, n := range w.nodes {
		if n.killed.Load() {
			n.kill()
			w.nodes[i] = w.boot(i)
		}
	}
	i := w.script.IntN(len(w.nodes))
	switch w.script.IntN(12) {
	case 0:
		w.nodes[i].kill()
		w.nodes[i] = w.boot(i)
	case 1:
		_ = w.nodes[i].engine.stop() // it may well leave events unsettled
		w.nodes[i] = w.boot(i)
	case 2:
		_, _ = dead.Replay(w.Context(), w.nodes[i], dead.Filter{}, dead.Options{}) // the store may be failing
	case 7, 8:
		w.nodes[i].reload()
	case 3, 4, 5, 6:
		parts := []string{"store", "store " + strconv.Itoa(i), "disk full", "slow disk", "source", "keyed", "plain", "keyed hangs", "plain hangs"}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.trouble[parts[w.script.IntN(len(parts))]] = time.Now().Add(time.Duration(w.script.IntN(15_000)) * time.Millisecond)
	}
}

// fails reports whether a part is out, or else fails by chance once in so many calls.
func (w *world) fails(part string, oneIn int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.calm && (time.Now().Before(w.trouble[part]) || oneIn > 0 && w.dice.IntN(oneIn) == 0)
}

func (w *world) dawdle() {
	w.mu.Lock()
	d := time.Duration(w.dice.IntN(8)) * time.Millisecond
	w.mu.Unlock()
	time.Sleep(d)
}

// checkAck is the promise: what is acknowledged is delivered, dropped by a rule or in the store.
func (w *world) checkAck(m source.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	stored := sync.OnceValue(w.stored)
	for _, o := range expected(int(m.Handle)) {
		if !w.delivered[o] && !stored()[o] {
			w.Errorf("%v was acknowledged, but is neither delivered nor stored", o)
		}
	}
}

func (w *world) stored() map[outcome]bool {
	found := map[outcome]bool{}
	tables, _ := w.disk.Tables(context.Background())
	for _, table := range tables {
		for _, r := range records(w, w.disk, table.Name) {
			d, err := layout.DecodeDelivery(r.Data)
			if table.Name == layout.DeadTable {
				var letter store.DeadLetter
				letter, err = layout.DecodeDeadLetter(r)
				d = letter.Delivery
			}
			n, _ := strconv.Atoi(d.EventID)
			if err == nil {
				found[outcome{d.Rule, n}] = true
			}
		}
	}
	return found
}

// A node is one process. Once it is killed, nothing that it does has any effect.
type node struct {
	store.Store
	world  *world
	slot   int
	engine *running
	in     *consumer
	killed atomic.Bool
}

var errKilled = errors.New("killed")

func (w *world) boot(slot int) *node {
	n := &node{Store: w.disk, world: w, slot: slot, in: w.consumer()}
	n.in.fault = func() error {
		if n.killed.Load() || w.fails("source", 20) {
			return errors.New("connection reset")
		}
		return nil
	}
	keyedRule := when("n % 5 != 0", to("keyed"))
	if w.inOrder {
		keyedRule = ordered(keyedRule)
	}
	cfg := alerting.Config{
		Store: n, Sources: map[string]source.Source{"in": n.in}, Sinks: sinks{"keyed": n, "plain": n},
		Rules:    []alerting.Rule{keyedRule, attempts(2, when("n % 5 != 0 and n % 2 == 0", to("plain")))},
		Capacity: w.capacity,
	}
	if w.noisy {
		once := when("n % 5 != 0", to("once"))
		once.Dedupe = &expiry.Dedupe{Key: template.MustKey("key"), For: time.Hour}
		cfg.Sinks["once"], cfg.Rules = n, append(cfg.Rules, once)
	}
	if w.noisy && w.inOrder {
		digest := says(`{"n":{{@alert.count}}}`, to("digest"))
		digest.Digest = &expiry.Digest{Key: template.MustKey("n % 3"), For: 5 * time.Second}
		cfg.Sinks["digest"], cfg.Rules = n, append(cfg.Rules, digest)
	}
	if w.script.IntN(4) > 0 { // otherwise its predecessor never returns
		cfg.Instance = "node " + strconv.Itoa(slot)
	}
	n.engine = w.startWith(cfg)
	return n
}

// reload changes what none of the model's rules depend on, in place or with a change of shift.
func (n *node) reload() {
	w := n.world
	w.reload(n.engine, func(cfg *alerting.Config) {
		cfg.Rules = slices.DeleteFunc(slices.Clone(cfg.Rules), func(r alerting.Rule) bool { return r.Name == "idle" })
		idle := named("idle", when("n < 0", to("plain")))
		switch w.script.IntN(4) {
		case 0:
			cfg.Rules = append(cfg.Rules, idle)
		case 1:
			cfg.Rules = append(cfg.Rules, with(idle, func(a *alerting.Action) { a.URL = template.Must(template.URL("https://idle.example")) }))
		case 2:
			cfg.Capacity.DeadFor += 24 * time.Hour
		}
	})
}

func (n *node) kill() {
	n.killed.Store(true)
	n.engine.cancel()
	pass(0)
	n.world.requeue(n.in)
}

func (n *node) Send(ctx context.Context, note sink.Notification) error {
	w := n.world
	for w.dawdle(); w.fails(note.Rule+" hangs", 0) && ctx.Err() == nil; {
		time.Sleep(100 * time.Millisecond)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case w.fails(note.Rule, 10):
		return errDown
	case w.fails("", 100):
		return sink.RetryAfter(errDown, 2*time.Second)
	case note.Rule == "plain" && w.fails("", 30):
		return errRefused
	case note.Rule == "plain" && w.fails("", 100):
		panic("boom")
	}
	if err := n.receive(note); err != nil || !w.fails("", 30) {
		return err
	}
	return errors.New("the reply was lost")
}

func (n *node) receive(note sink.Notification) error {
	w := n.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if n.killed.Load() {
		return errKilled
	}
	k := keyedOf(w, note.Body)
	switch note.Rule {
	case "once":
		w.once[k.Key] = true
		return nil
	case "digest":
		w.counted[note.IdempotencyKey] = k.N
		return nil
	}
	o := outcome{note.Rule, k.N}
	if !slices.Contains(expected(k.N), o) || w.delivered[o] && w.keys[o] != note.IdempotencyKey {
		w.Errorf("%v is unwanted, or has changed its idempotency key", o)
	}
	if note.Rule == "keyed" && w.inOrder {
		for earlier := k.N - 3; earlier >= 0 && keyOf(earlier) == k.Key; earlier -= 3 {
			if before := (outcome{"keyed", earlier}); slices.Contains(expected(earlier), before) && !w.delivered[before] {
				w.Errorf("%v overtook %v", o, before)
				break
			}
		}
		w.versions[k.Key] = append(w.versions[k.Key], k.N)
	}
	w.delivered[o], w.keys[o] = true, note.IdempotencyKey
	if !w.calm && w.dice.IntN(100) == 0 { // the worst moment to die
		time.AfterFunc(time.Duration(w.dice.IntN(12))*time.Millisecond, func() { n.killed.Store(true) })
	}
	return nil
}

// call runs one operation of the store, which may fail before or after it has had its effect.
func call[T any](n *node, op func() (T, error)) (result T, err error) {
	w := n.world
	if w.dawdle(); w.fails("store", 30) || w.fails(fmt.Sprint("store ", n.slot), 0) {
		return result, errDisk
	}
	w.mu.Lock()
	if err = errKilled; !n.killed.Load() {
		result, err = op()
	}
	w.mu.Unlock()
	if w.dawdle(); w.fails("", 30) {
		return *new(T), errors.New("the reply was lost")
	}
	return result, err
}

func (n *node) Commit(ctx context.Context, b *store.Batch) error {
	if len(b.Fences) == 0 {
		n.world.Error("a commit is not fenced")
	}
	if n.world.fails("disk full", 0) && slices.ContainsFunc(b.Writes, func(w store.Write) bool { return w.Data != nil }) {
		return errDisk
	}
	if n.world.fails("slow disk", 10) {
		time.Sleep(200 * time.Millisecond)
	}
	_, err := call(n, func() (bool, error) { return true, n.Store.Commit(ctx, b) })
	return err
}

func (n *node) Release(ctx context.Context, lease store.Lease) error {
	_, err := call(n, func() (bool, error) { return true, n.Store.Release(ctx, lease) })
	return err
}

func (n *node) Tables(ctx context.Context) ([]store.Table, error) {
	return call(n, func() ([]store.Table, error) { return n.Store.Tables(ctx) })
}

func (n *node) Scan(ctx context.Context, table string, after store.ID, limit int) ([]store.Record, error) {
	return call(n, func() ([]store.Record, error) { return n.Store.Scan(ctx, table, after, min(limit, 50)) })
}

func (n *node) Get(ctx context.Context, table string, ids []store.ID) ([][]byte, error) {
	return call(n, func() ([][]byte, error) { return n.Store.Get(ctx, table, ids) })
}

func (n *node) Claim(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	return call(n, func() ([]store.Answer, error) { return n.Store.Claim(ctx, claims) })
}

func (n *node) Acquire(ctx context.Context, want store.Lease, ttl time.Duration) (store.Lease, error) {
	return call(n, func() (store.Lease, error) { return n.Store.Acquire(ctx, want, ttl) })
}
