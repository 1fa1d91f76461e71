package subscribe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/internal/leaktest"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func rooms(provider ngsi.Endpoint) Want {
	return Want{Provider: provider, Reference: "http://tocsin.test/ngsi10/notifyContext", Entity: ngsi.Entity{
		Type: "Room", ID: "Room.*", Pattern: true, Attributes: []ngsi.Attribute{{Name: "temperature"}},
	}}
}

func start(t *testing.T, state source.State, cfg Config) *Manager {
	t.Helper()
	m := New(cfg)
	if err := m.Load(t.Context(), state); err != nil {
		t.Fatal(err)
	}
	m.Start(t.Context())
	t.Cleanup(func() { abandon(m) })
	return m
}

// abandon leaves the provider and the store as a crash would.
func abandon(m *Manager) {
	m.Keep()
	m.Close()
}

func saved(t *testing.T, state source.State) string {
	t.Helper()
	data, err := state.Position.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func captureLog(state *source.State) *logBuffer {
	b := new(logBuffer)
	state.Log = slog.New(slog.NewTextHandler(b, nil))
	return b
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A world is a v1 provider in memory, and a store, on a virtual clock.
type world struct {
	*testing.T
	state source.State

	mu sync.Mutex
	quirks
	made     int
	requests []string // host and operation
	held     map[string]held
}

type quirks struct {
	grant                                 time.Duration
	down, hangs, cannotRenew, loseReplies bool
	beforeReply                           func()
}

type held struct {
	reference string
	expires   time.Time
}

func simulate(t *testing.T, q quirks, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(&world{T: t, state: sourcetest.NewState(t), quirks: q, held: map[string]held{}})
	})
}

func simulated() Want { return rooms(ngsi.Endpoint{URL: "http://provider.test"}) }

func (w *world) start(wants ...Want) *Manager {
	defer synctest.Wait()
	return start(w.T, w.state, Config{Wants: wants, Transport: w})
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) set(q quirks) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.quirks = q
}

func (w *world) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.held)
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	var req requestV1
	if err := cmp.Or(json.NewDecoder(r.Body).Decode(&req), r.Context().Err()); err != nil {
		return nil, err
	}
	reply, q := httptest.NewRecorder(), quirks{}
	func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.requests = append(w.requests, r.URL.Host+" "+path.Base(r.URL.Path))
		if q = w.quirks; !q.down && !q.hangs {
			fmt.Fprint(reply, w.serve(path.Base(r.URL.Path), req))
		}
	}()
	if q.hangs {
		<-r.Context().Done()
	}
	if q.beforeReply != nil && req.Reference != "" {
		q.beforeReply()
	}
	if q.down || q.hangs || q.loseReplies {
		return nil, errors.New("connection reset")
	}
	return reply.Result(), r.Context().Err()
}

func (w *world) serve(operation string, req requestV1) string {
	id := req.SubscriptionID
	sub, known := w.held[id]
	switch {
	case operation == "subscribeContext":
		w.made++
		id, sub.reference = fmt.Sprint("s", w.made), req.Reference
	case operation == "unsubscribeContext":
		delete(w.held, id)
		return `{"statusCode":{"code":200}}`
	case w.cannotRenew:
		return `{"subscribeError":{"errorCode":{"code":"403"}}}`
	case !known || sub.expires.Before(time.Now()):
		return `{"subscribeError":{"errorCode":{"code":"404"}}}`
	}
	granted := cmp.Or(w.grant, parseDuration(req.Duration))
	w.held[id] = held{sub.reference, time.Now().Add(granted)}
	return fmt.Sprintf(`{"subscribeResponse":{"subscriptionId":%q,"duration":%q}}`, id, formatDuration(granted))
}

func (w *world) live() map[string]held {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.held, func(_ string, sub held) bool { return sub.expires.Before(time.Now()) })
	return maps.Clone(w.held)
}

func (w *world) wantLive(ids ...string) {
	w.Helper()
	synctest.Wait()
	if got := slices.Sorted(maps.Keys(w.live())); !slices.Equal(got, ids) {
		w.Fatalf("the provider has %q, want %q", got, ids)
	}
}

// publish reports a reading through every subscription, and returns how many events it made.
func (w *world) publish(m *Manager, reading uint64) (events int) {
	for id, sub := range w.live() {
		if m.Admit(id, sub.reference, func() uint64 { return reading }) == Accept {
			events++
		}
	}
	return events
}

func (w *world) wantOneEvent(m *Manager, reading uint64) {
	w.Helper()
	if events := w.publish(m, reading); events != 1 {
		w.Fatalf("at %s a reading made %d events, want 1", time.Now().Format(time.TimeOnly), events)
	}
}
