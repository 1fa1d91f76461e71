// Tocsin is the general runner: it runs, checks, tries and converts configuration
// files and tends dead letters and silences, with every driver and format that the library has.
// A runner with other drivers is this program with another registry.
package main

import (
	"os"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/bam"
	"github.com/tocsin/tocsin/alerting/config/canal"
	"github.com/tocsin/tocsin/alerting/config/dms"
	"github.com/tocsin/tocsin/alerting/config/expanso"
	"github.com/tocsin/tocsin/alerting/fiware"
	"github.com/tocsin/tocsin/alerting/otel/otlp"
	"github.com/tocsin/tocsin/alerting/prometheus"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/condition/siddhi"
	"github.com/tocsin/tocsin/sink/discord"
	"github.com/tocsin/tocsin/sink/email"
	filesink "github.com/tocsin/tocsin/sink/file"
	httpsink "github.com/tocsin/tocsin/sink/http"
	logsink "github.com/tocsin/tocsin/sink/log"
	ngsisink "github.com/tocsin/tocsin/sink/ngsi"
	"github.com/tocsin/tocsin/sink/pagerduty"
	pulsarsink "github.com/tocsin/tocsin/sink/pulsar"
	redissink "github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/sink/slack"
	"github.com/tocsin/tocsin/sink/sms"
	"github.com/tocsin/tocsin/sink/teams"
	"github.com/tocsin/tocsin/source/cassandra"
	filesource "github.com/tocsin/tocsin/source/file"
	"github.com/tocsin/tocsin/source/mysql"
	ngsisource "github.com/tocsin/tocsin/source/ngsi"
	pulsarsource "github.com/tocsin/tocsin/source/pulsar"
	redissource "github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/webhook"
	canalschema "github.com/tocsin/tocsin/template/canal"
	"github.com/tocsin/tocsin/template/formatter"
)

func main() {
	os.Exit(cli.Main(registry()))
}

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{dms.Format(), expanso.Format(), fiware.Format(), canal.Format(), bam.Format()}}

	r.Metrics = func() config.Metrics { return prometheus.NewExporter(prometheus.Limits{}) }

	r.Tracing, r.RouteLogs = otlp.FromEnvironment, redisstore.RouteLogs

	config.AddLanguage(r, "epl", epl.New)
	config.AddLanguage(r, "siddhi", siddhi.New)
	config.AddTemplate(r, "formatter", formatter.New)
	config.AddTemplate(r, "canal", canalschema.New)

	config.AddSource(r, "file", filesource.New)
	config.AddSource(r, "redis", redissource.New)
	config.AddSource(r, "mysql", mysql.New)
	config.AddSource(r, "pulsar", pulsarsource.New)
	config.AddSource(r, "cassandra", cassandra.New)
	listeners := new(webhook.Pool)
	config.AddListener(r, "webhook", sharing(listeners, webhook.New, func(c *webhook.Config, p *webhook.Pool) { c.Pool = p }))
	config.AddListener(r, "webhook_router", sharing(listeners, webhook.NewRouter, func(c *webhook.RouterConfig, p *webhook.Pool) { c.Webhook.Pool = p }))
	config.AddListener(r, "ngsi", sharing(listeners, ngsisource.New, func(c *ngsisource.Config, p *webhook.Pool) { c.Pool = p }))

	pool := new(httpsink.Pool)
	config.AddSink(r, "http", sharing(pool, httpsink.New, func(c *httpsink.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "slack", sharing(pool, slack.New, func(c *slack.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "discord", sharing(pool, discord.New, func(c *discord.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "teams", sharing(pool, teams.New, func(c *teams.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "pagerduty", sharing(pool, pagerduty.New, func(c *pagerduty.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "ngsi", sharing(pool, ngsisink.New, func(c *ngsisink.Config, p *httpsink.Pool) { c.Pool = p }))
	config.AddSink(r, "email", email.New)
	config.AddSink(r, "sms", sms.New)
	config.AddSink(r, "log", logsink.New)
	config.AddSink(r, "file", filesink.New)
	config.AddSink(r, "redis", redissink.New)
	config.AddSink(r, "pulsar", pulsarsink.New)

	config.AddEmbeddedStore(r, bolt.Open)
	config.AddStore(r, "redis", redisstore.New)
	config.AddStoreURL(r, redisstore.NewFromURL, "redis", "rediss")
	return r
}

// sharing returns a constructor whose drivers all have the same pool.
func sharing[P, C, D any](pool P, construct func(C) (D, error), give func(*C, P)) func(C) (D, error) {
	return func(cfg C) (D, error) {
		give(&cfg, pool)
		return construct(cfg)
	}
}
