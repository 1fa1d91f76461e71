package sms_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/sink/sms"
)

const authToken = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"

// mockTwilio checks each request's form, and leaves the reply to answer.
func mockTwilio(t *testing.T, answer http.HandlerFunc) sms.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		got := []string{r.Method, r.URL.String(), user, password, r.PostFormValue("From"), r.PostFormValue("To")}
		want := []string{"POST", "/2010-04-01/Accounts/AC1/Messages.json", "AC1", authToken, "+12025550100", phone}
		if !slices.Equal(got, want) || len(r.PostForm["To"]) != 1 {
			t.Errorf("got %q with the form %q, want %q", got, r.PostForm, want)
		}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return sms.Config{To: []string{phone}, Twilio: &sms.Twilio{
		URL: server.URL, Proxy: "none", AccountSID: "AC1", AuthToken: authToken, From: "+12025550100",
	}}
}

func TestTwilioConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
		var mu sync.Mutex
		var bodies [][]byte
		var broken atomic.Bool
		cfg := mockTwilio(t, func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			bodies = append(bodies, []byte(r.PostFormValue("Body")))
			w.WriteHeader(http.StatusCreated)
		})
		return sinktest.Fixture{
			Open: func() (sink.Sink, error) { return sms.New(cfg) },
			Received: func() ([][]byte, error) {
				mu.Lock()
				defer mu.Unlock()
				return slices.Clone(bodies), nil
			},
			Break: func() func() {
				broken.Store(true)
				return func() { broken.Store(false) }
			},
			Stall: func() func() {
				mu.Lock()
				return mu.Unlock
			},
		}
	})
}

func TestTwilioRefusals(t *testing.T) {
	for _, c := range []struct {
		status, code int
		want         string
	}{{400, 21211, "final"}, {401, 20003, "final"}, {400, 21611, "pause"}, {429, 20429, "pause"}, {500, 20500, "retry"}} {
		cfg := mockTwilio(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"code":%d,"message":"no: %s, %s"}`, c.code, authToken, r.Header.Get("Authorization"))
		})
		cfg.To = []string{"+12025550198", "+12025550199"}
		n := text("a&To=+12025550199")
		n.Recipient = phone
		err := open(t, cfg).Send(t.Context(), n)
		said := fmt.Sprint(err)
		if verdict(err) != c.want || !strings.Contains(said, fmt.Sprint("code ", c.code)) ||
			strings.Contains(said, authToken) || strings.Contains(said, "QUMx") { // "AC1" in base64
			t.Errorf("code %d: %s (%v), want %s and no secret", c.code, verdict(err), err, c.want)
		}
	}
}
