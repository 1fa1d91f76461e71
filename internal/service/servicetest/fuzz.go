package servicetest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/conformance"
	"github.com/tocsin/tocsin/sink"
)

// canned gives its reply to every request, with no network.
type canned Reply

func (c canned) RoundTrip(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.Status, Header: c.Header, Body: io.NopCloser(strings.NewReader(c.Body))}, req.Body.Close()
}

// Fuzz is [FuzzReplies] from the replies that svc is known to give.
func (svc Service) Fuzz(f *testing.F) {
	seeds := []Reply{svc.Accepted}
	for _, refusal := range svc.Refusals {
		seeds = append(seeds, refusal.Reply)
	}
	FuzzReplies(f, svc.Open, Text("a"), seeds...)
}

// FuzzReplies holds a sink to a sound verdict on n, whatever it is answered: a failure
// is never a delivery, a wait is an hour at most, and an error is short and free of [Secret].
func FuzzReplies(f *testing.F, open func(origin string, client *http.Client) (sink.Sink, error), n sink.Notification, seeds ...Reply) {
	const longestError = 4 << 10
	for _, seed := range append(seeds, Reply{Status: http.StatusBadRequest, Body: Secret}) {
		f.Add(seed.Status, seed.Header.Get("Retry-After"), seed.Body)
	}
	f.Fuzz(func(t *testing.T, status int, wait, body string) {
		// A sink may remember a reply, so each gets its own.
		out, err := open("http://localhost", &http.Client{Transport: canned{Status: status, Body: body, Header: http.Header{
			"Retry-After": {wait}, "X-Ratelimit-Reset-After": {wait}, "X-Ratelimit-Remaining": {"0"},
		}}})
		if err != nil {
			t.Fatal(err)
		}
		defer conformance.Close(t, out)
		err = out.Send(t.Context(), n)
		switch delay, throttled := sink.RetryDelay(err); {
		case err == nil && status/100 != 2:
			t.Errorf("%d is a delivery", status)
		case err == nil:
		case delay > time.Hour, throttled && sink.IsPermanent(err), status == http.StatusTooManyRequests && !throttled:
			t.Errorf("%v: permanent %t, throttled %t for %v", err, sink.IsPermanent(err), throttled, delay)
		case len(err.Error()) > longestError || strings.Contains(err.Error(), Secret):
			t.Errorf("got %v", err)
		}
	})
}
