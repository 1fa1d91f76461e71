package http_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL, r.Header.Get("Idempotency-Key"))
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()

	crm, err := httpsink.New(httpsink.Config{URL: server.URL + "/hook"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer crm.Close()

	err = crm.Send(context.Background(), sink.Notification{
		IdempotencyKey: "a1",
		Args:           event.Fields{{Name: "cpe", Value: "CPE 1234"}},
		Body:           []byte(`{"action":"DELETE"}`),
		ContentType:    "application/json",
	})
	fmt.Println(sink.RetryDelay(err))
	// Output:
	// POST /hook?cpe=CPE%201234 a1
	// 30s true
}
