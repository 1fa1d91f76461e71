package otlp_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/otel/otlp"
)

func ExampleFromEnvironment() {
	ctx := context.Background()
	var cfg alerting.Config
	tracer, shutdown, err := otlp.FromEnvironment(ctx, "plant-alerts", "1.2.0", slog.Default())
	if err != nil {
		log.Fatal(err)
	}
	cfg.Tracer = tracer // nil, and so free, unless an endpoint is set
	fmt.Println("tracing:", cfg.Tracer != nil)

	// Run the engine, and then:
	if err := shutdown(ctx); err != nil {
		log.Print(err)
	}
	// Output: tracing: false
}
