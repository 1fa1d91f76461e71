package ngsi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/ngsi"
)

// Each declared type is a stream, whose events have the declared types.
func Example() {
	farm, err := ngsi.New(ngsi.Config{NoListener: true, Entities: []ngsi.Entity{{
		Type:       "Silo",
		Attributes: []ngsi.Attribute{{Name: "fill", Type: "double", Metadata: []ngsi.Metadata{{Name: "unit"}}}},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	show := sink.Func(func(_ context.Context, n sink.Notification) error {
		fmt.Println(string(n.Body))
		return nil
	})
	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"farm": farm},
		Sinks:   map[string]sink.Sink{"show": show},
		Rules:   []alerting.Rule{{From: "Silo", When: condition.MustCompile(`fill > 90`), Send: []alerting.Action{{To: "show"}}}},
	})
	if err != nil {
		log.Fatal(err)
	}

	update := httptest.NewRequest(http.MethodPost, "/v1/updateContext", strings.NewReader(`{"updateAction": "APPEND",
		"contextElements": [{"id": "S1", "type": "Silo", "attributes": [
			{"name": "fill", "value": "97.5", "metadatas": [{"name": "unit", "value": "%"}]}]}]}`))
	update.Header.Set("Content-Type", "application/json")
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for !farm.Ready() {
			time.Sleep(time.Millisecond)
		}
		farm.ServeHTTP(httptest.NewRecorder(), update)
	}()
	if err := engine.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output: {"id":"S1","fill":97.5,"fill_unit":"%"}
}
