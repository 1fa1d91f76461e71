package health_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tocsin/tocsin/alerting/health"
)

func ExampleHandler() {
	var probes health.Handler // give it each engine with probes.Watch("", engine)
	mux := http.NewServeMux()
	mux.Handle("/healthz", &probes)
	mux.Handle("/readyz", &probes)

	ask := func() {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/readyz", nil))
		fmt.Print(w.Code, " ", w.Body)
	}
	ask()
	probes.Start()
	ask()
	// Output:
	// 503 not ready
	// error: host: it is starting
	// 200 ready
}
