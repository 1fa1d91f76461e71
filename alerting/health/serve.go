package health

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// ServeHTTP answers a path that ends in /healthz with 200, as a restart cures none
// of an engine's problems, and one that ends in /readyz with 200 or 503. Both
// list the problems: as text, or as a [Report] if the request accepts JSON.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	probe := path.Base(r.URL.Path)
	if probe != "healthz" && probe != "readyz" {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "use GET", http.StatusMethodNotAllowed)
		return
	}
	report, verdict, status := h.Report(), "ready", http.StatusOK
	switch {
	case probe == "healthz":
		verdict = "alive"
	case !report.Ready:
		verdict, status = "not ready", http.StatusServiceUnavailable
	}

	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if strings.Contains(strings.ToLower(r.Header.Get("Accept")), "application/json") {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(report)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = fmt.Fprintln(w, verdict)
	for _, p := range report.Problems {
		_, _ = fmt.Fprintln(w, p)
	}
	if report.More > 0 {
		_, _ = fmt.Fprintf(w, "and %d more\n", report.More)
	}
}
