package config_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store/memory"
	logsink "github.com/tocsin/tocsin/sink/log"
	"github.com/tocsin/tocsin/source/file"
)

func ExampleReloader() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "job")
	must(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "job.yaml")
	save := func(rule string) {
		must(os.WriteFile(path, fmt.Appendf(nil, `
sources: {in: {file: {path: "-"}}}
sinks: {out: {log: {}}}
rules: [{name: %s, from: in, send: [{to: out}]}]`, rule), 0o600))
	}
	save("first")

	var registry config.Registry
	config.AddSource(&registry, "file", file.New)
	config.AddSink(&registry, "log", logsink.New)
	job, err := registry.Load(config.Options{Files: []string{path}})
	must(err)
	job.Config.Store = memory.New()
	engine, err := alerting.New(job.Config)
	must(err)
	reloader, err := registry.NewReloader(job, config.Reloading{
		Apply:  func(ctx context.Context, job *config.Job) error { return engine.Reload(ctx, job.Config) },
		Logger: slog.New(slog.DiscardHandler),
	})
	must(err)

	// A host calls engine.Run and reloader.Run, which notices this by itself.
	save("second")
	must(reloader.Reload(context.Background()))
	fmt.Println(engine.Routes()[0].Rule)
	// Output: second
}
