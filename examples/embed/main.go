// Embed is a small shop that brings its own source, sink and function to the engine.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	orders := &outbox{rows: []order{
		{ID: 1, Customer: "c-17", Total: 40},
		{ID: 2, Customer: "c-23", Total: 1200},
		{ID: 3, Customer: "c-42", Total: 15},
	}}
	cfg, err := configure(orders)
	if err != nil {
		return err
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		return err
	}
	if err := engine.Run(ctx); err != nil {
		return err
	}
	fmt.Printf("%d of %d orders are settled\n", orders.settled, len(orders.rows))
	return nil
}

// configure stands apart from run, so that a test can try the rules.
func configure(orders source.Source) (alerting.Config, error) {
	watched := []string{"c-42"}
	needsReview, err := condition.Compile(`total >= 1000 or watched(customer)`, condition.Functions{
		"watched": condition.Unary(func(customer string) (bool, error) { return slices.Contains(watched, customer), nil }),
	})
	if err != nil {
		return alerting.Config{}, err
	}

	return alerting.Config{
		Store:   memory.New(), // a real service would use store/bolt or store/redis
		Sources: map[string]source.Source{"orders": orders},
		Sinks:   map[string]sink.Sink{"desk": desk{}},
		Limits:  map[string]alerting.Limits{"desk": {Concurrency: 1}},
		Rules: []alerting.Rule{{
			Name: "review",
			From: "orders",
			When: needsReview,
			Send: []alerting.Action{{To: "desk", Body: template.Must(template.Text("review order {{id}} of {{customer}}"))}},
		}},
	}, nil
}

// A desk is a sink. It makes one attempt; retrying is the engine's job.
type desk struct{}

func (desk) Send(_ context.Context, n sink.Notification) error {
	if len(n.Body) == 0 {
		return sink.Permanent(errors.New("a ticket needs a text"))
	}
	_, err := fmt.Printf("ticket: %s\n", n.Body)
	return err
}
