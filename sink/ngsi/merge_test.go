package ngsi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	"github.com/tocsin/tocsin/sink"
)

type rig struct {
	*ngsitest.Server
	t   *testing.T
	out *Sink
}

func newRig(t *testing.T, version Version, batch int) rig {
	broker := ngsitest.New(t)
	out, err := New(Config{Endpoint: broker.Endpoint(version), Entity: Entity{Type: "Tank"}, Batch: batch})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	return rig{broker, t, out}
}

func tank(number int, value string) sink.Notification {
	return sink.Notification{Body: fmt.Appendf(nil, `{"id":"urn:t:%d","a":%q}`, number, value)}
}

func someTanks(count int, value string) (all []sink.Notification) {
	for i := range count {
		all = append(all, tank(i, value))
	}
	return all
}

// together sends notifications as if they had all been waiting.
func (r rig) together(all ...sink.Notification) []error {
	updates, errs := make([]update, len(all)), make([]error, len(all))
	for i, n := range all {
		var err error
		if updates[i], err = r.out.prepare(n); err != nil {
			r.t.Fatal(err)
		}
	}
	if err := r.out.flush(r.t.Context(), updates, errs); err != nil {
		r.t.Fatal(err)
	}
	return errs
}

func (r rig) expect(requests, updates int) {
	r.t.Helper()
	if got, taken := len(r.Requests()), len(r.Updates()); got != requests || taken != updates {
		r.t.Errorf("%d requests made %d updates, want %d and %d", got, taken, requests, updates)
	}
}

func TestEachEntityHasItsOwnOutcome(t *testing.T) {
	for version, requests := range map[Version]int{V1: 1, V2: 11, LD: 1} {
		r := newRig(t, version, 8)
		r.Refuse("urn:t:2", http.StatusBadRequest)
		r.Refuse("urn:t:5", http.StatusInternalServerError)
		for i, err := range r.together(someTanks(8, "x")...) {
			if (err != nil) != (i == 2 || i == 5) || sink.IsPermanent(err) != (i == 2) ||
				err != nil && !strings.Contains(err.Error(), fmt.Sprint("refused urn:t:", i)) {
				t.Errorf("%s, entity %d: %v", version, i, err)
			}
		}
		r.expect(requests, 6)
	}
}

func TestAFailureOfTheBrokerIsNotTriedInHalves(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		r := newRig(t, V2, 0)
		r.Break(status)
		if errs := r.together(someTanks(8, "x")...); slices.Contains(errs, nil) {
			t.Errorf("%d gave %v", status, errs)
		}
		r.expect(1, 0)
	}
}

func TestARefusalOfNobodyKnownIsTriedInHalves(t *testing.T) {
	r := newRig(t, LD, 0)
	r.Inject(func(w http.ResponseWriter, _ *http.Request) bool {
		first := len(r.Requests()) == 1
		if first {
			w.WriteHeader(http.StatusMultiStatus)
			fmt.Fprint(w, `{"errors":[{"entityId":"no ID","error":{"status":400}}]}`)
		}
		return first
	})
	r.together(someTanks(4, "x")...)
	r.expect(3, 4)
}

func TestWhatCannotShareARequest(t *testing.T) {
	elsewhere := tank(1, "x")
	elsewhere.Headers = event.Fields{{Name: "Fiware-ServicePath", Value: "/south"}}
	traced := someTanks(3, "x")
	traced[0].Headers = event.Fields{{Name: "traceparent", Value: "a"}, {Name: "tracestate", Value: "b"}}
	traced[1].Headers = event.Fields{{Name: "traceparent", Value: "c"}}
	for name, c := range map[string]struct {
		version  Version
		all      []sink.Notification
		requests int
	}{
		"one entity twice":  {LD, []sink.Notification{tank(0, "x"), tank(1, "x"), tank(0, "y")}, 2},
		"other headers":     {V2, []sink.Notification{tank(0, "x"), elsewhere}, 2},
		"other traces can":  {V2, traced, 1},
		"too many bytes":    {V2, someTanks(5, strings.Repeat("x", 400<<10)), 3},
		"too long an echo ": {V1, someTanks(20, strings.Repeat("x", 7<<10)), 10},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.version, 100)
			r.together(c.all...)
			r.expect(c.requests, len(c.all))
		})
	}
}

func TestConcurrentSendsMergeExceptInV1(t *testing.T) {
	const senders = 50
	for _, version := range []Version{V1, V2, LD} {
		r := newRig(t, version, 0)
		resume := r.Stall()
		var started, done sync.WaitGroup
		started.Add(senders)
		for _, n := range someTanks(senders, "x") {
			done.Go(func() {
				started.Done()
				if err := r.out.Send(t.Context(), n); err != nil {
					t.Error(err)
				}
			})
		}
		started.Wait()
		resume()
		done.Wait()
		if got := len(r.Requests()); (got == senders) != (version == V1) || len(r.Updates()) != senders {
			t.Errorf("%s: %d requests made %d updates", version, got, len(r.Updates()))
		}
	}
}
