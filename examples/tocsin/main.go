// Tocsin is the general runner: it runs, checks, tries and converts configuration
// files and tends dead letters, with every driver and format that the library has.
// A runner with other drivers is this program with another registry.
package main

import (
	"log/slog"
	"os"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/dms"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	filesink "github.com/tocsin/tocsin/sink/file"
	httpsink "github.com/tocsin/tocsin/sink/http"
	redissink "github.com/tocsin/tocsin/sink/redis"
	filesource "github.com/tocsin/tocsin/source/file"
	redissource "github.com/tocsin/tocsin/source/redis"
)

func main() {
	redisstore.RouteLogs(slog.Default())
	os.Exit(cli.Main(registry()))
}

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{dms.Format()}}

	config.AddSource(r, "file", filesource.New)
	config.AddSource(r, "redis", redissource.New)

	pool := new(httpsink.Pool)
	config.AddSink(r, "http", func(cfg httpsink.Config) (*httpsink.Sink, error) {
		cfg.Pool = pool
		return httpsink.New(cfg)
	})
	config.AddSink(r, "file", filesink.New)
	config.AddSink(r, "redis", redissink.New)

	config.AddEmbeddedStore(r, bolt.Open)
	config.AddStore(r, "redis", redisstore.New)
	config.AddStoreURL(r, redisstore.NewFromURL, "redis", "rediss")
	return r
}
