// Quickstart turns three events into notifications for a local receiver that
// fails twice before it recovers. It needs only Go, and exits when all has arrived.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
	"github.com/tocsin/tocsin/template"
)

const (
	events = `{"site": "north", "pump": "P1", "bar": 7.5}
{"site": "north", "pump": "P2", "bar": 4.2}
{"site": "north", "pump": "P3", "bar": 9.1}
`
	when = `bar > 6`
)

func overpressure() alerting.Rule {
	return alerting.Rule{
		Name: "overpressure",
		From: "plant",
		When: condition.MustCompile(when),
		Send: []alerting.Action{{
			To:      "hook",
			Body:    template.Must(template.JSON(`{"text": "{{pump}} is at {{bar}} bar"}`)),
			OrderBy: template.Must(template.Field("{{site}}")),
		}},
	}
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	receiver := httptest.NewServer(failingTwice())
	defer receiver.Close()

	// Failed deliveries wait in this file, where they would survive a crash.
	dir, err := os.MkdirTemp("", "tocsin")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := bolt.Open(bolt.Config{Path: filepath.Join(dir, "tocsin.db")})
	if err != nil {
		return err
	}
	defer db.Close()

	plant, err := file.New(file.Config{Reader: strings.NewReader(events)})
	if err != nil {
		return err
	}
	hook, err := httpsink.New(httpsink.Config{URL: receiver.URL})
	if err != nil {
		return err
	}
	engine, err := alerting.New(alerting.Config{
		Store:   db,
		Sources: map[string]source.Source{"plant": plant},
		Sinks:   map[string]sink.Sink{"hook": hook},
		Rules:   []alerting.Rule{overpressure()},
		Logger:  slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}

	fmt.Printf("Events:\n%s\nRule: %s\n\n", events, when)
	if err := engine.Run(ctx); err != nil { // it returns because the source ends
		return err
	}
	stats := engine.Stats()
	fmt.Printf("\n%d events, %d notifications, %d failed attempts, %d dead letters.\n", stats.Read, stats.Delivered, stats.Failed, stats.Dead)
	return nil
}

func failingTwice() http.HandlerFunc {
	var requests atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		if requests.Add(1) <= 2 {
			status = http.StatusServiceUnavailable
		}
		body, _ := io.ReadAll(r.Body) // only for show
		fmt.Printf("The receiver answers %d to %s\n", status, body)
		w.WriteHeader(status)
	}
}
