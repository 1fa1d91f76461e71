package alerting_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func Example() {
	events := source.NewPush()
	screen := sink.Func(func(_ context.Context, n sink.Notification) error {
		_, err := fmt.Printf("%s\n", n.Body)
		return err
	})
	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"plant": events},
		Sinks:   map[string]sink.Sink{"screen": screen},
		Rules: []alerting.Rule{{
			From: "plant",
			When: condition.MustCompile(`bar > 6`),
			Send: []alerting.Action{{To: "screen", Body: template.Must(template.Text("{{pump}} is at {{bar}} bar"))}},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for _, reading := range []string{`{"pump": "P1", "bar": 4.2}`, `{"pump": "P2", "bar": 7.50}`} {
			if err := events.Submit(ctx, []byte(reading)); err != nil {
				log.Print(err)
			}
		}
	}()
	if err := engine.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output: P2 is at 7.50 bar
}
