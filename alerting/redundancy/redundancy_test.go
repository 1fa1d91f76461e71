package redundancy_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/redundancy"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func Example() {
	db := memory.New()
	side, err := redundancy.New(redundancy.Config{Store: db, Token: "shared by the pair"}) // the secondary also has PrimaryURL
	if err != nil {
		log.Fatal(err)
	}
	http.NewServeMux().Handle("/redundancy", side)
	_, err = alerting.New(alerting.Config{Store: db, Duty: side})
	fmt.Println(err)
	// Output: <nil>
}

// A world has a log that grows by one row a second, and a receiver.
type world struct {
	t       *testing.T
	began   time.Time
	primary atomic.Pointer[node]
	split   atomic.Bool

	mu       sync.Mutex
	received []int
}

// A node is one side: its engine's source, its sink, and its way to the primary.
type node struct {
	*world
	side      *redundancy.Side
	stop      func()
	dead, cut atomic.Bool // cut off from the receiver
	position  source.Position
	next      int
}

func (w *world) start(db store.Store, primaryURL string) *node {
	n := &node{world: w}
	quiet := slog.New(slog.DiscardHandler)
	var sideErr error
	n.side, sideErr = redundancy.New(redundancy.Config{Store: db, PrimaryURL: primaryURL, Token: "t", Client: &http.Client{Transport: n}, Logger: quiet})
	engine, err := alerting.New(alerting.Config{
		Store: db, Duty: n.side, Logger: quiet, Sources: map[string]source.Source{"log": n}, Sinks: map[string]sink.Sink{"out": n},
		Rules: []alerting.Rule{{From: "log", Send: []alerting.Action{{To: "out", OrderBy: template.MustKey("'all'")}}}},
	})
	if err := errors.Join(sideErr, err); err != nil {
		w.t.Fatal(err)
	}
	if primaryURL == "" {
		w.primary.Store(n)
	}
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() { _ = engine.Run(ctx) })
	n.stop = func() {
		n.dead.Store(true)
		cancel()
		running.Wait()
	}
	w.t.Cleanup(n.stop)
	return n
}

