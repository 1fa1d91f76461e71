package admin_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

func Example() {
	page, err := admin.New(admin.Config{}) // with no token, it serves only this machine
	if err != nil {
		log.Fatal(err)
	}
	engine, err := alerting.New(alerting.Config{
		Store:     memory.New(),
		Sources:   map[string]source.Source{"plant": source.NewPush()},
		Sinks:     map[string]sink.Sink{"pager": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules:     []alerting.Rule{{Name: "pressure", From: "plant", Send: []alerting.Action{{To: "pager"}}}},
		Observers: []alerting.Observer{page},
	})
	if err != nil {
		log.Fatal(err)
	}
	release := page.Watch("", engine)

	mux := http.NewServeMux()
	mux.Handle("/alerts/", page)
	server := httptest.NewServer(mux)
	reply, err := http.Post(server.URL+"/alerts/api/silences", "application/json", strings.NewReader(`{"rule": "presure", "for": "2h"}`))
	if err != nil {
		log.Fatal(err)
	}
	defer release()
	defer server.Close()
	defer reply.Body.Close()
	answer, _ := io.ReadAll(reply.Body)
	fmt.Printf("%d %s", reply.StatusCode, answer)
	// Output: 400 {"error":"rule: no rule is named \"presure\"; did you mean \"pressure\"?"}
}
