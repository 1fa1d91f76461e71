// Notifications runs an Expanso job file: it posts eight events to the job's
// webhook, and shows what reaches a receiver that fails twice at first.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/expanso"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/webhook"
)

var (
	//go:embed job.yaml
	jobFile []byte
	//go:embed events.json
	eventsFile []byte
)

func main() {
	if err := demonstrate(); err != nil {
		log.Fatal(err)
	}
}

func demonstrate() error {
	var events []json.RawMessage
	if err := json.Unmarshal(eventsFile, &events); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "notifications")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	desk := startReceiver(2)
	defer desk.Close()

	// Port 0 lets the system choose one, in place of the job's own.
	opts := config.Options{
		Files: []string{filepath.Join(dir, "job.yaml")}, DataDir: dir,
		Listen: "127.0.0.1:0", Environ: []string{"RECEIVER_URL=" + desk.URL},
	}
	if err := os.WriteFile(opts.Files[0], jobFile, 0o600); err != nil {
		return err
	}
	if err := runJob(opts, events, 3, desk); err != nil {
		return err
	}
	fmt.Println("\nAfter a restart:")
	return runJob(opts, events[:1], 0, desk)
}

// runJob starts the job, posts the events, and stops once the messages that are due have arrived.
func runJob(opts config.Options, events []json.RawMessage, due int64, desk *receiver) error {
	registry := &config.Registry{Formats: []config.Format{expanso.Format()}}
	config.AddListener(registry, "webhook", webhook.New)
	config.AddSink(registry, "http", httpsink.New)
	config.AddEmbeddedStore(registry, bolt.Open)
	job, err := registry.Load(opts)
	if err != nil {
		return err
	}
	cfg := job.Config
	cfg.Logger = slog.New(slog.DiscardHandler)
	if cfg.Store, err = job.OpenStore(); err != nil {
		return err
	}
	defer cfg.Store.Close()
	engine, err := alerting.New(cfg)
	if err != nil {
		return err
	}

	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return engine.Run(ctx) })
	tasks.Go(func() error {
		defer stop()
		hook := cfg.Sources["cold-store-alerts"].(*webhook.Source)
		if err := await(ctx, hook.Ready); err != nil {
			return err
		}
		for _, event := range events {
			if err := post(ctx, fmt.Sprintf("http://%s/readings", hook.Addr()), event); err != nil {
				return err
			}
		}
		// A 200 says that an event is safe, which may be before it is delivered.
		return await(ctx, func() bool { return engine.Stats().Delivered >= due })
	})
	err = tasks.Wait()
	desk.report()
	return err
}

func post(ctx context.Context, url string, event []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(event))
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	fmt.Printf("The webhook answers %d to %s\n", reply.StatusCode, event)
	return reply.Body.Close()
}

func await(ctx context.Context, done func() bool) error {
	for ; !done(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			return errors.New("the job has stopped")
		}
	}
	return nil
}