func (n *node) RoundTrip(r *http.Request) (*http.Response, error) {
	primary := n.primary.Load()
	if primary.dead.Load() || n.split.Load() {
		return nil, errors.New("connection refused")
	}
	reply := httptest.NewRecorder()
	primary.side.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func (n *node) Open(ctx context.Context, state source.State) error {
	saved, err := state.Position.Load(ctx)
	n.position = state.Position
	n.next, _ = strconv.Atoi(string(saved))
	return err
}

func (n *node) Read(ctx context.Context, dst []source.Message) (int, error) {
	select {
	case <-time.After(time.Until(n.began.Add(time.Duration(n.next) * time.Second))):
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	dst[0] = source.Message{ID: strconv.Itoa(n.next), Data: []byte(strconv.Itoa(n.next)), Handle: uint64(n.next)}
	n.next++
	return 1, nil
}

func (n *node) Ack(ctx context.Context, done []source.Result) error {
	if i := slices.IndexFunc(done, func(r source.Result) bool { return r.Err != nil }); i >= 0 {
		done = done[:i]
	}
	if len(done) == 0 || n.dead.Load() {
		return nil
	}
	return n.position.Save(ctx, strconv.AppendUint(nil, done[len(done)-1].Handle+1, 10))
}

func (n *node) Send(_ context.Context, note sink.Notification) error {
	if n.dead.Load() || n.cut.Load() {
		return errors.New("connection refused")
	}
	row, err := strconv.Atoi(string(note.Body))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.received = append(n.received, row)
	return err
}

// at waits until just after the given second, and checks who is at work.
func (w *world) at(second int, primary, secondary *node, want string) {
	w.t.Helper()
	time.Sleep(time.Until(w.began.Add(time.Duration(second)*time.Second + 100*time.Millisecond)))
	synctest.Wait()
	got := map[[2]bool]string{{}: "neither", {true, false}: "primary", {false, true}: "secondary", {true, true}: "both"}
	if got := got[[2]bool{primary.side.Working() && !primary.dead.Load(), secondary.side.Working()}]; got != want {
		w.t.Fatalf("at %d s %s works, want %s", second, got, want)
	}
}

// check wants every row so far, with no gap, ending on the latest.
func (w *world) check(mostRepeats int) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	rows, furthest := int(time.Since(w.began)/time.Second)+1, -1
	for _, row := range w.received {
		if row > furthest+1 {
			w.t.Fatalf("a gap before %d in %v", row, w.received)
		}
		furthest = max(furthest, row)
	}
	if w.received[len(w.received)-1] != rows-1 || len(w.received) > rows+mostRepeats {
		w.t.Fatalf("want %d rows and at most %d repeats, got %v", rows, mostRepeats, w.received)
	}
}

func inWorld(t *testing.T, test func(w *world, primary, secondary *node, stores [2]store.Store)) {
	synctest.Test(t, func(t *testing.T) {
		w, stores := &world{t: t, began: time.Now()}, [2]store.Store{memory.New(), memory.New()}
		primary := w.start(stores[0], "")
		synctest.Wait()
		test(w, primary, w.start(stores[1], "http://primary.test"), stores)
	})
}

func TestTakeoverAndFallbackFollowTheThresholds(t *testing.T) {
	inWorld(t, func(w *world, primary, secondary *node, _ [2]store.Store) {
		w.at(33, primary, secondary, "primary")
		primary.stop()
		w.at(49, primary, secondary, "neither")
		w.at(50, primary, secondary, "secondary") // the polls at 35, 40, 45 and 50 s have failed
		w.at(101, primary, secondary, "secondary")
		primary = w.start(memory.New(), "") // even with its disk gone
		w.at(104, primary, secondary, "secondary")
		w.at(105, primary, secondary, "primary")
		w.check(5)
	})
}

func TestPositionWaitsForTheReceiverAndNotTheStore(t *testing.T) {
	inWorld(t, func(w *world, primary, secondary *node, stores [2]store.Store) {
		w.at(10, primary, secondary, "primary")
		primary.cut.Store(true)
		w.at(60, primary, secondary, "primary")
		if tables, err := stores[0].Tables(t.Context()); len(tables) > 0 || err != nil {
			t.Fatalf("stored %v, %v", tables, err)
		}
		primary.stop()
		secondary.stop() // and it restarts with no primary to ask
		secondary = w.start(stores[1], "http://primary.test")
		w.at(100, primary, secondary, "secondary")
		w.check(0)
	})
}

func TestAfterASplitThePrimaryGoesOnFromTheSecondary(t *testing.T) {
	inWorld(t, func(w *world, primary, secondary *node, _ [2]store.Store) {
		w.at(11, primary, secondary, "primary")
		w.split.Store(true)
		w.at(40, primary, secondary, "both")
		secondary.cut.Store(true)
		w.at(61, primary, secondary, "both")
		w.split.Store(false)
		w.at(90, primary, secondary, "primary")
		w.check(60)
	})
}

func TestPrimaryWorksAloneIfNoSecondaryPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, began: time.Now()}
		primary := w.start(memory.New(), "")
		time.Sleep(13*time.Second + 100*time.Millisecond)
		if w.check(0); !primary.side.Working() {
			t.Fatal("it is not at work")
		}
	})
}

func TestPollsMustBeProven(t *testing.T) {
	for _, c := range []struct {
		token, from, header string
		want                int
	}{
		{"t", "127.0.0.1:1", "Bearer u", http.StatusUnauthorized},
		{"", "192.0.2.1:1", "", http.StatusUnauthorized},
		{"t", "192.0.2.1:1", "Bearer t", http.StatusServiceUnavailable}, // admitted, but not running
		{"", "127.0.0.1:1", "", http.StatusServiceUnavailable},
	} {
		side, err := redundancy.New(redundancy.Config{Store: memory.New(), Token: c.token})
		if err != nil {
			t.Fatal(err)
		}
		request, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"version":1}`)), httptest.NewRecorder()
		request.RemoteAddr = c.from
		request.Header.Set("Authorization", c.header)
		if side.ServeHTTP(reply, request); reply.Code != c.want {
			t.Errorf("%+v: got %d", c, reply.Code)
		}
	}
}

func TestVersion1Opens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, db := &world{t: t, began: time.Now()}, memory.New()
		stored := store.Value{Name: "redundancy", Data: []byte(`{"version":1,"working":true,"term":3,"saves":9,"positions":{"log":"MTI="}}`)}
		if err := db.Commit(t.Context(), &store.Batch{Values: []store.Value{stored}}); err != nil {
			t.Fatal(err)
		}
		w.start(db, "")
		time.Sleep(13500 * time.Millisecond)
		synctest.Wait()
		if !slices.Equal(w.received, []int{12, 13}) {
			t.Fatalf("got %v", w.received)
		}
	})
}
