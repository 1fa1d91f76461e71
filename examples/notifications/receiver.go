package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// A receiver stands for the service that is notified.
type receiver struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

// startReceiver returns one that answers 503 to its first requests.
func startReceiver(failures int) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		status := http.StatusOK
		if failures > 0 {
			failures, status = failures-1, http.StatusServiceUnavailable
		}
		r.seen = append(r.seen, fmt.Sprintf("The receiver answers %d to %s", status, body))
		w.WriteHeader(status)
	}))
	return r
}

// report prints the requests since it was last called.
func (r *receiver) report() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.seen) == 0 {
		fmt.Println("The receiver gets nothing.")
	}
	for _, line := range r.seen {
		fmt.Println(line)
	}
	r.seen = nil
}
