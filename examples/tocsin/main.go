// Tocsin is the general runner: it runs, checks, tries and converts configuration
// files and tends dead letters and silences, with every driver and format that the library has.
// A runner with other drivers is this program with another registry.
package main

import (
	"log/slog"
	"os"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/dms"
	"github.com/tocsin/tocsin/alerting/config/expanso"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/sink/discord"
	filesink "github.com/tocsin/tocsin/sink/file"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/sink/pagerduty"
	redissink "github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/sink/slack"
	"github.com/tocsin/tocsin/sink/teams"
	filesource "github.com/tocsin/tocsin/source/file"
	redissource "github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
)

func main() {
	redisstore.RouteLogs(slog.Default())
	os.Exit(cli.Main(registry()))
}

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{dms.Format(), expanso.Format()}}

	config.AddSource(r, "file", filesource.New)
	config.AddSource(r, "redis", redissource.New)
	listeners := new(webhook.Pool)
	config.AddListener(r, "webhook", func(cfg webhook.Config) (*webhook.Source, error) {
		cfg.Pool = listeners
		return webhook.New(cfg)
	})

	pool := new(httpsink.Pool)
	config.AddSink(r, "http", func(cfg httpsink.Config) (*httpsink.Sink, error) {
		cfg.Pool = pool
		return httpsink.New(cfg)
	})
	config.AddSink(r, "slack", func(cfg slack.Config) (*slack.Sink, error) {
		cfg.Pool = pool
		return slack.New(cfg)
	})
	config.AddSink(r, "discord", func(cfg discord.Config) (*discord.Sink, error) {
		cfg.Pool = pool
		return discord.New(cfg)
	})
	config.AddSink(r, "teams", func(cfg teams.Config) (*teams.Sink, error) {
		cfg.Pool = pool
		return teams.New(cfg)
	})
	config.AddSink(r, "pagerduty", func(cfg pagerduty.Config) (*pagerduty.Sink, error) {
		cfg.Pool = pool
		return pagerduty.New(cfg)
	})
	config.AddSink(r, "file", filesink.New)
	config.AddSink(r, "redis", redissink.New)

	config.AddEmbeddedStore(r, bolt.Open)
	config.AddStore(r, "redis", redisstore.New)
	config.AddStoreURL(r, redisstore.NewFromURL, "redis", "rediss")
	return r
}
