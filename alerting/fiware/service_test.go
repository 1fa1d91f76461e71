package fiware_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/alerting/fiware"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/leaktest"
)

// The service is tested as a whole with the runner, in examples/tocsin.

func TestMain(m *testing.M) { leaktest.Main(m) }

const tanks = `{"host": "http://localhost:8080", "out": [], "statements": [],
	"in": [{"id": "T1", "type": "Tank", "attributes": [{"name": "level", "type": "double"}]}]}`

func run(tb testing.TB, cfg fiware.Config) *fiware.Service {
	cfg.Logger = slog.New(slog.DiscardHandler)
	s, err := fiware.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- s.Run(tb.Context()) }()
	select {
	case <-s.Ready():
	case err := <-ended:
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := <-ended; err != nil {
			tb.Error(err)
		}
	})
	return s
}

// want calls the handler as a peer would have, with no network.
func want(t *testing.T, s http.Handler, peer, method, path, body string, status int, text string) {
	t.Helper()
	r, w := httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
	r.RemoteAddr = peer
	r.Header.Set("Content-Type", "application/json")
	if s.ServeHTTP(w, r); w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("%s %s from %s: got %d %s, want %d with %q", method, path, peer, w.Code, w.Body, status, text)
	}
}

const (
	local  = "127.0.0.1:5000"
	config = "/v1/admin/config"
	update = `{"updateAction": "UPDATE", "contextElements": [{"id": "T1", "type": "Tank", "attributes": [{"name": "level", "value": 2}]}]}`
)

func TestOnlyLoopbackMayConfigureButAnyoneMayUpdate(t *testing.T) {
	s := run(t, fiware.Config{Store: memory.New(), NoListener: true})
	for _, peer := range []string{"192.0.2.1:5000", "[2001:db8::1]:5000", "@"} {
		want(t, s, peer, http.MethodPost, config, tanks, http.StatusForbidden, "TOCSIN_ADMIN_TOKEN")
	}
	for _, peer := range []string{local, "[::1]:5000", "[::ffff:127.0.0.1]:5000"} {
		want(t, s, peer, http.MethodPost, config, tanks, http.StatusCreated, "")
	}
	want(t, s, "192.0.2.1:5000", http.MethodPost, "/v1/updateContext", update, http.StatusOK, `"code":"200"`)
}

func TestABodyThatIsNotJSONIsRefusedWithItsLine(t *testing.T) {
	s := run(t, fiware.Config{Store: memory.New(), NoListener: true})
	for body, line := range map[string]string{"": "1", "\ufeff{\r\n\"in\": [],\r\n}": "3", "{\n\"host\": \"a\nb\"}": "2"} {
		want(t, s, local, http.MethodPost, config, body, http.StatusBadRequest, "is not JSON: see line "+line)
	}
}

type fullStore struct {
	store.Store
	full atomic.Bool
}

func (s *fullStore) Commit(ctx context.Context, b *store.Batch) error {
	if s.full.Load() && len(b.Fences) == 0 {
		return errors.New("no room")
	}
	return s.Store.Commit(ctx, b)
}

func TestAConfigurationThatCannotBeSavedChangesNothing(t *testing.T) {
	db := &fullStore{Store: memory.New()}
	s := run(t, fiware.Config{Store: db, NoListener: true, File: []byte(tanks)})
	secret := strings.Replace(tanks, `"Tank"`, `"Vat", "authToken": "x"`, 1)
	want(t, s, local, http.MethodPost, config, secret, http.StatusInternalServerError, "no Key or KeyFile")
	db.full.Store(true)
	want(t, s, local, http.MethodPost, config, strings.Replace(tanks, "Tank", "Vat", 1), http.StatusInternalServerError, "Failed to save new configuration")
	want(t, s, local, http.MethodDelete, config, "", http.StatusInternalServerError, "no room")
	want(t, s, local, http.MethodGet, config, "", http.StatusOK, "Tank")
	want(t, s, local, http.MethodPost, "/v1/updateContext", update, http.StatusOK, `"code":"200"`)
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := fiware.New(fiware.Config{File: []byte(`{"in": []}`), Address: "a:b", Key: "short", Token: " "})
	for _, part := range []string{"store", "host: is required", "address", "key", "token"} {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("no word of %q in: %v", part, err)
		}
	}
}
