package webhook_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
	"github.com/tocsin/tocsin/source/webhook"
)

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
		src := build(t, webhook.Config{Address: anyPort})
		client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		return sourcetest.Fixture{
			Open: func() (source.Source, error) { return src, nil },
			Publish: func(_ context.Context, data []byte) error {
				h := hook{url: "http://" + src.Addr().String(), client: client}
				if a := h.post(string(data)); a.status != http.StatusOK {
					return errors.New(a.body)
				}
				return nil
			},
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := webhook.New(webhook.Config{
		Address: "http://localhost", Path: "events", Methods: []string{"SEND"}, MaxBytes: 1 << 30, Timeout: -1,
		Token: "hunter2\nx", Secrets: []string{"hunter2"}, TLS: webhook.TLS{ClientCAFile: "ca.pem"}, Headers: []string{"Authorization", "a b"},
	})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
	for field := range strings.FieldsSeq("address path methods[0] max_bytes timeout token secrets[0] tls.cert_file headers[0] headers[1]") {
		if strings.Count("\n"+err.Error(), "\n"+field+": ") != 1 {
			t.Errorf("want one mistake in %s:\n%v", field, err)
		}
	}
}

func TestAnAddressInUseIsFatal(t *testing.T) {
	address := open(t, webhook.Config{}).Addr().String()
	second := build(t, webhook.Config{Address: address})
	err := second.Open(t.Context(), sourcetest.NewState(t))
	if !source.IsFatal(err) || !strings.Contains(err.Error(), "cannot listen on "+address) || second.Ready() {
		t.Errorf("got %v", err)
	}
}

func TestBeforeOpenSendersAreToldToWait(t *testing.T) {
	w := httptest.NewRecorder()
	build(t, webhook.Config{NoListener: true}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}")))
	answerOf(w.Result(), nil).want(t, http.StatusServiceUnavailable, "not taking events")
}

func TestStandingByAndResuming(t *testing.T) {
	onBothTransports(t, webhook.Config{}, func(t *testing.T, h *hook) {
		early := h.postInBackground("{}")
		m := h.next()
		h.stopReading()
		h.post("{}").want(t, http.StatusServiceUnavailable, "not taking events")
		if h.Addr() != nil {
			h.send(http.MethodGet, "/readyz", nil).want(t, http.StatusServiceUnavailable, "")
		}
		h.ack(m, nil)
		(<-early).want(t, http.StatusOK, "")

		if err := h.Open(t.Context(), sourcetest.NewState(t)); err != nil || !h.Ready() {
			t.Fatal(err)
		}
		if h.Addr() != nil {
			h.send(http.MethodGet, "/readyz", nil).want(t, http.StatusOK, "ready")
		}
		refused := h.postInBackground("{}")
		h.ack(h.next(), errors.New("the store is full"))
		(<-refused).want(t, http.StatusServiceUnavailable, "send them again")
	})
}

func TestCloseAnswersEveryone(t *testing.T) {
	h := open(t, webhook.Config{})
	idle := h.dial("")
	settled := h.postInBackground("{}")
	m := h.next()
	unsettled := h.postInBackground("{}")
	h.next()
	h.ack(m, nil)
	if err := errors.Join(h.Close(), h.Close()); err != nil {
		t.Fatal(err)
	}
	(<-settled).want(t, http.StatusOK, "")
	(<-unsettled).want(t, http.StatusServiceUnavailable, "")
	if _, err := io.ReadAll(idle); err != nil {
		t.Errorf("an idle connection was not closed cleanly: %v", err)
	}
}

func TestTimeouts(t *testing.T) {
	onBothTransports(t, webhook.Config{Timeout: 300 * time.Millisecond}, func(t *testing.T, h *hook) {
		small := h.dial("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n{")
		large := h.dial("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 900000\r\n\r\n" + padded(20_000))
		h.post("{}").want(t, http.StatusServiceUnavailable, "not taking events") // nobody reads
		answerOn(small).want(t, http.StatusRequestTimeout, "too long")
		answerOn(large).want(t, http.StatusRequestTimeout, "too long")
	})
}

func TestWaitingIsBounded(t *testing.T) {
	h, body := open(t, webhook.Config{}), padded(4<<20)
	var waiting []<-chan answer
	var messages []source.Message
	for range 15 {
		waiting = append(waiting, h.postInBackground(body))
		messages = append(messages, h.next())
	}
	h.post(body).want(t, http.StatusTooManyRequests, "too much is waiting")
	for i, m := range messages {
		h.ack(m, nil)
		(<-waiting[i]).want(t, http.StatusOK, "")
	}
	h.settleAll()
	h.post(body).want(t, http.StatusOK, "")
}

func TestSourcesShareAnAddress(t *testing.T) {
	pool, state := new(webhook.Pool), sourcetest.NewState(t)
	first := &hook{t: t, Source: build(t, webhook.Config{Address: anyPort, Path: "/events", Pool: pool})}
	rest := open(t, webhook.Config{Pool: pool})
	seenByFirst, seenByRest := first.settleAll(), rest.settleAll()
	rest.post("{}").want(t, http.StatusServiceUnavailable, "")
	if err := first.Open(t.Context(), state); err != nil {
		t.Fatal(err)
	}
	for cause, cfg := range map[string]webhook.Config{"same path": {Path: "/events"}, "same tls and timeout": {Path: "/b", Timeout: time.Hour}} {
		cfg.Address, cfg.Pool = anyPort, pool
		if err := build(t, cfg).Open(t.Context(), state); !source.IsFatal(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	rest.post("{}").want(t, http.StatusOK, "")
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	rest.post("{}").want(t, http.StatusServiceUnavailable, "")
	rest.send(http.MethodPost, "/other", strings.NewReader("[{},{}]")).want(t, http.StatusOK, "")
	if a, b := len(seenByFirst()), len(seenByRest()); a != 1 || b != 2 {
		t.Errorf("the sources got %d and %d events, want 1 and 2", a, b)
	}
}
