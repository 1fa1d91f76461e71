package main

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestTheAdminPageNeedsItsToken(t *testing.T) {
	t.Parallel()
	url, _ := startFailing(t)
	dir, file := relayJob(t, url, "")
	const token = "open-sesame-open-sesame"
	r := start(t, []string{"TOCSIN_ADMIN_TOKEN=" + token}, "run", "--data-dir", dir, "--admin", "127.0.0.1:0", file)
	r.awaitLog("serving the admin page")
	address := regexp.MustCompile(`admin page" address=(\S+)`).FindStringSubmatch(r.log())[1]
	r.awaitAnswer("http://"+address+"/api/history", "", http.StatusUnauthorized, "")
	r.awaitAnswer("http://"+address+"/api/history", token, http.StatusOK, `"failed"`)
	r.stop(syscall.SIGTERM)
}

func TestSpansAreExportedBeforeTheExit(t *testing.T) {
	t.Parallel()
	var exports atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/traces" && r.ContentLength != 0 {
			exports.Add(1)
		}
	}))
	defer collector.Close()
	dir, file := relayJob(t, startReceiver(t).URL, "")
	start(t, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}, "run", "--data-dir", dir, file).wantExit(0)
	if exports.Load() == 0 {
		t.Error("the collector got no spans")
	}
}
