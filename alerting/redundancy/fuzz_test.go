package redundancy

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/tocsin/tocsin/alerting/store/memory"
)

// FuzzReport polls a primary. A report is refused and changes nothing, or else what the
// primary answers is what it finds in its store after a restart.
func FuzzReport(f *testing.F) {
	f.Add([]byte(`{"version":1,"working":true,"term":3,"saves":7,"positions":{"log":"MTI=","none":null}}`))
	f.Add([]byte(`{"version":1,"term":18446744073709551615,"positions":{"\ud800":""}}`))
	f.Add([]byte(`{"version":2,"term":1,"positions":{"log":"MTI="}}`))
	f.Add([]byte(`{"version":1,"term":1,"positions":{"log":"?"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		db := memory.New()
		start := func() *Side {
			side, err := New(Config{Store: db, Token: "t"})
			if err != nil || side.load(t.Context()) != nil {
				t.Fatalf("after %q the side cannot start: %v", body, err)
			}
			return side
		}
		primary, reply := start(), httptest.NewRecorder()
		poll := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
		poll.Header.Set("Authorization", "Bearer t")
		primary.ServeHTTP(reply, poll)

		var answer report
		if reply.Code != http.StatusBadRequest && (reply.Code != http.StatusOK || answer.decode(reply.Body) != nil) {
			t.Fatalf("%q is answered with %d", body, reply.Code)
		}
		for when, side := range map[string]*Side{"before": primary, "after": start()} {
			if !reflect.DeepEqual(side.progress, answer.progress) {
				t.Errorf("%q is answered with %+v, and %s a restart the side has %+v", body, answer.progress, when, side.progress)
			}
		}
	})
}
