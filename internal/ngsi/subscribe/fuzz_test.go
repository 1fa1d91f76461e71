package subscribe

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

// FuzzDecode takes its input as the saved subscriptions, and as the lifetime that a provider grants.
func FuzzDecode(f *testing.F) {
	saved, err := os.ReadFile("testdata/position-1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Add([]byte("P1Y2M3DT4H5M6.5S"))
	f.Add([]byte("P999Y"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lifetime := parseDuration(string(data)); lifetime < 0 {
			t.Errorf("%s lasts %v", data, lifetime)
		}
		records, _ := decode(data)
		for _, r := range records {
			e, _ := r.Provider.endpoint(nil)
			addressOf(e).LogValue()
			if len(r.Key) != keyLength {
				t.Errorf("got the key %q", r.Key)
			}
		}
	})
}

// A cannedReply answers every request.
type cannedReply struct {
	status         int
	location, body string
}

func (c cannedReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Header: http.Header{"Location": {c.location}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

// FuzzReply takes its input as a provider's answer to each operation.
func FuzzReply(f *testing.F) {
	const secret = "t0k3n" // as a user with no password
	f.Add(200, "", `{"subscribeResponse":{"subscriptionId":"a","duration":"PT1S"}}`)
	f.Add(200, "", `{"orionError":{"code":"404","details":"`+secret+`"}}`)
	f.Add(201, "/v2/subscriptions/a%20", `[{"id":"a","notification":{"http":{"url":"?tocsin=k"}}}]`)
	f.Add(201, "%"+secret, "")
	f.Fuzz(func(t *testing.T, status int, location, body string) {
		c := newClient(cannedReply{status, location, body}, time.Hour)
		for _, version := range []ngsi.Version{ngsi.V1, ngsi.V2} {
			p := ngsi.Endpoint{URL: "http://" + secret + "@localhost", Version: version}
			id, granted, err := c.subscribe(t.Context(), &Want{Provider: p}, "k")
			if err == nil && (!isID(id) || granted < time.Second || status/100 != 2) {
				t.Errorf("%d grants %q for %v", status, id, granted)
			}
			_, renewErr := c.renew(t.Context(), p, "a")
			_, findErr := c.find(t.Context(), p, "k")
			for _, err := range []error{err, renewErr, findErr} {
				if err != nil && strings.Contains(err.Error(), secret) {
					t.Errorf("got %v", err)
				}
			}
		}
	})
}
